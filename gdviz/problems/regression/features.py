"""From a table's features to the columns that the parameters multiply, and from parameters back to the file's units."""

import math
from collections import Counter
from functools import lru_cache
from itertools import combinations_with_replacement, product

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import SUPERSCRIPTS, counted
from gdviz.problems.regression.model import MAX_PARAMETERS
from gdviz.problems.tables.dataset import Dataset

Term = tuple[int, ...]
"""The features that are multiplied, with repeats. The intercept's has none."""

_MAX_BYTES = 4 * 1024**3


class Design:
    """Standardizing comes both before the products, which keeps x and x² apart, and after them."""

    def __init__(self, data: Dataset, degree: int, standardize: bool) -> None:
        rows, count = data.features.shape
        _check_size(rows, count, degree)
        terms = (term for size in range(degree + 1) for term in combinations_with_replacement(range(count), size))
        self.terms = [term for term in terms if not _repeats_words(term, data)]
        self.names = [_name(term, data.feature_names) for term in self.terms]
        self._shift, self._scale = np.zeros(len(self.terms)), np.ones(len(self.terms))
        self.matrix = np.empty((rows, len(self.terms)))
        self._fill(self.matrix, data.features, learn=standardize)

    def columns(self, features: Floats) -> Floats:
        """Like `matrix`, for other rows in the file's units."""
        matrix = np.empty((len(features), len(self.terms)))
        self._fill(matrix, features, learn=False)
        return matrix

    def _fill(self, matrix: Floats, features: Floats, learn: bool) -> None:
        plain, products = slice(1, features.shape[1] + 1), slice(features.shape[1] + 1, None)
        matrix[:, 0], matrix[:, plain] = 1, features
        self._rescale(matrix, plain, learn)
        for place, term in list(enumerate(self.terms))[products]:
            np.multiply(matrix[:, self.terms.index(term[:-1])], matrix[:, term[-1] + 1], out=matrix[:, place])
        self._rescale(matrix, products, learn)

    def _rescale(self, matrix: Floats, which: slice, learn: bool) -> None:
        part = matrix[:, which]
        if learn:
            self._shift[which] = part.mean(axis=0)
        part -= self._shift[which]
        if learn:
            spread = np.sqrt(np.einsum("ij,ij->j", part, part) / len(part))
            # The square of a two-valued feature can be constant, and rounding must not be blown up to 1.
            self._scale[which] = np.where(spread > 1e-14 * np.abs(self._shift[which]), spread, 1.0)
        part /= self._scale[which]

    def to_file_units(self) -> Floats:
        """The matrix that takes parameters to the coefficients of the terms as the file has them."""
        places = {term: place for place, term in enumerate(self.terms)}
        matrix = np.zeros((len(places), len(places)))
        for place, term in enumerate(self.terms):
            if len(term) < 2:
                matrix[place, place] = 1
            # Each factor (x − shift)/scale of a product gives either its x or its constant.
            for picks in product((True, False), repeat=len(term)) if len(term) > 1 else ():
                pairs = list(zip(term, picks, strict=True))
                size = math.prod((1 if pick else -self._shift[i + 1]) / self._scale[i + 1] for i, pick in pairs)
                matrix[places[tuple(i for i, pick in pairs if pick)], place] += size
        matrix[0] -= self._shift
        return matrix / self._scale


@lru_cache(maxsize=1)
def design_of(data: Dataset, degree: int, standardize: bool) -> Design:
    return Design(data, degree, standardize)


def _check_size(rows: int, count: int, degree: int) -> None:
    size = math.comb(count + degree, degree)
    cause = f"{counted(count, 'feature')} at degree {degree} give {size:,} parameters"
    if size > MAX_PARAMETERS:
        raise InputError(f"{cause}, past the limit of {MAX_PARAMETERS}. Choose fewer features, or a lower degree.")
    if 8 * rows * size > _MAX_BYTES:
        raise InputError(f"{cause}, which for {rows:,} rows is past the limit of 4 GB. Choose fewer features.")


def _repeats_words(term: Term, data: Dataset) -> bool:
    """A product of one column's indicators is one of them again, or zero."""
    columns = [data.indicators[i] for i in term if i in data.indicators]
    return len(set(columns)) < len(columns)


def _name(term: Term, features: tuple[str, ...]) -> str:
    powers = Counter(term).items()
    return "·".join(features[i] + (str(n).translate(SUPERSCRIPTS) if n > 1 else "") for i, n in powers) or "intercept"
