"""Put a model in the tree format."""

from typing import Any

import numpy as np

from sens_widgets.models.lineage import stock_class
from sens_widgets.models.trees.ensemble import NotTrees, TreeModel
from sens_widgets.models.trees.forests import read_forest
from sens_widgets.models.trees.plain import PlainEncoder
from sens_widgets.models.trees.watch import Watch

_FORESTS = [
    f"sklearn.{a}{b}"
    for a in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
    for b in ("Regressor", "Classifier")
]


def read_trees(model: Any, sample: Any, feed: Any, outputs: Any, rule: Any) -> TreeModel:
    if stock_class(model) not in _FORESTS:
        raise NotTrees(f"{type(model).__name__} is not a tree ensemble that can be read")
    watch = Watch()
    watch.fitted(model)
    if hasattr(model, "estimators_"):
        watch.members(model.estimators_, "tree_")
    return TreeModel(
        read_forest(model), PlainEncoder(sample.columns, np.float32), None, rule, watch
    )
