"""Sets some of a table's rows aside, to judge a fit on rows that it has not seen."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Ints
from gdviz.errors import InputError
from gdviz.notation import counted, exact
from gdviz.problems.tables.dataset import Dataset


class Split(NamedTuple):
    whole: Dataset
    train: Dataset
    held_out: Dataset | None = None
    held_rows: Ints = np.zeros(0, np.int64)
    """Their places in `whole`."""


@lru_cache(maxsize=1)
def split_rows(data: Dataset, share: float) -> Split:
    """Always the same rows, and of each class its share. Points added by hand are for training."""
    if not share:
        return Split(data, data)
    count = len((data.unedited or data).target)
    order: Ints = np.random.default_rng(0).permutation(count)
    wanted = max(1, round(share * count))
    if data.labels:
        order = _interleaved(order, data.target[order].astype(np.intp))
    is_held = np.zeros(len(data.target), dtype=np.bool_)
    is_held[order[:wanted]] = True
    train = _part(data, np.flatnonzero(~is_held))
    if wanted > len(order) or len(train.target) < 2 or train.target.min() == train.target.max():
        raise InputError(
            f"Holding out {exact(share)} of {counted(count, 'row')} leaves too little to train on. Hold out less."
        )
    return Split(data, train, _part(data, held := np.flatnonzero(is_held)), held)


def _interleaved(order: Ints, classes: Ints) -> Ints:
    """So that any opening stretch has the classes in proportion. One row of each is kept back, for training."""
    sizes, ranks = np.bincount(classes), np.empty(len(order))
    ranks[np.argsort(classes, kind="stable")] = np.concatenate([np.arange(size) for size in sizes])
    spare = ranks < sizes[classes] - 1
    return order[spare][np.argsort(((ranks + 0.5) / sizes[classes])[spare], kind="stable")]


def _part(data: Dataset, rows: Ints) -> Dataset:
    return replace(data, features=data.features[rows], target=data.target[rows], lines=data.lines[rows], unedited=None)
