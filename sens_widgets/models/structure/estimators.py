"""Find the reader for a single estimator."""

from typing import Any

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.introspection.statsmodels_design import is_statsmodels
from sens_widgets.models.library_classes import qualified, stock_class
from sens_widgets.models.structure.linear import is_linear, read_linear
from sens_widgets.models.structure.statsmodels import read_statsmodels
from sens_widgets.models.trees.catboost import read_catboost
from sens_widgets.models.trees.lightgbm import read_lightgbm
from sens_widgets.models.trees.parsing import ParsedEstimator
from sens_widgets.models.trees.sklearn_forests import read_forest, read_gradient_boosting
from sens_widgets.models.trees.sklearn_histogram import read_histogram
from sens_widgets.models.trees.xgboost import read_xgboost

# For each reader, the names of the classes that it reads, without endings such as "Regressor".
_FAMILIES = {
    read_forest: "sklearn.DecisionTree sklearn.ExtraTree sklearn.RandomForest sklearn.ExtraTrees",
    read_gradient_boosting: "sklearn.GradientBoosting",
    read_histogram: "sklearn.HistGradientBoosting",
    read_xgboost: "xgboost.XGB xgboost.XGBRF xgboost.Booster",
    read_lightgbm: "lightgbm.LGBM lightgbm.Booster",
    read_catboost: "catboost.CatBoost",
}
_TREE_READERS = {
    family + task: reader
    for reader, families in _FAMILIES.items()
    for family in families.split()
    for task in ("", "Regressor", "Classifier", "Ranker", "Model")
}


def read_estimator(model: Any) -> ParsedEstimator:
    """Read an estimator's trees or coefficients."""
    if is_statsmodels(model):
        return read_statsmodels(model)
    name, kind = type(model).__name__, stock_class(model)
    if kind in _TREE_READERS:
        return _TREE_READERS[kind](model)
    if kind is not None and is_linear(model):
        return read_linear(model)
    extends_trees = any(qualified(cls) in _TREE_READERS for cls in type(model).__mro__)
    if kind is None and (extends_trees or is_linear(model)):
        raise Unreadable(f"{name} overrides methods of the model that it extends")
    raise Unreadable(f"{name} is not a tree ensemble or a linear model that can be read")
