"""Mathematics between dollar signs, and exported LaTeX, which pdflatex itself judges."""

import random
import re
import shutil
import subprocess

import pytest

import gdviz
from gdviz.formula import mathmode
from gdviz.formula.latex import latex_label
from gdviz.formula.mathmode import pieces_of, safe_math
from gdviz.optim.catalogue import built_in
from gdviz.render.mathematics import math_outline

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="texlive-latex-base and poppler-utils"
)
ORDINARY = [
    *(
        r"f(x_t)-f^\star",
        r"\beta_2=0.9",
        r"\|\nabla f(x_k)\|_2^2",
        r"\mathbb{E}[f(\bar x_T)]",
        r"\eta_t \propto 1/\sqrt t",
    ),
    *(r"\frac12 x^\top A x", r"\mathcal O(1/k^2)", r"\left\langle g, d \right\rangle", r"\lambda_{\max}", "β₂ ≤ 10⁻³"),
    *(r"\eta_{\rm eff}", r"\text{val loss}", r"\bm{\theta}'_1", r"\sqrt[3]{x}", r"\big(a\big)", r"5\%"),
    r"\begin{pmatrix} 1 & 0 \\ [0] & 1 \end{pmatrix}",
]
NOT_MATHEMATICS = [
    *(r"\input{secret}", r"\write18{ls}", r"\def\a{\a}\a", r"\csname x\endcsname", "^^5cinput", r"\text{\input{x}}"),
    *("x^a^b", "x_a_b", "{x", "x}", r"\frac{1}", r"\left(x", r"x\right)", "a & b", r"a \\ b", "x^", r"\nosuch"),
    *(r"\begin{document}x\end{document}", "{" * 500 + "x" + "}" * 500, r"\sqrt" * 300 + " x", "学"),
]
LABELS = [
    *(
        r"50% a_b & {c} #1 ~ ^ \ < > | $",
        "[1] é ü ñ ß Łódź ő “q” — €5",
        "Жук 学习 🙂 \u202e",
        "η₁ ≤ 10⁻³ ‖∇f‖² m̂ ½ x′ᵀ ¹₂³",
    ),
    *(f"${each}$" for each in ORDINARY + NOT_MATHEMATICS[:-3]),
]


def compiled(text, folder):
    """With just the packages that the text names. Gives the log and the PDF's words."""
    if r"\documentclass" not in text:
        packages = re.match(r"% Needs (\\usepackage\{.*\})\n", text)[1]
        text = f"\\documentclass{{article}}{packages}\\begin{{document}}\n{text}\\end{{document}}\n"
    (folder / "main.tex").write_text(text, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=100)
    assert done.returncode == 0, done.stdout[-900:]
    return done.stdout, subprocess.check_output(["pdftotext", "-layout", "main.pdf", "-"], cwd=folder, text=True)


@pytest.mark.parametrize("latex", ORDINARY)
def test_ordinary_latex_is_typeset(latex, qapp):
    before, formula, after = pieces_of(f"a ${latex}$ b")
    assert (before, after) == (("a ", ""), (" b", ""))
    assert math_outline(formula.latex, 10).width > 5


@pytest.mark.parametrize(
    "text",
    [*(f"${each}$" for each in NOT_MATHEMATICS), "$5 or $6", "from $5-$6", "$", "$$"],
    ids=lambda text: text[:20],
)
def test_anything_else_stays_text(text):
    assert pieces_of(text) == ((text, ""),)


@needs_latex
def test_whatever_passes_for_mathematics_compiles(tmp_path):
    draw = random.Random(1)
    commands = sorted(mathmode._SYMBOLS | mathmode._ONE_ARGUMENT | mathmode._TWO_ARGUMENTS | mathmode._WORDS)
    structure = [
        *"{}{}^_^_'x1[]&*",
        r"\left",
        r"\right",
        r"\sqrt",
        r"\rm",
        r"\big",
        "\\\\",
        r"\begin{cases}",
        r"\end{cases}",
    ]
    soups = (
        " ".join(draw.choice(draw.choice([commands, structure, structure])) for _ in range(draw.randint(1, 7)))
        for _ in range(20_000)
    )
    passed = list(filter(None, map(safe_math, [*(f"{each}{{x}}{{y}}" for each in commands), *soups])))
    assert len(passed) > 2_000
    compiled("% Needs \\usepackage{amsmath,amssymb}\n" + "".join(f"${each}$\n\n" for each in passed), tmp_path)


@needs_latex
def test_any_label_compiles_and_prints(tmp_path):
    letters = "".join(map(chr, [*range(1, 0x500), *range(0x1D00, 0x2300)]))
    labels = [*LABELS, *(letters[at : at + 7] for at in range(0, len(letters), 7))]
    text = "% Needs \\usepackage{amsmath,amssymb}\n" + "".join(f"{latex_label(each)}\n\n" for each in labels)
    words = compiled(text, tmp_path)[1]
    assert all(each in words for each in ("50%", r"$\input{secret}$", "[U+5B66]"))


@needs_latex
@pytest.mark.parametrize(
    ("source", "steps"), [("rosenbrock", 300), ("x^2", 3), ("a1^2+a2^2+a3^2+a4^2+x1^2+x2^4+x3^2+x4^2", 45)]
)
def test_a_table_fits_its_pages(source, steps, tmp_path, qapp):
    result = gdviz.run(source, optimizers=[f"gd:lr=0.0001,label={LABELS[3]} #1"], steps=steps, tol=0)
    gdviz.export(result, tmp_path / "table.tex")
    log, words = compiled((tmp_path / "table.tex").read_text(encoding="utf-8"), tmp_path)
    assert "Overfull" not in log
    assert {int(each) for each in re.findall(r"^ *(\d+)  +\S", words, re.MULTILINE)} == set(range(steps + 1))
    assert all("step" in page for page in words.split("\f")[:-1])
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb,longtable}"
    assert "Afterwards" in compiled(preamble + r"\begin{document}\input{table}Afterwards\end{document}", tmp_path)[1]


@needs_latex
def test_columns_of_any_name_compile(cli, tmp_path):
    rows = "".join(f"{i},{i * i % 7},{i % 3},{2 * i + i % 4}\n" for i in range(12))
    (table := tmp_path / "t.csv").write_text("área m²,50%_a & b,价格,$ cost#\n" + rows, encoding="utf-8")
    for arguments in (["--steps", "3"], ["--explain", "2", "--optimizer", "adam:batch=4", "--optimizer", "newton"]):
        assert "step" in compiled(cli("run", table, "--format", "latex", *arguments)[1], tmp_path)[1]


@needs_latex
def test_every_method_explains_itself_in_latex(tmp_path):
    texts = []
    for name in built_in():
        run = gdviz.run("(1 - x)^2 + 100(y - x^2)^2", start=(-1.2, 1), optimizers=name, steps=3, tol=0).runs[0]
        texts += [gdviz.explain(run, step, latex=True) for step in {1, run.trace.steps}]
    assert [line for text in texts for line in text.splitlines()[1:] if line.startswith("%")] == []
    log, words = compiled("".join(texts), tmp_path)
    assert "U+" not in words
    assert max(map(float, re.findall(r"Overfull \\hbox \((\S+)pt", log)), default=0) < 20


def test_the_directions_of_newton_and_cg_are_mathematics():
    # H = diag(2, 8) and g = (2, 8) at the start.
    newton, cg = gdviz.run("x^2 + 4y^2", start=(1, 1), optimizers=["newton", "cg"]).runs
    text = gdviz.explain(newton, 1, latex=True)
    assert r"\[ H = \begin{pmatrix} 2 & 0 \\ 0 & 8 \end{pmatrix} \]" in text
    assert r"\[ d=-H^{-1}\cdot g = \begin{pmatrix} -1 \\ -1 \end{pmatrix} \]" in text
    assert r"\[ d=-g+\beta \cdot d^{\prime } = \begin{pmatrix}" in gdviz.explain(cg, 2, latex=True)
