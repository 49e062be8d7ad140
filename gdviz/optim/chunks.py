"""What the driver yields."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gdviz.arrays import Floats
from gdviz.optim.outcomes import Outcome
from gdviz.problems.state import Measurements, State


class StepChunk(NamedTuple):
    """Consecutive steps. The first chunk begins with the start."""

    rows: Measurements
    rates: Floats
    """The rate of the step that led to each row."""
    last: State
    outcome: Outcome | None = None
    """Set on the final chunk, as are the findings."""
    findings: Mapping[str, Any] = {}
