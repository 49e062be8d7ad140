"""A scene's runs as maps: basins, sweeps and swarms."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gdviz.analysis.maps.basins import Basins, check_grid, map_basins
from gdviz.analysis.maps.ensemble import Ensemble
from gdviz.analysis.maps.swarm import COUNT_BY_DRIVER, USUAL_COUNT, Swarm, release, scattered
from gdviz.analysis.maps.sweeps import Sweep, find_setting, span_of, sweep, usual_rate
from gdviz.analysis.maps.work import Work
from gdviz.analysis.planes import axis_plane
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.problems.problem import HasVariables
from gdviz.scene.edits import focus_of
from gdviz.scene.results import Result, RunResult

MAX_SWARM = 100_000
_MAX_SWARM_NUMBERS = 500_000

Swept = str | Sequence[str] | Mapping[str, Iterable[float] | None]
"""One setting or two, by name, each with its values if the usual range will not do."""


def ensemble_of(run: RunResult) -> Ensemble:
    return Ensemble.of(run.replay)


def start_of(result: Result, run: RunResult) -> Floats:
    return np.array(run.run.start or result.scene.start or (), dtype=float)


def chosen_run(result: Result) -> RunResult:
    if not result.runs:
        raise InputError("There is no run to map. Add one.")
    run = result.runs[focus_of(result.scene)]
    if run.trace.replay is None:
        raise InputError(f"A map repeats a run, and {run.name} was recorded elsewhere. Choose an optimizer's run.")
    return run


def _check_variables(result: Result, what: str) -> None:
    if not isinstance(result.problem, HasVariables):
        raise InputError(f"{what} needs named variables, and this problem starts from seeded random weights.")


def _usual_side(ensemble: Ensemble, by_kernel: int, by_driver: int) -> int:
    if not ensemble.batched():
        return by_driver
    return by_kernel // 4 if ensemble.problem.takes_batches else by_kernel


def basins_of(result: Result, grid: int | None) -> Work[Basins]:
    """Across the first two variables. Any others keep the start's values."""
    _check_variables(result, "A basin map")
    run, variables = chosen_run(result), result.variables
    ensemble, window = ensemble_of(run), result.limits[:2]
    side = _usual_side(ensemble, 256, 32) if grid is None else grid
    plane = axis_plane(variables, (0, 1), start_of(result, run)) if len(variables) > 1 else None
    return map_basins(ensemble, plane, window, (side,) * len(window))


def sweep_of(result: Result, over: Swept, grid: int | None) -> Work[Sweep]:
    run = chosen_run(result)
    ensemble, start = ensemble_of(run), start_of(result, run)
    given = dict(over) if isinstance(over, Mapping) else dict.fromkeys([over] if isinstance(over, str) else over)
    if len(given) not in (1, 2):
        raise InputError("A sweep is over one setting or two.")
    usual = _usual_side(ensemble, 128, 32 // len(given))
    side = usual if grid is None else grid
    check_grid((side,), 0)

    def values_of(name: str, values: Iterable[float] | None) -> Floats:
        setting = find_setting(ensemble.method, name)
        if values is None:
            return span_of(ensemble, name, usual_rate(ensemble, start, result.limits, list(given))).values(side)
        checked = [setting.check(value) for value in values] if isinstance(values, Iterable) else []
        if not checked or any(isinstance(value, str) for value in checked):
            raise InputError(f"Give the values of {name} as a list of numbers.")
        return np.array(checked)

    return sweep(ensemble, start, {name: values_of(name, values) for name, values in given.items()})


def swarm_size(ensemble: Ensemble) -> int:
    return USUAL_COUNT // (1 + ensemble.problem.layout.size // 12) if ensemble.batched() else COUNT_BY_DRIVER


def swarm_of(result: Result, count: int | None) -> Work[Swarm]:
    _check_variables(result, "A swarm")
    ensemble = ensemble_of(chosen_run(result))
    count = swarm_size(ensemble) if count is None else count
    most = min(MAX_SWARM, _MAX_SWARM_NUMBERS // len(result.limits))
    if not 1 <= count <= most:
        raise InputError(f"A swarm has from 1 start to the limit of {most:,}, not {count:,}.")
    return release(ensemble, scattered(result.limits, count, ensemble.seed))
