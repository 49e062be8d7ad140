"""Which model is fitted to a table, and how."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from gdviz.problems.settings import Setting, settings_of, spell

MAX_PARAMETERS = 500
KINDS = ("linear", "logistic", "softmax", "curve", "mlp")

_POLYNOMIAL, _SQUARED = ("kind", ("linear", "logistic", "softmax")), ("kind", ("linear", "curve", "mlp"))
_DEGREE = Setting(about="Products of the features up to this degree", low=1, high=12, only_with=_POLYNOMIAL)
_L2 = Setting(about="λ in the penalty (λ/2)Σθⱼ², which leaves the intercept alone", low=0, title="L2")
_L1 = Setting(
    about="λ in the penalty λΣ|θⱼ|, which sets some θⱼ to 0", low=0, high=1e60, title="L1", only_with=_POLYNOMIAL
)
_FACTOR = Setting(about="What multiplies the sum of squared errors", words=("1/2m", "1/m"), only_with=_SQUARED)
_network = partial(Setting, only_with=("kind", ("mlp",)))
_HIDDEN = _network(about="The units of each hidden layer, such as 8x8, or none", free_text=True)
_ACTIVATION = _network(about="What a hidden unit does to its sum", words=("tanh", "relu", "sigmoid", "gelu"))
_INIT = _network(
    about="How the first weights are drawn. Auto is he for relu and gelu, and otherwise glorot",
    words=("auto", "glorot", "he", "lecun", "torch", "small", "zeros"),
)
_OUTPUT = _network(
    about="Auto is linear for numbers, logistic for two classes, and softmax for more",
    words=("auto", "linear", "logistic", "softmax"),
)
_WEIGHTS = _network(about="Your own first weights: W1 row by row, then b1, W2, b2 and so on", free_text=True)


@dataclass(frozen=True)
class Model:
    kind: str = "linear"
    formula: str = ""
    hidden: Annotated[str, _HIDDEN] = "8x8"
    activation: Annotated[str, _ACTIVATION] = "tanh"
    init: Annotated[str, _INIT] = "auto"
    output: Annotated[str, _OUTPUT] = "auto"
    weights: Annotated[str, _WEIGHTS] = ""
    degree: Annotated[int, _DEGREE] = 1
    l2: Annotated[float, _L2] = 0.0
    factor: Annotated[str, _FACTOR] = "1/2m"
    l1: Annotated[float, _L1] = 0.0

    @property
    def weight(self) -> float:
        """A row's loss is this times half its squared error."""
        return 2.0 if self.factor == "1/m" else 1.0

    @property
    def is_classifier(self) -> bool:
        return self.kind in ("logistic", "softmax")

    @property
    def settings(self) -> list[Setting]:
        return [each for each in settings_of(Model) if each.applies(vars(self))]

    def spec(self) -> str:
        """As `--model` takes it."""
        name, values = self.formula if self.kind == "curve" else self.kind, vars(self)
        unusual = [
            f"{each.name}={spell(values[each.name])}" for each in self.settings if values[each.name] != each.default
        ]
        return f"{name}:{','.join(unusual)}" if unusual else name
