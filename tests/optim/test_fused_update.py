import numpy as np
import pytest

import gdviz
from gdviz.optim import fused_update
from gdviz.optim.catalogue import RULES
from gdviz.optim.solvers.bfgs import _updated


@pytest.mark.parametrize("spec", [*RULES, "adam:schedule=cosine,weight_decay=0.01", "momentum:clip=0.1"])
def test_the_compiled_update_equals_numpy_to_the_last_bit(spec, monkeypatch):
    def end():
        # 1,801 weights, which fill no whole number of registers.
        result = gdviz.run("xor", model="mlp:hidden=40x40", optimizers=spec, steps=60, tol=0)
        return (run := result.runs[0]).trace.state_at(run.trace.steps)

    fused = end()
    monkeypatch.setattr(fused_update, "LEAST_SIZE", np.inf)
    np.testing.assert_equal((fused.x, fused.slots), ((plain := end()).x, plain.slots))


def test_adam_on_a_wide_network_is_compiled():
    solver = gdviz.run("xor", model="mlp:hidden=40x40", steps=0).runs[0].trace.replay.solver
    assert solver._fused is not solver._update


def test_a_large_bfgs_update_is_the_textbook_product():
    random = np.random.default_rng(0)
    root, s, y = random.normal(size=(150, 150)), *random.uniform(size=(2, 150))
    mix, inverse = np.eye(150) - np.outer(s, y) / (s @ y), root @ root.T
    np.testing.assert_allclose(_updated(inverse, s, y), mix @ inverse @ mix.T + np.outer(s, s) / (s @ y), atol=1e-10)
