"""What the lessons on neural networks claim."""

import numpy as np
import pytest

import gdviz
from gdviz.analysis.sharpness import sharpness_along
from gdviz.scene.networks import with_layers
from tests.lessons.support import slide


def accuracy(result):
    return result.runs[0].findings["metrics"]["train"]["accuracy"]


def test_xor_needs_a_hidden_layer():
    result = gdviz.run(slide("xor-needs-a-hidden-layer", 2, "still 0.69"))
    assert result.runs[0].values[-1] == pytest.approx(np.log(2), abs=0.005)
    deeper = gdviz.run(with_layers(result.scene, result.problem, 1))
    assert deeper.problem.architecture.sizes == (2, 4, 1) and accuracy(deeper) == 1


def test_backpropagation_by_hand():
    run = gdviz.run(slide("backpropagation-by-hand", 2, "four times", "0.390625")).runs[0]
    ends = {line.split()[0]: line.split()[-1] for line in gdviz.explain(run, 1, row=3).splitlines()}
    names = "a₁[1]", "a₁[2]", "z₂[1]", "δ₂[1]", "δ₁[1]", "∂ℓ/∂W₁[1,1]"
    assert [ends[name] for name in names] == ["0.5", "1", "0.75", "−0.25", "−0.125", "−0.125"]
    # Row 4 has z = 0.5·0.7 + 0.25·1.6 + 0.25 = 1 and y = 0, so its slope is 0.5. The first two rows have x₁ = 0.
    assert run.parameters(1)["W1"][0, 0] == pytest.approx(0.4 - 0.1 * (0.5 - 0.125) / 4)


def test_vanishing_gradients():
    result = gdviz.run(slide("vanishing-gradients", 2, "0.69"))
    slide("vanishing-gradients", 3, "a thousand times")
    columns = result.runs[0].trace.columns
    assert columns["layer_7_gradient"][0] > 1000 * columns["layer_1_gradient"][0]
    assert result.runs[0].values.min() > 0.69
    mended = gdviz.run("vanishing-gradients", model="mlp:hidden=6x6x6x6x6x6")
    columns = mended.runs[0].trace.columns
    assert columns["layer_7_gradient"][0] < 10 * columns["layer_1_gradient"][0] and accuracy(mended) > 0.97


def test_overfitting():
    result = gdviz.run(slide("overfitting", 2, "first 200 steps", "triples"))
    held_out = result.runs[0].trace.columns["validation_loss"]
    assert held_out[slide("overfitting", 3, "at its best").step] < 1.02 * held_out.min()
    assert (result.problem.layout.size, result.problem.rows) == (3 * 12 + 13 * 12 + 13, 50) and accuracy(result) == 1
    assert held_out.argmin() < 200 and held_out[-1] > 3 * held_out.min()
    penalised = gdviz.run("overfitting", model="mlp:hidden=12x12,l2=0.01").runs[0]
    assert penalised.trace.columns["validation_loss"][-1] < 0.2 < held_out[-1] / 3


@pytest.mark.parametrize("rate", [0.2, 0.15])
def test_edge_of_stability(rate):
    run = gdviz.run("edge-of-stability", optimizers=f"gd:lr={rate}").runs[0]
    *_, (steps, sharpness) = sharpness_along(run.trace, run.trace.steps, 1)
    assert sharpness[0] < 1 / rate and np.median(sharpness[steps > 1500]) == pytest.approx(2 / rate, rel=0.15)
    assert sharpness.max() > 1.1 * 2 / rate
    late = run.values[1000:]
    assert late[-100:].mean() < late[:100].mean() and (np.diff(late) > 0).any()
