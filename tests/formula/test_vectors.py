"""Each text is held against the function that it means, written in NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdviz.analysis.derivation import derive
from gdviz.formula.reading import read_curve_formula, read_formula
from gdviz.formula.tree import FormulaError, names
from gdviz.formula.typesetting import function_latex, function_text, gradient_latex, title_latex, typeset
from gdviz.problems.formula import FormulaProblem
from tests.support import reference

POINT = np.array([1.3, -0.7, 0.4, 0.9, -1.1])
A, B = np.array([[3.0, 2], [2, 6]]), np.array([2.0, -8])
X, Y = np.array([[1.0, 2], [3, 4], [5, 7]]), np.array([1.0, 0, 2])
AB = "A = [[3, 2], [2, 6]]; b = [2, -8]; "
XY = "X = [[1, 2], [3, 4], [5, 7]]; y = [1, 0, 2]; "
norm = np.linalg.norm


def check(text, count, function):
    problem, point = FormulaProblem(text), POINT[:count]
    assert len(problem.variables) == count, text
    assert problem.values(point) == pytest.approx(function(point), rel=1e-12), text
    slopes = [(function(point + step) - function(point - step)) / 2e-6 for step in 1e-6 * np.eye(count)]
    assert problem.gradients(point) == pytest.approx(slopes, rel=1e-6, abs=1e-6), text
    assert function_text(problem.formula)
    assert typeset(function_latex(problem.formula)).startswith("<svg")


@pytest.mark.parametrize("sample", reference("vectors"), ids=lambda sample: sample["text"])
def test_reference(sample):
    problem, point = FormulaProblem(sample["text"]), np.array(sample["at"])
    found = [problem.values(point), *problem.gradients(point)]
    np.testing.assert_allclose(found, [sample["value"], *sample["gradient"]], rtol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        AB + "½xᵀAx − bᵀx",
        AB + "x^TAx/2 - b^Tx",
        AB + "0.5 x·Ax - b·x",
        AB + "0.5*x.T@A@x - b@x",
        AB + "f = lambda x: 0.5 * x.dot(A.dot(x)) - np.dot(b, x)",
        AB + "1/2 ⟨x, Ax⟩ − ⟨b, x⟩",
        AB + "dot(x, A*x/2 - b)",
        AB + "(Ax/2 - b)^T x",
        AB + "transpose(x)*A*x/2 - inner(x, b)",
        AB + "1/2 ‖x‖_A^2 - sum(b .* x)",
        AB + "minimize 0.5*cp.quad_form(x, A) - b.T @ x",
        AB + "trace(A x x^T)/2 - x^T b",
        AB + "g(v) = v^T A v; min_x g(x)/2 - b^T x",
        AB + r"\frac12 \sum_{i=1}^{2}\sum_{j=1}^{2} A_{ij} x_i x_j - \sum_i b_i x_i",
        AB + r"\frac12 \sum_{i,j} a_{ij} x_ix_j - \sum_{i=1}^n b_ix_i",
        AB + "sum(A[i][j]*x[i]*x[j] for i in range(2) for j in range(2))/2 - b[0]*x[0] - b[1]*x[1]",
        AB + "sum(i=1:2, j=1:2, A(i,j)*x(i)*x(j))/2 - b(1)*x(1) - b(end)*x(end)",
        AB + "x = [u; v]; f(u, v) = x'*A*x/2 - b'*x",
        AB + "x = [x1, x2]; x^T A x/2 - b^T x",
        AB + "[x y] A [x; y]/2 - b·(x, y)",
        AB + "f(x, y) = (x, y) A (x, y)^T/2 - 2x + 8y",
        AB + "f(x1, x2) = -b^T x + x^T A x/2",
        AB + "c = inv(A) b; (x - c)^T A (x - c)/2 - b^T A^-1 b/2",
        "f(x) = 1/2 x^T A x - b^T x, where A = [3 2; 2 6] and b = (2, -8)^T.",
        "f(x) = 1/2 x^T A x\n  - b^T x\nA = [3 2\n     2 6]\nb = [2 -8]'",
        "A = [3, 2; 2, 6];  % stiffness\nb = [2 -8];\nf = @(x) x'*A*x/2 - b*x;",
        "A = [3 2; 2 6]; b = [2; -8];\n@(x) x.'*A*x/2 - b'*x",
        "A = [[3 2] [2 6]]\r\nb = [2, -8]\r\n-b^T x + x^T A x/2",
        "A = {{3, 2}, {2, 6}}; b = {2, -8}; x^T A x/2 - b^T x",
        "import numpy as np\nA = np.array([[3., 2.],\n  [2., 6.]])  # SPD\nb = np.array([2, -8], dtype=float)\n"
        "def f(x):\n    r = A @ x\n    return 0.5 * x @ r - b @ x\n",
        r"$f(\mathbf{x}) = \frac{1}{2}\mathbf{x}^{\mathsf{T}} \mathbf{A}\mathbf{x} - \mathbf{b}^\top\mathbf{x}, \quad"
        r" A = \begin{bmatrix} 3 & 2 \\ 2 & 6 \end{bmatrix}, \; b = \begin{bmatrix} 2 \\ -8 \end{bmatrix}$",
        r"\min_{x \in \mathbb{R}^2} \tfrac12 x^{T} \left[\begin{array}{cc}"
        r" 3 & 2 \\ 2 & 6 \end{array}\right] x - 2x_1 + 8x_2",
        "Σ = diag(1, 4) + 2*ones(2, 2); x^T Σ x/2 - [2, -8]^T x",
        "Q = [[2, 2], [2, 5]]; 1/2 w^T (Q + λI) w - (2, -8)·w",
        "Q = [[2, 2], [2, 5]] + eye(2); 1/2 θᵀQθ - 2θ₁ + 8θ₂",
    ],
)
def test_a_quadratic_in_every_spelling(text):
    check(text, 2, lambda x: x @ A @ x / 2 - B @ x)


@pytest.mark.parametrize(
    "text",
    [
        r"\sum_{i=1}^{4} \left[100 (x_{i+1} - x_i^2)^2 + (1 - x_i)^2\right]",
        r"\sum_{i=1}^{n-1} 100(x_{i+1} - x_{i}^{2})^2 + (1 - x_i)^2, \quad n = 5",
        r"\sum\limits^{N-1}_{i=1} [100 (x_{i+1} - x^2_i)^2 + (1 - x_i)^2], x \in \mathbb{R}^5",
        "∑_{i=1}^4 (100(xᵢ₊₁ − xᵢ²)² + (1 − xᵢ)²)",
        "Σ_(i=1)^4 (100(x_(i+1) − x_i²)² + (1 − x_i)²)",
        "sum(100*(x[i+1]-x[i]**2)**2 + (1-x[i])**2 for i in range(4))",
        "sum([100*(x[i]-x[i-1]**2)**2 + (1-x[i-1])**2 for i in range(1, len(x))]) where x in R^5",
        "np.sum(100.0*(x[1:]-x[:-1]**2.0)**2.0 + (1-x[:-1])**2.0); x in R^5",
        "sum(100*(x(2:end)-x(1:end-1).^2).^2 + (1-x(1:end-1)).^2), x ∈ ℝ⁵",
        "sum(100*(x(2:5)-x(1:4).^2).^2 + (1-x(1:4)).^2)",
        "n = 5; sum(100*(x(i+1)-x(i)^2)^2 + (1-x(i))^2, i = 1..n-1)",
        "symsum(100*(x(k+1)-x(k)^2)^2 + (1-x(k))^2, k, 1, 4)",
        "Sum[100(x[i+1]-x[i]^2)^2 + (1-x[i])^2, {i, 1, 4}]",
        "r(a, b) = 100(b - a^2)^2 + (1 - a)^2; f(x) = sum(i = 1, 2, ..., 4, r(x_i, x_{i+1}))",
        "sum(i=1 to 4, 100(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)",
    ],
)
def test_rosenbrock_in_every_spelling(text):
    check(text, 5, lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


@pytest.mark.parametrize(
    ("text", "count", "function"),
    [
        (XY + "||Xw - y||^2 + λ||w||_1", 2, lambda w: norm(X @ w - Y) ** 2 + norm(w, 1)),
        (XY + "J(w, b) = mean((X@w + b - y)**2)", 3, lambda w: np.mean((X @ w[:2] + w[2] - Y) ** 2)),
        (XY + r"\frac{1}{2m}\sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)})^2", 2, lambda w: norm(X @ w - Y) ** 2 / 6),
        (XY + r"L(w) = \sum_i \log(1 + e^{-y_i w^\top x_i})", 2, lambda w: np.logaddexp(0, -Y * (X @ w)).sum()),
        (
            XY + "p = sigmoid(Xw); -sum(y log(p) + (1-y) log(1-p))",
            2,
            lambda w: (np.logaddexp(0, X @ w) - Y * (X @ w)).sum(),
        ),
        (
            XY + "sum(max(0, 1 - y.*(X*w))) + norm(X*w + y, inf)",
            2,
            lambda w: np.maximum(0, 1 - Y * (X @ w)).sum() + norm(X @ w + Y, np.inf),
        ),
        (XY + "r = y - Xβ; r^T r", 2, lambda w: norm(X @ w - Y) ** 2),
        (
            XY + "max_i (X_i·w) + logsumexp(Xw) + softmax(Xw)_1",
            2,
            lambda w: max(X @ w) + np.log(np.exp(X @ w).sum()) + np.exp(X @ w)[0] / np.exp(X @ w).sum(),
        ),
        (
            XY + "np.sum(X, axis=0) @ w + (X @ w)[-1] + X[:, 0] @ X @ w",
            2,
            lambda w: X.sum(0) @ w + (X @ w)[-1] + X[:, 0] @ X @ w,
        ),
        (
            "t = [1; 3; 5]; y = [1; 0; 2]; X = [ones(3,1) t]; norm(X*w - y)",
            2,
            lambda w: norm(w[0] + w[1] * X[:, 0] - Y),
        ),
        (
            "x = [1, 3, 5]; y = [1, 0, 2]; J(w, b) = sum((y - b - w*x)^2)",
            2,
            lambda w: norm(w[0] * X[:, 0] + w[1] - Y) ** 2,
        ),
        ("x = [1, 3, 5]; y = [1, 0, 2]; sum((w x - y)^2)", 1, lambda w: norm(w * X[:, 0] - Y) ** 2),
        (
            "a = [1, 3, 5]; b = [1, 0, 2]; sum(sqrt((x-a)^2 + (y-b)^2))",
            2,
            lambda p: np.hypot(p[0] - X[:, 0], p[1] - Y).sum(),
        ),
        ("c = [1, 0, 2]; np.sum((x - c)**2)", 3, lambda x: norm(x - Y) ** 2),
        ("x0 = (1, 0, 2); ‖x − x0‖", 3, lambda x: norm(x - Y)),
        ("np.sum(np.arange(1, 4) * x**2)", 3, lambda x: [1, 2, 3] @ x**2),
        (
            r"\|x\|_\infty + \lVert x \rVert_3 + ‖x‖_p, p = 1.5, x in R^3",
            3,
            lambda x: norm(x, np.inf) + norm(x, 3) + norm(x, 1.5),
        ),
        (
            "np.linalg.norm(x, ord=1) + LA.norm(x, np.inf) + (x**2).sum() + 1^T x; x in R^3",
            3,
            lambda x: norm(x, 1) + max(abs(x)) + x @ x + sum(x),
        ),
        (
            r"1 + \frac{1}{4000}\sum_{i=1}^3 x_i^2 - \prod_{i=1}^3 \cos\left(\frac{x_i}{\sqrt{i}}\right)",
            3,
            lambda x: 1 + x @ x / 4000 - np.prod(np.cos(x / np.sqrt([1, 2, 3]))),
        ),
        (r"\sum_{i=1}^4 \left(\sum_{j=1}^i x_j\right)^2", 4, lambda x: norm(np.cumsum(x)) ** 2),
        (r"\sum_{i<j} (x_i - x_j)^2 + ∑ x_i, x \in R^3", 3, lambda x: 3 * x @ x - sum(x) ** 2 + sum(x)),
        (
            "sum(k=0..3, x^k/(k+1)) + prod(i=1..2, x - i)",
            1,
            lambda x: np.polyval([1 / 4, 1 / 3, 1 / 2, 1], x[0]) + (x[0] - 1) * (x[0] - 2),
        ),
        ("sum(v^4 for v in x) + sum(diff(x)^2) where x in R^4", 4, lambda x: sum(x**4) + sum(np.diff(x) ** 2)),
        (
            "norm([x - 1, 2y]) + det([[x, 1], [y, 2]]) + ‖[x 1; 0 y]‖_F^2",
            2,
            lambda p: np.hypot(p[0] - 1, 2 * p[1]) + 2 * p[0] - p[1] + p @ p + 1,
        ),
        ("lambda x, y: m*x**2 + scipy.special.erf(0*y) + cmath.exp(y)", 2, lambda p: p[0] ** 2 + np.exp(p[1])),
        ("a x^2 + b where a = 2, b = a^2", 1, lambda x: 2 * x[0] ** 2 + 4),
        ("u = x + y\nv = x - y\nz = u^2 + 3v^2", 2, lambda p: (p[0] + p[1]) ** 2 + 3 * (p[0] - p[1]) ** 2),
        ("min (x-1)^2 + [2 y + 1]^2 + [2 x^2]", 2, lambda p: (p[0] - 1) ** 2 + (2 * p[1] + 1) ** 2 + 2 * p[0] ** 2),
        ("sum(i=1..3, sum(j=1..i-1, x_i x_j))", 3, lambda x: (sum(x) ** 2 - x @ x) / 2),
        ("min (x, y)", 2, min),
        ("sinc(x) + sinc y", 2, lambda p: sum(np.sin(p) / p)),
        ("m.sin(x) + sym.sinc(x)", 1, lambda x: np.sin(x[0]) * (1 + 1 / x[0])),
        ("np.sinc(x)", 1, lambda x: np.sinc(x[0])),
    ],
)
def test_reads_as_people_write(text, count, function):
    check(text, count, function)


@pytest.mark.parametrize(
    ("text", "variables", "sliders"),
    [
        ("A = [[1, 0], [0, k]]; x^T A x", ("x1", "x2"), ("k",)),
        (XY + "‖Xw − y‖² + λ‖w‖₁", ("w1", "w2"), ("lambda",)),
        ("sum(i=1..2, a_i x_i^2)", ("x1", "x2"), ("a1", "a2")),
        ("a(x(2) - x(1))^2", ("x1", "x2"), ("a",)),
        (AB + "x^T A x + x[0]", ("x0", "x1"), ()),
        ("‖x − c‖ where x in R^2, c in R", ("x1", "x2"), ("c",)),
        ("f(x, y) = ‖x − (1, 2)‖² + ‖x − y‖²; y in R^2", ("x1", "x2", "y1", "y2"), ()),
    ],
)
def test_variables_and_sliders(text, variables, sliders):
    assert (read_formula(text).variables, read_formula(text).sliders) == (variables, sliders)


def test_a_long_sum_is_derived_from_the_terms_that_matter():
    formula = read_formula("1 + sum(i=1..80, (x_i - i)^2)/2 + 3‖x‖₁")
    assert derive(formula, "x7").value({"x7": 2.0}) == (2 - 7) + 3


def test_a_slider_inside_a_matrix_moves_it():
    problem = FormulaProblem("A = [1 c; c 2k]; x'*A*x/2", {"c": 0.5, "k": 4})
    assert problem.hessians(np.zeros((1, 2))).tolist() == [[[1, 0.5], [0.5, 8]]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1/2 x^T A x", "matrix A is not defined"),
        ("x^T A x where x in R^2", "matrix A is not defined"),
        ("‖Ax − b‖²", "matrix A is not defined"),
        ("A = [3 2; 2 6]; x^T A x - b^T x", "vector b is not defined"),
        ("A = [3 2; 2 6]; sum((Ax - b)^2)", "vector b is not defined"),
        (XY + "‖Xw + b − y‖", "vector b is not defined"),
        ("dot(w, x)", "w is not defined"),
        ("sum(x**2)", "nothing tells its size"),
        ("x^T x", "nothing tells its size"),
        (r"\sum_{i=1}^n x_i^2", "nothing tells its size"),
        ("x[-1] + x[0]", "nothing tells its size"),
        ("A = [3 2; 2 6]; b = [1, 2, 3]; x^T A x - b^T x", "a row of 3 times a vector of 2"),
        ("A = [3 2; 2 6]; b = [1, 2, 3]; ‖Ax - b‖", "a vector of 2 and a vector of 3"),
        (XY + "w^T X w", "a row of 2 times a vector of 3"),
        ("A = [[1, 2], [3]]; x^T A x", "a vector of 2 and one number"),
        (AB + "Ax - b", "gives a vector of 2"),
        (AB + "x^T A x + x(3)", "from 1 to 2"),
        (AB + "x^T A x + x0", "x₀ is not defined"),
        (AB + "b[1] x", "could count from 0"),
        (AB + "|Ax - b|^2", "norm(Ax - b) or abs(Ax - b)"),
        (AB + "np.sum(A*x)", "Write @"),
        (AB + "x^2 + norm(A)", "Frobenius"),
        (AB + "sum(exp(b·x))", "dot product or not"),
        ("y = [1, 0, 2]; sum((m - y)^2)", "one number or a vector of 3"),
        ("a = 2; a(3) x", "takes no index"),
        ("sum(i=1..3, x_i) + x_i", "outside its sum"),
        (r"\sum_{i=1}^2 x_i^2 - \cos x_i + 10", "Put brackets"),
        ("a = b; b = a + x; a^2", "in terms of itself"),
        ("a = 1; a = 2; a x", "defined twice"),
        ("f(x) = x^2; g(x) = x^3", "never used"),
        ("x^2 + y^2; xy = 1", "s.t."),
        ("x^2; y^2", "second formula"),
        ("a = 2; b = 3", "equation is not a function"),
        ("x^2 where", "ends after 'where'"),
        ("sinc(x).^2", "sin(πu)/(πu)"),
        ("norm(x(2:1)) + x_1", "no entries"),
        ("sp.sinc(x)", "sin(πu)/(πu)"),
        ("h(x, y) + x", "function h is not defined"),
        ("f(x) = x^2; f'(x)", "derivative"),
        ("max 3x + 2y", "Direction to ascent"),
        ("(0,5) x^2", "decimal mark"),
        ("inv([1 2; 2 4])[0][0] x", "singular"),
        ("sum(i=1..101, x_i^2)", "limit of 100"),
        ("x^T x, x in R^1000000", "limit of 100"),
        ("sum(i=1..10^12, x^i)", "limit of 20,000"),
        ("sum(i=1..1000, j=1..1000, k=1..1000, x/(i + j + k))", "limit of 20,000"),
        (AB + "x^T A^999999 x", "limit of 20,000"),
        ("x trace(eye(100000))", "limit of 20,000"),
        ("a0 = x;" + "".join(f"a{i + 1} = sin(a{i})*a{i};" for i in range(30)) + "a30", "limit of 100,000"),
    ],
)
def test_refusals_name_the_cause(text, words):
    with pytest.raises(FormulaError) as caught:
        read_formula(text)
    assert words in caught.value.reason


def test_a_hundred_variables_are_one_line():
    from scipy.optimize import rosen, rosen_der

    problem = FormulaProblem("sum(i=1..99, 100(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)")
    point = np.random.default_rng(0).normal(size=100)
    np.testing.assert_allclose(
        [problem.values(point), *problem.gradients(point)], [rosen(point), *rosen_der(point)], rtol=1e-12
    )
    at = dict(zip(problem.variables, point, strict=True))
    assert derive(problem.formula, "x50").value(at) == pytest.approx(rosen_der(point)[49])


@np.errstate(invalid="ignore")
def test_sinc_and_a_squared_norm_are_smooth_at_zero():
    problem = FormulaProblem("sinc(x_1) + ‖x‖² where x in R^2")
    np.testing.assert_allclose(problem.hessians(np.zeros((1, 2)))[0], [[2 - 1 / 3, 0], [0, 2]])
    assert FormulaProblem("sinc(x)").gradients(np.array([1e-9])) == pytest.approx(-1e-9 / 3, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        (AB + "1/2 x'*A*x - b'*x", "f(x₁, x₂) = 1/2·xᵀAx − bᵀx where A = [[3, 2], [2, 6]], b = [2, −8]"),
        (r"\sum_{i=1}^{9} i x_i^2", "f(x) = sum(i = 1..9, i·x_i²) where x in R^9"),
        ("r = norm([x, y], 1); np.sinc(r)", "f(x, y) = sinc(π·r) where r = ‖[x, y]‖₁"),
    ],
)
def test_it_is_shown_as_typed(text, reading):
    assert FormulaProblem(text).report.facts["read_as"] == reading


def test_a_curve_may_hold_a_sum():
    assert names(read_curve_formula("y = sum(k=1..2, a_k sin(k x))", ("t",))[0]) == ["a1", "x", "a2"]


_PIECES = [
    *"xxxyAAbik012,;()[]'|‖^*/+-=@:_ \n",
    *("^T", "sum(", "i=1..2,"),
    *(r"\sum_i", r"\sum_{i=1}^n", "x_i", "x[i]", "norm(", "dot(", "diag(", "eye(", "max(", "[1,2]"),
    *(" where ", " s.t. ", "<=", " in R^2", " in [0,1]"),
    *(" for i in ", "range(", "end", ".T", ".sum()", "min ", "g(x)", "inv("),
]  # fmt: skip


@given(st.sampled_from(["", AB, "x in R^2; g(t) = t t;"]), st.lists(st.sampled_from(_PIECES), max_size=9).map("".join))
@settings(max_examples=1000)
def test_any_text_is_read_or_refused(before, text):
    try:
        formula = read_formula(before + text)
    except FormulaError as error:
        assert error.reason
        return
    assert set(names(formula.computed)) <= {*formula.variables, *formula.sliders}
    assert function_text(formula)
    assert typeset(function_latex(formula)) != typeset(gradient_latex(formula))


@pytest.mark.parametrize(
    ("title", "latex"),
    [
        ("f(x) = x^T A x", r"f(x) = x^{\top}\,A\,x"),
        ("||Ax - b||_1", r"\left\|A\,x - b\right\|_{1}"),
        ("L = sum(i=1..n, w[i]^2)", r"L = \sum_{i=1}^{n} w_{i}^{2}"),
    ],
)
def test_a_title_needs_no_sizes(title, latex):
    assert title_latex(title) == latex
