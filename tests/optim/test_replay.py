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
