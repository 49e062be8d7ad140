"""See gradient descent at work. `gdviz.run`, `gdviz.export` and `gdviz.show` are the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdviz.errors import InputError, UserCodeError
from gdviz.version import VERSION

if TYPE_CHECKING:
    from gdviz.api import (
        Basins,
        Marking,
        Recorder,
        Result,
        RunResult,
        Scene,
        Swarm,
        Sweep,
        Tuned,
        basins,
        check,
        explain,
        export,
        run,
        save,
        show,
        swarm,
        sweep,
        tune,
    )

__version__ = VERSION

__all__ = [
    "Basins",
    "InputError",
    "Marking",
    "Recorder",
    "Result",
    "RunResult",
    "Scene",
    "Swarm",
    "Sweep",
    "Tuned",
    "UserCodeError",
    "basins",
    "check",
    "explain",
    "export",
    "run",
    "save",
    "show",
    "swarm",
    "sweep",
    "tune",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `gdviz --help` does not wait for NumPy.
    if name in __all__:
        return getattr(import_module("gdviz.api"), name)
    raise AttributeError(f"module 'gdviz' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
