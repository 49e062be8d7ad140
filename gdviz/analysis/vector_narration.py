"""A step's arithmetic with whole vectors, as a textbook prints it. Operations act on each coordinate."""

import math
import re
from collections.abc import Sequence

from gdviz.analysis.arithmetic import digits_and_sign, is_true
from gdviz.analysis.narration import Line, Narration
from gdviz.formula.printing import show
from gdviz.formula.tree import names, nodes
from gdviz.notation import rounded
from gdviz.optim.solver import Explanation, Working

_POINT = "θ"


def as_vectors(explanation: Explanation, narration: Narration, digits: int) -> list[Line]:
    """Joins the lines of a narration, in text, of every coordinate."""
    vectors = {"x", "g", *(each.target for each in explanation.workings if not each.shared)}
    joined = []
    for lines in zip(*narration.coordinates.values(), strict=True):
        result = f"({', '.join(line.result for line in lines)})"
        line = Line(_equation(explanation, lines), "", result)
        if working := lines[0].source:
            numbers, sign = _worked(working, vectors, digits)
            line = line._replace(numbers=numbers, result_sign=sign)
        joined.append(line)
    return joined


def _equation(explanation: Explanation, lines: Sequence[Line]) -> str:
    """What differs between the coordinates' equations is the variable's name."""
    if "∂" in lines[0].equation:
        return re.sub(r"∂([^/]+)/∂\S+", rf"∇\1({_POINT})", lines[0].equation)
    words = [re.split(r"(\w+)", line.equation) for line in lines]
    return "".join(each[0] if len(set(each)) == 1 else _POINT for each in zip(*words, strict=False))


def _worked(working: Working, vectors: set[str], digits: int) -> tuple[str, str]:
    """The equation's right side in numbers, and = only if they give every coordinate of the result."""
    tree, inputs = working.tree, {name: working.inputs[name].tolist() for name in names(working.tree)}
    cases = [({name: own[at] for name, own in inputs.items()}, float(end)) for at, end in enumerate(working.results)]
    found = [digits_and_sign(tree, values, end, digits) for values, end in cases]
    shown = max(own for own, _ in found)
    are_true = (
        (each == (shown, "=") and math.isfinite(end)) or is_true(tree, values, end, digits, shown)
        for each, (values, end) in zip(found, cases, strict=True)
    )
    sign = "=" if all(are_true) else "≈"

    bases = {node.args[0].name for node in nodes(tree) if node.op == "^"}

    def spelled(name: str) -> str:
        texts = [rounded(value, shown) for value in inputs[name]]
        if name in vectors or len(set(texts)) > 1:
            # Angle brackets, until the products have their signs.
            return f"⟨{', '.join(texts)}⟩"
        return (
            texts[0] if re.fullmatch(r"[\d.]+" if name in bases else r"[\d.]+(e−?\d+)?", texts[0]) else f"({texts[0]})"
        )

    text = show(tree, "text", rename=spelled)
    text = text.replace("⟩·⟨", "⟩ ⊙ ⟨").replace("·", " × ").replace("/", " / ")
    return text.replace("⟨", "(").replace("⟩", ")"), sign
