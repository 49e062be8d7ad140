"""A table as the source of a problem."""

import csv
import dataclasses
import re
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Self

import numpy as np
from cachetools import LRUCache, cached
from msgspec import Meta
from msgspec.structs import replace

from gdviz.errors import InputError, unknown
from gdviz.formula.reading import check_length
from gdviz.optim.method import parse_spec
from gdviz.optim.stopping import MAX_STEPS
from gdviz.problems.networks.architecture import read_hidden, read_weights, spell_hidden
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.regression.lasso import with_l1
from gdviz.problems.regression.model import KINDS, Model
from gdviz.problems.regression.problem import regression
from gdviz.problems.regression.samples import SHAPES
from gdviz.problems.settings import Setting, checked_values, settings_of
from gdviz.problems.sums.predicting import Predicts
from gdviz.problems.tables.dataset import Dataset, choose_columns, with_classes, with_rows
from gdviz.problems.tables.frames import packed
from gdviz.scene.source import Progress, Source, Value, inapplicable
from gdviz.scene.table_data import AnyTableData, Embedded, Linked, Name, Packed, Synthetic, table_data_at

_IRIS_CREDIT = "Measured by Edgar Anderson; published by R. A. Fisher (1936)."
_STANDARDIZE = Setting(about="Scale each feature to mean 0 and variance 1", words=("on", "off"))

_VALIDATION = Setting(about="The share of the rows to hold out, to judge the fit", low=0, high=0.9, title="held out")
_PATIENCE = Setting(
    about="End at the best validation loss, once this many steps bring none better; 0 goes on",
    low=0,
    high=MAX_STEPS,
    scale="none",
)


class Edit(Value, frozen=True, array_like=True):
    """A point that was dragged or added in the fit view."""

    row: Annotated[int, Meta(ge=0)]
    """Among the rows in use, from 0. The one past the last adds a row."""
    features: tuple[float, ...]
    target: float


class TableSource(Source, frozen=True, tag="table"):
    data: AnyTableData
    target: Name | None = None
    features: tuple[Name, ...] | None = None
    model: Name | None = None
    """As `--model` takes it. Without one, logistic for two classes, softmax for more, and else linear."""
    standardize: Annotated[bool, _STANDARDIZE] = True
    edits: tuple[Edit, ...] = ()
    validation: Annotated[float, _VALIDATION] = 0.0
    patience: Annotated[int, _PATIENCE] = 0

    @property
    def _is_network(self) -> bool:
        return bool(re.match(r"(?i)\s*mlp\b", self.model or ""))

    @property
    def race(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("adam", "momentum", "gd") if self._is_network else ("gd", "gd:batch=1", "gd:batch=8")

    @property
    def panes(self) -> tuple[str, str, str]:  # type: ignore[override]
        return "network" if self._is_network else "landscape", "fit", "loss"

    @cached(LRUCache(2), lambda source, _: source, Lock())
    def problem(self, progress: Progress) -> Predicts:
        model = None if self.model is None else read_model(self.model)
        data = self._edited(self.dataset(progress))
        problem: Predicts
        if model and model.kind == "mlp":
            problem = Perceptron(data, model, self.standardize, self.validation)
        else:
            problem = with_l1(regression(data, model or _usual_model(data), self.standardize, self.validation))
        problem.patience = self.patience if self.validation else 0
        return problem

    @cached(LRUCache(2), lambda source, _: (source.data, source.target, source.features, source._takes_words), Lock())
    def dataset(self, progress: Progress) -> Dataset:
        """Without the edits. The table itself is dropped, since it is as large again."""
        return choose_columns(self.data.table(progress), self.target, self.features, self._takes_words)

    @property
    def _takes_words(self) -> bool:
        """A typed curve names its own inputs."""
        return self.model is None or not read_model(self.model).formula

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
            SHAPES["xor"]: cls(Synthetic("xor", rows=200, noise=0.05), model="mlp:hidden=4"),
            SHAPES["moons"]: cls(Synthetic("moons", rows=400, noise=0.18), model="mlp"),
            SHAPES["circles"]: cls(Synthetic("circles", rows=300, noise=0.12), model="mlp:hidden=6x4"),
            SHAPES["spirals"]: cls(Synthetic("spirals", rows=400, noise=0.05), model="mlp:hidden=8x8x8"),
            SHAPES["wave"]: cls(Synthetic("wave", rows=100, noise=0.1), model="mlp"),
        }

    @classmethod
    def at(cls, path: Path) -> Self | None:
        return cls(table_data_at(path)) if path.is_file() else None

    @classmethod
    def of(cls, data: object) -> Self:
        """For a data frame, or a pair (X, y)."""
        arrow, options = packed(data)
        return cls(Packed(arrow)).with_options(options)

    def settings(self) -> Sequence[Setting]:
        return [each for each in super().settings() if each.name != "patience" or self.validation]

    def with_options(self, options: Mapping[str, Any]) -> Self:
        for name in options.keys() - _OPTIONS.keys():
            raise inapplicable(name)
        source = replace(self, **{name: _OPTIONS[name](value) for name, value in options.items()})
        if options.get("patience") and not source.validation:
            raise InputError("Stopping at the best validation loss needs rows held out, as with --validation 0.2.")
        if "target" in options and "features" not in options and self.features:
            source = replace(source, features=tuple(name for name in self.features if name != source.target) or None)
        # An edit is a place in the chosen columns, and means nothing in others.
        is_alike = (source.target, source.features) == (self.target, self.features)
        return source if is_alike else replace(source, edits=())

    def with_edit(self, edit: Edit) -> Self:
        others = [each for each in self.edits if each.row != edit.row]
        return replace(self, edits=tuple(sorted([*others, edit], key=lambda each: each.row)))

    def linked_files(self) -> list[Path]:
        return [Path(self.data.path)] if isinstance(self.data, Linked) else []

    def stored(self, folder: Path) -> Self:
        return replace(self, data=self.data.stored(folder)) if isinstance(self.data, Linked) else self

    def restored(self, folder: Path) -> Self:
        return replace(self, data=self.data.restored(folder)) if isinstance(self.data, Linked) else self


def _usual_model(data: Dataset) -> Model:
    if not data.has_classes:
        return Model()
    return Model("logistic" if len(with_classes(data).labels or ()) == 2 else "softmax")


def read_model(spec: str) -> Model:
    """As `--model` takes it: `linear:l2=0.1,degree=2`, `logistic`, or a formula such as `a*exp(b*x)`."""
    check_length(spec)
    text, *settings = re.split(r":(?=\s*\w+\s*=[^=]*(?:$|,))", spec.strip().removesuffix(":"), maxsplit=1)
    text = re.sub(r"(?i)^curve\s*:", "", text).strip()
    if re.match(r"(?i)(linear|logistic|softmax|mlp)\s*:", text):
        # What follows the colon is no setting, and this says why.
        parse_spec(text)
    if text.lower() in ("", "curve"):
        raise InputError("A curve's model is its formula, such as a*exp(b*x).")
    if text.lower() not in KINDS and re.fullmatch(r"[A-Za-z -]{4,}", text) and not re.search(r"\bx\b", text):
        raise unknown("model", text, ["linear", "logistic", "softmax", "mlp", "a formula such as a*exp(b*x)"])
    model = Model(text.lower()) if text.lower() in KINDS else Model("curve", text)
    given = parse_spec(f"{model.kind}:{''.join(settings)}")[1]
    model = dataclasses.replace(model, **checked_values(model.settings, given, f"setting of the {model.kind} model"))
    read_weights(model.weights)
    return dataclasses.replace(model, hidden=spell_hidden(read_hidden(model.hidden)))


def _feature_names(given: Any) -> tuple[str, ...]:
    """In a list of names, one that holds a comma is quoted."""
    if isinstance(given, str | int):
        check_length(str(given))
        given = next(csv.reader([" ".join(str(given).split())], skipinitialspace=True))
    return tuple(filter(None, (str(name).strip() for name in given)))


def _checked(name: str, value: Any) -> Any:
    return checked_values(settings_of(TableSource), {name: value})[name]


_OPTIONS: dict[str, Any] = {
    "target": lambda name: str(name).strip(),
    "features": _feature_names,
    "model": lambda spec: read_model(str(spec)).spec(),
    "standardize": bool,
    "validation": partial(_checked, "validation"),
    "patience": partial(_checked, "patience"),
}
