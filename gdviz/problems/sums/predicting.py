"""A mean over a table's rows whose model predicts their target, and how well it does."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from gdviz.arrays import Floats
from gdviz.notation import rounded
from gdviz.problems.problem import VALIDATION, Estimator, Monitor, Report
from gdviz.problems.state import Measurements, State, States
from gdviz.problems.sums.loss import MOST_ROWS, Loss, sample_rows
from gdviz.problems.sums.problem import SAMPLE_ROWS, FiniteSum, StridedMonitor
from gdviz.problems.sums.sampling import ESTIMATED_FROM
from gdviz.problems.tables.holdout import Split

Metrics = dict[str, float | None]


def metrics_text(metrics: Mapping[str, Metrics]) -> str:
    """Such as `R² 0.9352, validation 0.9107`."""

    def shown(found: Metrics) -> str:
        value = found.get("accuracy", found.get("r2"))
        return "undefined" if value is None else f"{value:.1%}" if "accuracy" in found else rounded(value, 4)

    text = f"{'accuracy' if 'accuracy' in metrics['train'] else 'R²'} {shown(metrics['train'])}"
    return f"{text}, validation {shown(metrics['val'])}" if "val" in metrics else text


class Predicts(FiniteSum):
    """Its `data` and its loss are of the training rows."""

    is_classifier = False

    def __init__(self, split: Split, loss: Loss) -> None:
        super().__init__(loss)
        self.split, self.data, self.held_out = split, split.train, split.held_out

    def inputs(self, features: Floats) -> Floats:
        """What the loss takes in place of these features, which are in the file's units."""
        return features

    def equation(self, point: Floats) -> str:
        """The model with its numbers, in the file's own units, if it fits on a line."""
        return ""

    @cached_property
    def validation(self) -> Loss | None:
        """The loss of the rows held out, with no penalty."""
        if self.held_out is None:
            return None
        return self.loss.on_rows(self.inputs(self.held_out.features), self.held_out.target)

    def _sampled(self) -> Self:
        problem = super()._sampled()
        if self.validation:
            problem.validation = self.validation.subset(sample_rows(len(self.validation.target), SAMPLE_ROWS))
        return problem

    def metrics(self, point: Floats) -> dict[str, Metrics]:
        found = {"train": self._metrics(point, self.loss)}
        if self.validation:
            found["val"] = self._metrics(point, self.validation) | {"loss": float(self.validation.values(point))}
        return found

    def _metrics(self, point: Floats, loss: Loss) -> Metrics:
        predict, target = loss.classes if self.is_classifier else loss.predictions, loss.observed
        found = np.concatenate(
            [predict(point, loss.inputs[at : at + MOST_ROWS]) for at in range(0, len(target), MOST_ROWS)]
        )
        if self.is_classifier:
            return {"accuracy": float(np.mean(found == target)) if np.isfinite(point).all() else None}
        r2 = float(1 - np.mean((found - target) ** 2) / target.var())
        return {"r2": r2 if np.isfinite(r2) else None}

    def monitor(self, estimator: Estimator) -> Monitor:
        return PredictionMonitor(self, estimator)

    @property
    def report(self) -> Report:  # type: ignore[override]
        data = self.data
        facts = {
            "rows": len(self.split.whole.target),
            "rows_left_out": data.rows_left_out,
            "training_rows": self.rows if self.held_out else None,
            "validation_rows": len(self.held_out.target) if self.held_out else None,
            "target": data.target_name,
            "labels": data.labels,
            "features": data.feature_names,
            "baselines": data.baselines or None,
            "ignored": data.ignored or None,
            "units": data.units or None,
            "skipped": data.skipped or None,
            "loss_stride": self.stride if self.stride > 1 else None,
            "loss_estimated_from": ESTIMATED_FROM if self.is_estimated else None,
        }
        facts = {name: fact for name, fact in facts.items() if fact is not None}
        report = super().report._replace(facts=facts)
        return (
            report._replace(series={VALIDATION: "validation loss"}, validation=VALIDATION) if self.held_out else report
        )


class PredictionMonitor(StridedMonitor):
    problem: Predicts

    def measure(self, states: States, is_last: bool) -> Measurements:
        rows = super().measure(states, is_last)
        if (validation := self.problem.validation) is None:
            return rows
        points = rows.points if rows.points.shape[1] else self.stacked(states, "x")
        values, due = np.full(len(points), np.nan), self.due(states, is_last)
        values[due] = validation.values(points[due])
        return rows._replace(extras={**rows.extras, VALIDATION: values})

    def findings(self, last: State, measured: Measurements) -> Mapping[str, Any]:
        with np.errstate(all="ignore"):
            return {"metrics": self.problem.metrics(self.problem.layout.join(last.x))}
