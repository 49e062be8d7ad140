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
    assert cli(*arguments, "--check", path)[1].startswith("All right")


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
        ("-1, -2\n-0.8", 2, "Line 2 has 1 number"),
        ("1\noops", 1, "Line 2: 'oops'"),
        ("0,6\n1,36", 1, "decimal mark"),
    ],
)
def test_refuses_what_is_unclear(text, size, words):
    with pytest.raises(gdviz.InputError, match=words):
        read_homework(text, ("x", "y")[:size])
