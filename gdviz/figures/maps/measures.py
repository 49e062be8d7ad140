"""What a sweep shows of each run: the steps it took to converge, or its final loss, on held-out data if any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdviz.analysis.maps.ensemble import ARRIVED, BROKE, Ensemble
from gdviz.analysis.maps.sweeps import Sweep
from gdviz.arrays import Floats
from gdviz.figures.axes import Scale
from gdviz.figures.marks import Axis
from gdviz.figures.view import Choice
from gdviz.notation import symbol

MEASURE = Choice("measure", "Show", {"auto": "Automatic", "steps": "Steps to converge", "loss": "Final loss"})
_LOG = Scale(True)


class Measured(NamedTuple):
    label: str
    heights: list[Floats]
    """For each sweep, logarithms. NaN where a run has none."""
    span: tuple[float, float]
    is_steps: bool

    def axis(self, span: tuple[float, float], length: float) -> Axis:
        return _LOG.axis(self.label, span, length)


def measured(sweeps: Sequence[Sweep], choice: str) -> Measured:
    arrived = [each.runs.are(*ARRIVED).reshape(each.shape) for each in sweeps]
    ensemble = sweeps[0].ensemble
    if choice == "auto" and any(np.isfinite(each.validation_losses).any() for each in sweeps):
        return _validation_heights(sweeps)
    if choice == "auto":
        settings = {each.name for each in ensemble.problem.settings}
        is_exact = all(
            each.ensemble.problem.estimator(each.ensemble.method.values, 0).exact and not settings & set(each.settings)
            for each in sweeps
        )
        converges = is_exact and ensemble.stopping.tol > 0 and any(each.mean() > 0.03 for each in arrived)
        choice = "steps" if converges else "loss"
    if choice == "loss":
        values = [np.where(each.runs.are(*BROKE).reshape(each.shape), np.nan, each.values) for each in sweeps]
        return loss_heights(ensemble, values, [each.start for each in sweeps])
    heights = [
        np.where(done, np.log10(np.maximum(each.steps, 1)), np.nan) for each, done in zip(sweeps, arrived, strict=True)
    ]
    most = float(np.log10(max(ensemble.stopping.steps, 2)))
    fewest = min(float(np.nanmin(each, initial=most - 0.3)) for each in heights)
    return Measured("steps to converge", heights, (fewest, most), True)


def _validation_heights(sweeps: Sequence[Sweep]) -> Measured:
    losses = [np.where(each.runs.are(*BROKE).reshape(each.shape), np.nan, each.validation_losses) for each in sweeps]
    heights = [np.log10(np.clip(each, 1e-200, 1e200)) for each in losses]
    every = np.concatenate([each[np.isfinite(each)] for each in heights])
    least, usual, most = np.quantile(every if len(every) else [0.0], [0, 0.5, 1]).tolist()
    # Neither a run that is blowing up nor one that is sure of every row may flatten the others.
    low = max(least, usual - 3)
    high = max(min(most, usual + 1), low + 0.1)
    return Measured("final validation loss", [np.clip(each, low, high) for each in heights], (low, high), False)


def loss_heights(ensemble: Ensemble, values: Sequence[Floats], starts: Sequence[Floats]) -> Measured:
    """Counted from 0 where the loss nears 0, and otherwise from the best, so that good runs stay apart."""
    name, sign = symbol(ensemble.problem.name), ensemble.method.sign
    scores = [sign * each for each in values]
    sound = np.concatenate([each[np.abs(each) < 1e300] for each in scores])
    if not len(sound):
        return Measured(f"final {name}", [np.full(each.shape, np.nan) for each in scores], (0.0, 1.0), False)
    best, top = float(sound.min()), float(sound.max())
    if len(starts[0]):
        # A run that is slowly blowing up must not flatten the others.
        with np.errstate(all="ignore"):
            first = max(sign * float(ensemble.problem.values(start)) for start in starts)
        top = min(top, best + 3 * (first - best)) if first > best else top
    if sign > 0 and 0 <= best <= max(1e-3 * float(np.quantile(sound, 0.25)), 1e-6 * top):
        label, offset = f"final {name}", 0.0
    else:
        label, offset = f"final {name} − lowest" if sign > 0 else f"highest − final {name}", best
    top = max(top - offset, 1e-12 * abs(offset), 1e-200)
    gaps = sound[sound > offset] - offset
    floor = min(max(float(gaps.min(initial=top)), 1e-14 * abs(offset), 1e-24 * top), top / 10)
    heights = [np.log10(np.clip(each - offset, floor, top)) for each in scores]
    return Measured(label, heights, (float(np.log10(floor)), float(np.log10(top))), False)
