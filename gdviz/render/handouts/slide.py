"""One slide of the page: its pictures and its numbers, at many steps and at each value of its slider."""

from bisect import bisect
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gdviz.analysis.maps.work import Work
from gdviz.errors import InputError
from gdviz.figures.marks import Box, Pair
from gdviz.figures.names import legible
from gdviz.figures.panels import Panel, panels_of
from gdviz.figures.theme import Theme
from gdviz.figures.view import Immediate
from gdviz.markup import math_html, with_powers
from gdviz.notation import rounded
from gdviz.options import ExportOptions, FigureOptions
from gdviz.render.handouts.pool import Pool
from gdviz.render.handouts.recording import Recorder
from gdviz.render.handouts.staging import fixed_sliders, is_light, last_step_of, pane_page, staged_views
from gdviz.render.handouts.varying import Varied, spelled, varied_of
from gdviz.render.handouts.words import problem_html, text_html
from gdviz.render.handouts.working import chosen_pick, working_html, working_of
from gdviz.render.pacing import paced_steps
from gdviz.scene.clicks import pauses_of
from gdviz.scene.edits import focus_of, with_run
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import computation_key, with_display
from gdviz.scene.solving import solving

T = TypeVar("T")

_TALL, _LOW, _ALONE = (480.0, 360.0), (480.0, 170.0), (520.0, 460.0)
_OWN_BYTES, _ALL_BYTES = 520_000, 800_000
_GROUND_BYTES = 65_000
"""What another value of a formula's slider takes, since it brings contours and a surface of its own."""
_FEWEST = 12
_UNSEEN = 1e-3
"""A move of this share of the window."""
_FOLLOWING, _SEQUEL_SHARE = 3, 8
"""Past the end of a lecture's slide, so many steps are kept, and then so many times fewer than usual."""


class Detail(NamedTuple):
    """The most steps to keep at the scene's own value of the slider, and at each other."""

    own: int = 501
    other: int = 21


class _Held(Immediate):
    """The levels and the camera stay as the slide has them, as they do while a slider is dragged in the window."""

    def __init__(self) -> None:
        super().__init__()
        self._rested: dict[str, Any] = {}

    def steady(self, name: str, value: T) -> T:
        rested: T = self._rested.setdefault(name, value) if name.endswith("trails") else value
        return rested


def _tagged(result: Result, theme: Theme) -> tuple[Result, dict[str, int]]:
    """Each run gets a colour that nothing else has, a shade from its own, by which its marks are known."""
    scene, owners = with_display(result.scene, phase=None), dict[str, int]()
    taken = {theme.ink, theme.paper, theme.muted, *theme.runs, *theme.classes}
    for run in result.shown:
        own = int(theme.pen(run.run.colour).colour[1:], 16)
        shades = (f"#{own ^ (flip & 3 | (flip & 12) << 6 | (flip & 48) << 12):06x}" for flip in range(1, 64))
        taken.add(colour := next(each for each in shades if each not in taken))
        scene = with_run(scene, run.index, colour=colour)
        owners |= {colour[1:]: run.index} | {legible(colour, theme)[1:]: run.index}
    return replace(result, scene=scene), owners


def kept_steps(result: Result, first: int, last: int, most: int) -> list[int]:
    """The most telling first, so that a slide that runs out of room loses detail and not its end."""
    wanted = [last, first, result.scene.step or 0, *result.scene.pauses, *range(first, first + most // 20)]
    if last - first < most:
        rest = list(range(first, last + 1))
    else:
        opening = first + most // 3
        paced = paced_steps(result, opening, last, most - most // 3).tolist()
        rest = sorted({*range(first, opening), *paced, *(each.trace.steps for each in result.shown)})
    # Every 64th, then every 32nd, and so on. The opening steps count as coarser than they are.
    ranks = [-(index & -index) * (8 if index < 32 else 1) for index in range(len(rest))]
    wanted += [rest[index] for index in np.argsort(ranks, kind="stable")]
    return [step for step in dict.fromkeys(wanted) if first <= step <= last]


def _is_still(result: Result, first: int, last: int) -> bool:
    def rests(run: RunResult) -> bool:
        between = run.points[min(first, run.trace.steps) : last + 1]
        with np.errstate(all="ignore"):
            return bool(between.size and np.ptp(between, axis=0).max() <= _UNSEEN * np.ptp(result.limits, axis=1).min())

    return all(map(rests, result.shown))


class SlideWriter:
    def __init__(
        self,
        result: Result,
        options: ExportOptions,
        theme: Theme,
        detail: Detail,
        made: dict[Hashable, str],
        is_in_deck: bool,
    ) -> None:
        """`made` has the arithmetic and the grounds of earlier slides, which are often the same."""
        self._made, self._is_in_deck = made, is_in_deck
        self.result, owners = _tagged(result, theme)
        self.options, self.theme, self.detail, self.pool = options, theme, detail, Pool()
        self.recorder = Recorder(self.pool, theme, owners, made)
        self.panels = panels_of(result, staged_views(result, options, is_in_deck), FigureOptions())
        self.stores = [_Held() for _ in self.panels]
        self._numbers: dict[Hashable, int] = {}

    def _size(self, panel: Panel) -> Pair:
        return _ALONE if len(self.panels) == 1 else _LOW if panel.index == 2 == len(self.panels) - 1 else _TALL

    def writing(self) -> Work[str]:
        """Yields the share done, and returns the slide's data."""
        result, varied = self.result, varied_of(self.result, self.options.vary)
        others = [value for value in varied.values if value != varied.slider.value] if varied else []
        own_share = self.detail.own / (self.detail.own + len(others) * self.detail.other)
        grounds = len(others) * _GROUND_BYTES if varied and not varied.slider.run else 0
        own_room = min(_OWN_BYTES, max(_ALL_BYTES - grounds, _OWN_BYTES // 2)) if others else _ALL_BYTES
        own = yield from self._variant(result, self.detail.own, own_room, 0, own_share)
        variants, share = {}, (1 - own_share) / max(len(others), 1)
        self.recorder.sharpness, self.recorder.quality = 1.2, 55
        for done, value in enumerate(others):
            assert varied
            room = self.pool.size + (_ALL_BYTES - self.pool.size) // (len(others) - done)
            variants[value] = yield from self._moved(varied, value, room, own_share + done * share, share)
        return self.pool.closed_with(
            self._root(varied, [variants.get(each, own) for each in varied.values] if varied else [own])
        )

    def _moved(self, varied: Varied, value: float, room: int, done: float, share: float) -> Work[Any]:
        try:
            for result in solving(varied.slider.moved(self.result.scene, value), earlier=self.result):  # noqa: B007
                yield done
            return (yield from self._variant(result, self.detail.other, room, done, share))
        except InputError as error:
            return {"fault": str(error)}

    def _variant(self, result: Result, most: int, room: int, done: float, share: float) -> Work[Any]:
        last = last_step_of(result, self.options)
        first = min(self.options.from_step or 0, last)
        most = most if is_light(result) else min(most, 41)
        end = max(first, pauses_of(result.scene, last)[-1]) if self._is_in_deck and self.options.step is None else last
        sequel = kept_steps(result, end, last, max(2, most // _SEQUEL_SHARE)) if end < last else []
        following = range(end, min(end + _FOLLOWING, last) + 1)
        steps = list(dict.fromkeys([last, *kept_steps(result, first, end, most), *following, *sequel]))
        stops, drawn, runs_key = dict[int, Any](), list[int](), computation_key(result.scene)
        for count, step in enumerate(steps):
            if count >= _FEWEST and self.pool.size > room:
                break
            around = drawn[max(0, (place := bisect(drawn, step)) - 1) : place + 1]
            drawn.insert(place, step)
            is_still = len(around) == 2 and _is_still(result, *around)
            pictures = []
            for index, panel in enumerate(self.panels):
                # Runs that have come to rest leave a picture as it is both before and after.
                known = {stops[each][1][index] for each in around} if is_still else set()
                pictures.append(known.pop() if len(known) == 1 else self._drawn(result, panel, step))
            stops[step] = step, pictures, [self._numbers_of(run, step, runs_key) for run in result.shown]
            yield done + share * count / len(steps)
        runs = [
            {
                "name": text_html(run.name),
                "title": text_html(run.title),
                "settings": "" if run.name.endswith(run.summary) else run.summary,
                "end": run.trace.steps,
                "verdict": text_html(run.verdict),
            }
            for run in result.shown
        ]
        return {"stops": [stops[step] for step in sorted(stops)], "runs": runs}

    def _drawn(self, result: Result, panel: Panel, step: int) -> int:
        box = Box(0, 0, *self._size(panel))
        return self.recorder.record(pane_page(result, panel, step, box, self.theme, self.stores[panel.index]))

    def _numbers_of(self, run: RunResult, step: int, runs_key: bytes) -> int:
        if (key := (run.trace, step := min(step, run.trace.steps))) not in self._numbers:
            value = "" if np.isnan(run.values[step]) else with_powers(rounded(run.values[step], 4))
            scene = self.result.scene
            pick = chosen_pick(scene, run)
            if (same := (runs_key, run.index, step, scene.display.digits, pick)) not in self._made:
                self._made[same] = working_html(working_of(run, step, scene.display.digits, pick))
            self._numbers[key] = self.pool.add((step, value, self._made[same]))
        return self._numbers[key]

    def _root(self, varied: Varied | None, variants: list[Any]) -> dict[str, Any]:
        result, scene = self.result, self.result.scene
        slider = varied and {
            "name": math_html(varied.name),
            "run": varied.slider.run and varied.slider.run.index,
            "values": list(map(spelled, varied.values)),
            "own": varied.values.index(float(varied.slider.value)),
        }
        return {
            "title": text_html(scene.title if self.options.title is None else self.options.title),
            "caption": text_html(scene.caption),
            "problem": problem_html(result.problem),
            "given": math_html(
                fixed_sliders(result, varied.slider.setting.name if varied and not varied.slider.run else "")
            ),
            "panes": [{"title": each.view.title, "size": self._size(each)} for each in self.panels],
            "runs": [{"index": each.index, "colour": each.run.colour} for each in result.shown],
            "focus": focus_of(scene),
            "step": scene.step,
            "slider": slider,
            "variants": variants,
        }
