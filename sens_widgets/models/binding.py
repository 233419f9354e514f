"""From whatever the user calls a model to an adapter."""

from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.models.adapter import Adapter
from sens_widgets.models.bound import BoundModel, Caller
from sens_widgets.models.decisions import known_rule
from sens_widgets.models.matching import match
from sens_widgets.models.outputs import Outputs
from sens_widgets.models.wrappers import unwrap


def adapt(model: Any, X: Any, frame: pd.DataFrame) -> Adapter:
    """Bind a fitted model or a function to `frame`, which is `as_frame(X)`."""
    layers = unwrap(model)
    name = getattr(model, "__name__", type(layers.core).__name__)
    inputs, feed = match(layers, X, frame)
    sample = frame.iloc[:3][list(inputs)]
    if hasattr(model, "classes_"):
        method, kind = next(pair for pair in _METHODS if hasattr(model, pair[0]))
        outputs = Outputs(kind, tuple(np.asarray(model.classes_).tolist()))
        call = Caller(name, getattr(model, method), feed)
        rule = known_rule(layers, outputs)
        labels = None if rule else Caller(name, model.predict, feed)
        return BoundModel(model, name, inputs, outputs, 1e-9, False, call, sample, rule, labels)
    call = Caller(name, getattr(model, "predict", model), feed)
    count = getattr(layers.core, "n_outputs_", None) or call(sample).shape[1]
    outputs = Outputs("value", tuple(range(count)))
    return BoundModel(model, name, inputs, outputs, 1e-9, False, call, sample)


_METHODS: Any = (
    ("predict_proba", "probability"),
    ("decision_function", "score"),
    ("predict", "label"),
)
