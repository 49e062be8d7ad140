"""A step's arithmetic as lines that a person reads: each equation, with its numbers, then its result."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from operator import truediv
from typing import NamedTuple

import numpy as np

from gdviz.analysis.arithmetic import digits_and_sign, is_rounded, without_noise
from gdviz.analysis.latex_notes import LETTERS_A_LINE, broken_sum, latex_note, latex_sentence, printed_length
from gdviz.analysis.networks.backprop import Backpropagation, Derived, Pick
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.formula.latex import latex_label, needing
from gdviz.formula.printing import Style, show, show_name, show_number
from gdviz.formula.reading import Formula
from gdviz.formula.tree import Node, named, names, size, substitute
from gdviz.formula.typesetting import readable_partial
from gdviz.notation import equals_sign, rounded, rounded_point, symbol
from gdviz.optim.rules import REDUCTIONS
from gdviz.optim.searches import FLATTENING, Trial
from gdviz.optim.solver import Explanation, Working
from gdviz.optim.unrolling import spelled_out
from gdviz.problems.formula import Symbolic
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.problem import HasVariables, Problem

_LONGEST_PARTIAL = 28
_MOST_TRIALS = 12
_NETWORK_COORDINATES = 3
_MOST_TERMS = 6
"""A reduction over more coordinates shows only its result."""
_WHOLE_X = "#x"
_MOST_ENTRIES = 16
_USUAL = Pick()


class Line(NamedTuple):
    equation: str
    numbers: str
    result: str
    formula: str = ""
    """What a derivative comes to, before its numbers."""
    formula_sign: str = "="
    result_sign: str = "="
    """≈ where the numbers as shown do not give the result to its last digit."""
    source: Working | None = None
    """The equation that is worked, for one coordinate."""

    @property
    def working(self) -> list[str]:
        """What stands between the equation and the result, each part after its sign."""
        signs = {self.numbers: "=", self.formula: self.formula_sign}
        shown = dict.fromkeys(part for part in (self.formula, self.numbers) if part not in ("", self.result))
        return [f"{signs[part]} {part}" for part in shown]

    @property
    def last_sign(self) -> str:
        return self.formula_sign if self.formula == self.result else self.result_sign

    def __str__(self) -> str:
        return " ".join([self.equation, *self.working, self.last_sign, self.result])


class Narration(NamedTuple):
    remarks: list[str]
    """Plain sentences on the gradient estimate, the direction and the line search."""
    shared: list[Line]
    coordinates: dict[str, list[Line]]
    sections: Mapping[str, list[Line]] = {}
    """Under their headings, the lines that lead to the gradient."""


def coordinate_names(problem: Problem) -> Sequence[str]:
    return problem.variables if isinstance(problem, HasVariables) else [f"w{i}" for i in range(problem.layout.size)]


def narrate(
    explanation: Explanation,
    style: Style,
    digits: int,
    coordinates: Sequence[int] | None = None,
    pick: Pick = _USUAL,
    *,
    for_vectors: bool = False,
) -> Narration:
    """`for_vectors` leaves out each coordinate's own working, which `as_vectors` does not show."""
    problem, sections = explanation.solver.problem, {}
    variables: Sequence[str] | Mapping[int, str]
    if isinstance(problem, Perceptron):
        with np.errstate(all="ignore"):
            backward = Backpropagation(problem, explanation.before, pick, style)
            sections, coordinates = backward.sections(), [backward.index]
        variables = dict.fromkeys((0, backward.index), backward.weight.name)
    elif pick != _USUAL:
        raise InputError("A row and a weight are chosen only for a table with the model mlp.")
    else:
        variables = coordinate_names(problem)
    if coordinates is None:
        largest = np.argsort(-np.abs(explanation.move))[:_NETWORK_COORDINATES].tolist()
        coordinates = range(len(variables)) if isinstance(problem, HasVariables) else largest
    narrator = _Narrator(explanation, style, digits, variables)
    shared = [narrator.line(working, 0) for working in explanation.workings if working.shared]
    return Narration(
        list(_remarks(explanation, digits)),
        list(dict.fromkeys(shared)),
        {variables[index]: list(narrator.lines(index, not for_vectors)) for index in coordinates},
        {heading: list(map(narrator.derived, steps)) for heading, steps in sections.items()},
    )


def as_text(explanation: Explanation, label: str, digits: int, pick: Pick = _USUAL) -> str:
    remarks, shared, coordinates, sections = narrate(explanation, "text", digits, pick=pick)
    lines = [f"{label}: step {explanation.step} (t = {explanation.step})"]
    for heading, own in sections.items():
        lines += [f"  {heading}:", *(f"    {line}" for line in own)]
    lines += (f"  {each}" for each in (*remarks, *shared))
    for name, own in coordinates.items():
        lines += [f"  For {symbol(name)}:", *(f"    {line}" for line in own)]
    return "\n".join(lines) + "\n"


def as_latex(explanation: Explanation, label: str, digits: int, pick: Pick = _USUAL) -> str:
    remarks, shared, coordinates, sections = narrate(explanation, "latex", digits, pick=pick)
    rows = []
    for heading, own in sections.items():
        rows += [
            rf"&\text{{{latex_sentence(heading)}:}}",
            *(row for line in own for row in _latex_rows(line, r"&\quad ")),
        ]
    rows += (row for line in shared for row in _latex_rows(line, "&"))
    for name, own in coordinates.items():
        rows.append(rf"&\text{{For }} {show_name(name, 'latex')}\text{{:}}")
        rows += (row for line in own for row in _latex_rows(line, r"&\quad "))
    displayed = {
        _note(formula, value, digits): latex_note(formula, np.asarray(value), digits)
        for formula, value in explanation.notes
        if value is not None
    }
    lines = [rf"\par\noindent {latex_label(label)}: step {explanation.step}."]
    for remark in (displayed.get(each) or latex_sentence(each) for each in remarks):
        lines.append(remark if remark.startswith(r"\[") else rf"\par\noindent {remark}")
    block = [r"{\allowdisplaybreaks", r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}}", ""]
    return needing("amsmath,amssymb") + "\n".join([*lines, *block])


def _latex_rows(line: Line, margin: str) -> list[str]:
    """A line too long for the page is broken."""
    rows = [margin + line.equation]
    for part in line.working:
        if printed_length(rows[-1] + part) > LETTERS_A_LINE - 8:
            rows += (rf"&\qquad {each}" for each in broken_sum(part))
        else:
            rows[-1] += f" {part}"
    return [*rows[:-1], f"{rows[-1]} {line.last_sign} {line.result}"]


class _Narrator:
    def __init__(
        self, explanation: Explanation, style: Style, digits: int, variables: Sequence[str] | Mapping[int, str]
    ) -> None:
        self.explanation, self.digits, self.variables = explanation, digits, variables
        self.style: Style = style
        self.latex = style == "latex"
        self.taken = {name for working in explanation.workings for name in (working.target, *working.inputs)} - {"x"}
        self.calls: dict[str, Node] = {}
        """Each reduction and grad(…) as it was typed, by the name that it has in the equations."""
        for working in explanation.workings:
            if working.target.startswith("#") and working.target not in self.calls:
                self.calls[working.target] = substitute(working.tree, self.calls | {"x": named(_WHOLE_X)})

    def number(self, value: float) -> str:
        return show_number(float(value), self.style, self.digits)

    def derived(self, step: Derived) -> Line:
        if step.tree is not None:
            return self.worked(step.equation, step.tree, step.values, float(step.result))
        entries = [self.number(each) for each in np.atleast_1d(step.result)[: _MOST_ENTRIES + 1]]
        entries[_MOST_ENTRIES:] = [r"\dots" if self.latex else "…" for _ in entries[_MOST_ENTRIES:]]
        return Line(step.equation, "", entries[0] if len(entries) == 1 else f"({', '.join(entries)})")

    def lines(self, index: int, is_worked: bool) -> Iterator[Line]:
        explanation, rates = self.explanation, self.explanation.rates
        if explanation.gradient is not None:
            yield self.gradient(index, float(explanation.gradient[index]), is_worked)
        if not explanation.workings:
            name, point = show_name(self.variables[index], self.style), explanation.point + explanation.move
            yield Line(name, "", self.number(point[index]))
        for working in self.explanation.workings:
            if working.target == "x" and rates is not None:
                yield Line(r"\text{effective rate}" if self.latex else "effective rate", "", self.number(rates[index]))
            if not working.shared:
                yield self.line(working, index, is_worked)
        if (led := explanation.unprojected) is not None and (explanation.move != led - explanation.point).any():
            name = show_name(self.variables[index], self.style)
            equation = rf"{name} \leftarrow \text{{its projection}}" if self.latex else f"{name} ← its projection"
            yield Line(equation, "", self.number(explanation.point[index] + explanation.move[index]))

    def line(self, working: Working, index: int, is_worked: bool = True) -> Line:
        # A variable called m must not be confused with Adam's m.
        variable = self.variables[index] if self.variables[index] not in self.taken else "theta"

        def shown(tree: Node) -> str:
            return _in_letters(substitute(tree, self.calls) if self.calls else tree, self.style, variable)

        tree, result = working.tree, float(working.results[index])
        if tree.op in (*REDUCTIONS, "grad"):
            line = self.call(shown(_named(working.target)), working, result)
            return line._replace(source=working) if line.numbers and not working.shared else line
        equation = shown(tree)
        if working.target:
            arrow = r"\leftarrow" if self.latex else "←"
            equation = (
                f"{shown(_named(working.target))} {arrow if working.target in working.inputs else '='} {equation}"
            )
        if not is_worked:
            return Line(equation, "", self.number(result), source=working)
        line = self.worked(equation, tree, {name: float(working.inputs[name][index]) for name in names(tree)}, result)
        return line if working.shared else line._replace(source=working)

    def call(self, equation: str, working: Working, result: float) -> Line:
        count, tree = len(working.results), working.tree
        if tree.op == "grad" or count > _MOST_TERMS:
            return Line(equation, "", self.number(result))
        entries = [{name: f"{name} {index}" for name in names(tree)} for index in range(count)]
        terms = [substitute(tree, {name: named(own) for name, own in entry.items()}).args for entry in entries]
        values = {
            own: float(working.inputs[name][at]) for at, entry in enumerate(entries) for name, own in entry.items()
        }
        return self.worked(equation, spelled_out(tree.op, terms), values, result)

    def worked(self, equation: str, tree: Node, values: Mapping[str, float], result: float) -> Line:
        shown, sign = digits_and_sign(tree, values, result, self.digits)
        return Line(equation, show(tree, self.style, values, shown), self.number(result), result_sign=self.sign(sign))

    def sign(self, sign: str) -> str:
        return r"\approx" if self.latex and sign == "≈" else sign

    def gradient(self, index: int, value: float, is_worked: bool) -> Line:
        solver, result = self.explanation.solver, self.number(value)
        problem = solver.problem
        if not solver.estimator.exact:
            return Line("g", "", result)
        top, bottom = show_name(problem.name, self.style), show_name(self.variables[index], self.style)
        equation = rf"g = \partial {top}/\partial {bottom}" if self.latex else f"g = ∂{top}/∂{bottom}"
        if (
            not (is_worked and isinstance(problem, Symbolic))
            or size(readable_partial(problem.formula, self.variables[index])) > _LONGEST_PARTIAL
        ):
            return Line(equation, "", result)
        values = dict(zip(problem.variables, self.explanation.point.tolist(), strict=True)) | problem.sliders
        tree, sign = _partial(problem.formula, self.variables[index])
        line = self.worked(equation, tree, {name: values[name] for name in names(tree)}, value)
        return line._replace(formula=show(tree, self.style), formula_sign=self.sign(sign))


_named = lru_cache(maxsize=256)(named)


@lru_cache(maxsize=256)
def _in_letters(tree: Node, style: Style, variable: str) -> str:
    spelling = {"x": variable, _WHOLE_X: "x"}
    return show(tree, style, rename=lambda name: spelling.get(name, name))


@lru_cache(maxsize=256)
def _partial(formula: Formula, variable: str) -> tuple[Node, str]:
    """As shown, and the sign that goes before it."""
    tree = without_noise(readable_partial(formula, variable), formula.typed)
    return tree, "≈" if is_rounded(tree, formula.typed) else "="


def _remarks(explanation: Explanation, digits: int) -> Iterator[str]:
    solver, trials = explanation.solver, explanation.trials
    if explanation.before.gradient:
        yield from solver.estimator.describe(explanation.before, digits)
    if explanation.notes and explanation.before.gradient and solver.method.sign < 0:
        name = solver.problem.name
        yield f"To climb {name}, the direction descends −{name}: in its working, g and H are those of −{name}."
    yield from _treatments(explanation, digits)
    for formula, value in explanation.notes:
        yield _note(formula, value, digits)
    if (led := explanation.unprojected) is not None:
        yield _projection(explanation, led, digits)
    search, sign = solver.method.search, solver.method.sign
    if search != "none" and not trials:
        yield "A higher rate does not lead downhill here, so the line search keeps the rate as it is."
    if search == "exact" and trials:
        yield from _on_a_quadratic(explanation, digits)
    if len(trials) > _MOST_TRIALS:
        yield f"{len(trials) - _MOST_TRIALS} earlier trials were rejected."
    for trial in trials[-_MOST_TRIALS:]:
        tried, verdict = f"Trial η = {rounded(trial.rate, digits)}", "accepted" if trial.accepted else "rejected"
        if search == "armijo":
            yield f"{tried}: {solver.problem.name} = {_against_bound(trial, sign, digits)}, {verdict}."
        elif search == "wolfe":
            yield f"{tried}: {solver.problem.name} = {_against_wolfe(trial, explanation, digits)}, {verdict}."
        else:
            why = "the best along the line" if trial.accepted else "the slope is not zero"
            yield f"{tried}: {solver.problem.name} = {rounded(sign * trial.value, digits)}, {verdict}: {why}."


def _treatments(explanation: Explanation, digits: int) -> Iterator[str]:
    """What the equations do not show."""
    solver = explanation.solver
    method, name = solver.method, solver.problem.name
    if not solver.estimator.exact and method.recipe.demand.probes:
        yield "The gradient at another point is estimated from the same random draw as g."
    if not solver.estimator.exact and "f" in method.recipe.given:
        yield f"f is the true value of {name}, and no estimate."
    if explanation.notes and method.clip:
        yield f"In the direction's working, g is scaled to a norm of at most {rounded(method.clip, digits)}."
    if method.decay and not method.is_elementwise:
        decayed = f"{name} {'+' if method.sign > 0 else '−'} {rounded(method.decay / 2, digits)}‖x‖²"
        yield f"With weight decay the objective is {decayed}, and the values that follow are its own."


def _on_a_quadratic(explanation: Explanation, digits: int) -> Iterator[str]:
    """There the best rate along a line has a closed form, which is given if it is the one that the search found."""
    problem, sign, rate = explanation.solver.problem, explanation.solver.method.sign, explanation.trials[-1].rate
    if (
        not isinstance(problem, Symbolic)
        or problem.constant_hessian is None
        or explanation.gradient is None
        or not rate
    ):
        return
    hessian, residual, direction = (
        sign * problem.constant_hessian,
        -sign * explanation.gradient,
        explanation.move / rate,
    )
    is_steepest = np.linalg.norm(direction - residual) <= 1e-6 * np.linalg.norm(residual)
    direction, d = (residual, "r") if is_steepest else (direction, "d")
    top, bottom = float(residual @ direction), float(direction @ hessian @ direction)
    if not (bottom > 0 and abs(top / bottom - rate) <= 1e-6 * rate):
        return
    name = problem.name if sign > 0 else f"−{problem.name}"
    parts = [f"r = {'−' if sign > 0 else ''}∇{problem.name} = {rounded_point(residual, digits)}"]
    if not is_steepest:
        parts.append(f"the direction is d = {rounded_point(direction, digits)}")
    yield f"{name} is quadratic, with the Hessian A = {_quantity(hessian, digits)}. Here {' and '.join(parts)}."
    equals = equals_sign(truediv, digits, [top], [bottom], [top / bottom])
    quotient = f"{rounded(top, digits)} / {rounded(bottom, digits)} {equals} {rounded(top / bottom, digits)}"
    yield f"The best rate is η = rᵀ{d} / {d}ᵀA{d} = {quotient}."


def _projection(explanation: Explanation, led: Floats, digits: int) -> str:
    step = led - explanation.point
    free = f"The step {rounded_point(step, digits)} leads to {rounded_point(led, digits)}"
    if (explanation.move == step).all():
        return f"{free}, which is feasible."
    back, end = (
        rounded_point(each, digits) for each in (explanation.move - step, explanation.point + explanation.move)
    )
    return f"{free}, which is infeasible. The projection moves it by {back}, to {end}."


def _against_wolfe(trial: Trial, explanation: Explanation, digits: int) -> str:
    assert explanation.line
    sign, size, most = explanation.solver.method.sign, abs(trial.slope), -FLATTENING * explanation.line.start_slope
    fall = _against_bound(trial._replace(accepted=trial.accepted or trial.value <= trial.bound), sign, digits)
    if not (trial.accepted or trial.value <= trial.bound):
        return fall
    slope = _against_bound(Trial(trial.rate, size, most, size <= most), 1, digits)
    return f"{fall}, |slope| = {slope}" + (", but no trial was flat enough" if trial.accepted and size > most else "")


def _against_bound(trial: Trial, sign: int, digits: int) -> str:
    value, bound = sign * trial.value, sign * trial.bound
    if not np.isfinite([value, bound]).all():
        return rounded(value, digits)
    if trial.accepted != (trial.value <= trial.bound):
        return f"{rounded(value, digits)} ≈ {rounded(bound, digits)}, so near that the slope decides"
    if trial.accepted:
        return f"{rounded(value, digits)} {'≤' if sign > 0 else '≥'} {rounded(bound, digits)}"
    digits = next(more for more in range(digits, 18) if rounded(value, more) != rounded(bound, more))
    return f"{rounded(value, digits)} {'>' if sign > 0 else '<'} {rounded(bound, digits)}"


def _note(formula: str, value: object, digits: int) -> str:
    return formula if value is None else f"{formula} = {_quantity(np.asarray(value), digits)}"


def _quantity(value: Floats, digits: int) -> str:
    if value.ndim < 2:
        return rounded_point(np.atleast_1d(value), digits)
    rows = [rounded_point(row, digits) for row in value[:4]]
    return f"[{'; '.join(rows)}{'; …' if len(value) > 4 else ''}]"
