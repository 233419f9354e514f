"""The models that the commands and the teaching app can fit."""

from collections.abc import Callable
from typing import Any

from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

FOREST = "Random forest"
_MOST_ROWS_A_TREE = 50_000  # beyond it, full-grown trees take minutes and gigabytes


def _forest(classes: bool, n_rows: int) -> Any:
    kind = RandomForestClassifier if classes else RandomForestRegressor
    drawn = _MOST_ROWS_A_TREE if n_rows > _MOST_ROWS_A_TREE else None
    return kind(max_samples=drawn, n_jobs=-1, random_state=0)


def _boosting(classes: bool, n_rows: int) -> Any:
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    # Early stopping splits by class, and so refuses a class of one row.
    return kind(min_samples_leaf=min(20, n_rows // 5), early_stopping=False, random_state=0)


def _tree(classes: bool, n_rows: int) -> Any:
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    return kind(max_depth=5, random_state=0)


def _neighbours(classes: bool, n_rows: int) -> Any:
    kind = KNeighborsClassifier if classes else KNeighborsRegressor
    return make_pipeline(SimpleImputer(), StandardScaler(), kind(min(15, n_rows // 2)))


def _linear(classes: bool, n_rows: int) -> Any:
    last = LogisticRegression(max_iter=1000) if classes else Ridge()
    return make_pipeline(SimpleImputer(), StandardScaler(), last)


FAMILIES: dict[str, Callable[[bool, int], Any]] = {
    FOREST: _forest,
    "Gradient boosting": _boosting,
    "Single decision tree": _tree,
    "Nearest neighbours": _neighbours,
    "Linear model": _linear,
}
