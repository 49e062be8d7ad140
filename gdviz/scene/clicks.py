"""The steps at which a clicker stops on a slide."""

from collections.abc import Sequence

from gdviz.scene.scene import Scene

_MOST_ONE_BY_ONE = 6
_OPENING = (0, 1, 2, 3)


def pauses_of(scene: Scene, last_step: int, is_alone: bool = False) -> Sequence[int]:
    """Rising, and never empty. A scene that `is_alone` has no next slide to hurry to, so it stops at every step."""
    if scene.pauses:
        return sorted({min(step, last_step) for step in scene.pauses})
    end = last_step if scene.step is None or is_alone else min(scene.step, last_step)
    return range(end + 1) if is_alone or end <= _MOST_ONE_BY_ONE else (*_OPENING, end)
