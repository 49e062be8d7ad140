"""Tables whose usual columns and model have changed. The scenes and the numbers are from the released gdviz."""

import numpy as np
import pytest

import gdviz
from tests.support import HERE

RELEASED = {
    "columns": {
        "features": ("zip", "area", "extra"),
        "rows": 6,
        "model": "linear",
        "ends": [
            [0.4392116727047176, 0.2867737758743615, -0.05362376430729894, -0.053151916401783045],
            [0.33180460283220986, 0.22003850493794094, -0.18178240445511187, 0.031973836401762774],
        ],
    },
    "words": {
        "features": ("area",),
        "rows": 8,
        "model": "linear",
        "ends": [[289111.7423753879, 82157.2299349434], [293303.28452382924, 66644.40131108151]],
    },
}


@pytest.mark.parametrize("name", RELEASED)
def test_the_columns_rows_model_and_paths_stay(tmp_path, name):
    result, expected = gdviz.run(HERE / "scene" / f"version-1-{name}.gdviz"), dict(RELEASED[name])
    ends = expected.pop("ends")
    gdviz.save(result, tmp_path / "again.gdviz")
    for each in (result, gdviz.run(tmp_path / "again.gdviz")):
        assert {key: each.problem.facts()[key] for key in expected} == expected
        np.testing.assert_allclose([run.points[-1] for run in each.runs], ends, rtol=1e-12)
