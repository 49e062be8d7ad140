"""The operations on whole vectors that a tree as written may hold, besides those on single numbers.

| op | args | name |
|---|---|---|
| `list`, `rows` | the items side by side, or one above another | " " where only spaces part them |
| `index` | the array, then a position or a `slice` for each axis | its bracket, or `_` |
| `slice` | start, stop and step, each `omitted` where it is | |
| `through` | first, last and perhaps a step, as in 1..n | |
| `each` | a term, then the values of its counter, if given | the counter |
| `norm` | the vector, then its order, if given | `F` for Frobenius's |
| `apply` | the arguments | a function that the text or its reader defines |
| `@`, `max of`, `min of`, `axis`, and those of `ARRAY_FUNCTIONS` | as called | |
"""

from collections.abc import Collection

from gdviz.formula.functions import ARRAY_FUNCTIONS
from gdviz.formula.tree import FormulaError, Node, nodes

_WORDS = {
    **dict.fromkeys(("list", "rows", "through", "each"), "list of numbers"),
    **dict.fromkeys(("index", "slice", "omitted"), "index"),
    **{"@": "matrix product", "dot": "dot product", "max of": "largest entry", "min of": "smallest entry"},
}
NOTATION = frozenset({*ARRAY_FUNCTIONS, *_WORDS, "apply", "axis"})


def has_notation(tree: Node) -> bool:
    return any(node.op in NOTATION for node in nodes(tree))


def refuse_notation(tree: Node, kept: Collection[str], in_rule: bool) -> None:
    for node in reversed(nodes(tree)):
        if node.op in NOTATION and node.op not in kept:
            place = "A rule" if in_rule else "This text"
            hint = " For a product, write * before the bracket." if node.op == "index" else ""
            raise FormulaError(f"{place} can hold no {_WORDS.get(node.op, node.op)}.{hint}", node.span)
