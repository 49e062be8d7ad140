"""On Python 3.11, PySide 6.12 crashes on an exception in an event handler, unless that is already an object.

Python puts off making one, such as the IndexError of `[][0]`, except while it is handling another.
"""

import sys
from collections.abc import Callable


class _Pretext(Exception):
    pass


def surviving_errors(run: Callable[[], object]) -> None:
    if sys.version_info >= (3, 12):
        run()
        return
    try:
        raise _Pretext
    except _Pretext:
        run()


def without_pretext(error: BaseException) -> BaseException:
    last = error
    while last.__context__ and not isinstance(last.__context__, _Pretext):
        last = last.__context__
    last.__context__ = None
    return error
