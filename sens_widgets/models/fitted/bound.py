"""Call a model, and check its answer: the shape, finite numbers and known classes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from inspect import ismethod
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context, get_config

from sens_widgets.models.adapter import Predictions
from sens_widgets.models.decisions import Rule
from sens_widgets.models.errors import ModelError, Unreadable
from sens_widgets.models.failures import model_errors
from sens_widgets.models.fitted.calls import KINDS
from sens_widgets.models.introspection.wrappers import unwrap
from sens_widgets.models.library_classes import booster_library
from sens_widgets.models.moves import MovedRows
from sens_widgets.models.outputs import Outputs
from sens_widgets.models.preprocessing.splicing import find_splicer
from sens_widgets.models.structure.reading import ModelStructure, read_link, read_structure
from sens_widgets.models.threads import turn_to_run
from sens_widgets.models.trees.links import LinkName
from sens_widgets.table.checks import listing


@dataclass(frozen=True, eq=False)
class Caller:
    """A function of the model, fed with the container that it expects."""

    name: str
    function: Callable[[Any], Any]
    feed: Callable[[Any], Any]
    known_code: bool = True
    most_rows: int | None = None  # in one call of the function
    # scikit-learn keeps its settings, such as transform_output, for each thread apart.
    config: dict[str, Any] = field(default_factory=get_config)

    def __call__(self, rows: pd.DataFrame | MovedRows) -> np.ndarray:
        """The answer as (rows, columns), in the model's own dtype."""
        if (most := self.most_rows) and len(rows) > most:
            cut: Any = rows if isinstance(rows, MovedRows) else rows.iloc
            return np.vstack([self(cut[at : at + most]) for at in range(0, len(rows), most)])
        with turn_to_run(self.known_code):
            with config_context(**self.config), model_errors(self.name):
                answer = self.function(self.feed(rows))
            try:
                array = np.asarray(answer).copy()  # a function may reuse its buffer
            except (TypeError, ValueError) as error:
                raise ModelError(
                    f"{self.name} returned no array of predictions: {error}"
                ) from error
        if array.ndim not in (1, 2) or len(array) != len(rows) or not array.size:
            got = f"shape {array.shape}" if array.ndim else f"one {type(answer).__name__}"
            raise ModelError(
                f"{self.name} returned {got} for {len(rows):,} rows; it must return one "
                "prediction per row, shaped (rows,) or (rows, outputs)."
            )
        return array.reshape(len(rows), -1)


@dataclass(eq=False)
class BoundModel:
    """The `Adapter` for every kind of model. That protocol describes the public attributes."""

    model: Any
    name: str
    inputs: tuple[Hashable, ...]
    outputs: Outputs
    tolerance: float
    multithreaded: bool
    call: Caller
    sample: pd.DataFrame  # the first rows of X
    rule: Rule | None = None
    call_labels: Caller | None = None  # for a classifier whose rule is unknown
    unreadable: str | None = None  # why it needs the batched engine, even if its class can be read

    @property
    def known_code(self) -> bool:
        return self.call.known_code

    def with_callers(self, change: Callable[[Caller], Caller]) -> "BoundModel":
        """The same model, with a change to each way in which it is called."""
        labels = self.call_labels and change(self.call_labels)
        return replace(self, call=change(self.call), call_labels=labels)

    def predict(self, rows: pd.DataFrame | MovedRows) -> Predictions:
        answer = self.call(rows)
        if self.outputs.kind == "label":
            places = self._places(answer)
            return Predictions(np.eye(len(self.outputs.labels))[places], places)
        values = self._numbers(answer)
        if self.call_labels is not None:
            return Predictions(values, self._places(self.call_labels(rows)))
        return Predictions(values, self.rule(values.T) if self.rule else None)

    def spliced(self) -> Callable[[MovedRows], Predictions] | None:
        layers, function = unwrap(self.model), self.call.function
        method = function.__name__ if ismethod(function) else None
        if method not in KINDS or self.call_labels or (method == "predict" and layers.thresholder):
            return None
        if booster_library(layers.core):  # to XGBoost, a stored zero is not an absent one
            return None
        with model_errors(self.name):
            splicer = find_splicer(layers.steps, self.call.feed, self.sample)
        if splicer is None:
            return None
        last_step = replace(self.call, function=getattr(layers.core, method), feed=splicer)
        return replace(self, call=last_step).predict

    def read_link(self) -> LinkName:
        return "identity" if self.unreadable else read_link(self.model, self.outputs)

    def read_structure(self) -> ModelStructure:
        if self.unreadable:
            raise Unreadable(self.unreadable)
        return read_structure(self.model, self.sample, self.call.feed, self.outputs, self.rule)

    def _numbers(self, answer: np.ndarray) -> np.ndarray:
        try:
            if answer.dtype.kind in "cmM":
                raise TypeError(f"their dtype is {answer.dtype}")
            if answer.dtype == object:
                answer = np.where(pd.isna(answer), np.nan, answer)
            values = answer.astype(float, copy=False)
        except (TypeError, ValueError) as error:
            raise ModelError(f"{self.name}'s predictions are not numbers: {error}") from None
        if not np.isfinite(values).all():
            row, place = np.argwhere(~np.isfinite(values))[0]
            what = "NaN" if np.isnan(values[row, place]) else "an infinite value"
            raise ModelError(f"{self.name} predicted {what}", row=int(row))
        if self.outputs.kind == "score" and values.shape[1] == 1:
            values = np.hstack([-values, values])
        if values.shape[1] != len(self.outputs.labels):
            raise ModelError(
                f"{self.name} returned {values.shape[1]} outputs per row where "
                f"{len(self.outputs.labels)} were expected. If it was refitted, "
                "make a new Analysis."
            )
        return values

    def _places(self, answer: np.ndarray) -> np.ndarray:
        if answer.shape[1] != 1:
            raise ModelError(
                f"{self.name} returned {answer.shape[1]} labels for each row, not one."
            )
        codes, seen = pd.factorize(answer[:, 0])
        if (codes < 0).any():
            raise ModelError(f"{self.name} predicted a missing label", row=int(codes.argmin()))
        labels = self.outputs.labels
        for code, label in enumerate(seen.tolist()):
            if label not in labels:
                raise ModelError(
                    f"{self.name} predicted {label!r}, which is not among its known classes "
                    f"({listing(labels)})",
                    row=int((codes == code).argmax()),
                )
        return np.array([labels.index(label) for label in seen.tolist()], np.intp)[codes]
