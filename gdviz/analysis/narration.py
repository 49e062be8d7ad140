"""A step's arithmetic as lines that a person reads: each equation, with its numbers, then its result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdviz.analysis.explanation import Explanation, Working
from gdviz.arrays import Floats
from gdviz.formula.printing import Style, latex_text, show, show_name, show_number
from gdviz.formula.tree import names, size
from gdviz.formula.typesetting import readable_partial
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.problems.formula import FormulaProblem

_LONGEST_PARTIAL = 28
_MOST_TRIALS = 12
_NETWORK_COORDINATES = 3


class Line(NamedTuple):
    equation: str
    numbers: str
    result: str
    formula: str = ""
    """What a derivative comes to, before its numbers."""

    def __str__(self) -> str:
        return " = ".join(dict.fromkeys(filter(None, (self.equation, self.formula, self.numbers, self.result))))


class Narration(NamedTuple):
    remarks: list[str]
    """Plain sentences on the gradient estimate, the direction and the line search."""
    shared: list[Line]
    coordinates: dict[str, list[Line]]


def coordinate_names(explanation: Explanation) -> Sequence[str]:
    return explanation.stepper.problem.variables or [f"w{index}" for index in range(len(explanation.point))]


def narrate(explanation: Explanation, style: Style, digits: int, coordinates: Sequence[int] | None = None) -> Narration:
    variables = coordinate_names(explanation)
    if coordinates is None:
        largest = np.argsort(-np.abs(explanation.move))[:_NETWORK_COORDINATES].tolist()
        coordinates = range(len(variables)) if explanation.stepper.problem.variables else largest
    narrator = _Narrator(explanation, style, digits, variables)
    shared = [narrator.line(working, 0) for working in explanation.workings if working.shared]
    return Narration(
        list(_remarks(explanation, digits)),
        list(dict.fromkeys(shared)),
        {variables[index]: list(narrator.lines(index)) for index in coordinates},
    )


def as_text(explanation: Explanation, label: str, digits: int) -> str:
    remarks, shared, coordinates = narrate(explanation, "text", digits)
    lines = [
        f"{label}: step {explanation.step} (t = {explanation.step})",
        *(f"  {each}" for each in (*remarks, *shared)),
    ]
    for name, own in coordinates.items():
        lines += [f"  For {symbol(name)}:", *(f"    {line}" for line in own)]
    return "\n".join(lines) + "\n"


def as_latex(explanation: Explanation, label: str, digits: int) -> str:
    remarks, shared, coordinates = narrate(explanation, "latex", digits)
    rows = [f"&{line}" for line in shared]
    for name, own in coordinates.items():
        rows += [
            rf"&\text{{For }} {show_name(name, 'latex')}\text{{:}}",
            *(rf"&\quad {line}" for line in own),
        ]
    lines = [
        rf"\noindent {latex_text(label)}: step {explanation.step}.",
        *(f"% {remark}" for remark in remarks),
    ]
    return "\n".join([*lines, r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}", ""])


class _Narrator:
    def __init__(self, explanation: Explanation, style: Style, digits: int, variables: Sequence[str]) -> None:
        self.explanation, self.digits, self.variables = explanation, digits, variables
        self.style: Style = style
        self.latex = style == "latex"
        self.taken = {name for working in explanation.workings for name in (working.target, *working.inputs)} - {"x"}

    def number(self, value: float) -> str:
        return show_number(float(value), self.style, self.digits)

    def lines(self, index: int) -> Iterator[Line]:
        yield self.gradient(index)
        rates = self.explanation.rates
        for working in self.explanation.workings:
            if working.target == "x" and rates is not None:
                yield Line(
                    r"\text{effective rate}" if self.latex else "effective rate",
                    "",
                    self.number(rates[index]),
                )
            if not working.shared:
                yield self.line(working, index)

    def line(self, working: Working, index: int) -> Line:
        # A variable called m must not be confused with Adam's m.
        variable = self.variables[index] if self.variables[index] not in self.taken else "theta"

        def rename(name: str) -> str:
            return variable if name == "x" else name

        equation = show(working.tree, self.style, rename=rename)
        if working.target:
            arrow = r"\leftarrow" if self.latex else "←"
            sign = arrow if working.target in working.inputs else "="
            equation = f"{show_name(rename(working.target), self.style)} {sign} {equation}"
        values = {name: float(working.inputs[name][index]) for name in names(working.tree)}
        return Line(equation, show(working.tree, self.style, values, self.digits), self.number(working.results[index]))

    def gradient(self, index: int) -> Line:
        stepper, result = self.explanation.stepper, self.number(self.explanation.gradient[index])
        problem = stepper.problem
        if not stepper.estimator.exact:
            return Line("g", "", result)
        top, bottom = show_name(problem.name, self.style), show_name(self.variables[index], self.style)
        equation = rf"g = \partial {top}/\partial {bottom}" if self.latex else f"g = ∂{top}/∂{bottom}"
        if (
            not isinstance(problem, FormulaProblem)
            or size(tree := readable_partial(problem.formula, self.variables[index])) > _LONGEST_PARTIAL
        ):
            return Line(equation, "", result)
        values = dict(zip(problem.variables, self.explanation.point.tolist(), strict=True)) | problem.sliders
        return Line(equation, show(tree, self.style, values, self.digits), result, show(tree, self.style))


def _remarks(explanation: Explanation, digits: int) -> Iterator[str]:
    stepper, choice = explanation.stepper, explanation.choice
    yield from stepper.estimator.describe(explanation.before, digits)
    for formula, value in choice.direction.workings if choice.direction else ():
        yield formula if value is None else f"{formula} = {_quantity(np.asarray(value), digits)}"
    search, sign = stepper.method.search, stepper.method.sign
    if search != "none" and not choice.trials:
        yield "This direction does not lead downhill, so the line search keeps the rate as it is."
    if len(choice.trials) > _MOST_TRIALS:
        yield f"{len(choice.trials) - _MOST_TRIALS} earlier trials were rejected."
    for trial in choice.trials[-_MOST_TRIALS:]:
        tried = (
            f"Trial η = {rounded(trial.rate, digits)}: {stepper.problem.name} = {rounded(sign * trial.value, digits)}"
        )
        if search == "armijo":
            tried += f" {('≤>' if sign > 0 else '≥<')[not trial.accepted]} {rounded(sign * trial.bound, digits)}"
        why = (": the slope is not zero", ": the best along the line")[trial.accepted] * (search == "exact")
        yield f"{tried}, {'accepted' if trial.accepted else 'rejected'}{why}."


def _quantity(value: Floats, digits: int) -> str:
    if value.ndim < 2:
        return rounded_point(np.atleast_1d(value), digits)
    rows = [rounded_point(row, digits) for row in value[:4]]
    return f"[{'; '.join(rows)}{'; …' * (len(value) > 4)}]"
