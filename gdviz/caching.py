"""A cache that does not keep a large table or a long run alive."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Rest = ParamSpec("Rest")
T = TypeVar("T")


def cached_with_owner(
    most: int,
) -> Callable[[Callable[Concatenate[Owner, Rest], T]], Callable[Concatenate[Owner, Rest], T]]:
    """Keeps the `most` newest results for as long as the first argument lives. They must not refer to it."""

    def decorate(function: Callable[Concatenate[Owner, Rest], T]) -> Callable[Concatenate[Owner, Rest], T]:
        owners: WeakKeyDictionary[Any, dict[object, T]] = WeakKeyDictionary()

        @wraps(function)
        def cached(owner: Owner, /, *args: Rest.args, **keywords: Rest.kwargs) -> T:
            known, key = owners.get(owner, {}), (args, tuple(keywords.items()))
            if key not in known:
                # A new dictionary each time, since another thread may be reading the old one.
                known = owners[owner] = dict([*known.items(), (key, function(owner, *args, **keywords))][-most:])
            return known[key]

        return cached

    return decorate
