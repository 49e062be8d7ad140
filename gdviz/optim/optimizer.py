"""What `--optimizer` names: a rule, or a solver of another kind."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from gdviz.problems.problem import Problem
from gdviz.problems.settings import Setting

if TYPE_CHECKING:
    from gdviz.optim.solver import Solver

_NEGATIVE_RATE = "lr must be positive, not {}. To climb, use --maximize (Ascent in the window)."
RATE = Setting("lr", 0.01, "Learning rate", low=0, brackets="()", scale="rate", below=_NEGATIVE_RATE)
CLIP = Setting("clip", "none", "Scale the gradient down to at most this norm", ("none",), low=0, brackets="()")
WEIGHT_DECAY = Setting(
    "weight_decay", 0.0, "λ: add λx to the gradient, a pull towards the origin", low=0, title="L2 decay"
)


class Family(StrEnum):
    """In the order of lists."""

    GRADIENT = "Gradient steps"
    MOMENTUM = "Momentum"
    ADAPTIVE = "Adaptive rates"
    CURVATURE = "Curvature"
    VALUES = "Without gradients"
    OTHER = "Others"


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimizer:
    name: str
    title: str
    about: str
    settings: tuple[Setting, ...] = ()
    """The rate comes first, if there is one."""
    solver: "type[Solver] | None" = None
    """Rules have none of their own."""
    needs: type = Problem
    """The capability without which it cannot run."""
    treatments: tuple[Setting, ...] = ()
    """Of CLIP and WEIGHT_DECAY, those that have a meaning for it. The oracle applies them for a solver."""
    text: str = ""
    """Its equations, if it is a rule."""
    is_built_in: bool = True
    family: Family = Family.OTHER
    rank: int = 0
    """Its place in its family, among the solvers."""
    check: Callable[[Problem, int], object] = lambda problem, sign: None
    """Raises an InputError if it cannot lower sign·f, where no capability alone tells that."""
    is_exact: bool = False
    """It works on the true objective, and so takes no noise, batches or dropout."""
    length: str = ""
    """Its setting that is a distance, and so has no good default."""
    digits: int = 0
    """On a table, it stops when this many have settled, unless the user has a tolerance."""

    @property
    def uses_rate(self) -> bool:
        return any(setting.name == RATE.name for setting in self.settings)

    @property
    def sets_own_rate(self) -> bool:
        """Its default rate is meant, so none is suggested."""
        return self.settings[0] is not RATE
