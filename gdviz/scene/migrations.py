"""Brings the JSON of an older scene file up to date, so that it gives the paths that it always gave."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _from_version_1(scene: Json) -> Json:
    # A file of one's own may leave out what was then the default.
    return {"tol": 1e-6} | scene


_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_version_1}
"""Each turns a scene of its version into one of the next."""

VERSION = max(_MIGRATIONS) + 1


def migrated(scene: Json, version: int) -> Json:
    for each in range(version, VERSION):
        scene = _MIGRATIONS[each](scene)
    return scene
