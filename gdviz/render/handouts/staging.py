"""What a handout shows of a slide."""

from dataclasses import replace

from gdviz.errors import InputError
from gdviz.figures.marks import Box, Page
from gdviz.figures.page import compose
from gdviz.figures.panels import Panel
from gdviz.figures.theme import LIGHT, Theme, find_theme
from gdviz.figures.view import Frame, Store, run_legend
from gdviz.figures.views import panes_of, staged_parts
from gdviz.notation import rounded, symbol
from gdviz.options import ExportOptions
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import NUMPY_CALL
from gdviz.scene.results import Result
from gdviz.scene.scene import PARTS

_TITLE_HEIGHT = 22.0
_LIGHT_WORK = 50_000 * NUMPY_CALL


def staged_views(result: Result, options: ExportOptions, is_in_deck: bool = True) -> str:
    """Those that were asked for, or else those that an audience sees. A lone scene that chooses none has all."""
    views = {part: name for part, name in zip(PARTS, panes_of(result), strict=False) if name}
    parts = staged_parts(result) if is_in_deck and result.scene.display.tab == "step" else result.scene.parts
    chosen = [name for part, name in views.items() if part in parts]
    return options.view or ",".join(chosen or views.values())


def theme_of(options: ExportOptions) -> Theme:
    return LIGHT if (theme := find_theme(options.theme)).transparent else theme


def last_step_of(result: Result, options: ExportOptions) -> int:
    if options.step is not None and (options.from_step or 0) > options.step:
        raise InputError(f"The page cannot begin at step {options.from_step:,}: it ends at step {options.step:,}.")
    return result.last_step if options.step is None else min(options.step, result.last_step)


def fixed_sliders(result: Result, varied: str = "") -> str:
    """The values that the formula's own letters have."""
    sliders = result.problem.sliders if isinstance(result.problem, Symbolic) else {}
    return ", ".join(f"{symbol(name)} = {rounded(value, 12)}" for name, value in sliders.items() if name != varied)


def is_light(result: Result) -> bool:
    """Whether it is quick to run again, and to draw at every step."""
    return result.problem.cost * max(1, sum(each.steps for each in result.all_traces)) < _LIGHT_WORK


def pane_page(
    result: Result, panel: Panel, step: int, box: Box, theme: Theme, store: Store, has_title: bool = True
) -> Page:
    """As in a pane of the window. The runs' cards are their legend."""
    fills = panel.view.fills
    frame = replace(
        panel.frame(Frame(result, step, box, theme, store), box),
        store=store,
        in_pane=fills,
        has_controls=has_title,
        for_audience=True,
    )
    frame = frame.within(box if panel.view.name == "landscape" or not has_title else box.inset(top=_TITLE_HEIGHT))
    has_own_legend = any(entry not in run_legend(frame) for entry in panel.view.legend(frame))
    return replace(compose(panel.view, frame, has_own_legend), size=box[2:])
