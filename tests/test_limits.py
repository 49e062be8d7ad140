"""Each stated limit from both sides, in a process with a cap on its memory and its time."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

MOST_BYTES = 3 * 1024**3
ONE_STEP = ("--steps", "1", "--optimizer", "gd:lr=0.001")


def rows(count, folder):
    (path := folder / "rows.csv").write_bytes(b"x,y\n" + b"1,2\n3,5\n" * (count // 2) + b"4,4\n" * (count % 2))
    return ["run", path, *ONE_STEP]


LIMITS = {
    "5,000": (5_000, lambda n, _: ["run", ("x" + "+x" * 2_500)[: n - 1].rstrip("+").ljust(n - 1) + "x", *ONE_STEP]),
    "40": (40, lambda n, _: ["run", "sin(" * n + "x" + ")" * n, "--explain", "1", *ONE_STEP, "--tol", "0"]),
    "100": (100, lambda n, _: ["run", "+".join(f"w{i}^2" for i in range(n)), *ONE_STEP]),
    "1,000,000": (
        1_000_000,
        lambda n, folder: ["export", "x + sin(y)", "--steps", n, "--view", "loss", "-o", folder / "a.png"],
    ),
    "32": (32, lambda n, folder: ["export", "bowl", *["--optimizer", "adam"] * n, "-o", folder / "a.png"]),
    "5,000,000": (5_000_000, rows),
    "250": (250_000, lambda n, _: ["run", "communities", "--slider", f"nodes={n}", "--steps", "1"]),
    "16,000": (16_000, lambda n, folder: ["export", "bowl", "--size", f"{n}x1500", "-o", folder / "a.png"]),
}


def capped(arguments, seconds):
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))

    # Windows has no such cap, and macOS refuses it.
    before = cap if sys.platform == "linux" else None
    return subprocess.run(
        [sys.executable, *map(str, arguments)], preexec_fn=before, capture_output=True, text=True, timeout=seconds
    )


@pytest.mark.parametrize("named", LIMITS)
def test_the_limit_works_and_one_more_is_refused(named, tmp_path):
    limit, arguments = LIMITS[named]
    within = capped(["-m", "gdviz", *arguments(limit, tmp_path)], 90)
    assert within.returncode == 0, within.stderr
    beyond = capped(["-m", "gdviz", *arguments(limit + 1, tmp_path)], 20)
    # A busy machine also logs its progress.
    message = re.sub(r"(?m)^Reading: \d+%\n", "", beyond.stderr)
    assert (beyond.returncode, named in message, message.count("\n")) == (2, True, 1)


def test_the_largest_map():
    code = "import gdviz; print(gdviz.basins('bowl', optimizer='gd:lr=0.1', steps=2, grid={}).ends.shape)"
    assert capped(["-c", code.format(2048)], 90).stdout == "(2048, 2048, 2)\n"
    assert "limit of 2,048" in capped(["-c", code.format(2049)], 20).stderr


def test_the_limits_of_vectors_networks_and_slides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = capped([Path(__file__).with_name("limits.py")], 110)
    assert done.returncode == 0, done.stderr
