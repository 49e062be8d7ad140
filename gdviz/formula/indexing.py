"""Expands indices, slices and the counters of sums, and applies stated sizes."""

from collections.abc import Iterator

import numpy as np

from gdviz.formula.arrays import Value, array, constant, described, entries, is_matrix, settled, shape
from gdviz.formula.scope import Scope
from gdviz.formula.tree import FormulaError, Node, names, nodes, substitute
from gdviz.notation import exact, name_parts, symbol


def whole_number(scope: Scope, node: Node) -> int:
    value = scope.value(node)
    number = constant(value) if isinstance(value, Node) else None
    if number is None or not number.is_integer():
        loose = names(value) if isinstance(value, Node) else []
        found = described(value) if number is None else exact(number)
        reason = f"Define {symbol(loose[0])}, as in: where {symbol(loose[0])} = 3." if loose else f"This is {found}."
        raise FormulaError(f"A fixed whole number is needed here. {reason}", node.span)
    return int(number)


def declare(scope: Scope, name: str, subject: Node, dimensions: list[Node]) -> None:
    """x ∈ R^n gives x its length, or n its value."""
    sizing = scope.sizing
    scope.span = subject.span
    value = scope.value(subject)
    found = shape(value) if is_matrix(value) else (len(entries(value)),)
    if subject.op == "name" and len(dimensions) > 1:
        raise scope.fault(f"The matrix {symbol(name)} is not defined, and only a vector can be a variable.")
    if subject.op == "name" and name not in sizing.lengths:
        if dimensions[0].op == "name" and dimensions[0].name not in sizing.constants:
            sizing.wanted[name] = subject.span
        elif (length := whole_number(scope, dimensions[0])) < 1:
            raise scope.fault("A vector has at least one entry.")
        else:
            sizing.set_length(name, length)
        return
    for dimension, length in zip(dimensions, found, strict=False):
        if dimension.op == "name":
            sizing.set_constant(dimension.name, length)
    if (stated := tuple(whole_number(scope, each) for each in dimensions)) != found:
        raise scope.fault(
            f"The sizes do not match: {symbol(name)} is {described(value)}, not {'×'.join(map(str, stated))}."
        )


def counting(scope: Scope, each: Node) -> Iterator[None]:
    """Sets the counter to each of its values in turn."""
    outer = scope.counters
    for value in _values(scope, each):
        scope.spend(1)
        scope.counters = outer | {each.name: value}
        yield
    scope.counters = outer


def _values(scope: Scope, each: Node) -> list[Node]:
    sizing = scope.sizing
    loose = [node.name for node in nodes(*each.args[1:]) if node.op == "name" and sizing.is_open(node.name)]
    is_bounded = len(each.args) > 1
    if is_bounded and each.args[1].op in ("through", "range"):
        measured = {name for node in nodes(each.args[1]) if node.op in ("len", "size") for name in names(node)}
        loose = [name for name in loose if name not in measured]
        sizing.counts_from_one |= each.args[1].op == "through"
    elif is_bounded:
        return entries(scope.vector(each.args[1]))
    if is_bounded and not loose:
        return entries(scope.vector(each.args[1], context="range"))
    if (length := _length_counted(scope, each)) is None:
        return []
    if is_bounded:
        sizing.set_constant(loose[0], length)
        return entries(scope.vector(each.args[1], context="range"))
    sizing.counts_from_one = True
    return [scope.number(sizing.origin + at) for at in range(length)]


def _length_counted(scope: Scope, each: Node) -> int | None:
    """That of the arrays which the counter indexes. None while they have no size."""
    lengths, unsized = {}, []
    for node in nodes(each.args[0]):
        for axis, position in enumerate(node.args[1:] if node.op == "index" else ()):
            base = node.args[0]
            if each.name in names(position) and scope.counters_in(base) <= set(scope.counters):
                if shape(value := scope.value(base)):
                    length = shape(value)[min(axis, 1)] if is_matrix(value) else len(entries(value))
                    lengths[length] = value
                else:
                    unsized.append(base)
    if len(lengths) > 1:
        first, second, *_ = lengths.values()
        raise scope.mismatch(first, second)
    if not lengths and not any(map(scope.sizing.open_names, unsized)):
        for bound in each.args[1:]:
            scope.value(bound)
        raise FormulaError(f"Say which values {each.name} takes, as in {each.name} = 1..3.", each.span)
    for base in unsized:
        scope.sizing.needs_vector(base, next(iter(lengths), None), is_sure=False)
    if not lengths and not scope.sizing.wanted:
        scope.sizing.needs_vector(unsized[0])
    return next(iter(lengths), None)


def component(scope: Scope, node: Node) -> Value:
    """A name such as x2, which is an entry of x if that is a vector."""
    sizing, (stem, subscript) = scope.sizing, name_parts(node.name)
    if not subscript.isdigit():
        return Node("name", name=scope.components(stem)[-1], span=node.span)
    position = int(subscript[:99])
    sizing.components[stem].add(position)
    if stem not in sizing.lengths:
        return node
    is_square = scope.written.text[: node.span[1]].endswith("]")
    if position == 0 and not is_square and sizing.origin:
        raise FormulaError(
            f"{symbol(node.name)} is not defined, and {symbol(stem)} starts at {symbol(stem + '1')}.", node.span
        )
    outer, scope.span = scope.span, node.span
    name = scope.components(stem)[_place(scope, position, sizing.lengths[stem], "[" if is_square else "_")]
    scope.span = outer
    return Node("name", name=name, span=node.span)


def indexed(scope: Scope, node: Node) -> Value:
    (base, *positions), style, sizing = node.args, node.name, scope.sizing
    if base.op == "name" and sizing.is_open(base.name):
        return _of_unsized(scope, node)
    value = scope.vector(base)
    if isinstance(value, Node):
        typed = scope.written.text[slice(*base.span)]
        raise scope.fault(f"{typed} is one number, so it takes no index. For a product, write * before the bracket.")
    if not is_matrix(value):
        value = value.ravel()
    elif style == "_" and len(positions) == 1:
        positions = _for_two_axes(scope, positions[0])
    if len(positions) > value.ndim or (style == "(" and len(positions) < value.ndim):
        raise scope.fault(f"The index has the wrong number of places for {described(value)}.")
    for axis, position in reversed(list(enumerate(positions))):
        length = shape(value)[axis]
        if position.op == "slice":
            places: int | list[int] = _sliced(scope, position, length, style)
        else:
            places = _place(scope, _position(scope, position, length), length, style)
        value = np.take(value, places, axis)
    scope.spend(len(entries(value)) // 4)
    return settled(value)


def _for_two_axes(scope: Scope, position: Node) -> list[Node]:
    """A_{12} and A_{2j}."""
    if position.op == "number" and 10 < position.value < 100 and position.value % 10:
        return [scope.number(digit) for digit in divmod(position.value, 10)]
    return list(position.args) if position.name == "subscript" else [position]


def _of_unsized(scope: Scope, node: Node) -> Value:
    """A vector that is used only by its components needs no size."""
    (base, *positions), sizing = node.args, scope.sizing
    if len(positions) > 1:
        raise scope.fault(f"The matrix {symbol(base.name)} is not defined, and only a vector can be a variable.")
    (position,) = positions
    is_slice = position.op == "slice"
    parts = position.args if is_slice else positions
    if all(part.op != "omitted" and not any(map(sizing.is_open, names(part))) for part in parts):
        numbers = [whole_number(scope, part) for part in parts]
        if min(numbers) >= 0 and len(numbers) < 3:
            count = numbers[-1] - numbers[0] + (0 if is_slice and node.name == "[" else 1)
            scope.spend(max(count, 0))
            places = range(numbers[0], numbers[0] + count)
            sizing.indexed.add(base.name)
            sizing.components[base.name].update(places)
            found = array(Node("name", name=f"{base.name}{place}", span=node.span) for place in places)
            return found if is_slice else found[0]
    for name in set(names(position)) & {*"ijk"} - sizing.counters:
        raise scope.fault(f"Nothing gives {name} its values. Put this in a sum, as in sum({name} = 1..3, …).")
    sizing.needs_vector(base)
    return base


def _position(scope: Scope, node: Node, length: int) -> int:
    loose = [name for name in names(node) if scope.sizing.is_open(name)]
    if "end" in loose:
        scope.sizing.counts_from_one = True
        return whole_number(scope, substitute(node, {"end": scope.number(length)}))
    for name in set(loose) & {"n", "N", "d"}:
        scope.sizing.set_constant(name, length)
    return whole_number(scope, node)


def _place(scope: Scope, position: int, length: int, style: str) -> int:
    sizing = scope.sizing
    if (position == 0 and style != "(") or (position < 0 and style == "["):
        sizing.count_from_zero()
    if style == "[" and sizing.origin:
        sizing.uncounted = sizing.uncounted or scope.span
        sizing.counts_from_one |= position == length and not scope.written.is_numpy
    origin = 1 if style == "(" else sizing.origin
    place = position + length if position < 0 and style == "[" and not scope.counters else position - origin
    if not 0 <= place < length:
        raise scope.fault(f"The index {position} is out of range: here it runs from {origin} to {origin + length - 1}.")
    return place


def _sliced(scope: Scope, node: Node, length: int, style: str) -> list[int]:
    """In square brackets as Python has it, and in round ones or with `end` as MATLAB has."""
    parts = [None if part.op == "omitted" else _position(scope, part, length) for part in node.args]
    is_python = style == "[" and "end" not in names(node)
    if 0 in (parts[2:] if is_python else parts[1:-1]):
        raise scope.fault("The step of a slice cannot be 0.")
    if is_python:
        if not scope.sizing.counts_from_one and scope.sizing.uncounted:
            scope.sizing.count_from_zero()
        return list(range(length)[slice(*parts)])
    first, last, step = parts[0] or 1, parts[-1] or length, (parts[1] or 1) if len(parts) == 3 else 1
    for end in (first, last):
        _place(scope, end, length, "(")
    return [position - 1 for position in range(first, last + (1 if step > 0 else -1), step)]
