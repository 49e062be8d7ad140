import numpy as np
import pytest

import gdviz
from gdviz.analysis.derivation import derive
from gdviz.analysis.narration import narrate
from gdviz.formula.reading import read_formula
from gdviz.optim.catalogue import built_in
from gdviz.problems.formula import FormulaProblem
from tests.methods import is_exact, spec_of


def explained(spec, step=7, formula="x^2 + 3y^2 + xy", **options):
    run = gdviz.run(formula, start=(-2, 1), optimizers=spec, steps=step, tol=0, **options).runs[0]
    return run, run.replay.explain(step)


def test_the_textbook_line(cli):
    output = cli("run", "θ² + 10", "--start", "1", "--optimizer", "gd:lr=0.2", "--explain", "1")[1]
    assert "θ ← θ − η·g = 1 − 0.2 × 2 = 0.6" in output


def test_adam_shows_all_its_state():
    text = gdviz.explain(gdviz.run("x^2", start=1, optimizers="adam:lr=0.1").runs[0], 1)
    for expected in (
        "1 − 0.9¹ = 0.1",
        "1 − 0.999¹ = 0.001",
        "× 2 = 0.2",
        "× 2² = 0.004",
        "effective rate = 0.05",
        "= 0.9\n",
    ):
        assert expected in text


@pytest.mark.parametrize("rule", built_in())
@pytest.mark.parametrize("maximize", [False, True])
def test_each_line_is_true_and_ends_on_the_recorded_point(rule, maximize):
    squares = {"formula": f"{-1 if maximize else 1}((1 - x)^2 + 9(y - x^2)^2)"} if is_exact(rule) else {}
    spec = spec_of(rule, "lr=0.02,search=none,schedule=cosine,period=20")
    run, explanation = explained(spec, maximize=maximize, **squares)
    narration = narrate(explanation, "source", 17)
    for index, lines in enumerate(narration.coordinates.values()):
        assert float(lines[-1].result.replace("−", "-")) == run.points[7, index]
        for line in (*narration.shared, *lines):
            if line.numbers:
                redone = FormulaProblem(f"f(q) = {line.numbers}").value((0.0,))
                assert redone == pytest.approx(float(line.result.replace("−", "-")), rel=1e-9)


def test_phases_of_momentum_and_adam():
    run, momentum = explained("momentum:lr=0.02,beta=0.8")
    np.testing.assert_allclose(momentum.carried, 0.8 * (run.points[6] - run.points[5]))
    assert momentum.rates is None
    run, adagrad = explained("adagrad:lr=0.1,eps=0")
    np.testing.assert_allclose(adagrad.rates, 0.1 / np.sqrt((run.gradients[:7] ** 2).sum(axis=0)))
    assert adagrad.carried is None
    assert all(part is not None for part in (explained("adam")[1].carried, explained("adam")[1].rates))


def test_latex_is_one_aligned_block():
    text = gdviz.explain(gdviz.run("θ² + 10", start=1, optimizers="gd:lr=0.2,label=50%_a").runs[0], 1, latex=True)
    assert r"\theta \leftarrow \theta - \eta\,g = 1 - 0.2 \times 2 = 0.6" in text
    assert r"50\%\_a" in text


def test_chain_rule():
    tree = derive(read_formula("(2x+1)^2"), "x")
    assert (str(tree), tree.rule.split(":")[0], tree.value({"x": 2})) == (
        "d/dx (2x + 1)² = 2(2x + 1)·2 = 8x + 4",
        "chain rule",
        20,
    )
    assert [part.rule for part in tree.parts] == ["sum rule"]


def test_product_rule():
    tree = derive(read_formula("(2x+y)(y-3)"), "y")
    assert str(tree) == "∂/∂y [(2x + y)(y − 3)] = 1(y − 3) + (2x + y)·1 = 2x + 2y − 3"
    assert tree.rule.startswith("product rule")
    assert derive(read_formula("(2x+y)(y-3)"), "x").result == "2y − 6"
