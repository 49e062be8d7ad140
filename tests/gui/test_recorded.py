"""A recorded training in the window, in a file, and on paper."""

import re

import numpy as np
import pytest

import gdviz
from tests.recording.networks import convnet, evaluated, loss, torch, train


@pytest.fixture(scope="module")
def training():
    model = convnet()
    optimizer, recorder = torch.optim.Adam(model.parameters(), 0.05), gdviz.Recorder(model, loss)
    with recorder.run("Mine", optimizer):
        train(model, optimizer, steps=30)
    return recorder.result(grid=17), evaluated(model)


def test_the_window_draws_it(launch, training):
    result, last = training
    window = launch(result.scene).window
    assert window.document.result.runs[0].values[-1] == last
    image = window.grab().toImage()
    ground = {image.pixel(x, y) for x in range(380, 700, 8) for y in range(150, 450, 8)}
    assert len(ground) > 30


def test_its_file_opens_without_the_model(training, tmp_path):
    result, last = training
    gdviz.save(result, tmp_path / "a.gdviz")
    opened = gdviz.run(tmp_path / "a.gdviz")
    assert opened.runs[0].values[-1] == last
    assert np.array_equal(opened.runs[0].values, result.runs[0].values)
    assert opened.explained_variance == result.explained_variance
    gdviz.export(opened, tmp_path / "a.svg", "overview")
    assert "Batch norm" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_on_paper_no_note_covers_the_landscape(training, tmp_path):
    gdviz.export(training[0], tmp_path / "a.svg", "landscape,surface,loss", size="page")
    words = " ".join(re.findall(r">([^<]+)</text>", (tmp_path / "a.svg").read_text(encoding="utf-8")))
    assert "Mine" in words
    assert "%" in words
    assert not re.search("slice|true loss|Batch norm", words)
