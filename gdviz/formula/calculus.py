"""A formula's value and derivatives as compiled functions."""

from functools import cached_property, lru_cache, reduce

import numpy as np

from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import directional, gradient
from gdviz.formula.parser import builtin
from gdviz.formula.reading import Formula, read_formula
from gdviz.formula.tree import ZERO, Node, call, named, nodes, number, substitute

_CAN_OVERFLOW = ("+", "-", "*", "/", "^", "exp", "expm1", "sinh", "cosh")


class Calculus:
    """Each function is made when first needed. Sliders are their constants."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.partials = gradient(formula.computed, formula.variables)
        self.value = Function([formula.variables], formula.computed, formula.sliders)
        self.gradient = Function([formula.variables], self.partials, formula.sliders)

    @cached_property
    def curvature(self) -> Function:
        """The Hessian times a direction."""
        direction = {name: named(f"d {name}") for name in self.formula.variables}
        arguments = [self.formula.variables, [node.name for node in direction.values()]]
        return Function(arguments, directional(self.partials, direction), self.formula.sliders)

    @cached_property
    def overflows(self) -> Function:
        def overflow(node: Node) -> Node:
            operands = {"r": node, "u": node.args[0], "v": node.args[-1], "inf": number(np.inf)}
            text = "if(abs(r) == inf and 0 < abs(u) < inf and 0 < abs(v) < inf, 1, 0)"
            return substitute(builtin(text, "r u v inf"), operands)

        risky = [node for node in nodes(self.formula.computed, *self.partials) if node.op in _CAN_OVERFLOW]
        count = reduce(lambda a, b: call("+", a, b), map(overflow, risky), ZERO)
        return Function([self.formula.variables], count, self.formula.sliders)


@lru_cache(maxsize=16)
def calculus_of(text: str) -> Calculus:
    return Calculus(read_formula(text))
