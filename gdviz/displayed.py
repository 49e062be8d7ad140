"""The hook by which a notebook asks a result to show itself."""

import sys
from importlib import import_module
from typing import Any


def ipython_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


class Displayed:
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        shell = ipython_shell()
        if shell and "text/html" not in shell.display_formatter.active_types:
            # A terminal shows only text.
            return {}
        # Results lie beneath the code that draws them, and must not load Qt until they are shown.
        return import_module("gdviz.notebook").bundle_of(self)
