import numpy as np
import pytest

import gdviz


def test_on_a_bowl_every_start_shrinks_alike():
    swarm = gdviz.swarm("x^2 + y^2", "gd:lr=0.1", range="-2:2,0:1", steps=30, tol=0)
    assert swarm.points.shape == (31, 2500, 2)
    np.testing.assert_allclose(swarm.points, swarm.at(0) * 0.8 ** np.arange(31)[:, None, None], rtol=1e-12)
    counts = np.histogram2d(*swarm.at(0).T, bins=5, range=[(-2, 2), (0, 1)])[0]
    assert np.abs(counts - 100).max() < 12


@pytest.mark.parametrize("optimizer", ["adam:lr=0.3", "gd:lr=0.03", "bfgs", "gd:lr=0.01,noise=1"])
def test_each_member_follows_its_single_run(optimizer):
    swarm = gdviz.swarm("himmelblau", optimizer, count=12, steps=80)
    for path in swarm.points.swapaxes(0, 1):
        run = gdviz.run("himmelblau", optimizers=optimizer, start=path[0], steps=80).runs[0]
        last = np.nan * path[0] if run.outcome == "diverged" else run.points[-1]
        np.testing.assert_array_equal(path[: run.trace.steps], run.points[:-1])
        np.testing.assert_array_equal(path[-1], last)


def test_a_long_run_keeps_fewer_steps():
    swarm = gdviz.swarm("x^2", "gd:lr=1e-4", count=5, steps=6000, tol=0)
    assert len(swarm.steps) <= 1000
    assert swarm.steps[-1] == 6000
    np.testing.assert_allclose(swarm.points, swarm.at(0) * (1 - 2e-4) ** swarm.steps[:, None, None], rtol=1e-10)


@pytest.mark.parametrize("count", [0, 100_001])
def test_a_count_out_of_range_is_refused(count):
    with pytest.raises(gdviz.InputError, match="limit of 100,000"):
        gdviz.swarm("x^2", count=count)


def test_steps_where_a_large_tables_loss_is_not_measured_have_their_points(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=5000)
    rows = np.column_stack([x, x + random.normal(size=5000) > 0])
    np.savetxt(path := tmp_path / "large.csv", rows, delimiter=",", header="x,y", comments="")
    options = {"optimizers": "gd:lr=0.1,batch=8", "model": "logistic", "steps": 40, "tol": 0}
    swarm = gdviz.swarm(path, count=3, **options)
    assert np.isfinite(swarm.points).all()
    run = gdviz.run(path, start=swarm.at(0)[1], **options).runs[0]
    assert np.isnan(run.values).any()
    np.testing.assert_array_equal(swarm.points[:, 1], run.points)
