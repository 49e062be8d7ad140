"""A recipe written out for every leaf of a problem, and compiled.

On a formula, whose leaves are numbers, a reduction becomes plain arithmetic. What is left to ask of the problem, or to
reduce over arrays, is a `Request`, whose answer the later trees know by name.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import directional
from gdviz.formula.parser import builtin
from gdviz.formula.tree import ONE, Node, call, named, names, number, substitute
from gdviz.optim.recipe import Recipe, depends_on
from gdviz.optim.rules import REDUCTIONS
from gdviz.problems.layout import Layout

SAFE_SQUARES = (1e-280, 1e280)
"""A sum of squares outside these may have underflowed or overflowed, and is redone on rescaled numbers."""
RESCALE = 2.0**600


class Request(NamedTuple):
    op: str
    """`f`, `grad`, `i`, `norm` or `sum`."""
    argument: list[Node]
    """A tree for each leaf."""
    answers: list[str]
    """A name for each leaf, or one for all."""


class Unrolled(NamedTuple):
    """One step as trees, over `t`, the parameters, these names for each leaf's numbers, and the requests' answers."""

    x: list[str]
    g: list[str]
    slots: list[str]
    requests: list[Request]
    first_slots: list[Node]
    next_x: list[Node]
    next_slots: list[Node]
    """The last slot is the rate that the step used."""
    workings: list[list[Node]]
    """For each leaf, the value of each equation."""

    def arguments(self, answered: int | None = None) -> list[str | list[str]]:
        answers = [name for request in self.requests[:answered] for name in request.answers]
        return ["t", self.x, [*self.g, *answers], self.slots]


def spelled_out(op: str, arguments: Sequence[Sequence[Node]]) -> Node:
    """A reduction as a person would write it, given its arguments for each coordinate."""
    total = reduce(lambda a, b: call("+", a, b), [_term(op, each) for each in arguments])
    return call("sqrt", total) if op == "norm" else total


def _term(op: str, arguments: Sequence[Node]) -> Node:
    return (
        call("^", arguments[0], number(2)) if op == "norm" else call("*", *arguments) if op == "dot" else arguments[0]
    )


def _safe_norm(entries: list[Node]) -> Node:
    """Scaling by a power of two is exact, and within the safe range the scale is 1."""
    choice = builtin(f"if(u < {SAFE_SQUARES[0]}, {RESCALE}, if(u > {SAFE_SQUARES[1]}, {1 / RESCALE}, 1))")
    scale = substitute(choice, {"u": spelled_out("dot", [(each, each) for each in entries])})
    return call("/", spelled_out("norm", [(call("*", each, scale),) for each in entries]), scale)


@lru_cache(maxsize=128)
def unroll(recipe: Recipe, layout: Layout) -> Unrolled:
    leaves = range(len(layout.shapes))
    requests: list[Request] = []

    def asked(op: str, argument: list[Node]) -> list[Node]:
        answers = [f"#answer {len(requests)} {leaf if op in ('grad', 'i') else 0}" for leaf in leaves]
        requests.append(Request(op, argument, list(dict.fromkeys(answers))))
        return list(map(named, answers))

    def whole(op: str, arguments: list[list[Node]]) -> list[Node]:
        firsts = [each[0] for each in arguments]
        if op == "grad" or (op == "norm" and not layout.is_scalar):
            return asked(op, firsts)
        if not layout.is_scalar:
            return asked("sum", [_term(op, each) for each in arguments])
        return [_safe_norm(firsts) if op == "norm" else spelled_out(op, arguments)] * len(leaves)

    # t arrives as an integer, and integer powers would wrap around.
    shared = {"t": call("*", named("t"), ONE)}
    own = ("x", recipe.gradient, *recipe.state)
    firsts = [shared | {name: named(f"{name} {leaf}") for name in own} for leaf in leaves]
    scopes = [dict(scope) for scope in firsts]

    def assign(name: str, values: list[Node]) -> None:
        for scope, value in zip(scopes, values, strict=True):
            scope[name] = value

    for name in recipe.given:
        if name == "f" or (name == "i" and not layout.is_scalar):
            assign(name, asked(name, [scope["x"] for scope in firsts]))
        else:
            assign(name, [number(leaf + 1 if name == "i" else layout.size) for leaf in leaves])
    results = []
    for target, _, computed in recipe.equations:
        values = [substitute(computed, scope) for scope in scopes]
        if computed.op in (*REDUCTIONS, "grad"):
            values = whole(computed.op, [list(value.args) for value in values])
        assign(target, values)
        results.append(values)
    rate = scopes[0].get(recipe.rate)
    if rate is None or not set(names(rate)) <= {"t", *recipe.parameters} or _differs_by_index(recipe):
        rate = named("lr")
    return Unrolled(
        [scope["x"].name for scope in firsts],
        [scope[recipe.gradient].name for scope in firsts],
        [*(scope[name].name for scope in firsts for name in recipe.state), "rate used"],
        requests,
        [*(substitute(first, scope) for scope in firsts for first in recipe.state.values()), _UNDEFINED],
        [scope["x"] for scope in scopes],
        [*(scope[name] for scope in scopes for name in recipe.state), rate],
        [[values[leaf] for values in results] for leaf in leaves],
    )


_UNDEFINED = Node("constant", name="undefined")


def _differs_by_index(recipe: Recipe) -> bool:
    return "i" in recipe.given and any(
        target == recipe.rate and depends_on("i", computed) for target, _, computed in recipe.equations
    )


class Compiled(NamedTuple):
    """Each function but the first takes (t, x, g and then the answers so far, slots)."""

    first_slots: Function
    """x to slots."""
    requests: list[tuple[str, Function]]
    """Each request's kind, and its argument."""
    update: Function
    """Gives (x, slots)."""
    workings: Function
    """Gives each leaf's value of each equation."""
    answers_need_rate: bool


@lru_cache(maxsize=128)
def compiled(recipe: Recipe, layout: Layout) -> Compiled:
    """The recipe's parameters are constants of each function, so a slider never recompiles."""
    step = unroll(recipe, layout)
    return Compiled(
        Function([step.x], step.first_slots),
        [
            (request.op, Function(step.arguments(index), request.argument, recipe.parameters))
            for index, request in enumerate(step.requests)
        ],
        Function(step.arguments(), (step.next_x, step.next_slots), recipe.parameters),
        Function(step.arguments(), step.workings, recipe.parameters),
        any(depends_on("lr", *request.argument) for request in step.requests),
    )


@lru_cache(maxsize=32)
def curved_heading(recipe: Recipe, layout: Layout) -> Function | None:
    """The next x's derivative in the rate, with the answers held. None where that is the same at every rate."""
    step = unroll(recipe, layout)
    heading = directional(step.next_x, {"lr": ONE})
    return Function(step.arguments(), heading, recipe.parameters) if depends_on("lr", *heading) else None
