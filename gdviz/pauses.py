"""Settings of the interpreter that keep it from pausing."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SWITCH_SECONDS = 0.0005
COLLECTION_THRESHOLDS = (20_000, 20, 50)


@contextmanager
def without_pauses() -> Iterator[None]:
    """By default the window would wait 5 ms for a worker at each of a frame's many turns, and imports or a run's
    short-lived tuples would bring on full garbage collections of 100 ms."""
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)
