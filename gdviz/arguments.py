"""Holds the arguments of a public function to its annotations, and hands them on as plain Python values.

Not `msgspec.convert`, which takes no union of two kinds of list or of a class and text, and no NumPy value.
"""

import inspect
import os
import reprlib
import sys
from collections import abc
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from functools import wraps
from itertools import islice
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from gdviz.arrays import is_tensor
from gdviz.errors import InputError, unknown
from gdviz.options import Tensor, flags_of
from gdviz.streams import FileObject

P = ParamSpec("P")
T = TypeVar("T")

_MOST_ITEMS = 1_000_000
_NOUNS: dict[object, tuple[str, str]] = {
    bool: ("True or False", "truth values"),
    int: ("a whole number", "whole numbers"),
    float: ("a number", "numbers"),
    str: ("text", "texts"),
    os.PathLike: ("a path", "paths"),
    FileObject: ("a file object", "file objects"),
    abc.Callable: ("a function", "functions"),
}
_LISTS = (abc.Sequence, abc.Iterable, tuple)


class _MisfitError(Exception):
    pass


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """A wrong type, or an argument unknown or missing, raises an InputError that names it.

    `Sequence` takes whatever has an order, and `Iterable` sets too. `**options` is annotated with the class that
    declares them, and `help` lists them.
    """
    signature, kinds = inspect.signature(function), get_type_hints(function)
    returned = kinds.pop("return", None)
    # The docstring says the types in words, which the annotations' long unions would bury.
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    if "options" in kinds:
        del kinds["options"]
        kinds |= get_type_hints(declared := get_args(function.__annotations__["options"])[-1])
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{_documented(declared)}"
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters[-1:] = [
            inspect.Parameter(name, keyword, default=getattr(declared, name, None))
            for name in flags_of(declared)
            if name not in signature.parameters
        ]

    @wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> T:
        for name in keywords.keys() - kinds.keys():
            raise unknown("option", name, kinds)
        try:
            given = dict(signature.bind(*args, **keywords).arguments)
        except TypeError as error:
            raise InputError(f"gdviz.{function.__name__}: {error}.") from None
        given |= given.pop("options", {})
        return function(**{name: _argument(name, value, kinds[name]) for name, value in given.items()})  # type: ignore[call-arg]

    call.__signature__ = inspect.Signature(parameters, return_annotation=returned)  # type: ignore[attr-defined]
    return call


def _documented(declared: type) -> str:
    kinds, lines = get_type_hints(declared), []
    for name, flag in flags_of(declared).items():
        default = f"={getattr(declared, name)!r}" if hasattr(declared, name) else ""
        lines.append(f"{name}{default}: {_described(kinds[name])}\n    {flag.about}")
    return "\n".join(lines)


def _argument(name: str, value: object, kind: Any) -> Any:
    if isinstance(value, abc.Iterator) and not isinstance(value, FileObject):
        # Each member of a union must see all of it.
        value = _items(value, name)
    try:
        return _conformed(value, kind, name)
    except _MisfitError:
        raise InputError(f"{name} must be {_described(kind)}, not {_quoted(value)}.") from None


def _conformed(value: Any, kind: Any, name: str) -> Any:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        for member in parts:
            with suppress(_MisfitError):
                return _conformed(value, member, name)
    elif origin is abc.Mapping:
        if isinstance(value, Mapping):
            return {_conformed(key, parts[0], name): _conformed(value[key], parts[1], name) for key in value}
    elif origin in _LISTS:
        if _is_list(value) and (origin is abc.Iterable or not isinstance(value, Set)):
            items = _items(value, name)
            parts = parts if origin is tuple and ... not in parts else parts[:1] * len(items)
            if len(parts) == len(items):
                return tuple(_conformed(item, part, name) for item, part in zip(items, parts, strict=True))
    elif origin is Literal:
        if isinstance(value := _plain(value), type(parts[0])) and value in parts:
            return value
    elif origin in (bool, int, float, str):
        return _scalar(_plain(value), origin)
    elif origin is Tensor:
        if is_tensor(value):
            return value
    elif origin is Any or isinstance(value, origin):
        return value
    raise _MisfitError


def _is_list(value: object) -> bool:
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) > 0
    )


def _items(value: Iterable[Any], name: str) -> list[Any]:
    if len(items := list(islice(value, _MOST_ITEMS + 1))) > _MOST_ITEMS:
        raise InputError(f"{name} has more items than the limit of {_MOST_ITEMS:,}.")
    return items


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.floating):
        # By its digits, so that float32's 0.1 is 0.1.
        return float(str(value))
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _scalar(value: Any, kind: type) -> Any:
    if kind in (str, bool):
        if isinstance(value, kind) or (kind is bool and isinstance(value, int) and value in (0, 1)):
            return value if kind is str else bool(value)
    elif isinstance(value, Real | Decimal) and not isinstance(value, bool) and not _is_huge(value):
        if isinstance(value, int):
            return value
        if kind is float or float(value).is_integer():
            return kind(value)
    raise _MisfitError


def _is_huge(value: object) -> bool:
    return isinstance(value, int) and abs(value) > sys.float_info.max


def _described(kind: Any, plural: bool = False) -> str:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        *others, last = dict.fromkeys(_described(part, plural) for part in parts if part not in (NoneType, Tensor))
        return f"{', '.join(others)}{',' if len(others) > 1 else ''} or {last}" if others else last
    if origin is abc.Mapping:
        return f"{'dicts' if plural else 'a dict'} of {_described(parts[1], True)} by name"
    if origin in _LISTS:
        count = f"{len(parts)} " if origin is tuple and ... not in parts else ""
        return f"{'lists' if plural else 'a list'} of {count}{_described(parts[0], True)}"
    if origin is Literal:
        return " or ".join(map(repr, parts))
    return _NOUNS.get(origin, (f"a {origin.__name__}", f"{origin.__name__}s"))[plural]


def _quoted(value: object) -> str:
    if _is_huge(value):
        return "a number so large"
    if type(value).__module__.partition(".")[0] in ("builtins", "numpy") and not callable(value):
        return " ".join(reprlib.repr(value).split())
    return f"a {type(value).__name__}"
