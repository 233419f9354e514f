"""Follow each of the user's columns through a pipeline, to the matrix columns made from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.introspection.wrappers import is_passthrough
from sens_widgets.models.library_classes import stock_class
from sens_widgets.models.preprocessing.steps import Traces, traces_after

TRACED_ROWS = 3


def trace_columns(steps: Sequence[Any], traces: Traces, table: Any) -> tuple[Traces, Any]:
    """The traces after `steps`, and the sample `table` as they transform it."""
    for step in steps:
        if not is_passthrough(step):
            traces, table = _trace_step(step, traces, table)
    return traces, table


def _trace_step(step: Any, traces: Traces, table: Any) -> tuple[Traces, Any]:
    kind = stock_class(step)
    if kind == "sklearn.FrozenEstimator":
        return trace_columns([step.estimator], traces, table)
    if kind == "sklearn.Pipeline":
        return trace_columns([inner for _, inner in step.steps], traces, table)
    after = step.transform(_copy(table))
    if kind == "sklearn.ColumnTransformer":
        made = _trace_columns(step, traces, table)
    elif kind == "sklearn.FeatureUnion":
        made = _trace_union(step, traces, table)
    elif (known := traces_after(step, traces, table, after)) is not None:
        made = known
    elif len({trace.source for trace in traces}) == 1:  # one column cannot be mixed with another
        made = [traces[0].opaque()] * _width(after)
    else:
        raise Unreadable(f"its step {type(step).__name__} may mix several columns")
    if len(made) != _width(after):
        raise Unreadable(f"the columns out of its step {type(step).__name__} cannot be traced")
    return made, after


def _trace_columns(step: Any, traces: Traces, table: Any) -> Traces:
    by_name = hasattr(step, "feature_names_in_") and hasattr(table, "columns")
    position = {name: place for place, name in enumerate(table.columns)} if by_name else {}
    made = []
    for label, inner, chosen in step.transformers_:
        places = step._transformer_to_input_indices[label]  # `chosen`, in any of its many forms
        if inner == "drop" or not len(places):
            continue
        if by_name:
            places = [position[name] for name in step.feature_names_in_[places]]
        part = _safe_indexing(table, places[0] if np.isscalar(chosen) else places, axis=1)
        own = trace_columns([inner], [traces[place] for place in places], part)[0]
        made += _weighted(own, step, label)
    return made


def _trace_union(step: Any, traces: Traces, table: Any) -> Traces:
    kept = [(label, inner) for label, inner in step.transformer_list if inner != "drop"]
    return [
        trace
        for label, inner in kept
        for trace in _weighted(trace_columns([inner], traces, table)[0], step, label)
    ]


def _weighted(traces: Traces, step: Any, label: str) -> Traces:
    weight = (step.transformer_weights or {}).get(label)
    return traces if weight is None else [trace.then(np.multiply, weight) for trace in traces]


def _copy(table: Any) -> Any:
    """A step may edit its input."""
    return table.copy() if hasattr(table, "copy") else table


def _width(table: Any) -> int:
    shape = table.shape if sparse.issparse(table) else np.shape(table)
    return shape[1] if len(shape) == 2 else 1
