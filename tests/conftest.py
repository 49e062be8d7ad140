import json
import shutil
from types import SimpleNamespace

import pytest
import pytest_xvfb
from hypothesis import settings
from PySide6.QtCore import QCoreApplication, Qt

from gdviz.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps the tests away from the user's settings and recovery files."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("GDVIZ_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        yield


def pytest_xvfb_disable():
    """It would start for every test. `qapp_args` starts it for those that use Qt."""
    return True


@pytest.fixture(scope="session")
def qapp_args(private_home, pytestconfig):
    if shutil.which("Xvfb") and not pytestconfig.getoption("--no-xvfb"):
        # The plugin stops it at exit, after Qt has let go of it.
        pytest_xvfb.xvfb_instance = pytest_xvfb.Xvfb(pytestconfig)
        pytest_xvfb.xvfb_instance.start()
    # The tests cannot reach into the dialogs and the menu bar of Windows and macOS.
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeMenuBar)
    return ["gdviz"]


@pytest.fixture(scope="session", autouse=True)
def display_first(request):
    """If any chosen test uses `qapp`, it comes first: an export would start Qt without a display, for good."""
    if any("qapp" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("qapp")


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs the command line in this process, and gives (status, output, errors)."""
    # Its clock stands still, or a busy machine would add lines of progress to the errors.
    monkeypatch.setattr("gdviz.progress.time", SimpleNamespace(monotonic=lambda: 0.0))

    def run(*arguments):
        try:
            main([str(each) for each in arguments])
            status = 0
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def cli_json(cli):
    def run(*arguments):
        status, output, errors = cli(*arguments, "--format", "json")
        assert (status, errors) == (0, "")
        return json.loads(output)

    return run
