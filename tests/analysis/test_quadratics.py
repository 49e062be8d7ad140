"""The example is Shewchuk's: ½xᵀAx − bᵀx, whose A has the eigenvalues 2 and 7."""

import pytest

import gdviz
from gdviz.problems.formula import FormulaProblem

QUADRATIC = "1/2 x^T A x - b^T x where A = [[3, 2], [2, 6]], b = (2, -8)"


@pytest.mark.parametrize(
    ("text", "eigenvalues", "condition"),
    [
        (QUADRATIC, [2, 7], 3.5),
        ("-(x - 1)^2 - 5y^2/a", [-10, -2], 5),
        ("1e-20 x^2 + y^2", [2e-20, 2], 1e20),
        ("x y", [-1, 1], None),
        ("(0.1x + 0.3y)^2", [0, 0.2], None),
        ("x^2 + y^4", None, None),
        ("x^2 + |y|", None, None),
        ("x + y", None, None),
    ],
)
def test_the_report_gives_a_quadratics_spectrum(text, eigenvalues, condition):
    facts = FormulaProblem(text).facts()
    assert facts.get("hessian_eigenvalues") == (eigenvalues and pytest.approx(eigenvalues, rel=1e-12, abs=0))
    assert facts.get("condition_number") == pytest.approx(condition)


def explained(cli, *arguments):
    return cli("run", *arguments, "--start", "-2,-2", "--steps", "2", "--explain", "1", "--digits", "4")[1]


def test_exact_search_is_explained_in_closed_form(cli):
    text = explained(cli, QUADRATIC, "--optimizer", "gd:search=exact")
    assert "A = [(3, 2); (2, 6)]. Here r = −∇f = (12, 8)." in text
    assert "η = rᵀr / rᵀAr = 208 / 1200 = 0.1733." in text
    climbing = explained(cli, "0 - (3x^2/2 + 2x y + 3y^2 - 2x + 8y)", "--optimizer", "gd:search=exact", "--maximize")
    assert "208 / 1200 = 0.1733." in climbing
    assert "rᵀd / dᵀAd" in explained(cli, QUADRATIC, "--optimizer", "adam:search=exact")
    assert "rᵀ" not in explained(cli, "x^4 + y^2", "--optimizer", "gd:search=exact")


def test_a_start_sizes_a_vector_that_the_formula_leaves_open(cli):
    assert gdviz.run(r"\sum_{i=1}^n i x_i^2", start=(1, 1, 1), steps=1).runs[0].values[0] == 6
    assert "x₃" in cli("run", "sum(x**2)", "--start", "1,2,3", "--steps", "1")[1]
