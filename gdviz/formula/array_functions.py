"""Expands the functions of whole vectors and matrices, and the brackets that build them."""

import math
from itertools import accumulate

import numpy as np

from gdviz.formula.arrays import (
    Array,
    Value,
    array,
    constant,
    described,
    entries,
    is_matrix,
    is_row,
    is_vector,
    settled,
    shape,
    transposed,
)
from gdviz.formula.indexing import counting, whole_number
from gdviz.formula.scope import Scope
from gdviz.formula.tree import ONE, ZERO, Node, number

_REDUCTIONS = ("sum", "prod", "mean", "max of", "min of", "logsumexp")
_TWO = number(2)


def applied(scope: Scope, node: Node) -> Value:
    args = node.args
    match node.op:
        case op if op in _REDUCTIONS:
            return _reduction(scope, node)
        case "list" | "rows":
            return _joined(scope, node, [scope.value(arg) for arg in args])
        case "each":
            return _joined(scope, node, [scope.value(args[0]) for _ in counting(scope, node)])
        case "transpose":
            return transposed(scope.vector(args[0]))
        case "norm":
            return _norm(scope, node, is_raised=False)
        case "dot" | "outer":
            return _pair(scope, node)
        case "through" | "range" | "linspace":
            return _sequence(scope, node)
        case "eye":
            return identity(scope, _count(scope, args[0]))
        case "ones" | "zeros":
            counts = [_count(scope, arg) for arg in (args[0].args if args[0].op == "list" else args)][:2]
            scope.spend(math.prod(counts))
            return settled(np.full(counts, ONE if node.op == "ones" else ZERO, dtype=object))
        case "axis" | "slice" | "omitted":
            raise scope.fault("This belongs in an index, or as the last argument of a sum.")
    return _of_one_array(scope, node, scope.vector(args[0]))


def _of_one_array(scope: Scope, node: Node, value: Value) -> Value:
    parts = entries(value)
    match node.op:
        case "len" | "size" if not is_matrix(value):
            axis = whole_number(scope, node.args[1]) if node.args[1:] else 0
            return scope.number(1 if axis == (1 if is_row(value) else 2) else len(parts))
        case "size" if node.args[1:] and (axis := whole_number(scope, node.args[1])) in (1, 2):
            return scope.number(shape(value)[axis - 1])
        case "len" if scope.written.is_numpy or len(set(shape(value))) == 1:
            is_total = any(word in scope.written.text[slice(*node.span)] for word in ("numel", ".size"))
            return scope.number(len(parts) if is_total else shape(value)[0])
        case "trace":
            return scope.total(scope.square(value).diagonal())
        case "det":
            return scope.determinant(scope.square(value))
        case "inv":
            return scope.inverse(scope.square(value))
        case "diag" if is_matrix(value):
            return array(scope.square(value).diagonal())
        case "diag":
            matrix = identity(scope, len(parts))
            np.fill_diagonal(matrix, parts)
            return settled(matrix)
        case "diff" if not is_matrix(value):
            return scope.entrywise("-", array(parts[1:]), array(parts[:-1])) if shape(value) else value
        case "cumsum" if not is_matrix(value):
            return array(accumulate(parts, scope.plus)) if shape(value) else value
        case "softmax" if not is_matrix(value):
            return scope.entrywise("exp", scope.entrywise("-", value, scope.chain("logaddexp", parts)))
    raise scope.fault(f"{node.op} is not clear for {described(value)}.")


def defined(scope: Scope, node: Node) -> Value:
    """b = (2, −8)ᵀ is how a line of text holds a column."""
    (tree,) = node.args
    value = scope.value(tree)
    return transposed(value) if tree.op == "transpose" and tree.args[0].op == "list" and is_row(value) else value


def identity(scope: Scope, count: int) -> Array:
    scope.spend(count * count // 4)
    matrix = np.full((count, count), ZERO, dtype=object)
    np.fill_diagonal(matrix, ONE)
    return matrix


def power(scope: Scope, node: Node) -> Value:
    exponent, base = scope.value(node.args[1]), node.args[0]
    if base.op == "norm" and isinstance(exponent, Node):
        order = scope.value(base.args[1]) if base.args[1:] else _TWO
        if (
            isinstance(order, Node)
            and not order.args
            and (order.op, order.value, order.name) == (exponent.op, exponent.value, exponent.name)
        ):
            return _norm(scope, base, is_raised=True)
    value = scope.value(base)
    if not is_matrix(value) or node.name == ".^" or (node.name == "**" and scope.written.is_numpy):
        return scope.entrywise("^", value, exponent)
    if node.name == "**":
        raise scope.fault(
            "** on a matrix could be its power or each entry's. Write ^ for the first, or .^ for the second."
        )
    count, matrix = whole_number(scope, node.args[1]), scope.square(value)
    factor = scope.inverse(matrix) if count < 0 else matrix
    result = factor if count else identity(scope, len(matrix))
    for _ in range(abs(count) - 1):
        result = scope.square(scope.product(result, factor))
    return result


def _count(scope: Scope, node: Node) -> int:
    if node.op == "name" and scope.sizing.is_open(node.name) and scope.sizing.lengths:
        scope.sizing.set_constant(node.name, max(scope.sizing.lengths.values()))
    if (count := whole_number(scope, node)) < 1:
        raise scope.fault("A size is at least 1.")
    return count


def _norm(scope: Scope, node: Node, is_raised: bool) -> Node:
    value, order = scope.vector(node.args[0]), scope.value(node.args[1]) if node.args[1:] else _TWO
    if is_matrix(value) and node.name != "F" and (node.args[1:] or not scope.written.is_numpy):
        raise scope.fault("Of a matrix's norms only Frobenius's is known. Write ‖A‖_F or norm(A, 'fro').")
    if isinstance(order, Node):
        return scope.norm(value, order, is_raised)
    if isinstance(value, Node):
        scope.sizing.needs_vector(node.args[0], len(order))
        return value
    # ‖x‖_A is √(xᵀAx).
    square = scope.product(value.ravel(), array(entries(scope.product(scope.square(order), value))))
    return scope.make("sqrt", entries(square)[0])


def _pair(scope: Scope, node: Node) -> Value:
    left, right = (scope.vector(arg) for arg in node.args)
    if isinstance(left, Node) or isinstance(right, Node):
        if node.op == "dot" and (shape(left) or shape(right)):
            if shape(left):
                scope.sizing.needs_vector(node.args[1], shape(left)[-1])
            else:
                scope.sizing.needs_vector(node.args[0], shape(right)[0] if is_matrix(right) else len(entries(right)))
            raise scope.mismatch(left, right, "times")
        return scope.entrywise("*", left, right)
    left, right = (each.ravel() if is_vector(each) else each for each in (left, right))
    if node.op == "outer":
        return scope.product(left.ravel(), right.reshape(1, -1))
    product = scope.product(left, right)
    return transposed(product) if is_row(product) else product


def _reduction(scope: Scope, node: Node) -> Value:
    op, subject = node.op, node.args[0]
    if subject.op == "each":
        with scope.within(""):
            terms = [scope.value(subject.args[0]) for _ in counting(scope, subject)]
        return _reduced(scope, op, terms)
    value = scope.vector(subject, context="sum")
    if isinstance(value, Node) and op in ("max of", "min of") and not scope.sizing.wanted:
        raise scope.fault(f"{op[:3]} takes 2 arguments, or one vector.")
    axis = 0 if scope.written.is_matlab else None
    if node.args[1:]:
        is_keyword = node.args[1].op == "axis"
        given = whole_number(scope, node.args[1].args[0] if is_keyword else node.args[1])
        axis = given if is_keyword or scope.written.is_numpy else given - 1
        if axis not in ((0, 1, -1) if len(shape(value)) == 2 else (0, -1)) or (is_row(value) and axis == 0):
            raise scope.fault(f"There is no axis {given} to run over in {described(value)}.")
    if isinstance(value, Node) or axis is None or not is_matrix(value):
        return _reduced(scope, op, list(entries(value)))
    reduced = _reduced(scope, op, list(value.T if axis else value))
    return reduced if axis or scope.written.is_numpy else transposed(reduced)


def _reduced(scope: Scope, op: str, terms: list[Value]) -> Value:
    if not terms:
        if op not in ("sum", "prod") and not scope.sizing.wanted:
            raise scope.fault("There are no terms here.")
        return ZERO if op == "sum" else ONE
    joint = {"prod": "*", "max of": "max", "min of": "min", "logsumexp": "logaddexp"}.get(op, "+")
    result = terms[0]
    for term in terms[1:]:
        result = scope.entrywise(joint, result, term)
    return scope.entrywise("/", result, scope.number(len(terms))) if op == "mean" else result


def _sequence(scope: Scope, node: Node) -> Value:
    if node.op == "linspace":
        ends = [constant(entries(scope.value(arg))[0]) for arg in node.args[:2]]
        if ends[0] is None or ends[1] is None:
            raise scope.fault("The ends of linspace must be fixed numbers.")
        scope.spend(count := _count(scope, node.args[2]))
        return array(map(scope.number, np.linspace(ends[0], ends[1], count)))
    numbers = [whole_number(scope, arg) for arg in node.args]
    first, last = numbers[:2] if len(numbers) > 1 else (0, numbers[0])
    if (step := numbers[2] if len(numbers) > 2 else 1) == 0:
        raise scope.fault("The step of a range cannot be 0.")
    if node.op == "through":
        last += 1 if step > 0 else -1
    scope.spend(max(0, (last - first) // step // 4))
    return array(map(scope.number, range(first, last, step)))


def _joined(scope: Scope, node: Node, parts: list[Value]) -> Value:
    """NumPy's lists of lists are rows. MATLAB puts blocks side by side, and after a semicolon below."""
    is_spaced = node.name == " " or (
        node.op == "list" and scope.written.is_matlab and not all(arg.op == "list" for arg in node.args)
    )
    if all(isinstance(part, Node) for part in parts):
        return array([parts]) if node.name == " " else array(parts)
    if node.op == "rows":
        if not any(len(shape(part)) == 2 for part in parts):
            return array(entry for part in parts for entry in entries(part))
        blocks, axis = [array([entries(part)]) if len(shape(part)) < 2 else part for part in parts], 0
    elif is_spaced:
        blocks, axis = [array(entries(part))[:, None] if len(shape(part)) < 2 else part for part in parts], 1
    elif any(map(is_matrix, parts)):
        raise scope.fault("A list holds numbers or rows, not matrices.")
    else:
        blocks, axis = [array([entries(part)]) for part in parts], 0
    for block, part in zip(blocks, parts, strict=True):
        if shape(block)[1 - axis] != shape(blocks[0])[1 - axis]:
            raise scope.mismatch(parts[0], part)
    scope.spend(sum(len(entries(block)) for block in blocks) // 4)
    return settled(np.concatenate(blocks, axis))  # type: ignore[arg-type]
