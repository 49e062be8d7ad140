"""How a run from one start ends, across the values of one setting or of two."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.analysis.advice import stable_limit
from gdviz.analysis.framing import frame, including
from gdviz.analysis.maps.basins import check_grid
from gdviz.analysis.maps.ensemble import Ends, Ensemble
from gdviz.analysis.maps.work import Work
from gdviz.analysis.rates import suggest_rate
from gdviz.arrays import Floats, Ints
from gdviz.displayed import Displayed
from gdviz.errors import InputError, unknown
from gdviz.optim.method import Method
from gdviz.problems.constraints.problem import constrained_of
from gdviz.problems.problem import HasHessian, HasVariables, Limits
from gdviz.problems.settings import Setting
from gdviz.problems.sums.problem import FiniteSum


class Span(NamedTuple):
    """The range over which a setting is swept."""

    setting: Setting
    low: float
    high: float
    is_log: bool

    def place(self, values: Floats) -> Floats:
        """Along the axis."""
        return np.log10(values) if self.is_log else values

    @property
    def extent(self) -> tuple[float, float]:
        low, high = self.place(np.array([self.low, self.high])).tolist()
        return low, high

    def values(self, count: int) -> Floats:
        """At most `count`, rising, with few enough digits to be read and typed."""
        places = np.linspace(*self.extent, count)
        values = 10**places if self.is_log else places
        rounded = np.round(values) if self.setting.whole else shortened(values, 3 if count <= 512 else 4)
        return np.unique(np.clip(rounded, self.low, self.high))


@dataclass(frozen=True, eq=False)
class Sweep(Displayed):
    """Arrays are indexed [first setting], or [second, first] for two, as a picture's rows and columns are."""

    ensemble: Ensemble
    start: Floats
    settings: Mapping[str, Floats]
    """The values tried of each swept setting."""
    runs: Ends

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for values in self.settings.values())[::-1]

    @property
    def ends(self) -> Floats:
        return self.runs.points.reshape(*self.shape, len(self.start))

    @property
    def values(self) -> Floats:
        return self.runs.values.reshape(self.shape)

    @property
    def validation_losses(self) -> Floats:
        """NaN where the problem holds no data out."""
        return self.runs.validation.reshape(self.shape)

    @property
    def steps(self) -> Ints:
        return self.runs.steps.reshape(self.shape)

    @cached_property
    def outcomes(self) -> NDArray[np.object_]:
        return self.runs.outcomes.reshape(self.shape)

    def __repr__(self) -> str:
        swept = " × ".join(f"{len(values)} of {name}" for name, values in self.settings.items())
        return f"<gdviz.Sweep of {self.ensemble.problem.title}: {swept}>"


def shortened(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def sweepable(method: Method) -> dict[str, Setting]:
    return {each.name: each for each in method.table if each.numeric and each.applies(method.values)}


def find_setting(method: Method, name: str) -> Setting:
    if name not in (settings := sweepable(method)):
        raise unknown(f"numeric setting of {method.optimizer.name}", name, settings)
    return settings[name]


def usual_rate(ensemble: Ensemble, start: Floats, limits: Limits, swept: Sequence[str] = ()) -> float:
    """A rate that works, whatever the run now has for its rate and for the `swept` settings."""
    method = ensemble.method
    defaults = {each.name: each.default for each in method.table if each.name in ("lr", *swept)}
    method = replace(method, values={**method.values, **defaults})
    if isinstance(ensemble.problem, HasVariables):
        with suppress(InputError):
            # A view that is zoomed in says nothing about the problem's scale.
            limits = including(frame(ensemble.problem, method.maximize).limits, start[None])
    return suggest_rate(ensemble.problem, method, start.tolist(), limits, ensemble.seed)


def span_of(ensemble: Ensemble, name: str, rate: float) -> Span:
    """`rate` is a usual one. The span moves only when the setting's own value would leave it."""
    setting = find_setting(ensemble.method, name)
    # For a moment after a change of method, the window still has the last one's rate, and that may have had none.
    low, high, is_log = _usual_span(ensemble, setting, rate if 0 < rate < math.inf else 0.1)
    if isinstance(value := ensemble.method.values[name], float) and not low <= value <= high:
        if is_log and value > 0:
            decade = math.log10(value)
            low, high = min(low, 10.0 ** math.floor(decade)), max(high, 10.0 ** min(math.ceil(decade), 308))
        elif not is_log:
            low, high = min(low, value), max(high, value)
    low, high = max(low, setting.low), min(high, setting.high)
    return Span(setting, low, max(high, low + (1 if setting.whole else abs(low) * 1e-3)), is_log)


def _usual_span(ensemble: Ensemble, setting: Setting, rate: float) -> tuple[float, float, bool]:
    default = 0.0 if isinstance(setting.default, str) else setting.default
    if setting.scale == "rate":
        decade = round(2 * math.log10(rate)) / 2
        return 10 ** (decade - 1.5), 10 ** (decade + 2), True
    if setting.whole or setting.low == 1:
        rows = ensemble.problem.rows if isinstance(ensemble.problem, FiniteSum) else 256
        most = rows if setting.scale == "rows" else max(4 * default, 64)
        return max(setting.low, 1), min(most, setting.high), True
    if math.isfinite(width := setting.high - setting.low):
        margin = width / 100
        low, high = setting.low + margin * (setting.brackets[0] == "("), setting.high
        return low, high - margin * (setting.brackets[1] == ")"), False
    if setting.scale == "decay" and setting.low == 0 and 0 < default < 1:
        return max(0.05, 1 - 10 * (1 - default)), 1.0, False
    if setting.low == 0:
        return (default / 1e3, default * (1e8 if default < 1e-5 else 1e2), True) if default else (1e-3, 10.0, True)
    reach = 2 * abs(default) or 1.0
    return default - reach, default + reach, False


def sweep(ensemble: Ensemble, start: Floats, settings: Mapping[str, Floats]) -> Work[Sweep]:
    check_grid(tuple(max(2, len(values)) for values in settings.values()), len(start))
    grids = np.meshgrid(*settings.values())
    varied = {name: grid.ravel() for name, grid in zip(settings, grids, strict=True)}
    runs = yield from ensemble.ends(np.broadcast_to(start, (grids[0].size, len(start))), varied)
    return Sweep(ensemble, start, settings, runs)


def is_quadratic(problem: HasHessian, start: Floats) -> bool:
    if constrained_of(problem) or not (problem.smooth and len(start) <= 100):
        return False
    with np.errstate(all="ignore"):
        offsets = np.random.default_rng(0).normal(size=(4, len(start))) * np.array([[0], [0.3], [3], [100]])
        hessians = problem.hessians(start + offsets)
        return bool(np.abs(hessians - hessians[0]).max() <= 1e-9 * np.abs(hessians[0]).max())


class Edge(NamedTuple):
    formula: str
    settings: dict[str, Floats]
    """Points along it: the limit under `lr`, with the other swept setting if there is one."""


def stability_edge(found: Sweep) -> Edge | None:
    """Where theory puts the largest stable rate: on a quadratic, with true gradients."""
    ensemble, others = found.ensemble, [name for name in found.settings if name != "lr"]
    problem, method = ensemble.problem, ensemble.method
    is_exact = problem.estimator(method.values, ensemble.seed).exact and set(others) <= set(method.recipe.parameters)
    if (
        "lr" not in found.settings
        or not is_exact
        or not isinstance(problem, HasVariables)
        or not is_quadratic(problem, found.start)
    ):
        return None
    along = {name: np.linspace(found.settings[name][0], found.settings[name][-1], 24) for name in others}
    methods = [method.with_values(**{name: value}) for name in along for value in along[name].tolist()] or [method]
    limits = [limit for each in methods if (limit := stable_limit(problem, each, found.start))]
    return Edge(limits[0][0], {"lr": np.array([limit for _, limit in limits])} | along) if limits else None
