"""Results pickle as data: a scene, and the numbers that it came to. What is compiled is made again on loading."""

import copyreg
import dataclasses
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from gdviz.analysis.maps.basins import Basins
from gdviz.analysis.maps.sweeps import Sweep
from gdviz.errors import InputError
from gdviz.scene import maps
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene, is_live
from gdviz.scene.solving import prepare, solve

Map = TypeVar("Map", Basins, Sweep)
_scenes: WeakKeyDictionary[Basins | Sweep, Scene] = WeakKeyDictionary()


def of_scene(found: Map, scene: Scene) -> Map:
    _scenes[found] = scene
    return found


def _result(scene: Scene, records: list[Any]) -> Result:
    result = prepare(scene)
    for trace, record in zip(result.all_traces, records, strict=True):
        trace.restore(record)
    return result


def _reduce_result(result: Result) -> tuple[Any, ...]:
    if is_live(result.scene):
        from gdviz.figures.storable import storable

        # As in a saved scene, the user's own code stays behind.
        return solve, (storable(result.scene, result),)
    return _result, (result.scene, [trace.record() for trace in result.all_traces])


def _run(alone: Result, index: int, name: str) -> RunResult:
    return dataclasses.replace(alone.runs[0], index=index, name=name)


def _reduce_run(run: RunResult) -> tuple[Any, ...]:
    alone = Result(replace(run.scene, runs=(run.run,)), run.trace.problem, (run.trace,), {0: run.repeats})
    return _run, (alone, run.index, run.name)


def _map(kind: type[Map], scene: Scene, fields: dict[str, Any]) -> Map:
    return of_scene(kind(maps.ensemble_of(maps.chosen_run(prepare(scene))), **fields), scene)


def _reduce_map(found: Basins | Sweep) -> tuple[Any, ...]:
    if is_live(scene := _scenes[found]):
        raise InputError("A map of your own function or optimizer needs that code, so pickle its arrays instead.")
    # Judged now, since a verdict that is still to come holds compiled code.
    assert len(found.runs.codes)
    return _map, (type(found), scene, {each.name: getattr(found, each.name) for each in dataclasses.fields(found)[1:]})


copyreg.pickle(Result, _reduce_result)
copyreg.pickle(RunResult, _reduce_run)
copyreg.pickle(Basins, _reduce_map)
copyreg.pickle(Sweep, _reduce_map)
