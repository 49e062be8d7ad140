import json

import pytest
from hypothesis import settings

from gdviz.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps the tests away from the user's settings and recovery files."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        yield


@pytest.fixture(scope="session", autouse=True)
def windowed(private_home, qapp):
    """An export would otherwise start Qt without a display, for every later test too."""


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process, and gives (status, output, errors)."""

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
