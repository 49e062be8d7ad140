"""The hook by which a notebook asks a result to show itself."""

from importlib import import_module
from typing import Any


class Displayed:
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        # Results lie beneath the code that draws them, and must not load Qt until they are shown.
        return import_module("gdviz.notebook").bundle_of(self)
