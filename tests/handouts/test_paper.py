import re
import shutil
import subprocess

import pytest
from msgspec.structs import replace

import gdviz
from gdviz.scene.scene import with_display

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
WORKED = [
    ("x^2 + 3y^2", {"start": (4, 2), "optimizers": "gd:lr=0.1"}),
    ("rosenbrock", {"optimizers": "adam:lr=0.05"}),
    ("x^4 - 3x", {"start": 2, "optimizers": "newton"}),
    ("4 - x^2 - 2y^2 - z^4", {"start": (1, 1, 1), "optimizers": "nesterov:lr=0.1", "maximize": True}),
    ("1e-7*(x^2 + 3y^2)", {"start": (1e-3, 2e-3), "optimizers": "gd:lr=1e6", "tol": 0}),
    ("x^2 + 3y^2 s.t. x + y >= 1", {"start": (4, 2), "optimizers": "gd:lr=0.2"}),
]


def pages_of(path):
    text = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, check=True).stdout
    return text.decode().split("\f")[:-1]


def rows_of(path):
    return re.findall(r"(?m)^ *\d(?: {2,}\S+)* *$", "".join(pages_of(path)))


@needs_poppler
def test_a_pdf_has_a_page_for_each_slide(cli, tmp_path):
    caption = "A long caption is broken into lines. " * 8 + "Its end is kept."
    slides = [
        gdviz.run(replace(gdviz.run(source, steps=3).scene, title=f"Part {number}", caption=caption))
        for number, source in enumerate(["x^2 + y^2", "x^4", "karate-club"], 1)
    ]
    gdviz.save(slides, talk := tmp_path / "talk.gdviz")
    path = tmp_path / "talk.pdf"
    assert cli("export", talk, "-o", path)[0] == 0
    pages = ["".join(each.split()) for each in pages_of(path)]
    assert [each[:5] for each in pages] == ["Part1", "Part2", "Part3"]
    assert all("".join(caption.split()) in each for each in pages)
    assert cli("export", talk, "--slide", 2, "-o", path)[0] == 0
    assert len(pages_of(path)) == 1


@needs_poppler
def test_the_sheet_gives_the_problem_and_the_key_the_answers(cli, tmp_path):
    arguments = "x^2 + 3y^2", "--start", "4,2", "--optimizer", "momentum:lr=0.05,beta=0.5", "--worksheet", 2
    sheet = tmp_path / "week 1.pdf"
    assert cli("export", *arguments, "-o", sheet)[0] == 0
    assert [row.split() for row in rows_of(sheet)][-3:] == [["0", "4", "2"], ["1"], ["2"]]
    text = "".join(pages_of(sheet)[0].split())
    assert all(part in text for part in ("m←βm+g", "β=0.5", "η=0.05", "m=0"))
    assert ["2", "3.04", "0.68", "10.6288", "6.08", "4.08"] in [
        row.split() for row in rows_of(tmp_path / "week 1-key.pdf")
    ]


@needs_poppler
@pytest.mark.parametrize(("source", "options"), WORKED)
def test_check_my_work_accepts_the_printed_key(tmp_path, source, options):
    result = gdviz.run(source, **options)
    gdviz.export(result, tmp_path / "sheet.pdf", worksheet=3)
    rows = [row for row in rows_of(tmp_path / "sheet-key.pdf") if len(row.split()) == 2 * len(result.variables) + 2]
    heading = ["step", *result.variables, "f", *(f"df/d{name}" for name in result.variables)]
    typed = "\n".join("\t".join(cells) for cells in [heading, *map(str.split, rows[-4:])])
    assert str(gdviz.check(result.runs[0], typed)).startswith("All right: 3 steps")
    assert "Not checked" not in str(gdviz.check(result.runs[0], typed))


@needs_latex
@pytest.mark.parametrize(("source", "options"), WORKED[1::2])
def test_the_latex_compiles_and_its_key_is_accepted(tmp_path, source, options):
    result = gdviz.run(source, **options)
    gdviz.export(result, tmp_path / "week 1.tex", worksheet=3, title=r"100% of \input{x} & $\eta_0$")
    for name in ("week 1.tex", "week 1-key.tex"):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-800:]
    table = re.search(r"(?s)\nstep &.*?(?=\\end\{tabular)", (tmp_path / "week 1-key.tex").read_text("utf-8"))[0]
    assert str(gdviz.check(result.runs[0], table)).startswith("All right: 3 steps")


@pytest.mark.parametrize(
    ("source", "options", "name", "steps", "message"),
    [
        ("x^2", {"optimizers": "gd:noise=1"}, "a.pdf", 2, "random numbers"),
        ("x^2", {"steps": 1}, "a.pdf", 2, "took only 1 step"),
        ("x^2", {}, "a.tex", 31, "limit of 30"),
        ("x^2", {}, "a.tex", 0, "from 1 step"),
        ("x^2", {}, "a.html", 1, r"\.pdf or a \.tex"),
        ("karate-club", {"steps": 2}, "a.pdf", 1, "needs a formula"),
    ],
)
def test_what_cannot_be_worked_by_hand_is_refused(tmp_path, source, options, name, steps, message):
    with pytest.raises(gdviz.InputError, match=message):
        gdviz.export(gdviz.run(source, **options), tmp_path / name, worksheet=steps)
    assert list(tmp_path.iterdir()) == []


def test_a_key_that_cannot_be_written_leaves_the_old_sheet(tmp_path):
    (sheet := tmp_path / "a.pdf").write_text("old")
    (tmp_path / "a-key.pdf").mkdir()
    with pytest.raises(gdviz.InputError, match=r"a-key\.pdf"):
        gdviz.export(gdviz.run("x^2", start=1, optimizers="gd:lr=0.1"), sheet, worksheet=1)
    assert sheet.read_text() == "old"


@needs_poppler
@pytest.mark.parametrize("parts", [(), ("details",), ("first", "second", "details")])
def test_a_page_has_the_arithmetic_that_its_slide_presents(tmp_path, parts):
    scene = replace(gdviz.run("x^2 + 3y^2", start=(4, 2), optimizers="gd:lr=0.1", steps=5).scene, step=1)
    slides = [gdviz.run(replace(with_display(scene, tab="step"), parts=parts)), gdviz.run(scene)]
    gdviz.export(slides, path := tmp_path / "talk.pdf")
    worked, plain = ("".join(each.split()) for each in pages_of(path))
    assert all(part in worked and part not in plain for part in ("GD,step1", "0.1(8,12)", "=(3.2,0.8)"))
