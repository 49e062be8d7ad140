"""Tuning every run of a scene, and the report of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from gdviz.analysis.framing import snapped
from gdviz.analysis.maps.noisy_tuning import tune_over_seeds
from gdviz.analysis.maps.swarm import scattered
from gdviz.analysis.maps.sweeps import usual_rate
from gdviz.analysis.maps.tuning import Tuning, tune
from gdviz.analysis.maps.work import Work, part
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import counted, exact, rounded, symbol
from gdviz.problems.problem import HasVariables
from gdviz.problems.stored import Stored, needs_original
from gdviz.scene.edits import with_run, with_setting
from gdviz.scene.maps import ensemble_of, start_of
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene

MAX_STARTS = 1000


@dataclass(frozen=True, eq=False)
class TunedRun:
    before: RunResult
    best: Tuning

    @property
    def optimizer(self) -> str:
        """As `--optimizer` takes it."""
        return self.before.method.with_values(lr=self.best.rate).spec()

    @property
    def rate(self) -> float:
        return self.best.rate

    @property
    def start(self) -> tuple[float, ...]:
        return self.best.start

    @property
    def value(self) -> float:
        return self.best.value

    @property
    def search(self) -> str:
        tried = self.best.tried
        starts = len(np.unique(tried.origins))
        span = f"from {rounded(tried.rates.min(), 2)} to {rounded(tried.rates.max(), 2)}"
        searched = f"{counted(len(tried.rates), 'run')}, rates {span}"
        return f"{searched}, {starts} starts" if starts > 1 else searched

    @property
    def final_values(self) -> Floats:
        """Under noise or batches, on seeds that played no part in the choice. `value` is their median."""
        return self.best.final_values

    @property
    def spread(self) -> str:
        """How the value came about, if there were several seeds."""
        finals, name = self.final_values, symbol(self.before.trace.problem.name)
        if not len(sound := finals[np.isfinite(finals)]):
            return ""
        failures = f", and {len(finals) - len(sound)} of them failed" if len(sound) < len(finals) else ""
        return (
            f"The rate was chosen on {counted(len(self.best.chosen_on), 'seed')}. {name} is the median on "
            f"{len(finals)} others, where it ran from {rounded(sound.min(), 3)} to {rounded(sound.max(), 3)}{failures}."
        )

    @property
    def has_failed(self) -> bool:
        return bool(np.isnan(self.best.tried.values).all())

    def __repr__(self) -> str:
        return f"<{self.optimizer}: {rounded(self.value)}>"


@dataclass(frozen=True, eq=False)
class Tuned:
    before: Result
    runs: list[TunedRun]
    """Those whose rule has a rate."""

    @cached_property
    def scene(self) -> Scene:
        """With each run's best rate and start. `gdviz.run` takes it."""
        return self.applied(self.before.scene)

    def applied(self, scene: Scene) -> Scene:
        for run in self.runs:
            index = run.before.index
            scene = with_setting(scene, index, "lr", run.rate)
            if run.start != (scene.runs[index].start or scene.start or ()):
                scene = with_run(scene, index, start=run.start)
        return scene

    def as_json(self) -> str:
        def entry(run: TunedRun) -> dict[str, object]:
            best = run.best
            found = {"optimizer": run.optimizer, "start": run.start, "value": run.value}
            if len(run.final_values):
                found |= {"final_values": run.final_values.tolist(), "chosen_on_seeds": list(best.chosen_on)}
            return found | {"steps": best.steps, "outcome": best.outcome, "tried": len(best.tried.rates)}

        return msgspec.json.encode({"runs": [entry(run) for run in self.runs]}).decode() + "\n"

    def as_table(self) -> str:
        name = symbol(self.before.problem.name)
        rows = [["optimizer", "start", name, "steps", "outcome", f"{name} before", "tried"]]
        for run in self.runs:
            best, before = run.best, run.best.value_before
            was = "no end" if np.isnan(before) else f"{before:.9g}"
            start = ",".join(map(exact, run.start)) or "seeded"
            rows.append([run.optimizer, start, f"{run.value:.9g}", str(best.steps), best.outcome, was, run.search])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines += [f"{run.before.name}: {run.spread}" for run in self.runs if run.spread]
        lines += [
            f"No rate tried keeps {run.before.name} from running away or leaving the domain, so its rate stays."
            for run in self.runs
            if run.has_failed
        ]
        lines += [f"{run.name} has no learning rate to tune." for run in self.before.runs if not run.has_rate]
        return "\n".join(lines) + "\n"

    def __repr__(self) -> str:
        return f"<gdviz.Tuned {self.runs}>"


def tuning(result: Result, starts: int = 1) -> Work[Tuned]:
    """With several `starts`, each run is also tried from the same scattered points of the range."""
    if isinstance(result.problem, Stored):
        raise needs_original("Tuning")
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"The number of starts is from 1 to the limit of {MAX_STARTS:,}, not {starts:,}.")
    if starts > 1 and not isinstance(result.problem, HasVariables):
        raise InputError("This problem starts from seeded random weights, so there are no starts to try.")
    tunable = [run for run in result.runs if run.has_rate]
    if result.runs and not tunable:
        if not (first := result.runs[0]).trace.replay or first.run.factory:
            raise InputError(f"{first.name} has no learning rate to tune.")
        name = first.method.optimizer.name
        raise InputError(f"No equation of the rule {name} uses lr, so it has no learning rate to tune.")
    runs = []
    for done, run in enumerate(tunable):
        runs.append((yield from part(tuning_of(result, run, starts), done, len(tunable))))
    return Tuned(result, runs)


def tuning_of(result: Result, run: RunResult, starts: int = 1) -> Work[TunedRun]:
    ensemble, own = ensemble_of(run), start_of(result, run)
    ensemble = replace(ensemble, problem=ensemble.problem.for_trials())
    points = np.concatenate([own[None], _other_starts(result, starts - 1)]) if starts > 1 else own[None]
    yield 0.0
    rate = usual_rate(ensemble, own, result.limits)
    if run.replay.solver.estimator.exact and not run.repeats:
        return TunedRun(run, (yield from tune(ensemble, points, rate)))
    return TunedRun(run, (yield from tune_over_seeds(ensemble, points, rate, result.scene.seeds)))


def _other_starts(result: Result, count: int) -> Floats:
    points = snapped(scattered(result.limits, count, result.scene.seed), np.ptp(result.limits, axis=1), 3000)
    with np.errstate(all="ignore"):
        is_defined = np.isfinite(result.problem.values(points) + result.problem.gradients(points).sum(axis=1))
    return points.compress(is_defined, axis=0)
