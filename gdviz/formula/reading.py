"""A whole formula: its variables, its sliders and its constraints, in single numbers."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gdviz.formula.ambiguities import check_lost_superscripts
from gdviz.formula.cursor import NOT_A_FUNCTION
from gdviz.formula.expansion import Expansion, expand
from gdviz.formula.lexer import passage_of
from gdviz.formula.lowering import lower
from gdviz.formula.parser import parse
from gdviz.formula.printing import show
from gdviz.formula.scope import MAX_VARIABLES as MAX_VARIABLES
from gdviz.formula.statements import EQUALS, outline
from gdviz.formula.tree import FormulaError, Node, call, fold, names
from gdviz.formula.vectors import has_notation
from gdviz.formula.written import Written, read_written, stem_of
from gdviz.notation import natural_key

MAX_LENGTH = 5_000
MAX_CONSTRAINTS = 500


@dataclass(frozen=True, eq=False)
class Constraint:
    """`computed` is at most 0 where it holds, or for an equality is 0."""

    text: str
    is_equality: bool
    typed: Node
    """The left side minus the right for = and ≤, and the right minus the left for ≥."""
    computed: Node


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    name: str
    variables: tuple[str, ...]
    sliders: tuple[str, ...]
    typed: Node
    """In the order that the user wrote it, with vectors, sums and definitions written out."""
    computed: Node
    constraints: tuple[Constraint, ...]
    """In the order typed, with one for each entry of a vector and each link of a chain."""
    written: Written
    """Before anything was written out, for showing."""
    vectors: dict[str, tuple[str, ...]]
    """The variables that are the components of each vector."""


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        reason = f"The text has {len(text):,} characters, past the limit of {MAX_LENGTH:,}."
        raise FormulaError(reason, (MAX_LENGTH, len(text)))


@lru_cache(maxsize=64)
def read_formula(text: str, known: tuple[str, ...] = ()) -> Formula:
    """`known` are names declared elsewhere, such as a table's columns."""
    check_length(text)
    written = read_written(text, known)
    if written.name in names(written.objective):
        raise FormulaError(NOT_A_FUNCTION, written.equals)
    expansion = _expanded(written, False)
    typed, used = expansion.objective, names(call("all", expansion.objective, *expansion.constraints))
    if written.name and not (written.declared or used):
        raise FormulaError(NOT_A_FUNCTION, written.equals)
    computed = lower(typed)
    variables = _variables(written, expansion, sorted(used, key=natural_key))
    sliders = tuple(sorted(set(used) - set(variables), key=natural_key))
    if not variables:
        raise FormulaError("The formula has no variable. Use x, or a header such as f(x) = 5.", (0, len(text)))
    for kind, count, most in (
        ("variables", len(variables), MAX_VARIABLES),
        ("sliders", len(sliders), MAX_VARIABLES),
        ("constraints", len(expansion.constraints), MAX_CONSTRAINTS),
    ):
        if count > most:
            raise FormulaError(f"The formula has {count} {kind}, past the limit of {most}.", (0, len(text)))
    name = written.name if written.name and (written.declared or written.name not in variables) else "f"
    constraints = tuple(_constraint(each, variables) for each in expansion.constraints)
    indexed = {stem: tuple(_components(stem, list(variables))) for stem in sorted(expansion.indexed)}
    vectors = {stem: parts for stem, parts in (indexed | expansion.vectors).items() if parts[0] in variables}
    return Formula(text, name, variables, sliders, typed, computed, constraints, written, vectors)


def read_curve_formula(text: str, features: tuple[str, ...]) -> tuple[Node, tuple[str, ...]]:
    """A model's tree as typed, and the inputs that its header names."""
    check_length(text)
    columns = tuple(name for name in features if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))
    equals = EQUALS.search(outline(text))
    declared = read_formula(text, columns).variables if equals and "(" in text[: equals.start()] else ()
    passage = passage_of(text, [*declared, *columns], span=(equals.end() if equals else 0, len(text)))
    return _expanded(Written(text, parse(passage), passages=[passage]), len(features) > 1).objective, declared


def _expanded(written: Written, has_components: bool) -> Expansion:
    """With `has_components`, x2 has a meaning of its own, as a table's second feature does."""
    is_plain = not (written.definitions or written.sizes or written.constraints or has_notation(written.objective))
    expansion = Expansion(_unspelled(written.objective), [], {}, set()) if is_plain else expand(written)
    whole = call("all", expansion.objective, *expansion.constraints)
    if not (expansion.vectors or any(map(has_notation, written.trees))):
        check_lost_superscripts(written.passages, whole, has_components)
    if written.is_matlab or written.is_numpy:
        _check_sinc(written)
    return expansion


def _unspelled(tree: Node) -> Node:
    """Between single numbers, every way to write an operator means the same."""
    return fold(tree, lambda node, args: Node(node.op, tuple(args), span=node.span) if args else node)


def _check_sinc(written: Written) -> None:
    for passage in written.passages:
        for token in passage.tokens:
            if (token.kind, token.text) == ("function", "sinc"):
                reason = "In NumPy and MATLAB sinc(u) is sin(πu)/(πu), and in textbooks sin(u)/u."
                raise FormulaError(
                    f"{reason} Write np.sinc(u) for the first, or np.sinc(u/pi) for the second.", token.span
                )


def _variables(written: Written, expansion: Expansion, used: list[str]) -> tuple[str, ...]:
    def parts(name: str) -> list[str]:
        return list(expansion.vectors.get(name) or _components(name, used))

    vectors = sorted({*expansion.vectors, *expansion.indexed}, key=natural_key)
    if not (chosen := list(written.declared)):
        chosen = [name for name in "xyz" if name in used or name in vectors]
        chosen += [name for name in expansion.vectors if name not in chosen] or ([] if chosen else vectors)
    variables = [part for name in chosen for part in parts(name)]
    in_objective = names(expansion.objective)
    if not written.declared and set(in_objective).isdisjoint(variables):
        stems = {stem_of(name) for name in in_objective}
        variables += [name for name in used if stem_of(name) in stems]
    return tuple(dict.fromkeys(variables))


def _constraint(comparison: Node, variables: tuple[str, ...]) -> Constraint:
    """A minimum lies on the edge of its set as often as not, so < counts as ≤."""
    op = {"<": "<=", ">": ">="}.get(comparison.op, comparison.op)
    text = show(call(op, *comparison.args), "text")
    if set(names(comparison)).isdisjoint(variables):
        raise FormulaError(f"The constraint {text} holds no variable.", comparison.span)
    low, high = reversed(comparison.args) if op == ">=" else comparison.args
    typed = low if high.equals(0) else call("neg", high) if low.equals(0) else call("-", low, high)
    return Constraint(text, op == "==", typed, lower(typed))


def _components(name: str, used: list[str]) -> list[str]:
    """In J(θ) = θ₁² + θ₂² the header names a vector."""
    parts = [each for each in used if re.fullmatch(rf"{name}\d+", each)]
    return parts if parts and name not in used else [name]
