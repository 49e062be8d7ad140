"""Constraints in the window."""

import pytest


def test_a_solver_that_cannot_project_is_added_with_a_penalty(launch):
    app = launch("(x - 2)^2 + (y - 1)^2 s.t. x^2 + y^2 <= 1", optimizers="gd")
    app.pick(app.window.sidebar.runs.add.menu(), "Without gradients", "Nelder–Mead")
    plain, simplex = app.settle().window.document.result.runs
    assert (plain.outcome, simplex.outcome) == ("minimum", "minimum")
    assert simplex.method.values["constraint"] == "penalty"
    assert simplex.points[-1] == pytest.approx(plain.points[-1], abs=0.05)
