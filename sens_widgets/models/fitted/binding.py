"""From whatever the user calls a model to an adapter."""

from contextlib import suppress
from dataclasses import replace
from inspect import ismethod
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.models.errors import ModelError
from sens_widgets.models.feeds import Feed, PandasFeed, feed_like
from sens_widgets.models.fitted.answers import call_from_answers
from sens_widgets.models.fitted.boosters import booster_call
from sens_widgets.models.fitted.bound import BoundModel, Caller
from sens_widgets.models.fitted.calls import KINDS, Call, estimator_call
from sens_widgets.models.fitted.matching import match
from sens_widgets.models.fitted.refusals import check_usable, not_a_model
from sens_widgets.models.fitted.rowwise import river_call
from sens_widgets.models.fitted.statsmodels_calls import statsmodels_call
from sens_widgets.models.introspection.properties import (
    FLOAT32_TOLERANCE,
    is_known_code,
    name_of,
    tolerance_of,
    wants_one_caller,
)
from sens_widgets.models.introspection.statsmodels_design import is_statsmodels
from sens_widgets.models.introspection.wrappers import Layers, unwrap
from sens_widgets.models.library_classes import is_a

_SAMPLE_ROWS = 256
_PROBE_ROWS = 3
_ENCODED_CELLS = 2**22
_METHODS = (*KINDS, "inplace_predict", "predict_one", "predict_proba_one")


def adapt(model: Any, X: Any, frame: pd.DataFrame) -> BoundModel:
    """Bind a fitted model, one of its methods, or a function to `frame`, which is `as_frame(X)`."""
    method = None
    if ismethod(model) and _is_estimator(model.__self__):
        model, method = model.__self__, model.__name__
    check_usable(model)
    if not (_is_estimator(model) or callable(model)):
        raise not_a_model(model)
    layers, name = unwrap(model), name_of(model)
    feeds: list[Feed]
    if _is_estimator(model) and not hasattr(model, "predict_one"):
        inputs, feeds = match(model, X, frame)
    else:
        inputs = tuple(frame.columns)
        feeds = [PandasFeed(copy=False) if _is_estimator(model) else feed_like(X, inputs)]
    if inputs != tuple(frame.columns):
        frame = frame[list(inputs)]
    sample, known = frame.iloc[:_SAMPLE_ROWS].copy(), is_known_code(layers)
    call = _choose_call(model, layers, method, sample)
    caller = Caller(name, call.function, feeds[0], known, _most_rows(layers))
    tolerance = tolerance_of(layers.core, sample)
    if call.outputs is None or len(feeds) > 1:
        caller, answer = _first_that_works(caller, feeds, sample.iloc[:_PROBE_ROWS])
        if answer.dtype in (np.float32, np.float16):
            tolerance = FLOAT32_TOLERANCE
        if call.outputs is None:
            call = call_from_answers(call, caller, answer, frame)
    assert call.outputs is not None
    call_labels = replace(caller, function=call.labels) if call.labels else None
    return BoundModel(
        model, name, inputs, call.outputs, tolerance, wants_one_caller(layers.core) or not known,
        replace(caller, function=call.function), sample, call.rule, call_labels, call.unreadable,
    )  # fmt: skip


def _is_estimator(model: Any) -> bool:
    return any(callable(getattr(model, name, None)) for name in _METHODS)


def _most_rows(layers: Layers) -> int | None:
    """Blocks are sized by X's columns, but a dense one-hot encoding may have thirty times more."""
    dense = any(getattr(step, "sparse_output_", None) is False for step in layers.steps)
    width = getattr(layers.core, "n_features_in_", 0) if dense else 0
    return max(_ENCODED_CELLS // width, 1) if width else None


def _choose_call(model: Any, layers: Layers, method: str | None, sample: pd.DataFrame) -> Call:
    if not _is_estimator(model):
        return Call(model, unreadable="the model is a function, whose inside cannot be read")
    if method is not None and method not in _METHODS:
        return Call(getattr(model, method), unreadable=f"the method {method} is not read as trees")
    if hasattr(model, "predict_one"):
        return river_call(model, method, sample)
    if is_statsmodels(model):
        return statsmodels_call(model)
    if is_a(model, "xgboost.Booster", "lightgbm.Booster"):
        return booster_call(model)
    return estimator_call(model, layers, method)


def _first_that_works(
    caller: Caller, feeds: list[Feed], rows: pd.DataFrame
) -> tuple[Caller, np.ndarray]:
    try:
        return caller, caller(rows)
    except ModelError:
        for other in (replace(caller, feed=feed) for feed in feeds[1:]):
            with suppress(ModelError):
                return other, other(rows)
        raise
