"""The recipes of docs/architecture.md, carried out."""

from dataclasses import replace

import numpy as np
import pytest

import gdviz
from gdviz.optim import catalogue, solvers
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.layout import Layout
from gdviz.problems.problem import HasVariables, Problem
from gdviz.scene.edits import new_scene, with_run
from gdviz.scene.source import Source
from tests.test_conformance import drawn


class Spring(HasVariables):
    title, variables = "A spring", ("p", "q")

    def values(self, points):
        return ((points - (1, 2)) ** 2) @ (1, 3)

    def gradients(self, points):
        return 2 * (points - (1, 2)) * (1, 3)


class Factorization(Problem):
    """It has no variables, like a network."""

    title, layout = "A rank-one fit", Layout(((3, 1), (1, 3)))

    def start(self, given, seed):
        return self.layout.split(np.random.default_rng(seed).normal(size=6))

    def value(self, leaves):
        return float(((leaves[0] @ leaves[1] - 1) ** 2).sum() / 2)

    def gradient(self, leaves):
        errors = leaves[0] @ leaves[1] - 1
        return errors @ leaves[1].T, leaves[0].T @ errors


class MadeUp(Source, frozen=True, tag="made-up"):
    which: str

    def problem(self, progress):
        return {"spring": Spring, "factorization": Factorization}[self.which]()


def assert_its_views_follow_the_run(result):
    for view in ("landscape", "surface", "loss"):
        early, late = ({points.tobytes() for points in drawn(result, view, step)} for step in (1, 9))
        assert late - early, view


def test_a_new_problem_gets_its_views():
    result = gdviz.run(new_scene(MadeUp("spring"), ["gd"]))
    assert result.runs[0].outcome == "minimum"
    np.testing.assert_allclose(result.runs[0].points[-1], (1, 2), atol=1e-4)
    assert_its_views_follow_the_run(result)
    assert any(np.array_equal(points, result.runs[0].points[:10]) for points in drawn(result, "landscape", 9))


def test_a_new_problem_without_variables_gets_them_too():
    result = gdviz.run(new_scene(MadeUp("factorization"), ["adam:lr=0.1"]), steps=300)
    assert result.runs[0].values[-1] < 1e-6
    assert_its_views_follow_the_run(result)


COMPASS = """
import numpy as np

from gdviz.optim.optimizer import Optimizer
from gdviz.optim.solver import Solver
from gdviz.problems.settings import Setting


class Compass(Solver):
    def init(self, oracle, x):
        return oracle.state(x, self.method.values["size"], gradient=False)

    def step(self, oracle, state):
        point, size = self.problem.layout.join(state.x), state.slots
        tried = point + size * np.vstack([np.zeros(len(point)), np.eye(len(point)), -np.eye(len(point))])
        best = int(np.argmin([oracle.value(each) for each in tried]))
        oracle.notes.append(("size", size))
        return oracle.state(tried[best], size if best else size / 2, gradient=False)


OPTIMIZER = Optimizer(
    name="compass", title="Compass", about="Tries each axis.", settings=(Setting("size", 1.0, low=0),), solver=Compass
)
"""


@pytest.fixture
def compass(tmp_path, monkeypatch):
    (tmp_path / "compass.py").write_text(COMPASS, encoding="utf-8")
    monkeypatch.setattr(solvers, "__path__", [*solvers.__path__, str(tmp_path)])
    catalogue._solvers.cache_clear()
    yield
    catalogue._solvers.cache_clear()


def test_a_new_solver_is_one_file(compass):
    result = gdviz.run("(x - 0.25)^2 + 2y^2", start=(4, 4), optimizers=["compass:size=2"])
    run = result.runs[0]
    assert run.points[:5].tolist() == [[4, 4], [4, 2], [2, 2], [2, 0], [0, 0]]
    assert (run.outcome, run.points[-1].tolist(), run.trace.oracle_calls[2]) == ("minimum", [0.25, 0], 10)
    assert "size = 2" in gdviz.explain(run, 1)
    assert_its_views_follow_the_run(result)


def test_a_path_recorded_elsewhere_is_a_trace_with_no_replay():
    result = gdviz.run("x^2 + y^2", start=(1, 1))
    points = 0.7 ** np.arange(10.0)[:, None] * (1, -1)
    columns = {"points": points, "values": (points**2).sum(axis=1), "gradients": 2 * points}
    trace = Trace(result.problem, columns | {"gradient_norms": np.hypot(*(2 * points).T)}, Outcome.STEP_LIMIT)
    result = replace(result, scene=with_run(result.scene, 0, name="Mine"), traces=(trace,))
    assert_its_views_follow_the_run(result)
    assert result.runs[0].verdict.startswith("Mine ends at (0.04035, −0.04035) after 9 steps")
    with pytest.raises(gdviz.InputError, match="recorded elsewhere"):
        gdviz.explain(result.runs[0], 1)
