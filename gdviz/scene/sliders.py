"""The sliders that a slide shows to its audience."""

from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.notation import symbol
from gdviz.optim.optimizer import RATE
from gdviz.problems.settings import Setting, Value
from gdviz.scene import edits
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene
from gdviz.scene.solving import method_of
from gdviz.scene.source import FormulaSource

_MOST_UNCHOSEN = 6


@dataclass(frozen=True)
class LiveSetting:
    setting: Setting
    value: Value
    run: RunResult | None = None
    """Without one, it is a setting of the problem."""

    @property
    def title(self) -> str:
        return self.setting.title or ("η" if self.setting.name == RATE.name else symbol(self.setting.name))

    def moved(self, scene: Scene, value: Value) -> Scene:
        if self.run:
            if [run.rule for run in scene.runs[self.run.index : self.run.index + 1]] != [self.run.run.rule]:
                # Results lag behind the scene, so the slider's run may have gone.
                return scene
            return edits.with_setting(scene, self.run.index, self.setting.name, value)
        source = scene.source.with_settings({self.setting.name: value})
        if isinstance(source, FormulaSource):
            # The start, the rates and the view stay, so that a slider moves one thing.
            return replace(edits.with_fresh_tolerance(scene), source=source)
        return scene if source == scene.source else edits.with_source(scene, source)


def offered_sliders(result: Result) -> list[LiveSetting]:
    """The numbers among the settings of the problem, and then of each visible run."""
    scene, values = result.scene, result.scene.source.values()
    found = [LiveSetting(each, values.get(each.name, each.default)) for each in scene.source.settings()]
    for run in result.runs:
        if run.run.visible and run.trace.replay:
            with suppress(InputError):
                method = method_of(scene, result.problem, run.run)
                found += [
                    LiveSetting(each, method.values.get(each.name, each.default), run)
                    for each in method.table[not method.optimizer.uses_rate :]
                    if each.applies(method.values)
                ]
    return [each for each in found if each.setting.numeric]


def chosen_names(result: Result) -> tuple[str, ...]:
    """Unless the scene says otherwise, a formula's own sliders and the rates, as far as they are few."""
    scene = result.scene
    if scene.sliders is not None:
        return scene.sliders
    own = [each.name for each in scene.source.settings()] if isinstance(scene.source, FormulaSource) else []
    rates = [each for each in offered_sliders(result) if each.run and each.setting.name == RATE.name]
    if rates and len(own) + len(rates) <= _MOST_UNCHOSEN:
        return (*own, RATE.name)
    return tuple(own[:_MOST_UNCHOSEN])


def chosen_sliders(result: Result) -> list[LiveSetting]:
    names = chosen_names(result)
    return [each for each in offered_sliders(result) if each.setting.name in names]
