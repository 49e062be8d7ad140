"""Runs the commands and the Python of the README and the manual, and follows their links."""

import re
import shlex
import shutil

import pytest

from gdviz.gui.manual import CONTENTS
from tests.support import HERE

PAGES = [HERE.parent / "README.md", *sorted((HERE.parent / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if re.match("gdviz (run|export|tune) ", line)]


@pytest.mark.parametrize(
    "page", [each for each in PAGES if commands(each) or blocks(each, "python")], ids=lambda page: page.name
)
def test_examples_run(page, cli, qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HERE / "data" / "tables" / "clean.csv", "prices.csv")
    for arguments in commands(page):
        status, output, errors = cli(*arguments)
        assert status == 0, errors
        assert output or any(tmp_path.glob(re.sub(r"%\d*d", "*", arguments[arguments.index("-o") + 1])))
    namespace = {}
    for code in blocks(page, "python"):
        if "import torch" in code:
            # On a busy machine, its threads spend most of their time waiting for one another.
            pytest.importorskip("torch").set_num_threads(1)
        exec(code, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    assert not re.search(r"<[a-z]+[ >]", prose), "The app shows no HTML."
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_and_the_app_list_every_page_under_its_title():
    rows = re.findall(r"^\| ([\w ]+) \| (\[.*)", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)
    listed = {part: re.findall(r"\[(.*?)\]\(docs/(.*?)\.md\)", links) for part, links in rows}
    titles = {page.stem: page.read_text(encoding="utf-8").partition("\n")[0][2:] for page in PAGES[1:]}
    assert listed == {part: [(titles.pop(name), name) for name in names] for part, names in CONTENTS.items()}
    assert not titles
