"""A rule's step as equations with their numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import gradient
from gdviz.formula.tree import ZERO, Node, call, fold, named, names, substitute
from gdviz.optim.recipe import Recipe
from gdviz.optim.rules import REDUCTIONS
from gdviz.optim.solver import Explanation, Working
from gdviz.problems.layout import Leaves

Scope = Mapping[str, Floats]


class _Anatomy(NamedTuple):
    shared: list[bool]
    parts: list[list[Node]]
    carried: Node | None
    rate: Node | None


def work_through(bare: Explanation, heading: Leaves, slots: Leaves, rate: float, results: Any) -> Explanation:
    """Fills in the equations, given what the step fed them, and for each leaf what each of them gave."""
    method, layout, point = bare.solver.method, bare.solver.problem.layout, bare.point
    recipe, anatomy = method.recipe, _anatomy(method.recipe)

    def flat(leaves: Sequence[Any]) -> Floats:
        return layout.join(tuple(map(np.broadcast_to, leaves, layout.shapes)))

    constants = dict(zip(recipe.parameters, method.constants, strict=True)) | {"lr": rate, "t": bare.step}
    if "f" in recipe.given:
        constants["f"] = bare.solver.problem.value(bare.before.x)
    if "n" in recipe.given:
        constants["n"] = layout.size
    scope = {name: np.broadcast_to(float(value), point.shape) for name, value in constants.items()}
    scope |= {"x": point, recipe.gradient: flat(heading)}
    if "i" in recipe.given:
        scope["i"] = np.arange(1.0, layout.size + 1)
    scope |= {name: flat(slots[i : -1 : len(recipe.state)]) for i, name in enumerate(recipe.state)}
    history, workings = dict(scope), []
    for index, (target, typed, _) in enumerate(recipe.equations):
        workings += [Working("", part, scope, _evaluate(part, scope), True) for part in anatomy.parts[index]]
        found = history[f"#{index}"] = flat([leaf[index] for leaf in results])
        workings.append(Working(target, typed, scope, found, anatomy.shared[index]))
        scope = scope | {target: found}
    carried, rates = (_evaluate(tree, history) if tree else None for tree in (anatomy.carried, anatomy.rate))
    return replace(bare, move=scope["x"] - point, workings=workings, carried=carried, rates=rates)


@lru_cache(maxsize=256)
def _compiled(tree: Node) -> tuple[list[str], Function]:
    return names(tree), Function([names(tree)], tree)


def _evaluate(tree: Node, scope: Scope) -> Floats:
    inputs, function = _compiled(tree)
    return np.broadcast_to(function.for_arrays()([scope[name] for name in inputs]), scope["x"].shape)


@lru_cache(maxsize=64)
def _anatomy(recipe: Recipe) -> _Anatomy:
    """Reads the phases of a step off any rule's equations, so that a user's rule has them too."""
    varying = _varying(recipe)
    signed = _signed(recipe)
    # In these scopes `#i` is what equation i gave in the real step.
    actual: dict[str, Node] = {}
    forgetful = {recipe.gradient: ZERO}
    gradients = {recipe.gradient, *(target for target, _, computed in recipe.equations if computed.op == "grad")}
    rate = None
    for index, (target, _, computed) in enumerate(recipe.equations):
        if target == "x":
            rate = _effective_rate(computed, signed, varying, actual)
        if target in gradients:
            forgetful[target] = ZERO
        else:
            keeps_sign = target in signed or target == "x"
            forgetful[target] = substitute(computed, forgetful) if keeps_sign else named(f"#{index}")
        actual[target] = named(f"#{index}")
    remembers = not signed.isdisjoint(recipe.state) or any("x" in names(first) for first in recipe.state.values())
    remembers &= not recipe.state.keys().isdisjoint(names(forgetful["x"]))
    return _Anatomy(
        [target not in varying for target, _, _ in recipe.equations],
        [_parts_in_t(typed, varying) if target in varying else [] for target, typed, _ in recipe.equations],
        call("-", forgetful["x"], named("x")) if remembers else None,
        rate,
    )


def _varying(recipe: Recipe) -> set[str]:
    varying = {"x", recipe.gradient} | {name for name, first in recipe.state.items() if names(first)}
    varying |= {"i"} & {*recipe.given} | {target for target, typed, _ in recipe.equations if typed.op == "grad"}
    elementwise = [(target, names(typed)) for target, typed, _ in recipe.equations if typed.op not in REDUCTIONS]
    for _ in elementwise:
        varying |= {target for target, used in elementwise if not varying.isdisjoint(used)}
    return varying


def _signed(recipe: Recipe) -> set[str]:
    """The quantities that change sign with the gradient, such as m but not v."""
    signs = np.array([1.0, -1.0])
    scope = {name: np.full(2, 0.6) for name in (*recipe.parameters, *recipe.given)} | {"x": np.zeros(2)}
    scope |= {name: _evaluate(first, scope) for name, first in recipe.state.items()}
    with np.errstate(all="ignore"):
        for step in (7.0, 8.0):
            scope |= {"t": np.full(2, step), recipe.gradient: signs * step}
            for target, _, computed in recipe.equations:
                if computed.op in REDUCTIONS:
                    scope[target] = np.full(2, step)
                else:
                    scope[target] = signs * step if computed.op == "grad" else _evaluate(computed, scope)
    return {name for name, pair in scope.items() if name != "x" and pair[0] == -pair[1] != 0}


def _effective_rate(update: Node, signed: set[str], varying: set[str], actual: dict[str, Node]) -> Node | None:
    """In x − lr·m/√v it is lr/√v: what multiplies the one signed quantity."""
    heading = [name for name in names(update) if name in signed]
    if len(heading) != 1:
        return None
    factor = gradient(update, heading)[0]
    return substitute(call("neg", factor), actual) if not varying.isdisjoint(names(factor)) else None


def _parts_in_t(tree: Node, varying: set[str]) -> list[Node]:
    """The largest subexpressions that depend on t and not on the coordinate: the bias corrections."""
    parts: list[Node] = []

    def visit(node: Node, used: list[set[str]]) -> set[str]:
        own = {node.name}.union(*used)
        if not own.isdisjoint(varying) and node.op != "if":
            parts.extend(
                arg
                for arg, its in zip(node.args, used, strict=True)
                if arg.args and "t" in its and its.isdisjoint(varying)
            )
        return own

    fold(tree, visit)
    return parts
