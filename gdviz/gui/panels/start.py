"""Where runs start, which way they go, and when they stop."""

import secrets
from collections.abc import Hashable
from functools import partial

from msgspec.structs import replace

from gdviz.analysis.framing import random_start
from gdviz.formula.reading import read_formula
from gdviz.gui.document import Document
from gdviz.gui.form import Form
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Button, Field, Fold, column, label, row, show_text
from gdviz.notation import exact, listed, symbol
from gdviz.optim.stopping import DEFAULT_TOLERANCE, MAX_STEPS
from gdviz.problems.problem import HasVariables
from gdviz.problems.settings import Setting, Value
from gdviz.scene import edits
from gdviz.scene.options import read_point
from gdviz.scene.solving import checked_start
from gdviz.scene.source import FormulaSource

_STEPS = Setting("steps", 500, "The most steps that a run may take", low=0, high=MAX_STEPS, whole=True)
_DIRECTION = Setting("direction", "descent", "Minimise or maximise", ("descent", "ascent"), numeric=False)
_STOP = Setting(
    "stop",
    "gradient",
    "Stop on a small gradient, a short step, or equal digits",
    tuple(DEFAULT_TOLERANCE),
    numeric=False,
)
_TOLERANCE = Setting("tol", 1e-6, "Stop when the length is at most this; 0 runs every step", low=0)
_DIGITS = Setting("tol", 6, "Stop when two iterates agree to this many significant digits", low=0, high=17, whole=True)
_SEED = Setting("seed", 0, "One seed gives one path", low=0, high=2**53, whole=True)


class StartField(Panel):
    """The scene's start, or with `own` that of the run in focus."""

    def __init__(self, document: Document, own: bool = False) -> None:
        super().__init__(document)
        self._own, title = own, "Own start" if own else "Start"
        self.fault = label(tone="error", wrap=True)
        self.fault.hide()
        self.field = Field(title, self._typed, partial(show_text, self.fault))
        self.field.setPlaceholderText("the shared one" if own else "")
        self.dice = Button("dice-5-outline", f"Random {title.lower()}", self._throw)
        self.setLayout(
            column(
                row(label(title.lower() if own else title, "" if own else "heading"), self.field, self.dice),
                self.fault,
            )
        )

    @property
    def _run(self) -> int | None:
        return edits.focus_of(self.document.scene) if self._own else None

    def _typed(self, text: str, gesture: Hashable) -> None:
        document = self.document
        if self._run is not None and not text.strip():
            document.edit(edits.with_run(document.scene, self._run, start=None), gesture)
        elif document.result:
            point = read_point(text)
            # A formula that failed at the old start has no result yet, and a new start is its cure.
            if document.result.scene.source == document.scene.source:
                checked_start(document.result.problem, point)
            document.edit(edits.with_start_in_view(document.before(gesture), point, self._run), gesture)

    def _throw(self) -> None:
        if (result := self.document.result) and isinstance(problem := result.problem, HasVariables):
            self.document.attempt(
                lambda scene: edits.with_start(
                    scene, random_start(problem, result.limits, secrets.randbits(32)), self._run
                )
            )

    def refresh(self) -> None:
        scene, result = self.document.scene, self.document.result
        start = scene.start if self._run is None or not scene.runs else scene.runs[self._run].start
        self.field.show_value(", ".join(map(exact, start or ())))
        self.setEnabled(bool(result and result.variables))
        if result and result.variables:
            self.field.setToolTip(f"{listed(map(symbol, result.variables))}. Or click or drag in the plot.")


class StopSettings(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.main, self.more = Form(self._change, str), Form(self._change, self._title)
        self.fold = Fold("Stopping and seed", self.more)
        self.setLayout(column(self.main, self.fold))

    def _title(self, name: str) -> str:
        return {
            "stop": "stop on",
            "tol": "digits" if self.document.scene.stop == "digits" else "tolerance",
        }.get(name, name)

    def _change(self, name: str, value: Value, gesture: Hashable) -> None:
        scene = self.document.scene
        if name == "direction":
            scene = replace(edits.with_fresh_tolerance(scene), maximize=value == "ascent")
        elif name == "stop":
            scene = edits.with_stop(scene, next(test for test in DEFAULT_TOLERANCE if test == value))
        elif name == "tol":
            scene = edits.with_stop(scene, scene.stop, float(value))
        else:
            scene = replace(scene, **{name: int(value)})
        self.document.edit(scene, gesture)

    def refresh(self) -> None:
        scene = self.document.scene
        self.main.show_values(
            [_DIRECTION, _STEPS], {"direction": _DIRECTION.words[scene.maximize], "steps": scene.steps}
        )
        tolerance = _DIGITS if scene.stop == "digits" else _TOLERANCE
        self.more.show_values([_STOP, tolerance, _SEED], {"stop": scene.stop, "tol": scene.tol, "seed": scene.seed})


class FormulaSliders(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.heading, self.form = label("Sliders", "heading"), Form(self._change)
        self.setLayout(column(self.heading, self.form))

    def _change(self, name: str, value: Value, gesture: Hashable) -> None:
        scene = edits.with_fresh_tolerance(self.document.scene)
        self.document.edit(replace(scene, source=scene.source.with_options({"sliders": {name: value}})), gesture)

    def refresh(self) -> None:
        source, result = self.document.scene.source, self.document.result
        if isinstance(source, FormulaSource) and result:
            names = read_formula(source.text).sliders
            self.heading.setVisible(bool(names))
            self.form.setVisible(bool(names))
            self.form.show_values(
                [Setting(name, 1.0, "A name in the formula that is not a variable") for name in names],
                source.sliders,
            )
