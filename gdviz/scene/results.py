"""What a scene comes to: its problem, and a trace for each run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from gdviz.analysis.advice import advice, verdict
from gdviz.analysis.maps.ensemble import BROKE
from gdviz.arrays import Floats
from gdviz.displayed import Displayed
from gdviz.errors import InputError
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.method import Method
from gdviz.optim.outcomes import Outcome
from gdviz.optim.replay import Replay
from gdviz.optim.trace import Trace
from gdviz.problems.problem import HasVariables, Limits, Problem
from gdviz.scene.edits import focus_of
from gdviz.scene.naming import run_names
from gdviz.scene.scene import Run, Scene


@dataclass(frozen=True, eq=False)
class RunResult:
    index: int
    run: Run
    trace: Trace
    limits: Limits
    name: str
    """Short, and by what sets it apart from the other runs. The `label` has every setting."""
    seeds: int = 1
    repeats: tuple[Trace, ...] = ()
    """On the seeds after the first, unless they would all give this same path."""

    @property
    def final_values(self) -> Floats:
        """One for each seed, once all have finished."""
        return np.resize([trace.values[-1] for trace in (self.trace, *self.repeats)], self.seeds)

    @property
    def spread(self) -> str:
        """How the seeds ended, if they differ."""
        traces = self.trace, *self.repeats
        if not (self.repeats and all(trace.outcome for trace in traces)):
            return ""
        sound = [trace.values[-1] for trace in traces if trace.outcome not in BROKE]
        if not sound:
            return f"All {self.seeds} seeds failed."
        failures = f"; {len(traces) - len(sound)} failed, and are left out" if len(sound) < len(traces) else ""
        low, middle, high = (rounded(each, 4) for each in np.percentile(sound, (0, 50, 100)))
        name = symbol(self.trace.problem.name)
        return f"On {self.seeds} seeds {name} ends from {low} to {high}, with median {middle}{failures}."

    @property
    def replay(self) -> Replay:
        return self.trace.repeatable()

    @property
    def method(self) -> Method:
        return self.replay.solver.method

    @property
    def title(self) -> str:
        return self.run.name or (self.method.optimizer.title if self.trace.replay else self.name)

    @property
    def has_rate(self) -> bool:
        return self.trace.replay is not None and self.method.optimizer.uses_rate

    @property
    def summary(self) -> str:
        return self.method.summary() if self.trace.replay else ""

    @property
    def label(self) -> str:
        return self.title if self.run.name or not self.summary else f"{self.title} ({self.summary})"

    @property
    def points(self) -> Floats:
        return self.trace.points

    @property
    def values(self) -> Floats:
        return self.trace.values

    @property
    def gradients(self) -> Floats:
        return self.trace.gradients

    @property
    def rates(self) -> Floats:
        return self.trace.rates

    @property
    def outcome(self) -> Outcome | None:
        return self.trace.outcome

    @property
    def findings(self) -> Mapping[str, Any]:
        return self.trace.findings

    def parameters(self, step: int = -1) -> dict[str, Floats]:
        """By name: a network's W1, b1, W2 and so on, or else the variables."""
        problem, step = self.trace.problem, self._checked(step)
        point = self.points[step] if self.points.shape[1] else problem.layout.join(self.trace.state_at(step).x)
        return {name: part.copy() for name, part in problem.named(point).items()}

    def state(self, step: int = -1) -> dict[str, Any]:
        """What the method remembers, by name. Each is a vector, or for a network is in pieces like `parameters`."""
        problem, state = self.trace.problem, self.trace.state_at(self._checked(step))
        found = {name: np.array(value) for name, value in self.replay.solver.remembered(state).items()}
        if isinstance(problem, HasVariables):
            return found
        return {
            name: problem.named(each) if each.shape == (problem.layout.size,) else each for name, each in found.items()
        }

    def _checked(self, step: int) -> int:
        """Counted from the end if it is negative."""
        if not isinstance(step, int | np.integer) or not -self.trace.count <= step < self.trace.count:
            raise InputError(f"There is no step {step!r}: {self.name} has the steps 0 to {self.trace.steps:,}.")
        return int(step) % self.trace.count

    @property
    def verdict(self) -> str:
        return f"{self.name} {verdict(self.trace)}."

    def progress_at(self, step: int) -> str:
        place = f" at {rounded_point(self.points[step])}" if self.points.shape[1] else ""
        value = f", {symbol(self.trace.problem.name)} = {rounded(self.values[step])}"
        return f"{self.name}{place}{'' if math.isnan(self.values[step]) else value}"

    @property
    def advice(self) -> str:
        return advice(self.trace, self.limits)

    def __repr__(self) -> str:
        return f"<{self.verdict}>"


@dataclass(frozen=True, eq=False)
class Result(Displayed):
    scene: Scene
    """With every open choice filled in."""
    problem: Problem
    traces: tuple[Trace, ...]
    repeats: Mapping[int, tuple[Trace, ...]] = field(default_factory=dict)
    """By a run's index, its traces on the further seeds."""

    @property
    def all_traces(self) -> list[Trace]:
        return [*self.traces, *chain.from_iterable(self.repeats.values())]

    @property
    def value_name(self) -> str:
        """Of what the runs record, which under a penalty or a barrier is not f."""
        names = {trace.problem.name for trace in self.traces} or {self.problem.name}
        return names.pop() if len(names) == 1 else "value"

    @property
    def variables(self) -> list[str]:
        return list(self.problem.variables) if isinstance(self.problem, HasVariables) else []

    @property
    def limits(self) -> Limits:
        return self.scene.display.limits or ()

    @cached_property
    def runs(self) -> list[RunResult]:
        rows = zip(self.scene.runs, self.traces, run_names(self.scene.runs, self.traces), strict=True)
        return [
            RunResult(index, run, trace, self.limits, name, self.scene.seeds, self.repeats.get(index, ()))
            for index, (run, trace, name) in enumerate(rows)
        ]

    @property
    def shown(self) -> list[RunResult]:
        """The visible runs that have begun."""
        return [each for each in self.runs if each.run.visible and each.trace.count]

    @property
    def focus(self) -> RunResult | None:
        run = self.runs[focus_of(self.scene)] if self.runs else None
        return run if run and run.trace.count else None

    @property
    def last_step(self) -> int:
        return max((each.trace.steps for each in self.shown), default=0)

    @property
    def explained_variance(self) -> float | None:
        """Of a recorded training, the share of its paths' variance that lies in their principal plane."""
        return self.problem.facts().get("explained_variance")

    @property
    def finished(self) -> bool:
        return all(trace.outcome or trace.fault for trace in self.all_traces)

    def __repr__(self) -> str:
        return f"<gdviz.Result of {self.problem.title}: {self.runs}>"
