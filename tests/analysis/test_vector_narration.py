import re
from decimal import Decimal

import pytest

import gdviz
from gdviz.analysis.narration import narrate
from gdviz.analysis.vector_narration import as_vectors
from gdviz.figures.phases import explanation_of
from gdviz.optim.catalogue import built_in


def lines(optimizer, step, digits=6, formula="x^2 + 2y^2", start=(1, -1)):
    run = gdviz.run(formula, start=start, optimizers=optimizer, steps=step, tol=0).runs[0]
    explanation = explanation_of(run.replay, min(step, run.trace.steps))
    return as_vectors(explanation, narrate(explanation, "text", digits), digits)


def test_a_step_of_descent():
    assert list(map(str, lines("gd:lr=0.1", 1))) == [
        "g = ∇f(θ) = (2, −4)",
        "θ ← θ − η·g = (1, −1) − 0.1(2, −4) = (0.8, −0.6)",
    ]


def test_a_vector_with_equal_coordinates_stays_a_vector():
    assert lines("gd:lr=0.1", 1, formula="x^2 + y^2", start=(1, 1))[-1].numbers == "(1, 1) − 0.1(2, 2)"


@pytest.mark.parametrize("digits", [3, 6])
def test_an_equals_sign_holds_for_every_coordinate(digits):
    signs = set()
    for step in range(1, 25):
        line = lines("momentum:lr=0.0371", step, digits, start=(1.234567, -0.7654321))[-1]
        text = f"{line.numbers} {line.result}".replace(" − ", " ").replace("−", "-")
        x, y, rate, mx, my, *results = map(Decimal, re.findall(r"-?[\d.]+(?:e-?\d+)?", text))
        misses = [abs(worked - shown) for worked, shown in zip((x - rate * mx, y - rate * my), results, strict=True)]
        allowed = [Decimal(5).scaleb(shown.adjusted() - digits) for shown in results]
        assert (line.result_sign == "=") == all(map(Decimal.__le__, misses, allowed))
        signs.add(line.result_sign)
    assert signs == {"=", "≈"}


@pytest.mark.parametrize("optimizer", built_in())
def test_every_method_ends_at_its_next_point(optimizer):
    formula, start = "(x - 3)^2 + (x y - 1)^2", (1.5, 2)
    end = gdviz.run(formula, start=start, optimizers=optimizer, steps=2, tol=0).runs[0].points[-1]
    last = [line for line in lines(optimizer, 2, 9, formula, start) if line.equation.startswith("θ")][-1]
    assert [float(each) for each in last.result.strip("()").replace("−", "-").split(",")] == pytest.approx(end)
