"""The Tune button, and what it tried."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtWidgets import QMenu

from gdviz.analysis.maps.work import watched
from gdviz.errors import InputError
from gdviz.figures.maps.tried import tried_page
from gdviz.figures.marks import Page, Pair
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, WIDE
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Button, column, described, label, row, show_text
from gdviz.gui.worker import Job
from gdviz.notation import rounded, symbol
from gdviz.render.canvas import Canvas
from gdviz.scene.edits import focus_of
from gdviz.scene.scene import Scene, computation_key
from gdviz.scene.solving import prepare
from gdviz.scene.source import Progress
from gdviz.scene.tuning import Tuned, TunedRun, tuning

STARTS = 32
_NAME = "Tune all"
_TIP = "Try many rates for each run, and keep the one that ends lowest. Click again to stop."


class TunePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.button = Button("", "Tune the learning rates", self.tune, _NAME, _TIP, "link")
        self.options = Button("chevron-down", "What to tune", tone="link")
        self.options.setFixedWidth(WIDE + GAP)
        self.options.setMenu(menu := QMenu(self))
        self.starts = menu.addAction(f"Also find each run's best start, of {STARTS} across the view")
        self.starts.setCheckable(True)
        self.dismiss = Button("close", "Hide what was tried", self._forget)
        self.chart = described(Canvas(self._compose), "Final loss of each rate tried")
        self.chart.setFixedHeight(120)
        self.summary = label(tone="muted", wrap=True)
        self.buttons = row(None, self.button, self.options, spacing=0)
        self.setLayout(column(self.buttons, self.chart, row((self.summary, 1), self.dismiss)))
        self._job: Job | None = None
        self._tuned: Tuned | None = None
        self._key = b""
        """Of the scene that is being tuned, or that tuning gave."""

    @property
    def is_busy(self) -> bool:
        return bool(self._job and self._job.is_active)

    def tune(self) -> None:
        document = self.document
        if self._job and self.is_busy:
            self._job.cancel()
        elif document.scene.runs:
            scene, starts = document.scene, STARTS if self.starts.isChecked() and self.starts.isEnabled() else 1

            def produce(progress: Progress) -> Iterator[tuple[float, Tuned | None]]:
                yield from watched(tuning(prepare(scene), starts))

            self._key, self._tuned = computation_key(scene), None
            self._job = document.slow_worker.submit(Job(produce, self._deliver, self._finish))
            self.button.setText("Stop")
        self.refresh()

    def _deliver(self, items: list[Any]) -> None:
        share, tuned = items[-1]
        if not self._is_about(self.document.scene):
            self.refresh()
        elif tuned is None:
            self.button.setText(f"Stop {share:.0%}")
        else:
            scene = tuned.applied(self.document.scene)
            self._key, self._tuned = computation_key(scene), tuned
            self.document.edit(scene)

    def _finish(self, error: InputError | None) -> None:
        self.refresh()
        self.document.report(error)

    def _forget(self) -> None:
        self._tuned = None
        self.refresh()

    def _is_about(self, scene: Scene) -> bool:
        return computation_key(scene) == self._key

    def _shown(self) -> TunedRun | None:
        scene = self.document.scene
        runs = self._tuned.runs if self._tuned and self._is_about(scene) else []
        return next((run for run in runs if run.before.index == focus_of(scene)), None)

    def refresh(self) -> None:
        document, shown = self.document, self._shown()
        if self._job and self.is_busy and not self._is_about(document.scene):
            # Its answer would be for a scene that is gone.
            self._job.cancel()
        if not self.is_busy:
            self.button.setText(_NAME)
        self.button.setEnabled(bool(document.scene.runs))
        self.starts.setEnabled(bool(document.result and document.result.variables))
        self.dismiss.setVisible(shown is not None)
        self.chart.setVisible(shown is not None and not shown.has_failed)
        show_text(self.summary, _summary(shown) if shown else "")
        if shown:
            self.chart.invalidate(document.theme, 1.0)

    def _compose(self, size: Pair) -> Page | None:
        shown = self._shown()
        return tried_page(shown, size, self.document.theme) if shown and not shown.has_failed else None


def _summary(run: TunedRun) -> str:
    if run.has_failed:
        return f"Tried {run.search}. All ran away or left the domain, so the rate stays."
    name = symbol(run.before.trace.problem.name)
    return (
        f"Tried {run.search}. Best: {name} = {rounded(run.value, 4)} at step {run.best.steps:,}. {run.spread}".strip()
    )
