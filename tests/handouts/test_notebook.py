import base64
import io
import os
import shutil
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import gdviz
from tests.support import HERE

# The kernel's client leaves sockets and loops to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
NO_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


@contextmanager
def kernel(folder, without=()):
    jupyter = pytest.importorskip("jupyter_client")
    manager = jupyter.KernelManager()
    manager._kernel_spec = jupyter.kernelspec.KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    )
    environment = {name: value for name, value in os.environ.items() if name not in without}
    manager.start_kernel(env=environment | {"IPYTHONDIR": str(folder)}, cwd=HERE.parent)
    try:
        yield manager
    finally:
        manager.shutdown_kernel(now=True)


def executed(notebook, manager):
    client = pytest.importorskip("nbclient").NotebookClient(notebook, km=manager, timeout=100)
    try:
        return [cell.outputs for cell in client.execute().cells if cell.cell_type == "code"]
    finally:
        client.kc.stop_channels()


def pixels(forms):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(forms["image/png"]))).convert("RGB"), int)


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    nbformat = pytest.importorskip("nbformat")
    with kernel(tmp_path_factory.mktemp("ipython"), without=NO_DISPLAY) as manager:
        return executed(nbformat.read(HERE.parent / "docs" / "examples" / "tour.ipynb", 4), manager)


def test_the_example_shows_a_result_a_map_and_a_sweep_with_no_display(tour):
    assert [[each.output_type for each in outputs] for outputs in tour] == [["execute_result"]] * 4
    played, basins, sweep, _ = (outputs[0].data for outputs in tour)
    assert len(played["text/html"]) < 500_000
    assert played["text/plain"].startswith("<gdviz.Result")
    # Himmelblau's four basins lie one in each quarter.
    quarters = [pixels(basins)[y, x] for y in (240, 660) for x in (330, 760)]
    assert min(np.abs(one - other).sum() for at, one in enumerate(quarters) for other in quarters[:at]) > 40
    assert (np.abs(pixels(sweep) - (0xDC, 0x4E, 0x0C)).max(axis=2) < 10).sum() > 1000


def test_outputs_keep_apart_from_the_notebook_and_each_other(tour, browser, tmp_path):
    html = tour[0][0].data["text/html"]
    page = "<meta charset=utf-8><style>canvas, output { display: none }</style><p id=play>Mine</p>" + 2 * html
    (path := tmp_path / "notebook.html").write_text(page, "utf-8")
    browser.open(path, 1000, 1300)
    assert browser["#play"].value_of_css_property("border-radius") == "0px"
    counters = []
    for index in range(2):
        browser.driver.switch_to.frame(index)
        browser.wait(lambda: browser.all("body.ready"))
        if index == 0:
            browser["#scrub"].click()
        assert browser["canvas"].is_displayed()
        counters.append(browser.text("#counter"))
        browser.driver.switch_to.default_content()
    assert counters == ["step 20 of 40", "step 40 of 40"]


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs a display of its own")
def test_show_leaves_the_kernel_free_and_the_window_alive(qapp, tmp_path):
    nbformat = pytest.importorskip("nbformat")
    cells = [
        "import gdviz\nresult = gdviz.run('x^2', start=1, steps=3)\nresult",
        "gdviz.show(result)",
        "from PySide6.QtWidgets import QApplication\n"
        "[window] = [each for each in QApplication.topLevelWidgets() if each.isVisible()]",
    ]
    with kernel(tmp_path) as manager:

        def value(*sources):
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in sources])
            return executed(notebook, manager)[-1][-1].data["text/plain"]

        # Only the kernel's turning of Qt's loop, between cells, can bring the window its result.
        assert value(*cells, "window.isVisible()") == "True"
        assert any(value("window.panes[0].page is not None") == "True" for _ in range(60))
        assert value("count = 0", *["count += 1"] * 40, "count") == "40"
        assert value("import gc", "gc.isenabled()") == "True"
        assert value("window.close()", "gdviz.show(result)", cells[2], "window.isVisible()") == "True"


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs a display of its own")
def test_at_ipythons_prompt_show_returns_and_exit_is_clean(qapp, tmp_path):
    pexpect = pytest.importorskip("pexpect")
    environment = os.environ | {"IPYTHONDIR": str(tmp_path), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with pexpect.spawn(sys.executable, ["-m", "IPython", "--no-banner"], 90, cwd=HERE.parent, env=environment) as shell:
        shell.expect("In ")
        shell.send("import sys, gdviz; result = gdviz.run('x^2'); result\r")
        shell.expect("gdviz.Result of")
        shell.send("print('Qt', 'PySide6' in sys.modules); gdviz.show(result); print(1000 + 234)\r")
        shell.expect("(?s)Qt False.*1234")
        shell.send("exit\r")
        shell.expect(pexpect.EOF)
    assert shell.exitstatus == 0


@pytest.mark.parametrize("over", [{"lr": [0.3, 0.01, 0.1]}, {"lr": [0.3, 0.01, 0.1], "beta": [0.9, 0.0, 0.5]}])
def test_a_sweep_looks_the_same_in_whatever_order_its_values_came(over):
    rising = {name: sorted(values) for name, values in over.items()}
    one, other, changed = (
        pixels(gdviz.sweep("x^2 + 3y^2", "momentum", start=(4, 2), over=each)._repr_mimebundle_()[0])
        for each in (over, rising, rising | {"lr": [0.01, 0.05, 0.3]})
    )
    assert (one == other).all()
    assert (one != changed).any()


def test_a_map_of_one_variable_and_a_function_show_themselves():
    strip = pixels(gdviz.basins("x^4 - 2x^2", "gd:lr=0.01", range="-2:2")._repr_mimebundle_()[0])
    assert np.abs(strip[130, 330] - strip[130, 760]).sum() > 40
    own = gdviz.run(lambda x: x @ x, start=(1, 2), paths={"Mine": [(1, 2), (0, 1)]}, steps=2)
    assert own._repr_mimebundle_()[0]["text/html"].startswith("<iframe")
