"""The points that meet a formula's constraints. Callers silence NumPy's warnings."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from gdviz.arrays import Floats, Mask, norms
from gdviz.errors import InputError
from gdviz.formula.reading import Formula
from gdviz.notation import listed
from gdviz.problems.constraints.pieces import Pieces, tabulated
from gdviz.problems.constraints.projection import Projector, nonnegative_mix
from gdviz.problems.constraints.shapes import recognise

_MOST_NAMED = 6


class FeasibleSet:
    """Gradients given to it are those of the objective that is being lowered."""

    def __init__(self, formula: Formula, sliders: Mapping[str, float]) -> None:
        self.constraints = formula.constraints
        with np.errstate(all="ignore"):
            self.pieces = Pieces(formula, sliders)
            low, high, self.form, self.constants = recognise(self.pieces)
            self._projector = Projector(self.pieces, low, high)
            known = self.project(np.zeros(len(low))) if self.form else self._projector.any_point()
        if known is None:
            raise InputError(self._why_empty())
        self.known: Floats = known
        """A point of the set."""

    def _why_empty(self) -> str:
        texts = listed((each.text for each in self.constraints), _MOST_NAMED)
        texts += " at once" if len(self.constraints) > 1 else ""
        if self._projector.is_linear:
            return f"The feasible set is empty: no point meets {texts}."
        return f"The feasible set seems to be empty: no point was found that meets {texts}."

    @property
    def is_box(self) -> bool:
        return bool(self.form and self.form.is_box)

    def project(self, points: Floats) -> Floats:
        """The nearest point of the set to each."""
        if self.form:
            return tabulated(self.form.projection, self.constants, points)
        rows = points.reshape(-1, points.shape[-1])
        return np.array([self._projector.nearest(row, self.known) for row in rows]).reshape(points.shape)

    @cached_property
    def project_floats(self) -> Callable[[Sequence[float]], tuple[float, ...]]:
        """For the hot loop."""
        if self.form:
            return self.form.projection.for_floats(*self.constants)

        # A run that rests on the boundary asks the same at every step, and a search is dear.
        @lru_cache(maxsize=8)
        def nearest(*point: float) -> tuple[float, ...]:
            return tuple(self._projector.nearest(np.array(point), self.known).tolist())

        return lambda point: nearest(*point)

    def contains(self, points: Floats, within: float = 0.0) -> Mask:
        """`within` allows for a share of each point's distance from the origin."""
        here = self.pieces.at(points)
        allowed = np.nan_to_num(within * norms(points)[..., None] * norms(here.normals), posinf=0)
        return self.pieces.hold(here._replace(slack=here.slack + allowed))

    def inward(self, point: Floats, distance: float) -> Floats | None:
        """A nearby point that is strictly inside, by that distance if there is room."""
        point = self.project(point)
        slopes = np.nan_to_num(norms(self.pieces.at(point).normals), posinf=1.0)
        for share in 0.25 ** np.arange(16):
            found = self._projector.settled(point, point, share * distance * slopes)
            if found and ((here := self.pieces.at(found.point)).values < -10 * here.slack).all():
                return found.point
        return None

    def active(self, points: Floats) -> Mask:
        """The pieces on whose boundary each point lies."""
        values, _, slack = self.pieces.at(points)
        return np.asarray((values >= -slack) | self.pieces.is_equality)

    def pushes(self, points: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        """Each piece's multiplier, and what those leave of the gradient, for points of shape (m, n)."""
        (values, normals, slack), is_free = self.pieces.at(points), self.pieces.is_equality
        lengths = norms(normals)
        is_active = ((values >= -slack) | is_free) & (lengths > 0) & (lengths < np.inf)
        units = np.where(is_active[..., None], normals / lengths[..., None], 0.0)
        weights = -np.einsum("mkn,mn->mk", units, gradients)
        weights = np.where(is_free, weights, np.maximum(weights, 0))
        # Normals that share no variable, as in a box, each act alone.
        for row in np.flatnonzero(((units != 0).sum(axis=1) > 1).any(axis=1)):
            own, size = is_active[row], np.abs(gradients[row]).max() or 1.0
            weights[row, own] = size * nonnegative_mix(units[row, own], is_free[own], -gradients[row] / size)
        return np.where(is_active, weights / lengths, 0.0), gradients + np.einsum("mk,mkn->mn", weights, units)

    def residuals(self, points: Floats, gradients: Floats) -> Floats:
        """What the active constraints leave of each gradient: the gradient mapping, for a step that tends to zero."""
        if self.form:
            return tabulated(self.form.residual, self.constants, points, gradients)
        rows = (-1, points.shape[-1])
        return self.pushes(points.reshape(rows), gradients.reshape(rows))[1].reshape(points.shape)

    def by_constraint(self, of_pieces: Floats) -> Floats:
        """Summed over the pieces of each constraint as typed."""
        return np.bincount(self.pieces.owners, of_pieces, len(self.constraints)).astype(float)
