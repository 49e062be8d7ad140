import pytest

from gdviz.formula.compiling import evaluate
from gdviz.formula.reading import read_formula
from gdviz.formula.tree import FormulaError
from gdviz.formula.typesetting import function_latex, function_text, typeset

BOX = ["0 ≤ x", "x ≤ 2", "y ≥ 0"]
SIMPLEX = ["x₁ + x₂ = 1", "x₁ ≥ 0", "x₂ ≥ 0"]
POLYGON = ["x₁ + 2x₂ ≤ 3", "4x₁ − x₂ ≤ 5"]


@pytest.mark.parametrize(
    ("text", "constraints"),
    [
        ("x^2 + y^2 s.t. 0 <= x <= 2, y >= 0", BOX),
        ("min x^2 + y^2 st 0 < x < 2 and y > 0", BOX),
        ("Minimize f(x, y) = x^2 + y^2\nsubject to:\n  x in [0, 2]\n  y ≥ 0", BOX),
        ("x^2 + y^2, such that x ∈ [0,2]; y >= 0.", BOX),
        ("x^2 + y^2 where 0 ≤ x ≤ 2, y ≥ 0", BOX),
        (r"\min_{x,y} \; x^2 + y^2 \quad \text{s.t.} \quad 0 \le x \leq 2, \; y \geq 0", BOX),
        (
            r"\begin{aligned} \underset{x,y}{\text{minimize}} \quad & x^2 +"
            r" y^2 \\ \text{subject to} \quad & 0 \le x \le 2 \\ & y \ge 0 \end{aligned}",
            BOX,
        ),
        (r"\begin{array}{ll} \min & x^2 + y^2 \\ \mathrm{s.t.} & 0 \le x \le 2, \\ & y \ge 0 \end{array}", BOX),
        (r"x^2 + y^2 \text{ s.t. } \begin{cases} 0 \le x \le 2 \\ y \ge 0 \end{cases}", BOX),
        ("min(x^2 + y^2) s.t. 0 <= x & x <= 2 && y >= 0", BOX),
        (r"x^2 + y^2 \quad s.t. \quad 0 \le x \le 2 \qquad y \ge 0", BOX),
        (r"\min_{x \ge 0} x^2", ["x ≥ 0"]),
        ("x^2 + y^2 s.t. g(x, y) = x - y <= 0, h_1(x) = x + 1 = 0", ["x − y ≤ 0", "x + 1 = 0"]),
        ("x^2 + y^2 s.t. x, y >= 0", ["x ≥ 0", "y ≥ 0"]),
        ("x^2 + y^2 s.t. x, y in [0, inf)", ["0 ≤ x", "0 ≤ y"]),
        ("x^2 + y^2 s.t. x<=1,2x+y<=3\n-y <= 1", ["x ≤ 1", "2x + y ≤ 3", "−y ≤ 1"]),
        ("x^2 + y^2 s.t. xy = 1, y = 2, x == 3", ["x·y = 1", "y = 2", "x = 3"]),
        ("x + y s.t. x^2 + y^2 <= r^2, r = 2", ["x² + y² ≤ 2²"]),
        ("f(x) = x^2; g(x) = 1 - x; min f(x) s.t. g(x) <= 0", ["1 − x ≤ 0"]),
        ("x^T x s.t. sum(x) = 1, x >= 0 where x in R^2", SIMPLEX),
        ("x1^2 + x2^2 s.t. 1^T x = 1, x >= 0", SIMPLEX),
        (r"c^T x \text{ s.t. } \sum_i x_i = 1, x_i \ge 0, i = 1, \dots, n, c = (1, 2)", SIMPLEX),
        (r"\sum_{i=1}^2 x_i^2 s.t. x_1 + x_2 = 1, x_i \ge 0 \forall i", SIMPLEX),
        ("‖x‖² s.t. Ax <= b where A = [[1, 2], [4, -1]], b = [3, 5]", POLYGON),
        ("min x'*x\ns.t. A*x <= b\nA = [1 2; 4 -1]\nb = [3; 5]", POLYGON),
        (
            "‖w‖² s.t. Aw = b; A = [1 2; 4 -1]; b = [3; 5]",
            [each.replace("x", "w").replace("≤", "=") for each in POLYGON],
        ),
        ("c·x s.t. ‖x‖ <= 1, ‖x‖₁ <= t with c = (1, 2)", ["√(x₁² + x₂²) ≤ 1", "|x₁| + |x₂| ≤ t"]),
        ("sum(x) s.t. x in [0, 1]^2", ["0 ≤ x₁", "0 ≤ x₂", "x₁ ≤ 1", "x₂ ≤ 1"]),
    ],
)
def test_constraints_as_people_write_them(text, constraints):
    formula = read_formula(text)
    assert [each.text for each in formula.constraints] == constraints
    assert typeset(function_latex(formula)).startswith("<svg")


def test_each_is_at_most_zero_where_it_holds():
    constraints = read_formula("x + y s.t. x + y = 1, x^2 <= 3, y >= x").constraints
    found = [(evaluate(each.computed, {"x": 2, "y": 7}), each.is_equality) for each in constraints]
    assert found == [(8, True), (1, False), (-5, False)]


@pytest.mark.parametrize(
    ("text", "variables", "sliders"),
    [
        ("x^2 s.t. x + y >= a", ("x", "y"), ("a",)),
        ("w1^2 + w2^2 s.t. w1 + w2 + w3 >= t", ("w1", "w2", "w3"), ("t",)),
        ("a^2 + b^2 s.t. a = 2b + 1", ("a", "b"), ()),
    ],
)
def test_variables_and_sliders(text, variables, sliders):
    assert (read_formula(text).variables, read_formula(text).sliders) == (variables, sliders)


def test_they_are_shown_as_typed():
    assert function_text(read_formula("x^2 s.t. 0 <= x <= 2, x + y = 1")) == "f(x, y) = x² s.t. 0 ≤ x ≤ 2, x + y = 1"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x^2 s.t.", "ends after"),
        ("x^2 s.t. x + 1", "comparison is needed"),
        ("x^2 s.t. x != 1", "equality or an inequality"),
        ("x^2 s.t. x < 1 or x > 2", "equality or an inequality"),
        ("x^2 + y^2 s.t. x >= 1 y >= 2", "Put a comma"),
        ("x^2 s.t. a <= 1", "holds no variable"),
        ("x^2 s.t. x <= 0,5", "decimal mark"),
        ("x^2 + y^2 s.t. 0 <= x, y <= 1", "x, y in [0, 1]"),
        ("x^T x s.t. Ax <= b where A = [1 2; 3 4]", "b is not defined"),
        ("x^T x s.t. Ax <= [1, 2, 3] where A = [1 2; 3 4]", "a vector of 2 and a vector of 3"),
        ("x^2 s.t. x ∈ {0, 1}", "an interval"),
        ("max x + y s.t. x^2 + y^2 <= 1", "Direction to ascent"),
    ],
)
def test_refusals_name_the_cause(text, words):
    with pytest.raises(FormulaError) as caught:
        read_formula(text)
    assert words in caught.value.reason
