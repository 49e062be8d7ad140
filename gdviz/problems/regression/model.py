"""Which model is fitted to a table, and how."""

from dataclasses import dataclass

from gdviz.problems.settings import Setting, Value, spell

MAX_PARAMETERS = 500
KINDS = ("linear", "logistic", "curve")

DEGREE = Setting("degree", 1.0, "Products of the features up to this degree", low=1, high=12, whole=True)
L2 = Setting("l2", 0.0, "λ in the penalty (λ/2)Σθⱼ², which leaves the intercept alone", low=0)
FACTOR = Setting("factor", "1/2m", "What multiplies the sum of squared errors", ("1/2m", "1/m"), numeric=False)
SETTINGS = {"linear": (DEGREE, L2, FACTOR), "logistic": (DEGREE, L2), "curve": (L2, FACTOR)}


@dataclass(frozen=True)
class Model:
    kind: str = "linear"
    formula: str = ""
    degree: int = 1
    l2: float = 0.0
    factor: str = "1/2m"

    @property
    def weight(self) -> float:
        """A row's loss is this times half its squared error."""
        return 2.0 if self.factor == "1/m" else 1.0

    @property
    def values(self) -> dict[str, Value]:
        return {each.name: getattr(self, each.name) for each in SETTINGS[self.kind]}

    def spec(self) -> str:
        """As `--model` takes it."""
        unusual = [each.name for each in SETTINGS[self.kind] if self.values[each.name] != each.default]
        settings = ",".join(f"{name}={spell(self.values[name])}" for name in unusual)
        return (self.formula if self.kind == "curve" else self.kind) + (f":{settings}" if settings else "")
