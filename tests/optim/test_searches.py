import numpy as np
import pytest

import gdviz
from gdviz.optim.searches import Line, exact


@pytest.mark.parametrize(
    ("rule", "length"),
    [
        ("x = clip(x - lr*g, -100, 100)", lambda rate: rate),
        ("x = x - clip(lr*g, -50, 50)", lambda rate: rate),
        ("x = x - lr^2*g", np.square),
        ("x = x - sqrt(lr)*g", np.sqrt),
        ("x = x - lr/(1 + lr)*g", lambda rate: rate / (1 + rate)),
    ],
)
def test_exact_search_follows_a_rule_that_is_not_linear_in_the_rate(cli_json, tmp_path, rule, length):
    """On x² + 10y² from (3, 1), the best step is gᵀg/gᵀHg = 436/8072 of the gradient."""
    (path := tmp_path / "own.rule").write_text(rule, "utf-8")
    options = ["x^2+10y^2", "--start", "3,1", "--steps", 1, "--rule", path, "--optimizer", "own:search=exact,lr=1"]
    cli_json("run", *options, "--save", tmp_path / "own.gdviz")
    assert length(gdviz.run(tmp_path / "own.gdviz").runs[0].rates[1]) == pytest.approx(436 / 8072, rel=1e-9)


@pytest.mark.parametrize("tip", [1e-5, 1e-40, 1e-200])
def test_exact_search_finds_a_cusp_at_any_distance_in_few_evaluations(tip):
    rates = []

    def slope(rate):
        rates.append(rate)
        return 0.0 if rate == tip else np.sign(rate - tip) / (2 * abs(rate - tip) ** 0.5)

    found = exact(Line(lambda rate: abs(rate - tip) ** 0.5, slope, tip**0.5, slope(0.0)), 1.0)[-1]
    assert found.rate == pytest.approx(tip, rel=1e-9, abs=0)
    assert len(rates) < 250


@pytest.mark.parametrize(
    ("spec", "legend"),
    [("gd:lr=0.1", "η = 0.1"), ("gd:lr=0.1,search=exact", "exact search"), ("bfgs:lr=2", "η ≤ 2"), ("cg", "")],
)
def test_a_legend_shows_no_rate_that_the_run_did_not_use(spec, legend):
    assert gdviz.run("x^2", optimizers=spec, steps=1).runs[0].method.summary() == legend
