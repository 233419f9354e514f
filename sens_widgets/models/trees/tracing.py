"""Follow each of the user's columns through a pipeline, to the matrix columns made from it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from sens_widgets.models.lineage import stock_class
from sens_widgets.models.trees.ensemble import NotTrees
from sens_widgets.models.trees.steps import Lanes, lanes_after
from sens_widgets.models.trees.watch import Watch
from sens_widgets.models.wrappers import is_passthrough

TRACED_ROWS = 3


def trace(steps: list[Any], lanes: Lanes, table: Any, watch: Watch) -> tuple[Lanes, Any]:
    """The lanes after `steps`, and the sample `table` as they transform it."""
    for step in steps:
        if not is_passthrough(step):
            lanes, table = _trace_step(step, lanes, table, watch)
    return lanes, table


def _trace_step(step: Any, lanes: Lanes, table: Any, watch: Watch) -> tuple[Lanes, Any]:
    kind = stock_class(step)
    if kind == "sklearn.FrozenEstimator":
        return trace([step.estimator], lanes, table, watch)
    if kind == "sklearn.Pipeline":
        watch.members(step.steps)
        return trace([inner for _, inner in step.steps], lanes, table, watch)
    watch.fitted(step)
    after = step.transform(_copy(table))
    if kind == "sklearn.ColumnTransformer":
        made = _trace_columns(step, lanes, table, watch)
    elif kind == "sklearn.FeatureUnion":
        made = _trace_union(step, lanes, table, watch)
    elif (known := lanes_after(step, lanes, table, after)) is not None:
        made = known
    elif len({lane.source for lane in lanes}) == 1:  # one column cannot be mixed with another
        made = [lanes[0].opaque()] * _width(after)
    else:
        raise NotTrees(f"its step {type(step).__name__} may mix several columns")
    if len(made) != _width(after):
        raise NotTrees(f"the columns out of its step {type(step).__name__} cannot be traced")
    return made, after


def _trace_columns(step: Any, lanes: Lanes, table: Any, watch: Watch) -> Lanes:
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
        own = trace([inner], [lanes[place] for place in places], part, watch)[0]
        made += _weighted(own, step, label)
    return made


def _trace_union(step: Any, lanes: Lanes, table: Any, watch: Watch) -> Lanes:
    watch.members(step.transformer_list)
    kept = [(label, inner) for label, inner in step.transformer_list if inner != "drop"]
    return [
        lane
        for label, inner in kept
        for lane in _weighted(trace([inner], lanes, table, watch)[0], step, label)
    ]


def _weighted(lanes: Lanes, step: Any, label: str) -> Lanes:
    weight = (step.transformer_weights or {}).get(label)
    return lanes if weight is None else [lane.then(np.multiply, weight) for lane in lanes]


def _copy(table: Any) -> Any:
    """A step may edit its input."""
    return table.copy() if hasattr(table, "copy") else table


def _width(table: Any) -> int:
    shape = table.shape if sparse.issparse(table) else np.shape(table)
    return shape[1] if len(shape) == 2 else 1
