"""Compares a person's work with a run, and looks for the slip behind the first wrong number."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.by_hand import Stop, carried, exactly, slips
from gdviz.analysis.homework import Homework, read_homework
from gdviz.analysis.narration import as_text, coordinate_names
from gdviz.analysis.written import Written
from gdviz.arrays import Floats, Mask
from gdviz.errors import InputError
from gdviz.notation import counted, listed, rounded, rounded_point, symbol
from gdviz.optim.solver import Solver
from gdviz.problems.problem import HasVariables

_SWALLOWED = "each step is lost in rounding, so keep more digits"


class Marking(NamedTuple):
    first_wrong: int | None
    summary: str
    slip: str = ""
    arithmetic: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.summary, self.slip, self.arithmetic))).rstrip() + "\n"


class _Quantity(NamedTuple):
    """f, or a partial derivative."""

    name: str
    truths: Floats
    """(ways, rows): on the exact path first, then wherever honest rounding may have led."""

    def lagged(self) -> "_Quantity":
        """For work that gives, beside an iterate, the numbers that led to it."""
        return self._replace(truths=np.pad(self.truths[:, :-1], ((0, 0), (1, 0)), constant_values=np.nan))

    def fits(self, column: Written) -> Mask:
        scale = 10 * np.nan_to_num(self.truths[0, :2], posinf=0, neginf=0)
        return np.asarray(column.fits(self.truths, np.abs(scale).max()).any(axis=0))


def mark_text(solver: Solver, text: str, label: str) -> Marking:
    """A number is right if it fits the exact path, or follows from the rounded numbers before it."""
    if not isinstance(solver.problem, HasVariables):
        raise InputError("This problem has too many parameters to check by hand.")
    work = read_homework(text, solver.problem.variables)
    with np.errstate(all="ignore"):
        stops, wrong = _mark_iterates(solver, work, label)
        faults, unread = _mark_columns(solver, work, stops) if stops else ([], [])
    if faults := faults or ([wrong] if wrong else []):
        return min(faults, key=lambda fault: fault.first_wrong or 0)
    summary = f"All right: {counted(len(work.steps) - 1, 'step')} of {label}, to the digits given."
    if len(work.steps) == 1:
        summary = f"The start is right. Add step 1 of {label} on the next line."
    return Marking(None, f"{summary} Not checked: {listed(unread)}." if unread else summary)


def _mark_iterates(solver: Solver, work: Homework, label: str) -> tuple[list[tuple[Stop, ...]], Marking | None]:
    """The replays' stops as far as the iterates are right, and what is wrong with the next."""
    replays = [exactly(solver, work.steps), carried(solver, work, False, False), carried(solver, work, True, True)]
    if work.steps[-1] >= len(work.steps):
        replays.append(carried(solver, work, True, False))
    passed: list[tuple[Stop, ...]] = []
    for row, stops in enumerate(zip(*replays, strict=True)):
        answer, truth, earlier = work.iterates[row], stops[0].point, work.points[max(0, row - 1)]
        fits = answer.fits(np.array([stop.point for stop in stops]), earlier)
        is_exact, right = fits[0], np.asarray(fits.any(axis=0))
        if not row and not right.all():
            given, start = rounded_point(answer.values, 10), rounded_point(truth, 10)
            return [], Marking(0, f"The first line must be the start (step 0), {start}, but it is {given}.")
        # Carried rounding can bring work to a halt near its end, but does not excuse never getting there.
        is_left_behind = np.abs(answer.values - truth).max() > np.abs(answer.values - work.points[0]).max() / 2
        if right.all() and not is_exact.all() and is_left_behind and (answer.values == earlier).all():
            return passed, _wrong_iterate(solver, work, row, stops[0], ~is_exact, label, _SWALLOWED)
        if not right.all():
            return passed, _wrong_iterate(solver, work, row, stops[0], ~right, label)
        passed.append(stops)
    return passed, None


def _place(work: Homework, row: int) -> str:
    step = work.steps[row]
    return f"step {step} (your number {step + 1})" if work.first_number else f"step {step}"


def _wrong_iterate(
    solver: Solver, work: Homework, row: int, stop: Stop, wrong: Mask, label: str, slip: str = ""
) -> Marking:
    answer, names = work.iterates[row], list(map(symbol, coordinate_names(solver.problem)))
    given, truth, digits = answer.values, stop.point, answer.digits
    faults = [
        f"{names[i]} should be {rounded(truth[i], digits)}, not {rounded(given[i], digits)}"
        for i in np.flatnonzero(wrong)
    ]
    guesses = slips(solver, stop.before, given, truth, wrong)
    slip = slip or next((name for name, guess in guesses if answer.fits(guess).all()), "")
    return Marking(
        work.steps[row],
        f"The first wrong iterate is {_place(work, row)}: {listed(faults)}.",
        slip and f"Likely slip: {slip}.",
        as_text(solver.explain(stop.before), label, digits),
    )


def _quantities(solver: Solver, work: Homework, stops: list[tuple[Stop, ...]]) -> list[_Quantity]:
    problem, ways = solver.problem, list(zip(*stops, strict=True))
    points = np.array([*([stop.point for stop in way] for way in ways), work.points[: len(stops)]])
    gradients = np.concatenate([[[stop.estimate for stop in way] for way in ways], problem.gradients(points)])
    name, mark = symbol(problem.name), "d" if problem.layout.size == 1 else "∂"
    return [
        _Quantity(name, problem.values(points)),
        *(
            _Quantity(f"{mark}{name}/{mark}{symbol(x)}", gradients[..., i])
            for i, x in enumerate(coordinate_names(problem))
        ),
    ]


def _mark_columns(solver: Solver, work: Homework, stops: list[tuple[Stop, ...]]) -> tuple[list[Marking], list[str]]:
    """The first fault of each column of values or gradients, and the labels of what could not be checked."""
    named = [work.values, *(work.gradients[:, index] for index in range(work.points.shape[1]))]
    if not work.unnamed and all(np.isnan(column.values).all() for column in named):
        return [], work.unread
    quantities, rows = _quantities(solver, work, stops), slice(len(stops))
    columns = [(column[rows], _best(column[rows], [each])) for column, each in zip(named, quantities, strict=True)]
    unread = list(work.unread)
    for label, column in work.unnamed.items():
        quantity = _best(column := column[rows], quantities)
        fits = quantity.fits(column)[~np.isnan(column.values)]
        if fits[:1].all() or fits.mean() > 0.5:
            columns.append((column, quantity))
        elif label.startswith("column "):
            raise InputError(
                f"The numbers in {label} are neither {quantities[0].name} nor a partial derivative. "
                "Name the columns in a heading."
            )
        else:
            unread.append(label)
    return [fault for column, quantity in columns for fault in _first_fault(work, column, quantity)], unread


def _best(column: Written, quantities: list[_Quantity]) -> _Quantity:
    if np.isnan(column.values[0]):
        quantities = [*quantities, *(each.lagged() for each in quantities)]
    return max(quantities, key=lambda each: int(each.fits(column).sum()))


def _first_fault(work: Homework, column: Written, quantity: _Quantity) -> Iterator[Marking]:
    for row in np.flatnonzero(~quantity.fits(column) & ~np.isnan(column.values))[:1].tolist():
        answer, truth = column[row], quantity.truths[0, row]
        guesses = {
            "a minus sign is lost or added": -truth,
            "a factor of 2 is lost": truth / 2,
            "there is a factor of 2 too many": truth * 2,
            "it is worked out at the iterate before": quantity.lagged().truths[0, row],
        }
        right, given = rounded(truth, answer.digits), rounded(float(answer.values), answer.digits)
        yield Marking(
            work.steps[row],
            f"The first wrong number is at {_place(work, row)}: {quantity.name} should be {right}, not {given}.",
            next((f"Likely slip: {name}." for name, guess in guesses.items() if answer.fits(guess)), ""),
        )
