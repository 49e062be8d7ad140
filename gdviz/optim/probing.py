"""What the ground around a point shows, where derivatives at the point cannot. Callers silence NumPy's warnings."""

import numpy as np

from gdviz.arrays import Floats, Mask, norms
from gdviz.optim.critical import askew, resolution
from gdviz.problems.problem import HasVariables

FAR = np.array([1e1, 1e2, 1e4, 1e8, 1e16, 1e24])
_EPSILON = float(np.finfo(float).eps)
_UNDERFLOW = 1e-290
_HULL_STEPS = 40


def rises(problem: HasVariables, paths: Floats, values: Floats | None = None) -> Floats:
    """The change of f from each point of a path to the next. Paths are (..., points, variables).

    Where a large constant in f rounds the change away, it comes from the gradient.
    """
    values = problem.values(paths) if values is None else values
    changes, rounding = np.diff(values), 4 * _EPSILON * np.abs(values[..., 1:])
    is_lost = np.abs(changes) < 100 * rounding
    if is_lost.any():
        first, last = paths[..., :-1, :][is_lost], paths[..., 1:, :][is_lost]
        simpson = (problem.gradients(first) + 4 * problem.gradients((first + last) / 2) + problem.gradients(last)) / 6
        estimates = np.nan_to_num((simpson * (last - first)).sum(axis=-1))
        changes[is_lost] = np.clip(estimates, (changes - rounding)[is_lost], (changes + rounding)[is_lost])
    return changes


def rise(problem: HasVariables, first: Floats, last: Floats) -> Floats:
    """f at `last` less f at `first`."""
    return rises(problem, np.stack(np.broadcast_arrays(first, last), axis=-2))[..., 0]


def headings(size: int, count: int) -> Floats:
    """Both ways along each axis, and then `count` other directions and their opposites."""
    others = np.random.default_rng(0).normal(size=(count if size > 1 else 0, size))
    others /= norms(others)[:, None]
    return np.concatenate([np.eye(size), -np.eye(size), others, -others])


def falls_forever(problem: HasVariables, points: Floats, steps: Floats, sign: int) -> Mask:
    """Whether sign·f keeps falling along each ray, with no sign of levelling off, out to 1e24 and beyond."""
    near = norms(steps)[:, None]
    far = 1.3 * np.maximum(norms(points)[:, None], near)
    distances = np.sort(np.concatenate([near * np.array([0, 1, 10, 100]), far * np.array([0.1, 1, *FAR])], axis=1))
    # From very near the origin, all of those might still lie on the flank of a saddle.
    distances[:, -1] = np.maximum(distances[:, -1], FAR[-1])
    ray = points[:, None] + distances[..., None] * (steps / near)[:, None]
    values = problem.values(ray)
    values, drops = sign * values, -sign * rises(problem, ray, values)
    is_lost = np.isnan(values)
    if is_lost.any():
        is_lost[is_lost] = problem.overflows(ray[is_lost])
    bottomless = np.logical_or.accumulate((values == -np.inf) | is_lost, axis=1)[:, 1:]
    # Far from the origin the nearest probes may round to one point.
    is_same = distances[:, 1:] < _EPSILON * far
    keeps_falling = ((drops > 0) | bottomless | is_same).all(axis=1)
    return np.asarray(keeps_falling & (bottomless[:, -1] | (drops[:, -1] > 0.5 * drops[:, -2])))


def _spans(points: Floats, lengths: Floats) -> Floats:
    # A run that never left the origin shows no length at all. The ladders of distances are long enough for any.
    spans = np.maximum(lengths, 1e-3 * norms(points))
    return np.where(spans > 0, spans, 1.0)


def level_along(problem: HasVariables, points: Floats, lengths: Floats) -> Mask:
    """For each point and variable, whether that partial derivative is zero all around."""
    offsets = np.array([1e-3, -1e-3, 1e-7, -1e-11])[:, None] * askew(points.shape[1])
    around = problem.gradients(points + _spans(points, lengths)[:, None] * offsets[:, None])
    return np.asarray((np.abs(around) < _UNDERFLOW).all(axis=0))


def on_plateau(problem: HasVariables, points: Floats, lengths: Floats, sign: int) -> Mask:
    """Level along some variable, but only because the slope underflowed, or as a terrace above better ground."""
    is_level = level_along(problem, points, lengths)
    plateau = np.zeros(len(points), dtype=bool)
    ladder = np.outer([1, -1], np.logspace(-2, 3, 11)).ravel()
    for axis in np.flatnonzero(is_level.any(axis=0)):
        which = np.flatnonzero(is_level[:, axis])
        far = np.repeat(points[which, None], len(ladder), axis=1)
        far[..., axis] += _spans(points[which], lengths[which])[:, None] * ladder
        # A smooth function that is level on a stretch is level everywhere.
        if problem.smooth:
            differs = np.abs(problem.gradients(far)[..., axis]) > 0
        else:
            differs = sign * problem.values(far) < sign * problem.values(points[which])[:, None]
        plateau[which] |= differs.any(axis=1)
        if not plateau[which].all():
            plateau[which] |= _leaves_range(problem, points[which])
    return plateau


def _leaves_range(problem: HasVariables, points: Floats) -> bool:
    """Whether working out the gradient takes a number too small or too large for a float."""
    try:
        with np.errstate(under="raise", over="raise"):
            problem.gradients(points)
    except FloatingPointError:
        return True
    return False


def on_kink(problem: HasVariables, points: Floats, starts: Floats, share: float) -> Mask:
    """Whether a kink with no way down lies within that share of the way that each run has come.

    This is Clarke's test: zero is a mix of the gradients around the point.
    """
    lengths = norms(points - starts)
    radii = np.maximum(share * lengths, norms(resolution(points, lengths)))
    # Two probes rule out most points, where the gradient is much the same on both sides.
    across = 16 * radii[:, None] * askew(points.shape[1])
    ahead, behind = problem.gradients(points + across), problem.gradients(points - across)
    kinked: Mask = norms(ahead - behind) > 0.1 * np.fmin(norms(ahead), norms(behind))
    if len(which := np.flatnonzero(kinked)):
        kinked[which] = _is_cornered(problem, points[which], starts[which], radii[which])
    return kinked


def _is_cornered(problem: HasVariables, points: Floats, starts: Floats, radii: Floats) -> Mask:
    size = points.shape[1]
    # Headings first, so that NumPy's inner loops run along the many points.
    offsets = radii[:, None] * headings(size, 4 + 2 * size)[:, None]
    gradients = problem.gradients(points + offsets)
    gradients[np.isnan(gradients)] = 0
    least, most = gradients.min(axis=0), gradients.max(axis=0)
    which = np.flatnonzero(((least <= 0) & (most >= 0)).all(axis=1))
    # On smooth ground the gradient's spread grows with the distance. Across a kink it is there at once.
    wider = np.ptp(problem.gradients(points[which] + 16 * offsets[:, which]), axis=0)
    which = which[(most - least)[which].max(axis=1) > 0.2 * wider.max(axis=1)]
    which = which[_surround_zero(gradients[:, which].transpose(1, 0, 2))]
    # A pole turns the gradient round too, but f does not stay put beside it.
    beside = np.abs(rise(problem, points[which], points[which] + offsets[: 2 * size, which])).max(axis=0)
    fall = np.abs(rise(problem, starts[which], points[which]))
    cornered = np.zeros(len(points), dtype=bool)
    cornered[which] = (beside <= 0.25 * fall) | (starts[which] == points[which]).all(axis=1)
    return cornered


def _surround_zero(vectors: Floats) -> Mask:
    """Whether zero lies in the convex hull of each set, by Gilbert's search for the hull's nearest point."""
    vectors = np.nan_to_num(vectors / np.abs(vectors).max(axis=1, keepdims=True))
    # Whitened, so that a faint slope along a steep crease weighs as much as the crease.
    vectors, sizes, _ = np.linalg.svd(vectors, full_matrices=False)
    vectors = vectors * (sizes > 1e-9 * sizes[:, :1])[:, None]
    nearest, surround, undecided = vectors.mean(axis=1), np.ones(len(vectors), dtype=bool), np.arange(len(vectors))
    for _ in range(_HULL_STEPS):
        along = (vectors @ nearest[..., None])[..., 0]
        is_apart = along.min(axis=1) > 1e-12
        surround[undecided[is_apart]] = False
        if not (is_open := ~is_apart & (norms(nearest) > 1e-6)).any():
            break
        undecided, vectors, nearest = undecided[is_open], vectors[is_open], nearest[is_open]
        way = vectors[np.arange(len(vectors)), along[is_open].argmin(axis=1)] - nearest
        nearest += np.clip(np.nan_to_num(-(nearest * way).sum(axis=1) / norms(way) ** 2), 0, 1)[:, None] * way
    return surround
