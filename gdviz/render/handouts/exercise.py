"""What a worksheet and its key say, in whichever format."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.figures.marks import Page
from gdviz.figures.paper import paper_of
from gdviz.figures.view import Immediate
from gdviz.formula.printing import Style, show, show_name, show_number
from gdviz.formula.reading import Formula
from gdviz.formula.tree import named, substitute
from gdviz.notation import counted
from gdviz.options import ExportOptions
from gdviz.problems.formula import Symbolic
from gdviz.render.handouts.staging import theme_of
from gdviz.render.stills import Picture
from gdviz.scene.edits import with_run
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import with_display

MAX_WORKED = 30
MAX_VARIABLES = 6
_MOST_WITH_PARTIALS = 3
_EXACT = 15


@dataclass(frozen=True)
class Exercise:
    result: Result
    run: RunResult
    problem: Symbolic
    steps: int
    options: ExportOptions

    @staticmethod
    def of(result: Result, options: ExportOptions) -> "Exercise":
        """For the run in focus, which is the one that Check my work marks."""
        run, steps = result.focus, options.worksheet or 0
        if not 1 <= steps <= MAX_WORKED:
            raise InputError(f"A worksheet has from 1 step to the limit of {MAX_WORKED}, not {steps:,}.")
        if not isinstance(result.problem, Symbolic):
            raise InputError("A worksheet needs a formula, since the sheet must hold all that its steps depend on.")
        if run is None or run.trace.replay is None:
            raise InputError("A worksheet needs a run of a method that gdviz can work out. Add one, and choose it.")
        if len(result.variables) > MAX_VARIABLES:
            raise InputError(f"{len(result.variables)} variables is past a worksheet's limit of {MAX_VARIABLES}.")
        if not run.replay.solver.estimator.exact:
            raise InputError(f"{run.name} draws random numbers, so it cannot be worked by hand. Turn its noise off.")
        if run.trace.steps < steps:
            raise InputError(
                f"{run.name} took only {counted(run.trace.steps, 'step')}, and the worksheet asks for {steps}."
            )
        return Exercise(result, run, result.problem, steps, options)

    @property
    def formula(self) -> Formula:
        return self.problem.formula

    @property
    def digits(self) -> int:
        return self.result.scene.display.digits

    def title(self, is_key: bool) -> str:
        title = self.options.title or self.result.scene.title or "Worksheet"
        return f"{title}: key" if is_key else title

    @property
    def task(self) -> str:
        goal = "Maximize" if self.result.scene.maximize else "Minimize"
        return f"{goal} this function with {self.run.method.optimizer.title} ({self.run.summary}).".replace(" ()", "")

    @property
    def instruction(self) -> str:
        return (
            f"Work out {counted(self.steps, 'step')}, to {self.digits} significant digits. "
            "Fill in the table, and draw the path on the plot."
        )

    def rule(self, style: Style) -> list[list[str]]:
        """Its equations, with θ for the point, and then the values that they begin with."""
        workings, arrow = self.run.replay.explain(1).workings, r"\leftarrow" if style == "latex" else "←"
        equations, given, assigned = [], dict[str, float](), {"x", "g", "t", "f"}
        # Norms and gradients at other points are worked under names of their own.
        inner = {each.target: each.tree for each in workings if each.target.startswith("#")}
        for each in workings:
            given |= {name: values[0] for name, values in each.inputs.items() if name not in {*assigned, *inner}}
            if each.target and each.target not in inner:
                tree = each.tree
                for name in reversed(inner):
                    tree = substitute(tree, {name: inner[name]})
                sides = (
                    show(side, style, rename=lambda name: "theta" if name == "x" else name)
                    for side in (named(each.target), tree)
                )
                equations.append(f" {arrow if each.target in each.inputs else '='} ".join(sides))
            assigned.add(each.target)
        return [each for each in (list(dict.fromkeys(equations)), _assignments(given, style)) if each]

    def givens(self, style: Style) -> list[str]:
        start = dict(zip(self.result.variables, self.run.points[0].tolist(), strict=True))
        return _assignments(start | dict(self.problem.sliders), style)

    def table(self, style: Style) -> tuple[list[str], Floats]:
        """The headings, and a row for the start and for each step."""
        run, rows = self.run, slice(self.steps + 1)
        name, variables = (
            show_name(run.trace.problem.name, style),
            [show_name(each, style) for each in self.result.variables],
        )
        headings, columns = [*variables, name], [run.points[rows], run.values[rows]]
        if len(variables) <= _MOST_WITH_PARTIALS and np.isfinite(run.gradients[rows]).all():
            mark = "d" if len(variables) == 1 else r"\partial " if style == "latex" else "∂"
            headings += [f"{mark}{name}/{mark}{each}" for each in variables]
            columns.append(run.gradients[rows])
        return headings, np.column_stack(columns)

    def cells(self, style: Style, is_key: bool) -> list[list[str]]:
        """On the sheet, only the start is filled in."""
        count = len(self.result.variables)
        return [
            [
                show_number(value, style, _EXACT)
                if step == 0 and at < count
                else show_number(value, style, self.digits)
                if is_key
                else ""
                for at, value in enumerate(row)
            ]
            for step, row in enumerate(self.table(style)[1].tolist())
        ]

    @property
    def picture(self) -> Picture:
        options = ExportOptions("landscape", "5.6x3.5in", 9, 300, legend="none", colour_bar=False)
        paper, theme = paper_of(options), theme_of(ExportOptions(theme=self.options.theme or "print"))
        return Picture("landscape", paper.pixels, theme, "", options, paper)

    def plot(self, is_key: bool) -> Page:
        """Nothing on the sheet's gives the answer away."""
        scene = with_display(self.result.scene, overlays=(), phase=None)
        for run in self.result.runs:
            scene = with_run(scene, run.index, visible=run is self.run)
        result = replace(self.result, scene=scene if is_key else structs.replace(scene, notes=()))
        return self.picture.page(result, self.steps if is_key else 0, Immediate())


def _assignments(values: dict[str, float], style: Style) -> list[str]:
    return [f"{show_name(name, style)} = {show_number(float(value), style, _EXACT)}" for name, value in values.items()]
