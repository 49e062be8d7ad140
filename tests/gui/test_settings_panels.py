"""Panels that are built from declared settings."""

from typing import Annotated

from gdviz.problems.settings import Setting
from gdviz.scene.edits import new_scene
from gdviz.scene.source import FormulaSource, Source


class Bowl(Source, frozen=True, tag="bowl"):
    power: Annotated[int, Setting(about="Of x", low=2, high=6)] = 2
    is_raised: Annotated[bool, Setting(words=("flat", "raised"), is_minor=True)] = False

    def problem(self, progress):
        return FormulaSource(f"x^{self.power} + {int(self.is_raised)}").problem(progress)


def test_a_new_source_gets_a_panel(launch):
    app = launch("x^2", steps=3)
    app.document.load(new_scene(Bowl(), ["gd:lr=0.001"]))
    panel = app.settle().window.sidebar.problems[Bowl]
    app.type(panel.main.rows["power"].field, "4")
    app.click(panel.fold.button).choose(panel.more.rows["is_raised"].combo, "raised")
    run = app.result.runs[0]
    assert abs(run.values[0] - (run.points[0, 0] ** 4 + 1)) < 1e-12
    app.type(panel.main.rows["power"].field, "7")
    assert (panel.main.fault.text(), app.document.scene.source) == ("power must be at most 6, not 7.", Bowl(4, True))


def test_the_window_takes_what_the_command_line_takes(launch):
    app = launch("x^2", steps=3)
    panel = app.window.sidebar.stop
    app.click(panel.fold.button).type(panel.more.rows["seed"].field, str(2**63 - 1))
    app.choose(panel.more.rows["stop"].combo, "digits").type(panel.more.rows["tol"].field, "4")
    scene = app.choose(panel.main.rows["maximize"].combo, "ascent").result.scene
    assert (scene.seed, scene.stop, scene.tol, scene.maximize) == (2**63 - 1, "digits", 4, True)


def test_a_long_rate_is_shown_whole(launch):
    field = launch(optimizers="gd:lr=0.000244514").window.sidebar.run.main.rows["lr"].field
    assert field.fontMetrics().horizontalAdvance(field.text()) < field.width() - 4
