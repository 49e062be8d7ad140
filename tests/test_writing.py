"""No input is written over, whatever is saved opens, and long reports stream."""

import csv
import json
import os
import shutil
import stat
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import gdviz
from gdviz.files import replacing
from gdviz.scene import storage, table_data
from gdviz.scene.reports import REPORTS
from gdviz.scene.scene import SOURCES, Camera, with_display

FILM = ("--size", "120x90", "--duration", "1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("x,y\n1,3\n2,5\n3,8\n")
    Path("rule.json").write_text("x = x - lr*g\n")
    Path("work.json").write_text("1\n0.8\n")
    Path("g").mkdir()
    Path("g/nodes.csv").write_text("id,a,label\n" + "".join(f"n{i},{i % 5},{'uv'[i % 2]}\n" for i in range(40)))
    Path("g/edges.csv").write_text("source,target\n" + "".join(f"n{i},n{i + 1}\n" for i in range(39)))
    with monkeypatch.context() as patch:
        patch.setattr(table_data, "MAX_EMBEDDED_BYTES", 0)
        gdviz.save(gdviz.run("t.csv", steps=2), "linked.json")


def on_disk():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def frames():
    return sorted(path.name for path in Path("f").iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "export t.csv -o t.csv",
        "export t.csv -o g/../t.csv --model linear",
        "export t.csv -o new.png --save t.csv",
        "export t.csv -o t.csv --save new.gdviz",
        "run t.csv --save t.csv",
        "tune t.csv --save t.csv",
        "t.csv --save t.csv",
        "export linked.json -o t.csv",
        "export linked.json -o linked.json",
        "run linked.json --save t.csv",
        "export g -o g/edges.csv",
        "export g/edges.csv -o g/nodes.csv",
        "export x^2 --rule rule.json -o rule.json",
        "run x^2 --rule rule.json --save rule.json",
        "run x^2 --check work.json --save work.json",
    ],
)
def test_an_input_is_refused_before_any_work(cli, monkeypatch, command):
    for kind in SOURCES:
        monkeypatch.setattr(kind, "problem", None)
    before = on_disk()
    status, output, errors = cli(*command.split())
    assert (status, output, "overwrite the input" in errors, on_disk()) == (2, "", True, before)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(("source", "name"), [("t.csv", "t.csv"), ("linked.json", "t.csv"), ("g", "g/edges.csv")])
def test_python_refuses_an_input_through_links(link, source, name):
    if link is Path.symlink_to and sys.platform == "win32":
        pytest.skip("Windows keeps symbolic links for administrators")
    for alias in ("a.csv", "a.gdviz", "a-1.png"):
        link(Path(alias), name)
    before, result = on_disk(), gdviz.run(gdviz.run(source, steps=1).scene, steps=2)
    for write, path in ((gdviz.export, "a.csv"), (gdviz.export, "a-%d.png"), (gdviz.save, "a.gdviz")):
        with pytest.raises(gdviz.InputError, match="overwrite the input"):
            write(result, path)
    assert on_disk() == before


def test_python_refuses_a_rule_file_after_a_change_of_folder(monkeypatch):
    result = gdviz.run("x^2", rules=["rule.json"])
    monkeypatch.chdir("g")
    with pytest.raises(gdviz.InputError, match="overwrite the input"):
        gdviz.export(result, "../rule.json")


def test_a_name_in_another_case_never_costs_the_table(cli):
    is_same = Path("T.CSV").exists()
    assert cli("export", "t.csv", "-o", "T.CSV")[0] == (2 if is_same else 0)
    assert Path("t.csv").read_text().startswith("x,y")


def test_a_scene_may_update_its_own_file_and_tells_nothing_of_its_origin(cli):
    assert (
        cli("run", "t.csv", "--save", "s.gdviz")[0] == cli("run", "s.gdviz", "--steps", 3, "--save", "s.gdviz")[0] == 0
    )
    assert (storage.load(Path("s.gdviz")).steps, Path.cwd().name in Path("s.gdviz").read_text("utf-8")) == (3, False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "a.json", "--save", "./a.json"], "both name"),
        (["-o", "a.png", "--save", "nowhere/a.gdviz"], "no folder"),
        (["-o", "a.png", "--save", "a.txt"], "does not end with .gdviz"),
        (["-o", "a.png", "--save", "a.gdviz", "--optimizer", "gd:label=" + "a" * 5001], "5,000 characters"),
        (["-o", "t.csv/"], "Cannot write"),
    ],
)
def test_one_bad_target_writes_nothing(cli, options, words):
    before = on_disk()
    status, _, errors = cli("export", "bowl", *options)
    assert (status, words in errors, on_disk()) == (2, True, before)


@pytest.mark.parametrize("name", ["a.csv", "a.png", "a.gif", "a.gdviz", "a%d.png"])
def test_a_read_only_file_stays(cli, name):
    (old := Path(name.replace("%d", "2"))).write_text("precious")
    old.chmod(0o444)
    before = on_disk()
    command = ("run", "bowl", "--save") if name == "a.gdviz" else ("export", "bowl", "-o")
    status, _, errors = cli(*command, name)
    assert (status, "read-only" in errors, on_disk()) == (2, True, before)


def test_the_scratch_file_is_an_ordinary_neighbour_of_its_target():
    with replacing(new := Path("g/new.csv")) as scratch:
        assert scratch.parent == new.resolve().parent
    assert new.stat().st_mode == Path("g/nodes.csv").stat().st_mode
    new.chmod(0o600)
    mode = new.stat().st_mode
    with replacing(new) as scratch:
        assert scratch.stat().st_mode == mode
    assert new.stat().st_mode == mode


def test_a_shorter_sequence_leaves_no_tail_and_takes_nothing_else(cli):
    assert cli("export", "bowl", "-o", f"f{os.sep}", *FILM, "--fps", 5)[0] == 0
    others = ["00003.png", "0005.png", "2024.png", "3.png", "a0003.png"]
    for name in others:
        shutil.copy("f/0000.png", f"f/{name}")
    gdviz.export(gdviz.run("bowl"), "f/0005.png", size=(200, 100))
    assert cli("export", "bowl", "-o", "f/", "--size", "160x90", "--duration", 1, "--fps", 2)[0] == 0
    assert frames() == sorted(["0000.png", "0001.png", *others])


def test_a_read_only_tail_stops_the_export(cli):
    cli("export", "bowl", "-o", "f/", *FILM, "--fps", 3)
    Path("f/0002.png").chmod(stat.S_IREAD)
    before = on_disk()
    assert (cli("export", "beale", "-o", "f/", *FILM, "--fps", 2)[0], on_disk()) == (2, before)


def test_a_cancelled_sequence_leaves_no_folder():
    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gdviz.export(gdviz.run("bowl"), "f/", size=(120, 90), progress=interrupt)
    assert not Path("f").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda scene: replace(scene, runs=(replace(scene.runs[0], name="a" * 5001),)), r"runs.0..name .* 5,000"),
        (lambda scene: replace(scene, caption="a" * 5001), "caption"),
        (lambda scene: replace(scene, work="\n" * 10_000_000), "limit of 20,000,000"),
        (lambda scene: replace(scene, title="\udce9"), "Unicode"),
        (lambda scene: replace(scene, tol=float("inf")), "tol"),
        (lambda scene: with_display(scene, camera=Camera(azimuth=400)), "azimuth"),
    ],
)
def test_what_would_not_open_is_not_saved(change, words):
    before = on_disk()
    with pytest.raises(gdviz.InputError, match=f"would not open again.*{words}"):
        storage.save(change(gdviz.run("x^2").scene), Path("linked.json"))
    assert on_disk() == before


def test_the_longest_label_opens():
    gdviz.save(gdviz.run("x^2", optimizers="gd:label=" + "η" * 5000), "a.gdviz")
    assert gdviz.run("a.gdviz").runs[0].label == "η" * 5000


@pytest.mark.parametrize(
    ("fields", "word"),
    [({"slides": []}, "slides"), ({"source": {"kind": "hologram"}}, "hologram"), ({"stop": "never"}, "never")],
)
def test_a_newer_file_is_not_called_damaged(cli, fields, word):
    scene = {"source": {"kind": "formula", "text": "x^2"}} | fields
    Path("a.gdviz").write_text(json.dumps({"gdviz": 1, "scene": scene}))
    errors = cli("run", "a.gdviz")[2]
    assert (word in errors, "update gdviz" in errors, "damaged" in errors) == (True, True, False)


def test_a_csv_file_tells_excel_its_encoding_and_a_pipe_stays_plain(cli):
    cli("export", "bowl", "-o", "a.csv")
    printed = cli("run", "bowl", "--format", "csv")[1]
    assert printed.startswith("run,step") and "η" in printed
    assert Path("a.csv").read_bytes() == b"\xef\xbb\xbf" + printed.encode()


def long_run(steps):
    return gdviz.run("x + 2y", start=(0, 0), optimizers=['gd:lr=1,label=nan "%d"'] * 2, steps=steps, tol=0)


def test_no_row_is_lost_between_pieces():
    result, steps = long_run(20_000), np.arange(20_001)
    text = {kind: "".join(report(result, None)) for kind, report in REPORTS.items()}
    expected = np.tile(np.column_stack([steps, -steps, -2 * steps, -5 * steps]), (2, 1))
    _, *cells = csv.reader(text["csv"].splitlines())
    assert {row[0] for row in cells} == {'nan "%d"'}
    np.testing.assert_array_equal(np.array([row[1:5] for row in cells], float), expected)
    points = [point for run in json.loads(text["json"])["runs"] for point in run["points"]]
    np.testing.assert_array_equal(points, expected[:, 1:3])
    for kind in ("table", "latex"):
        rows = [line.translate(str.maketrans("$&", "  ")).split() for line in text[kind].splitlines()]
        numbers = [row[:4] for row in rows if row and row[0].isdigit()]
        np.testing.assert_array_equal(np.array(numbers, float), expected)


@pytest.mark.parametrize("kind", REPORTS)
def test_a_report_begins_without_holding_its_rows(kind):
    pieces = REPORTS[kind](long_run(150_000), None)
    size = len(next(pieces))
    tracemalloc.start()
    while size < 300_000:
        size += len(next(pieces))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The text of one run alone is over 5 MB.
    assert (peak < 4_000_000, size < 1_000_000) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["run", "x^2"], ["--help"]])
def test_a_full_standard_output_gets_one_line(arguments):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([sys.executable, "-m", "gdviz", *arguments], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n"), b"No space left" in done.stderr) == (2, 1, True)


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "gdviz", "run", "x", "--start", "0", "--optimizer", "gd:lr=1", "--steps", "20000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
