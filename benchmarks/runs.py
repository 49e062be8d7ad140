"""Single runs on a formula, through Python and the command line."""

from functools import partial

import gdviz
from benchmarks.timing import Row, best_in_turns, command_seconds, first_seconds, median_seconds

# Each is a formula, and the same function over a module with sin and exp.
PROBLEMS = {
    "Rosenbrock": ("(1-x)^2 + 100(y-x^2)^2", lambda m, x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2),
    "a formula with sin and exp": (
        "sin(3x) exp(-y^2/4) + (x - y)^2/5 + y^4/50",
        lambda m, x, y: m.sin(3 * x) * m.exp(-(y**2) / 4) + (x - y) ** 2 / 5 + y**4 / 50,
    ),
}
START = (-1.2, 1.0)


def with_gdviz(formula, steps):
    return partial(gdviz.run, formula, start=START, optimizers="adam:lr=0.01", steps=steps, tol=0)


def with_torch(function, steps):
    import torch

    torch.set_num_threads(1)
    point = torch.tensor(START, dtype=torch.float64, requires_grad=True)
    optimizer, record = torch.optim.Adam([point], lr=0.01), []
    for _ in range(steps):
        optimizer.zero_grad()
        value = function(torch, *point)
        value.backward()
        record.append((point.tolist(), value.item(), point.grad.tolist()))
        optimizer.step()


def with_optax(function, steps):
    import jax
    import optax

    jax.config.update("jax_enable_x64", True)
    optimizer = optax.adam(0.01)

    def step(carry, _):
        point, state = carry
        value, gradient = jax.value_and_grad(lambda at: function(jax.numpy, *at))(point)
        move, state = optimizer.update(gradient, state)
        return (point + move, state), (point, value, gradient)

    whole = jax.jit(lambda start: jax.lax.scan(step, (start, optimizer.init(start)), length=steps)[1])
    start = jax.numpy.array(START)
    return lambda: jax.block_until_ready(whole(start))


def _compare(name, formula, function, steps):
    def ours(text=formula):
        with_gdviz(text, steps)()

    task, seconds = f"{steps:,} recorded Adam steps on {name}", median_seconds(ours, 21)
    yield Row(task, seconds, "s", "torch.optim", median_seconds(lambda: with_torch(function, steps), 3), "25×")
    if steps == 1000:
        yield Row(
            "… formula already compiled", seconds, "s", "optax, warm", median_seconds(with_optax(function, steps))
        )
        unseen = (f"{formula} + {number}" for number in range(1, 99))
        cold = median_seconds(lambda: with_optax(function, steps)(), 3)
        yield Row("… compiling included", median_seconds(lambda: ours(next(unseen))), "s", "optax, cold", cold)


def _long_runs():
    for name, (formula, function) in PROBLEMS.items():
        ours = first_seconds("benchmarks.runs", f"with_gdviz({formula!r}, 100_000)")
        theirs = first_seconds("benchmarks.runs", f"with_optax(PROBLEMS[{name!r}][1], 100_000)", 2)
        yield Row(f"A process's first 100,000 steps on {name}", ours, "s", "optax, cold", theirs, "2×")
        ours, theirs = best_in_turns(5, with_gdviz(formula, 10**6), with_optax(function, 10**6))
        yield Row(f"1,000,000 recorded Adam steps on {name}", ours, "s", "optax, warm", theirs, "1×")
    plain = PROBLEMS["Rosenbrock"][0]
    boxed, free = best_in_turns(3, with_gdviz(f"{plain} s.t. -2 <= x <= 0.5", 10**6), with_gdviz(plain, 10**6))
    yield Row("1,000,000 Adam steps on a box", boxed, "s", "with no box", free, "0.5×")


def measure():
    yield from _long_runs()
    for name, (formula, function) in PROBLEMS.items():
        for steps in (1000, 10_000):
            yield from _compare(name, formula, function, steps)
    hundred = "+".join(f"100(x{i + 1}-x{i}^2)^2+(1-x{i})^2" for i in range(1, 100))
    run = gdviz.run(PROBLEMS["Rosenbrock"][0], optimizers="adam", steps=5000, tol=0).runs[0]
    steps = iter(range(4999, 0, -211))
    yield Row("Explain a step of a 5,000-step Adam run", median_seconds(lambda: gdviz.explain(run, next(steps))))
    work = "\n".join(f"{x:.6g}, {y:.6g}" for x, y in run.points)
    yield Row("Check 5,000 iterates", median_seconds(lambda: gdviz.check(run, work), 3))
    yield Row("`gdviz --help`", command_seconds("--help"), target="0.2 s")
    yield Row("`gdviz run` on a small formula", command_seconds("run", "sin(x) + x^2/3 + y^2"), target="0.7 s")
    yield Row("`gdviz run` on a 100-variable Rosenbrock", command_seconds("run", hundred, "--format", "json"))
