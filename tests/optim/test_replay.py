import numpy as np

import gdviz
from gdviz.optim import replay


def test_checkpoints_keep_to_their_budget_whatever_a_solver_remembers(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    np.savetxt(tmp_path / "wide.csv", random.normal(size=(200, 101)), delimiter=",")
    monkeypatch.setattr(replay, "CHECKPOINT_BYTES", 400_000)
    monkeypatch.setattr("gdviz.optim.driver._CHUNK_SECONDS", 0)
    run = gdviz.run(tmp_path / "wide.csv", optimizers=["bfgs"], steps=40, tol=0).runs[0]
    # Each state holds a matrix of 101 × 101 × 8 bytes, and four of those fit.
    assert len(run.replay._checkpoints) <= 4
    assert run.trace.state_at(17).x[0].tolist() == run.points[17].tolist()


def test_a_very_long_run_is_kept_in_a_file_and_reads_the_same(monkeypatch, tmp_path):
    monkeypatch.setattr("gdviz.optim.trace.SPOOLED_BYTES", 4000)
    result = gdviz.run("x^2 + 2y^2", start=(1, 1), optimizers=["gd:lr=0.001"], steps=1000)
    assert not result.runs[0].points.flags.writeable
    gdviz.export(result, tmp_path / "run.csv")
    printed = np.loadtxt(tmp_path / "run.csv", delimiter=",", skiprows=1, usecols=(2, 3), encoding="utf-8-sig")
    np.testing.assert_allclose(printed, [0.998, 0.996] ** np.arange(1001.0)[:, None], rtol=1e-12)
