"""What scripts/run and scripts/test decide to install. The installers themselves are not run."""

import ast
import runpy
import sys
from types import SimpleNamespace

import pytest

from tests.support import HERE

SCRIPTS = HERE.parent / "scripts"


@pytest.fixture
def script():
    """The module's own namespace, in which a test may replace names."""
    return runpy.run_path(str(SCRIPTS / "environment.py"))["set_up"].__globals__


def on(script, system, machine, pythons):
    script["sys"] = SimpleNamespace(platform=system, executable="own", exit=sys.exit)
    script["platform"] = SimpleNamespace(machine=lambda: machine, python_version=lambda: pythons["own"])
    script["version_of"] = lambda *python: pythons.get(" ".join(map(str, python)), "")


@pytest.mark.parametrize("name", ["environment.py", "run", "setup", "test"])
def test_an_old_python_can_read_it(name):
    assert ast.parse((SCRIPTS / name).read_text(), feature_version=(3, 6)).body


@pytest.mark.parametrize(
    ("system", "machine", "pythons", "chosen"),
    [
        ("linux", "x86_64", {"own": "3.11", "python3.13": "3.13"}, "own"),
        ("darwin", "arm64", {"own": "3.9", "python3.12": "3.12", "python3.14": "3.14"}, "python3.14"),
        ("darwin", "x86_64", {"own": "3.14", "python3.12": "3.12", "python3.14": "3.14"}, "python3.12"),
        ("win32", "AMD64", {"own": "3.10", "py -3.12": "3.12"}, "py -3.12"),
    ],
)
def test_it_finds_a_python_that_has_wheels(script, system, machine, pythons, chosen):
    on(script, system, machine, pythons)
    assert " ".join(script["find_python"]()) == chosen


def test_with_no_such_python_it_says_where_to_get_one(script):
    on(script, "darwin", "x86_64", {"own": "3.9"})
    with pytest.raises(SystemExit, match=r"3.11 to 3.13, and this is 3.9.*python.org"):
        script["find_python"]()


def test_only_missing_debian_packages_are_installed(script):
    calls = []
    script["output_of"] = lambda *_: "ii  a \nrc  removed \nii  b-t64 b (= 2), c\n"
    script["call"], script["os"] = lambda *words: calls.append(words), SimpleNamespace(geteuid=lambda: 1000)
    script["install_debian"](["a", "b", "c"])
    assert calls == []
    script["install_debian"](["a", "removed", "new"])
    assert (calls[-1][0], calls[-1][-3:]) == ("sudo", ("-qq", "removed", "new"))


def test_libraries_are_installed_once_and_again_when_the_project_changes(script, tmp_path):
    calls = []
    on(script, "darwin", "arm64", {"own": "3.12"})
    script.update(ROOT=tmp_path, VENV=tmp_path, say=print, call=lambda *words: calls.append(words))
    for text, extra in (("a", ""), ("a", ""), ("a", "dev"), ("a", "dev"), ("b", "")):
        (tmp_path / "pyproject.toml").write_text(text)
        script["set_up"](extra)
    assert [words[-1] for words in calls if "pip" in words] == [".", ".[dev]", "."]
