"""A whole step on a formula as trees: the rule, the next gradient, the value and the stopping test."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeGuard

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.bounding import is_finite_within, magnitude
from gdviz.formula.calculus import Calculus
from gdviz.formula.compiling import Function, Program, numbered
from gdviz.formula.parser import builtin
from gdviz.formula.tree import ONE, ZERO, Node, call, named, substitute
from gdviz.optim.kernel_code import calls_library
from gdviz.optim.method import Method
from gdviz.optim.optimizer import WEIGHT_DECAY
from gdviz.optim.recipe import Recipe
from gdviz.optim.solvers.proximal import ProximalSolver, kink
from gdviz.optim.stopping import Stopping, StopTest, status_tree
from gdviz.optim.unrolling import unroll
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.shapes import ClosedForm
from gdviz.problems.formula import Symbolic, noise_draws
from gdviz.problems.l1 import l1_of
from gdviz.problems.layout import Layout
from gdviz.problems.problem import Problem

_REACHES = (1e99, 1e72, 1e48, 1e24, 1e12)
_SHORTEST = "if(x == c and lambda > 0, g - min(max(g, -lambda), lambda), g)"
"""Of the subgradients at an L1 term's kink."""


@dataclass(frozen=True, eq=False)
class Step:
    """Trees over `t` and these names. Those that start with # cannot clash with a rule's own."""

    state: list[str]
    """x, the gradient estimate, then the rule's slots, the last of which is the rate used."""
    draws: list[str]
    """This step's standard normals, if there is noise. Those of the step before follow, if grad(…) needs them."""
    constants: list[str]
    first_slots: Function
    """From x."""
    next_state: list[Node]
    gradient: list[Node]
    residuals: list[Node]
    """The gradient mapping."""
    value: Node
    """0 unless it is plain arithmetic, since the Python loop records it with NumPy's functions."""
    status: Node
    alarm: Node
    """Not zero wherever the status is not RUNNING, and seldom elsewhere. It may be much less work."""

    def drawn(self, seed: int, first: int, count: int) -> Floats:
        """The draws of `count` steps from `first`, a row each."""
        size = len(self.gradient)
        return np.hstack([noise_draws(seed, first - lag, count, size) for lag in range(len(self.draws) // size)])


def has_whole_step(problem: Problem, method: Method) -> TypeGuard[Symbolic]:
    """Trees can say all of it: the method is equations or a proximal step, and any projection has a closed form."""
    is_closed = not isinstance(problem, Constrained) or problem.feasible.form is not None
    return isinstance(problem, Symbolic) and (method.is_elementwise or bool(_proximal(method))) and is_closed


def _proximal(method: Method) -> type[ProximalSolver] | None:
    solver = method.optimizer.solver
    return solver if solver and issubclass(solver, ProximalSolver) else None


@lru_cache(maxsize=64)
def _reach(calculus: Calculus, *sliders: float) -> float:
    """A length of x below which f and its gradient are surely finite, or 0."""
    formula = calculus.formula
    tree, fixed = call("all", formula.computed, *calculus.partials), zip(formula.sliders, sliders, strict=True)
    sizes = {name: abs(value) for name, value in fixed}
    return next(
        (each for each in _REACHES if is_finite_within(tree, sizes | dict.fromkeys(formula.variables, each))), 0
    )


@lru_cache(maxsize=16)
def is_plain_arithmetic(calculus: Calculus) -> bool:
    formula = calculus.formula
    program = Program(numbered([*formula.variables, *formula.sliders], "v"))
    for tree in (formula.computed, *calculus.partials):
        program.add(tree)
    return not any(map(calls_library, program.statements))


def step_of(problem: Symbolic, method: Method, test: StopTest, noisy: bool) -> Step:
    form = problem.feasible.form if isinstance(problem, Constrained) else None
    return whole_step(problem.calculus, method.recipe, test, noisy, form, _proximal(method))


def constants_of(problem: Symbolic, method: Method, stopping: Stopping) -> dict[str, float]:
    own = dict(zip(method.recipe.parameters, method.constants, strict=True)) | {"#sign": method.sign}
    sliders = {f"#slider {name}": value for name, value in problem.sliders.items()}
    if isinstance(problem, Constrained) and (form := problem.feasible.form):
        own |= zip(form.constants, problem.feasible.constants, strict=True)
    if _proximal(method):
        own[WEIGHT_DECAY.name] = method.decay
        for axis, numbers in enumerate(zip(*l1_of(problem, method.sign), strict=True)):
            own |= zip((each.name for each in kink(axis).values()), numbers, strict=True)
    own["#reach²"] = _reach(problem.calculus, *(problem.sliders[name] for name in problem.formula.sliders)) ** 2
    return own | sliders | {"noise": float(method.values["noise"]), "#tol": float(stopping.tol)}


@lru_cache(maxsize=64)
def whole_step(
    calculus: Calculus,
    recipe: Recipe,
    test: StopTest,
    noisy: bool,
    form: ClosedForm | None = None,
    proximal: type[ProximalSolver] | None = None,
) -> Step:
    formula, size = calculus.formula, len(calculus.formula.variables)
    rule, stop = unroll(recipe, Layout(((),) * size)), status_tree(test, size, noisy or recipe.is_selective)
    rule = proximal.unrolled(rule.x, rule.g) if proximal else rule
    kinks = [kink(axis) for axis in range(size if proximal else 0)]
    sliders = {name: named(f"#slider {name}") for name in formula.sliders}
    has_probes = any(request.op == "grad" for request in rule.requests)
    draws = [f"#draw {index}" for index in range(size * (2 if has_probes else 1) if noisy else 0)]
    answers: dict[str, Node] = {}

    def answered(trees: list[Node]) -> list[Node]:
        return list(substitute(call("all", *trees), answers).args) if answers else trees

    def at(point: list[Node]) -> tuple[Node, ...]:
        """The value, then the gradient."""
        there = sliders | dict(zip(formula.variables, point, strict=True))
        return substitute(call("all", formula.computed, *calculus.partials), there).args

    def estimated(gradient: list[Node], draws: list[str]) -> list[Node]:
        noises = [call("*", named("noise"), named(draw)) for draw in draws]
        return [call("+", *pair) for pair in zip(gradient, noises, strict=True)] if noisy else gradient

    for request in rule.requests:
        value, *gradient = at(answered(request.argument))
        found = [value] if request.op == "f" else estimated(gradient, draws[size:])
        answers |= zip(request.answers, found, strict=True)
    moved = answered([*rule.next_x, *rule.next_slots])
    next_x, next_slots = moved[:size], moved[size:]
    next_x = form.projected(next_x) if form else next_x
    value, *gradient = at(next_x)
    residuals = gradient
    if form or proximal:
        lowered = [call("*", named("#sign"), each) for each in gradient]
        if proximal:
            shortest = builtin(_SHORTEST, "x g c lambda")
            lowered = [
                substitute(shortest, {"x": x, "g": g} | at) for x, g, at in zip(next_x, lowered, kinks, strict=True)
            ]
        residuals = [call("*", named("#sign"), each) for each in (form.residuals(next_x, lowered) if form else lowered)]
    tested = dict(zip([*stop.x, *stop.before, *stop.g], [*next_x, *map(named, rule.x), *residuals], strict=True))
    tested |= {"f": value, "tol": named("#tol"), "rate": next_slots[-1]}
    tested["is_stochastic"] = ONE if recipe.is_selective else named("noise")
    alarm = substitute(stop.tree, {"f": named("|f|")})
    if not (form or proximal) and _reach(calculus, *[1.0] * len(sliders)):
        # Within reach nothing can be broken, so a map's steps need no value of f.
        alarm = call("if", call("<", stop.size, named("#reach²")), stop.is_met, ONE)
    status, alarm = substitute(call("all", stop.tree, alarm), tested | {"|f|": magnitude(value)}).args
    return Step(
        [*rule.x, *rule.g, *rule.slots],
        draws,
        [
            *recipe.parameters,
            *(each.name for each in sliders.values()),
            "noise",
            "#tol",
            "#reach²",
            "#sign",
            *(form.constants if form else []),
            *([WEIGHT_DECAY.name, *(each.name for at in kinks for each in at.values())] if proximal else []),
        ],
        Function([rule.x], rule.first_slots[:-1]),
        [*next_x, *estimated(gradient, draws[:size]), *next_slots],
        gradient,
        residuals,
        value if is_plain_arithmetic(calculus) else ZERO,
        status,
        alarm,
    )
