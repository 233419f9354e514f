"""Read a model as trees and linear terms, or say why it cannot be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.models.decisions import Rule, known_rule
from sens_widgets.models.errors import ModelError, Unreadable
from sens_widgets.models.feeds import Feed
from sens_widgets.models.introspection.wrappers import Layers, unwrap
from sens_widgets.models.library_classes import stock_class
from sens_widgets.models.outputs import OutputKind, Outputs
from sens_widgets.models.structure.estimators import read_estimator
from sens_widgets.models.structure.matrix import SharedMatrix
from sens_widgets.models.structure.predictors import Predictor
from sens_widgets.models.structure.rechecks import Recheck
from sens_widgets.models.structure.wrappers import WRAPPER_READERS
from sens_widgets.models.trees.ensemble import Encoder, Ensemble
from sens_widgets.models.trees.links import (
    BothClasses,
    BothScores,
    Decided,
    Link,
    LinkName,
    Restored,
    apply,
    link_name,
)
from sens_widgets.models.trees.parsing import ParsedEstimator


@dataclass(frozen=True, eq=False)
class ModelStructure:
    """All that an engine needs in order to predict without the model.

    With `x = encoder.encode(rows)`, the outputs are `link(ensemble(x) + coefficients @ x)`.
    In `link` and `decide` the first axis of an array is the output axis.
    """

    encoder: Encoder
    ensemble: Ensemble  # a linear model's has no trees, and holds the intercepts
    coefficients: np.ndarray  # (raw outputs, matrix columns); all 0 for a model of trees alone
    link: Link | None  # None if the raw outputs are the outputs
    decide: Rule | None  # from the outputs to the place of the class
    calls_model: bool  # `link` calls a part of the model: a stack's final estimator
    rechecks: tuple[Recheck, ...]  # where a raw output must come from the library itself
    self_contained: bool  # it uses no part of the user's model, so a refit does not reach it


def read_structure(
    model: Any, sample: pd.DataFrame, feed: Feed, outputs: Outputs, rule: Rule | None
) -> ModelStructure:
    """Raises Unreadable, with the reason. `feed(sample)` is an input that the model takes."""
    matrix = SharedMatrix(sample, feed)
    reader = _Reader(matrix)
    try:
        ensemble, coefficients, link, offered = reader.read(model, outputs.kind, [], outputs.labels)
    except ModelError as error:
        raise Unreadable(str(error)) from error
    if outputs.classifies and rule is None:
        raise Unreadable("its decisions do not follow from its outputs by a known rule")
    encoder = matrix.encoder()
    coefficients = np.pad(coefficients, ((0, 0), (0, encoder.n_columns - coefficients.shape[1])))
    rechecks = tuple(recheck for recheck in offered if len(recheck.edges))
    alone = matrix.self_contained and not reader.calls_model and not rechecks
    return ModelStructure(
        encoder, ensemble, coefficients, link, rule, reader.calls_model, rechecks, alone
    )


def read_link(model: Any, outputs: Outputs) -> LinkName:
    """The scale on which the model adds, even if its preprocessing cannot be read."""
    try:
        reader = _Reader(None)
        return link_name(reader.read(model, outputs.kind, [], outputs.labels).link)
    except (Unreadable, ModelError):
        return "identity"


class _Reader:
    """Reads a model and, through the wrappers' readers, its members.

    Without a `matrix` it leaves the preprocessing alone, and only the links are of use.
    """

    def __init__(self, matrix: SharedMatrix | None) -> None:
        self._matrix = matrix
        self.calls_model = False

    def read(
        self, model: Any, kind: OutputKind, steps: Sequence[Any], classes: Any = None
    ) -> Predictor:
        """A predictor of the model's outputs of this kind, with one for every class."""
        layers = unwrap(model)
        if kind == "value":
            return self._read_regressor(layers.core, [*steps, *layers.steps])
        classes = tuple(model.classes_ if classes is None else classes)
        if kind == "label":
            return self._read_decisions(layers, model, steps, classes)
        predictor = self._read_core(layers.core, kind, [*steps, *layers.steps])
        if len(classes) == 2 and _count_outputs(predictor) == 1:
            both = BothScores if kind == "score" else BothClasses
            return predictor._replace(link=both(predictor.link))
        return predictor

    def placed(self, parsed: ParsedEstimator, steps: Sequence[Any]) -> Predictor:
        """The estimator on the shared matrix, with the link that it was parsed with."""
        coefficients = parsed.coefficients
        if coefficients is None:
            coefficients = np.zeros((len(parsed.ensemble.base), 0))
        predictor = Predictor(parsed.ensemble, coefficients, parsed.link)
        if parsed.own_log_odds is not None:
            offered = Recheck(0, np.empty(0, np.intp), parsed.own_log_odds, np.empty(0))
            predictor = predictor._replace(rechecks=(offered,))
        if self._matrix is None:
            return predictor
        return predictor.on_columns(self._matrix.place([*steps, *parsed.steps], parsed.conversion))

    def _read_core(self, core: Any, kind: OutputKind, steps: Sequence[Any]) -> Predictor:
        if (read_wrapper := WRAPPER_READERS.get(stock_class(core) or "")) is None:
            predictor = self.placed(read_estimator(core), steps)
            return predictor._replace(link=None) if kind == "score" else predictor
        if kind == "value" and hasattr(core, "classes_"):
            raise Unreadable(f"{type(core).__name__} is not read for several responses")
        return read_wrapper(core, kind, steps, self)

    def _read_regressor(self, core: Any, steps: Sequence[Any]) -> Predictor:
        if stock_class(core) != "sklearn.TransformedTargetRegressor":
            return self._read_core(core, "value", steps)
        if not isinstance(core.inverse_func, np.ufunc):
            raise Unreadable("its response is transformed by something other than a numpy function")
        inner = self.read(core.regressor_, "value", steps)
        return inner._replace(link=Restored(inner.link, core.inverse_func))

    def _read_decisions(
        self, layers: Layers, model: Any, steps: Sequence[Any], classes: tuple[Any, ...]
    ) -> Predictor:
        scored = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
        outputs = Outputs("score" if scored else "probability", classes)
        predictor = self.read(model, outputs.kind, steps, classes)
        if (rule := known_rule(layers, outputs)) is None:
            raise Unreadable("its decisions do not follow from its outputs by a known rule")
        return predictor._replace(link=Decided(predictor.link, rule))


def _count_outputs(predictor: Predictor) -> int:
    raw = np.zeros((predictor.n_raw_outputs, 1))
    return len(apply(predictor.link, raw))
