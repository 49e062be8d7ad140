"""What a scene comes to: its problem, and a trace for each run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.analysis.advice import advice, verdict
from gdviz.analysis.maps.ensemble import BROKE
from gdviz.arrays import Floats
from gdviz.displayed import Displayed
from gdviz.errors import InputError
from gdviz.notation import rounded, symbol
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
    """One run: its `points`, `values` and `gradients`, a row for each iterate, and its `outcome`."""

    scene: Scene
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

    @property
    def advice(self) -> str:
        return advice(self.trace, self.limits)

    def __repr__(self) -> str:
        return f"<{self.verdict}>"


@dataclass(frozen=True, eq=False)
class Result(Displayed):
    """What `gdviz.run` gives: its `runs`, which `result["Adam"]` finds by name, and the scene that they came from."""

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
            RunResult(self.scene, index, run, trace, self.limits, name, self.scene.seeds, self.repeats.get(index, ()))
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

    def __getitem__(self, key: str | int) -> RunResult:
        """By its place or its name, or else by its label or its optimizer."""
        if not isinstance(key, str):
            return self.runs[key]
        for spell in (attrgetter("name"), attrgetter("label"), attrgetter("title"), attrgetter("run.rule")):
            found = [run for run in self.runs if spell(run).casefold() == key.casefold()]
            if len(found) == 1:
                return found[0]
        raise KeyError(f"No one run is called {key}. The runs are: {'; '.join(run.name for run in self.runs)}.")

    def __contains__(self, name: object) -> bool:
        return any(name in (run.name, run) for run in self.runs)

    def columns_of(self, run: RunResult) -> dict[str, Floats]:
        """The run's numbers by heading."""
        name, variables = self.value_name, self.variables
        points = dict(zip(variables, run.points.T, strict=True))
        gradients = {f"d{name}/d{each}": column for each, column in zip(variables, run.gradients.T, strict=True)}
        extras = {label: run.trace.extras[key] for key, label in self.problem.report.series.items()}
        return points | {name if name not in points else f"{name}()": run.values} | gradients | extras

    def columns(self) -> dict[str, NDArray[Any]]:
        """A row for each step of each run, as `pandas.DataFrame` and `polars.DataFrame` take it."""
        tables, counts = [self.columns_of(run) for run in self.runs], [run.trace.count for run in self.runs]
        numbers = {name: np.concatenate([table[name] for table in tables]) for name in (tables[0] if tables else ())}
        runs = np.repeat([run.name for run in self.runs], counts)
        steps = np.concatenate([np.arange(count) for count in (0, *counts)])
        return {
            f"{name} " if name in numbers else name: each for name, each in (("run", runs), ("step", steps))
        } | numbers

    def __repr__(self) -> str:
        return f"<gdviz.Result of {self.problem.title}: {self.runs}>"
