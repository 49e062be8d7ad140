"""A table as the source of a problem."""

import csv
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.formula.reading import check_length
from gdviz.problems.regression.model import Model
from gdviz.problems.regression.problem import Regression, regression
from gdviz.problems.regression.samples import SHAPES
from gdviz.problems.tables.dataset import Dataset, choose_columns, with_rows
from gdviz.scene.source import Progress, Source, Value
from gdviz.scene.table_data import AnyRows, Embedded, Linked, Name, Synthetic, rows_at
from gdviz.scene.table_models import read_model

_IRIS_CREDIT = "Measured by Edgar Anderson; published by R. A. Fisher (1936)."


class Edit(Value, frozen=True, array_like=True):
    """A point that was dragged or added in the fit view."""

    row: Annotated[int, Meta(ge=0)]
    """Among the rows in use, from 0. The one past the last adds a row."""
    features: tuple[float, ...]
    target: float


class TableSource(Source, frozen=True, tag="table"):
    race: ClassVar[tuple[str, ...]] = ("gd", "gd:batch=1", "gd:batch=8")
    panes: ClassVar[tuple[str, str, str]] = ("landscape", "fit", "loss")

    data: AnyRows
    target: Name | None = None
    features: tuple[Name, ...] | None = None
    model: Name | None = None
    """As `--model` takes it. Without one, logistic for a target of two words, and else linear."""
    standardize: bool = True
    edits: tuple[Edit, ...] = ()

    def problem(self, progress: Progress) -> Regression:
        if not (made := _problem_slot(self)):
            model = None if self.model is None else read_model(self.model)
            data = self._edited(self.dataset(progress))
            made.append(regression(data, model or Model("logistic" if data.labels else "linear"), self.standardize))
        return made[0]

    def dataset(self, progress: Progress) -> Dataset:
        """Without the edits. The table itself is dropped, since it is as large again."""
        if not (made := _dataset_slot(self.data, self.target, self.features)):
            made.append(choose_columns(self.data.table(progress), self.target, self.features))
        return made[0]

    def _edited(self, data: Dataset) -> Dataset:
        if not self.edits:
            return data
        if any(len(edit.features) != len(data.feature_names) for edit in self.edits):
            raise InputError("An edited point does not have one number for each feature.")
        features, target = np.array([e.features for e in self.edits]), np.array([e.target for e in self.edits])
        return with_rows(data, [edit.row for edit in self.edits], features, target)

    @classmethod
    def built_in(cls) -> Mapping[str, Self]:
        iris = (files("gdviz.resources") / "data" / "iris.csv").read_text(encoding="utf-8")
        return {
            SHAPES["line"]: cls(Synthetic("line")),
            SHAPES["plane"]: cls(Synthetic("plane", rows=200, correlation=0.8)),
            SHAPES["classes"]: cls(Synthetic("classes", rows=120), model="logistic"),
            SHAPES["growth"]: cls(Synthetic("growth", noise=0.5), model="a*exp(b*x)"),
            "Iris": cls(Embedded("Iris", iris, credit=_IRIS_CREDIT), features=("petal length", "petal width")),
        }

    @classmethod
    def at(cls, path: Path) -> Self | None:
        return cls(rows_at(path)) if path.is_file() else None

    def with_options(self, options: Mapping[str, Any]) -> Self:
        changes = {name: _OPTIONS[name](value) for name, value in options.items() if name in _OPTIONS}
        Source.with_options(self, {name: value for name, value in options.items() if name not in _OPTIONS})
        source = replace(self, **changes)
        if "target" in changes and "features" not in changes and source.target in (self.features or ()):
            source = replace(
                source, features=tuple(name for name in self.features or () if name != source.target) or None
            )
        # An edit is a place in the chosen columns, and means nothing in others.
        is_alike = (source.target, source.features) == (self.target, self.features)
        return source if is_alike else replace(source, edits=())

    def with_edit(self, edit: Edit) -> Self:
        others = [each for each in self.edits if each.row != edit.row]
        return replace(self, edits=tuple(sorted([*others, edit], key=lambda each: each.row)))

    def linked_files(self) -> list[Path]:
        return [Path(self.data.path)] if isinstance(self.data, Linked) else []

    def stored(self, folder: Path) -> Self:
        return replace(self, data=self.data.stored(folder))

    def restored(self, folder: Path) -> Self:
        return replace(self, data=self.data.restored(folder))


def _feature_names(given: Any) -> tuple[str, ...]:
    """In a list of names, one that holds a comma is quoted."""
    if isinstance(given, str | int):
        check_length(str(given))
        given = next(csv.reader([" ".join(str(given).split())], skipinitialspace=True))
    return tuple(filter(None, (str(name).strip() for name in given)))


_OPTIONS: dict[str, Any] = {
    "target": lambda name: str(name).strip(),
    "features": _feature_names,
    "model": lambda spec: read_model(str(spec)).spec(),
    "standardize": bool,
}


# Caches that the caller fills, since making what they hold takes a `progress` that is no part of the key.
@lru_cache(maxsize=2)
def _problem_slot(source: TableSource) -> list[Regression]:
    return []


@lru_cache(maxsize=2)
def _dataset_slot(data: AnyRows, target: str | None, features: tuple[str, ...] | None) -> list[Dataset]:
    return []
