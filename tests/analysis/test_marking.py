import math

import pytest

import gdviz
from gdviz.analysis.homework import read_homework

TEXTBOOK = ("θ₁² + θ₂²", "--optimizer", "gd:lr=0.1")
RIGHT = [(-(0.8**step), -2 * 0.8**step) for step in range(21)]


def marked(rows, spec="gd:lr=0.1", formula="x^2 + y^2"):
    run = gdviz.run(formula, start=rows[0], optimizers=spec).runs[0]
    return gdviz.check(run, "\n".join(", ".join(map(str, row)) for row in rows))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_catches_the_published_misprint(cli, tmp_path, encoding):
    lines = [f"Θ{step} = ({x:.9f}, {y:.9f})".replace("-", "−") for step, (x, y) in enumerate(RIGHT[:20])]
    (tmp_path / "work.txt").write_text("\r\n".join([*lines, "Θ20 = (−0.011529215, −0.002305843)"]), encoding=encoding)
    status, output, _ = cli("run", *TEXTBOOK, "--check", tmp_path / "work.txt")
    assert status == 0
    assert "step 20" in output
    assert "−0.0230584301" in output
    assert "10 times too small" in output


@pytest.mark.parametrize("digits", [2, 4, 15])
def test_allows_for_the_digits_given(digits):
    assert marked([(-1, -2), *((f"{x:.{digits}g}", f"{y:.{digits}g}") for x, y in RIGHT[1:])]).first_wrong is None


def test_allows_for_carrying_rounded_numbers():
    rows = [(-1, -2)]
    for _ in range(20):
        rows.append(tuple(round(0.8 * each, 2) for each in rows[-1]))
    assert marked(rows).first_wrong is None


@pytest.mark.parametrize(("last", "first_wrong"), [("-0.023058430", None), ("-0.002305843", 20)])
def test_steps_may_be_left_out(last, first_wrong):
    run = gdviz.run("x^2 + y^2", start=(-1, -2), optimizers="gd:lr=0.1").runs[0]
    assert (
        gdviz.check(run, f"Θ0 = (-1, -2)\nΘ1 = (-0.8, -1.6)\nΘ20 = (-0.011529215, {last})").first_wrong == first_wrong
    )


def test_reads_our_own_csv(cli, tmp_path):
    arguments = ("run", *TEXTBOOK, "--start", "-1,-2")
    (path := tmp_path / "own.csv").write_text(cli(*arguments, "--format", "csv")[1], encoding="utf-8")
    assert cli(*arguments, "--check", path)[1].endswith("to the digits given.\n")


def test_the_last_digit_counts():
    assert marked([(-1, -2), (-0.8, -1.6), (-0.64, -1.28), (-0.513, -1.024)]).first_wrong == 3


@pytest.mark.parametrize(
    ("spec", "formula", "wrong", "slip"),
    [
        ("gd:lr=0.1", "x^2 + y^2", (-1.2, -2.4), "sign"),
        ("gd:lr=0.1", "x^2 + y^2", (-0.98, -1.96), "rate used is 0.01"),
        ("gd:lr=0.1", "x^2 + y^2", (-0.9, -1.8), "rate used is 0.05"),
        ("gd:lr=0.1", "x^2 + y^2 + 3xy", (-0.2, -1.54), "already updated"),
        (
            "adam:lr=0.1",
            "x^2 + y^2",
            (round(-1 + 0.01 / math.sqrt(0.001), 5), round(-2 + 0.01 / math.sqrt(0.001), 5)),
            "bias correction",
        ),
    ],
)
def test_names_the_likely_slip(spec, formula, wrong, slip):
    marking = marked([(-1, -2), wrong], spec, formula)
    assert marking.first_wrong == 1
    assert slip in marking.slip


def test_names_no_slip_where_none_fits():
    assert marked([(-1, -2), (-0.37, -1.91)])[::2] == (1, "")
    assert marked([(1, -2), (0.8, -1.8), (0.5, -1.6)], "adam:lr=0.2", "x^2 + 3y^2")[::2] == (2, "")


@pytest.mark.parametrize(
    "text",
    [
        "-1,-2\n-0.8,-1.6",
        "θ⁽⁰⁾ = (−1, −2)ᵀ\nθ⁽¹⁾ = (-1,-2) - 0.1*(-2,-4) = (-4/5, -8/5)",
        "Iteration 0: x = -1, y = -2, loss = 5\nIteration 1: x = -0.8, y = -1.6, loss = 3.2",
        "My homework\nf,y,x\n5,-2,-1\n3.2,-1.6,-0.8",
        "0 & -1 & -2 \\\\\n1 & -0.8 & -1.6 \\\\",
        "| k | x | y |\n|---|---|---|\n| 1 | -1 | -2 |\n| 2 | -0.8 | -1.6 |",
        "x1 = -1, x2 = -2\nx1 = -0.8, x2 = -1.6",
        "x\ty\n-1\t-2\n\n-0.8\t-1.6\n",
        "step;x;y\n0;-1;-2\n1;-0,8;-1,6",
        "0: [-1. -2.]\n1: [-0.8 -1.6]  # numpy",
        "step 0: x = -1, y = -2\nstep 1: x = -8e-1, y = −1.6",
        "tensor([-1., -2.], dtype=torch.float64)\narray([-0.8, -16×10⁻¹])",
        "t,x,y,f\n0,-1,-2,5\n1,-0.8,-1.6,3.2",
        "p = -1, q = -2\nq = -1.6, p = -0.8",
        "theta2 theta1\n-2 -1\n-1.6 -0.8",
        '"-1","-2"\n"-0,8","-1,6"',
    ],
)
def test_reads_iterates_as_people_write_them(text):
    assert read_homework(text, ("x", "y")).points.tolist() == [[-1, -2], [-0.8, -1.6]]


@pytest.mark.parametrize(
    ("text", "size", "words"),
    [
        ("", 2, "no iterates"),
        ("n/a, -2\n-0.8, -1.6", 2, "Line 1: 'n/a'"),
        ("k,x,y\n0,NaN,-2\n1,-0.8,-1.6", 2, "Line 2: 'NaN'"),
        ("#DIV/0!,-2\n-0.8,-1.6", 2, "Line 1: '#DIV/0!'"),
        ("about -1,-2\n-0.8,-1.6", 2, "Line 1: 'about'"),
        ("-1, -2\n-0.8", 2, "Line 2 has 1 number"),
        ("1\noops", 1, "Line 2: 'oops'"),
        ("0,6\n1,36", 1, "decimal mark"),
    ],
)
def test_refuses_what_is_unclear(text, size, words):
    with pytest.raises(gdviz.InputError, match=words):
        read_homework(text, ("x", "y")[:size])


def checked(formula, start, rate, text):
    return gdviz.check(gdviz.run(formula, start=start, optimizers=f"gd:lr={rate}", steps=1).runs[0], text)


# By hand, for (2w + b − 3)² from zero at η = 0.1: f = 9 and ∇f = (−12, −6), and then w = 1.2, b = 0.6 and f = 0.
@pytest.mark.parametrize(
    "text",
    [
        "w = 0, b = 0\nw = {w}, b = {b}",
        "b = 0, w = 0\nw = {w} and b = {b}",
        "w=0 b=0\nb={b} w={w}",
        "W: 0; B: 0\nW: {w}; B: {b}",
        "w₀ = 0, b₀ = 0\nw₁ = {w}, b₁ = {b}",
        "(w, b) = (0, 0)\n(w, b) = ({w}, {b})",
        "w, b = 0, 0\nw, b = {w}, {b}",
        "Start: w = 0, b = 0\nAfter step 1: w = 0 − 0.1 × (−12) = {w}, b = b - 0.1 g = {b}.",
        "f(w, b) = (2w + b - 3)^2\nη = 0.1\nw = 0\nb = 0\nStep 1:\n∂f/∂w = -12\n∂f/∂b = -6\nw = {w}\nb = {b}",
        "$w^{{(0)}} = 0, b^{{(0)}} = 0$\n$w^{{(1)}} = {w}, b^{{(1)}} = {b}$",
        "loss = 9, w = 0, b = 0, step = 0\nloss = 0, w = {w}, b = {b}, step = 1",
        "(w, b) = (0, 0), ∇f = (-12, -6)\n({w}, {b})",
        "0 w=0 b=0\n1 w={w} b={b}",
        "w b\n0 0\n{w} {b}",
        "# w b\n0 0\n{w} {b}",
        "w, b\n0 0\n{w} {b}",
        "Step,W,B\n0,0,0\n1,{w},{b}",
        ",w,b\n0,0,0\n1,{w},{b}",
        "k\tw_k\tb_k\tdw\tdb\n0\t0\t0\t-12\t-6\n1\t{w}\t{b}",
        "| k | (w, b) | ∇f | f(w, b) |\n|--|--|--|--|\n| 0 | (0, 0) | (-12, -6) | 9 |\n| 1 | ({w}, {b}) | - | 0 |",
        "$k$ & $\\partial f/\\partial w$ & $w$ & $b$ \\\\ \\hline\n0 & -- & 0 & 0 \\\\\n1 & -12 & {w} & {b} \\\\",
    ],
)
def test_labels_say_which_number_is_which(text):
    right = checked("(2w+b-3)^2", (0, 0), 0.1, text.format(w=1.2, b=0.6))
    assert (right.first_wrong, "Not checked" in right.summary) == (None, False)
    assert checked("(2w+b-3)^2", (0, 0), 0.1, text.format(w=0.6, b=1.2)).first_wrong == 1


@pytest.mark.parametrize(
    ("rate", "work", "first_wrong"),
    [
        (0.01, "10 " * 11, 3),
        (0.01, "1.0 " * 11, 3),
        (0.01, "100 100", 1),
        (0.01, "10 10 10 9 9 9", None),
        (0.1, "5 4 3", None),
        (0.1, "5 4 3 3 2 2 1 1 0.8", None),
        (0.1, "5 4 2", 2),
        (0.1, "1000 800 640 510 410", None),
        (0.1, "1000 800 640 510 409.6", 3),
        (0.2, "1 1", 1),
        (0.2, "1 1 0.36", 1),
        (0.2, "1 0.6 0", 2),
    ],
)
def test_what_rounding_can_explain(rate, work, first_wrong):
    assert checked("x^2", float(work.split()[0]), rate, work.replace(" ", "\n")).first_wrong == first_wrong


@pytest.mark.parametrize(
    ("text", "first_wrong", "words"),
    [
        ("x,f\n5,25\n4,16\n3.2,11.24", 2, "f should be 10.24, not 11.24"),
        ("x,f\n5,24\n4,16", 0, "f should be 25"),
        ("x = 5, f(x) = 25\nx = 4, f(4) = 25", 1, "at the iterate before"),
        ("0 5 25\n1 4 17\n2 3.2 10.24", 1, "f should be 16"),
        ("0 5 10 25\n1 4 8 16", None, "All right"),
        ("5", None, "The start is right"),
        ("x y\n5 25\n4 15", 1, "f should be 16"),
        ("n x f'(x)\n1 5 10\n2 4 4\n3 3.6 7.2", 1, "step 1 (your number 2): df/dx should be 8, not 4"),
        ("n,θ,cost\n0,5,25\n1,4,61", 1, "f should be 16"),
        ("n,x_n,f'(x_n),x_{n+1}\n0,5,10,4\n1,4,8,3.4", 2, "x should be 3.2"),
        ("Iter  Current x  Gradient  New x\n1 5 10 4\n2 4 8 3.2", None, "2 steps"),
        ("Exercise: 3\nθ = 5\ng = 10\nm = 1\nθ = 4", None, "1 step of"),
        ("x;f;ηg\n5;25;1\n4;16;0,8", None, "Not checked: ηg."),
    ],
)
def test_values_and_gradients_are_checked(text, first_wrong, words):
    marking = checked("x^2", 5, 0.1, text)
    assert marking.first_wrong == first_wrong
    assert words in str(marking)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("w = 0, c = 0", "Line 1 gives no b"),
        ("w = 0, b = 0\nw = 1.2", "Line 2 gives no b"),
        ("w = 0, w = 0, b = 0", "gives w twice"),
        ("w,b\n0,0\n1.2,0.6,0", "Line 3 has 3 cells"),
        ("0 0 0 4\n1 1.2 0.6 7", "column 4"),
        ("w = 0, b = 0\nw = 1,200, b = 600", "decimal mark"),
    ],
)
def test_unclear_work_gets_no_verdict(text, words):
    with pytest.raises(gdviz.InputError, match=words):
        checked("(2w+b-3)^2", (0, 0), 0.1, text)
