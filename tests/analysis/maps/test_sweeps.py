import numpy as np
import pytest

import gdviz
from gdviz.analysis.maps.sweeps import stability_edge
from tests.support import HERE

QUADRATIC = "2x^2 + x y + y^2/2"
STEEPEST = np.linalg.eigvalsh([[4, 1], [1, 1]])[-1]
TABLE = HERE / "data" / "tables" / "clean.csv"


def test_the_stable_region_is_that_of_theory():
    sweep = gdviz.sweep(QUADRATIC, "momentum", over=("lr", "beta"), grid=48, start=(1, 2))
    rates, betas = np.meshgrid(sweep.settings["lr"], sweep.settings["beta"])
    excess = rates * STEEPEST / (2 * (1 + betas))
    assert (excess > 1.001).sum() > 100
    assert (sweep.outcomes[excess > 1.001] == "diverged").all()
    assert (sweep.outcomes[excess < 0.999] != "diverged").all()
    edge = stability_edge(sweep).settings
    np.testing.assert_allclose(edge["lr"], 2 * (1 + edge["beta"]) / STEEPEST)


@pytest.mark.parametrize(
    ("formula", "optimizer"), [("x^4 + y^2", "gd"), (QUADRATIC, "adam"), (QUADRATIC, "gd:schedule=inverse-sqrt")]
)
def test_no_edge_where_theory_has_none(formula, optimizer):
    assert stability_edge(gdviz.sweep(formula, optimizer, grid=4, steps=5)) is None


def test_steps_to_converge_follow_the_closed_form():
    rates = np.array([0.05, 0.2, 0.45, 0.8])
    sweep = gdviz.sweep("x^2", "gd", over={"lr": rates}, start=1)
    assert sweep.steps.tolist() == np.ceil(np.log(1e-6 / 2) / np.log(np.abs(1 - 2 * rates))).tolist()


@pytest.mark.parametrize(
    ("source", "rule", "over"),
    [
        ("rosenbrock", "adam", {"beta1": [0.5, 0.9], "beta2": [0.9, 0.99, 0.999]}),
        ("saddle", "gd", {"lr": [0.01, 0.1], "noise": [0, 0.2, 1]}),
        ("bowl", "gd:schedule=step", {"gamma": [0.3, 0.9], "step_size": [2, 5, 11]}),
        (TABLE, "gd", {"lr": [0.01, 0.3], "batch": [1, 4, 16]}),
    ],
)
def test_a_cell_is_the_single_run(source, rule, over):
    options = {"steps": 60, "seed": 2}
    spec = rule + (",lr=0.1" if ":" in rule else ":lr=0.1") * ("lr" not in over)
    sweep = gdviz.sweep(source, spec, over=over, **options)
    (across, firsts), (up, seconds) = over.items()
    assert sweep.values.shape == (3, 2)
    for row, column in np.ndindex(3, 2):
        own = f"{spec}{',' if ':' in spec else ':'}{across}={firsts[column]},{up}={seconds[row]}"
        run = gdviz.run(source, optimizers=own, **options).runs[0]
        assert (sweep.outcomes[row, column], sweep.steps[row, column]) == (run.outcome, run.trace.steps)
        np.testing.assert_array_equal(sweep.ends[row, column], run.points[-1])


def test_batch_sizes_run_up_to_the_whole_table():
    batches = gdviz.sweep(TABLE, "gd", over="batch", grid=6, steps=5).settings["batch"]
    assert (batches[0], batches[-1]) == (1, len(TABLE.read_text().splitlines()) - 1)
    assert (batches % 1 == 0).all()


@pytest.mark.parametrize(
    ("over", "words"),
    [
        ("beta", "Unknown numeric setting of gd 'beta'"),
        ((), "one setting or two"),
        ({"lr": [0.1, -1]}, "lr must be positive"),
        ({"lr": []}, "lists? of numbers"),
        ({"lr": 0.1}, "lists? of numbers"),
        ({"lr": np.ones(3000)}, "limit of 2,048"),
    ],
)
def test_refusals(over, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.sweep("x^2", "gd", over=over)
