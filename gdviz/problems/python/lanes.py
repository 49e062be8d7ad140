"""Many calls of a function in one.

Handing it a matrix would not do: `sum(x**2)` or `x.mean()` would mix the points up, and raise nothing. So it gets a
vector of the usual shape, each of whose entries acts as one number and holds that number for every point. Whatever
would look inside, such as a comparison or `float`, raises, and the function is then called point by point.
"""

import operator
import threading
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from gdviz.arrays import Floats

_FUNCTIONS = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh"
_MORE_FUNCTIONS = "arcsinh arccosh arctanh fabs hypot arctan2 conjugate"
_LOOKING_INSIDE = "bool eq ne lt le gt ge float int index complex round trunc mod floordiv repr format hash"


class Lanes:
    __slots__ = ("_values",)

    def __init__(self, values: Floats) -> None:
        self._values = values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.signature or ufunc.nout != 1:
            _refuse()
        if any(isinstance(each, np.ndarray) and each.ndim for each in inputs):
            return np.frompyfunc(ufunc, ufunc.nin, 1)(*(_boxed(each) for each in inputs))
        return _applied(ufunc, *inputs)

    def __getattr__(self, name: str) -> NoReturn:
        _call.is_spoilt |= isinstance(vars(np).get(name), np.ufunc)
        raise AttributeError(name)


class _Call(threading.local):
    is_spoilt = False
    """Something was refused. The function may have caught that, and gone another way than it would for a point."""


_call = _Call()


def _refuse(*inputs: object) -> NoReturn:
    _call.is_spoilt = True
    raise TypeError("It depends on the point.")


def _boxed(value: Any) -> Any:
    if not isinstance(value, Lanes):
        return value
    box = np.empty((), object)
    box[()] = value
    return box


def _inside(value: Any) -> Any:
    if isinstance(value, Lanes):
        return value._values
    if isinstance(value, np.ndarray) and value.size == 1:
        return _inside(value.item())
    if not isinstance(value, int | float | np.integer | np.floating):
        _refuse()
    return value


def _applied(function: Callable[..., Any], *inputs: Any) -> Lanes:
    if (values := function(*map(_inside, inputs))).dtype != np.float64:
        _refuse()
    return Lanes(values)


def _method(ufunc: np.ufunc, is_reflected: bool = False) -> Callable[..., Any]:
    return lambda *inputs: ufunc(*(reversed(inputs) if is_reflected else inputs))


for _name, _ufunc in {"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide}.items():
    setattr(Lanes, f"__{_name}__", _method(_ufunc))
    setattr(Lanes, f"__r{_name}__", _method(_ufunc, True))
for _name, _function in {
    "__neg__": _method(np.negative),
    "__pos__": _method(np.positive),
    "__abs__": _method(np.absolute),
    # The operator squares without calling pow.
    "__pow__": lambda a, b: _applied(operator.pow, a, b) if isinstance(b, int | float) else np.power(a, b),
    "__rpow__": _method(np.power, True),
    **{f"__{name}__": _refuse for name in _LOOKING_INSIDE.split()},
    **{name: _method(getattr(np, name)) for name in f"{_FUNCTIONS} {_MORE_FUNCTIONS}".split()},
}.items():
    setattr(Lanes, _name, _function)


def in_lanes(function: Callable[[Any], Any], points: Floats, shape: tuple[int, ...]) -> Floats:
    """A row of results for each point. Raises if the function does anything but arithmetic with its argument."""
    vector = np.empty(points.shape[1], object)
    vector[:] = [Lanes(column) for column in points.T.copy()]
    _call.is_spoilt = False
    results = np.array(function(vector.reshape(shape)[()]), dtype=object).ravel()
    if _call.is_spoilt:
        _refuse()
    return np.column_stack([np.broadcast_to(_inside(each), len(points)) for each in results]).astype(float)
