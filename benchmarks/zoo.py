"""Fitted models on public data, for the benchmarks.

The data files are read from the folder that SENS_WIDGETS_DATA names:

- adult.data: Becker and Kohavi 1996, UCI 2
- bike_sharing_hour.csv: Fanaee-T and Gama 2013, UCI 275
- penguins.csv: Gorman, Williams and Fraser 2014, Palmer Station LTER
"""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from xgboost import XGBClassifier, XGBRegressor

_ADULT_COLUMNS = (
    "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
    "capital-gain capital-loss hours-per-week native-country income"
)


class Case(NamedTuple):
    name: str
    model: Any
    X: pd.DataFrame  # held-out rows


def adult() -> tuple[pd.DataFrame, pd.Series]:
    X = _read("adult.data", names=_ADULT_COLUMNS.split(), skipinitialspace=True, na_values="?")
    return X, X.pop("income")


def penguins() -> tuple[pd.DataFrame, pd.Series]:
    X = _read("penguins.csv")
    return X, X.pop("species")


def bike() -> tuple[pd.DataFrame, pd.Series]:
    # casual and registered add up to the response.
    X = _read("bike_sharing_hour.csv").drop(columns=["instant", "dteday", "casual", "registered"])
    return X, X.pop("cnt")


def _read(name: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(Path(os.environ.get("SENS_WIDGETS_DATA", "")) / name, **options)


def with_categories(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number").columns, "category"))


def one_hot_pipeline(X: pd.DataFrame, model: Any, *, codes: tuple[str, ...] = ()) -> Pipeline:
    """Impute and scale the numbers; one-hot encode the text, and the numbers that are `codes`."""
    levels = [*X.select_dtypes(exclude="number").columns, *codes]
    dense = isinstance(
        model, ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor
    )
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), [c for c in X if c not in levels]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=not dense), levels),
    )
    return make_pipeline(columns, model)


def fit(name: str, model: Any, X: pd.DataFrame, y: Any, rows: int, most: int | None = None) -> Case:
    """Fit on 80% of the rows, or `most` of them; keep up to `rows` of the rest."""
    X_train, X_test, y_train, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return Case(name, model.fit(X_train[:most], y_train[:most]), X_test[:rows])


def boosted(rows: int = 1000) -> Iterator[Case]:
    """Each library's booster at its default size on each data set, alone and behind a pipeline."""
    for name, (X, y) in {"adult": adult(), "penguins": penguins(), "bike": bike()}.items():
        classes = name != "bike"
        y = pd.factorize(y)[0] if classes else y
        codes = () if classes else ("season", "weathersit")
        for library, model in _boosters(classes).items():
            if library != "GradientBoosting":  # it takes neither categories nor gaps
                yield fit(f"{name}, {library}", model, with_categories(X), y, rows)
        for library, model in _boosters(classes).items():
            pipeline = one_hot_pipeline(X, model, codes=codes)
            yield fit(f"{name}, {library} pipeline", pipeline, X, y, rows)


def _boosters(classes: bool) -> dict[str, Any]:
    task = "Classifier" if classes else "Regressor"
    return {
        "GradientBoosting": getattr(ensemble, f"GradientBoosting{task}")(random_state=0),
        "HistGradientBoosting": getattr(ensemble, f"HistGradientBoosting{task}")(random_state=0),
        "XGBoost": (XGBClassifier if classes else XGBRegressor)(enable_categorical=True),
        "LightGBM": (LGBMClassifier if classes else LGBMRegressor)(verbose=-1),
    }


def without_trees(rows: int = 1000) -> Iterator[Case]:
    """Models for the batched engine."""
    X, y = adult()
    network = MLPClassifier((64, 32), max_iter=10, random_state=0)
    yield fit("adult, MLP pipeline", one_hot_pipeline(X, network), X, y, rows, most=8000)
    X, y = bike()
    yield fit("bike, SVR", make_pipeline(StandardScaler(), SVR(C=100)), X, y, rows // 5, most=1000)
    neighbours = make_pipeline(StandardScaler(), KNeighborsRegressor())
    yield fit("bike, nearest neighbours", neighbours, X, y, rows // 5, most=4000)
