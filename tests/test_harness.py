"""What the fixtures promise."""

import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest

from gdviz.progress import progress_bar
from tests.support import HERE

PROBE = """
import sys, pytest
from PySide6.QtCore import QCoreApplication
status = pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]])
print(int(status), QCoreApplication.instance() is not None, sys.modules["pytest_xvfb"].xvfb_instance is not None)
"""


def started_by(*tests):
    done = subprocess.run([sys.executable, "-c", PROBE, *tests], cwd=HERE.parent, capture_output=True, text=True)
    return done.stdout.splitlines()[-1].split()


def test_tests_that_need_no_qt_start_neither_it_nor_a_display():
    assert started_by("tests/test_files.py", "tests/optim/test_published.py") == ["0", "False", "False"]
    assert started_by("tests/render/test_lines.py")[:2] == ["0", "True"]


@pytest.mark.parametrize(("seconds_each", "log"), [(0.1, ""), (1, "Job: 75%\nJob: 100%\n")])
def test_only_a_slow_job_logs_its_progress(monkeypatch, capsys, seconds_each, log):
    """The `cli` fixture stops this clock."""
    monkeypatch.setattr("gdviz.progress.time", SimpleNamespace(monotonic=count(0, seconds_each).__next__))
    with progress_bar("Job") as report:
        for share in (0.25, 0.5, 0.75, 0.8, 1):
            report(share)
    assert capsys.readouterr().err == log
