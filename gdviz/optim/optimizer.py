"""What `--optimizer` names: a rule, or a solver of another kind."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gdviz.problems.problem import Problem
from gdviz.problems.settings import Setting

if TYPE_CHECKING:
    from gdviz.optim.solver import Solver

_NEGATIVE_RATE = "lr must be positive, not {}. To climb, use --maximize (Ascent in the window)."
RATE = Setting("lr", 0.01, "Learning rate", low=0, brackets="()", scale="rate", below=_NEGATIVE_RATE)
CLIP = Setting("clip", "none", "Scale the gradient down to at most this norm", ("none",), low=0, brackets="()")
WEIGHT_DECAY = Setting("weight_decay", 0.0, "λ: add λx to the gradient, a pull towards the origin", low=0)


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
    rank: int = 0
    """Its place in lists, among the solvers."""

    @property
    def uses_rate(self) -> bool:
        return any(setting.name == RATE.name for setting in self.settings)

    @property
    def sets_own_rate(self) -> bool:
        """Its default rate is meant, so none is suggested."""
        return self.settings[0] is not RATE
