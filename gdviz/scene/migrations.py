"""Brings the JSON of an older scene file up to date, so that it gives the paths that it always gave."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _from_version_1(scene: Json) -> Json:
    # A file of one's own may leave out what was then the default.
    scene = {"tol": 1e-6} | scene
    return scene | _tolerance_from_version_1(scene)


def _tolerance_from_version_1(scene: Json) -> Json:
    """The number stays. Where it was gdviz's own choice, it will follow a changed problem."""
    match scene:
        case {"source": {"kind": "formula"}, "unchosen": [*names]} if "tol" in names:
            return {"unchosen": [name for name in names if name != "tol"]}
        case {"source": {"kind": "formula"}, "tol": 1e-6, "runs": [*runs]}:
            # A suggested tolerance does not stop a noisy run, and this one did.
            return {"tol_is_suggested": "noise" not in str(runs)}
        case {"source": {"kind": "table"}, "tol": float(tol)}:
            return {"tol_is_suggested": tol > 0 and scene.get("stop", "gradient") == "gradient"}
    return {}


_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_version_1}
"""Each turns a scene of its version into one of the next."""

VERSION = max(_MIGRATIONS) + 1


def migrated(scene: Json, version: int) -> Json:
    for each in range(version, VERSION):
        scene = _MIGRATIONS[each](scene)
    return scene
