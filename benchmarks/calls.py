"""Every public call, on each family of model and on inputs of awkward shapes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor
from xgboost import XGBRegressor

import sens_widgets as sw
from benchmarks.timing import baseline_seconds, duration, print_table, seconds, uncached_seconds
from benchmarks.zoo import one_hot_pipeline

_BUDGET = 0.2  # seconds for each measurement
# Not every model takes missing values, and many classes have no one direction.
_REFUSALS = dict.fromkeys(["missing", "monotonicity", "check"], (ValueError,))


class Shape(NamedTuple):
    name: str
    model: Any
    rows: int = 500
    features: int = 10
    training_rows: int = 3000
    classes: int = 0
    levels: int = 0  # of a last, categorical feature
    rho: int = 100
    one_hot: bool = False


def shapes() -> Iterator[Shape]:
    forest = {"n_jobs": -1, "random_state": 0}
    yield Shape("small forest", RandomForestRegressor(**forest), 50, 5, 200)
    yield Shape("forest, ρ = 1000", RandomForestRegressor(**forest), rho=1000)
    yield Shape("deep extra trees", ExtraTreesRegressor(30, **forest), training_rows=60_000)
    yield Shape("forest, 20 classes", RandomForestClassifier(30, **forest), 200, classes=20)
    yield Shape("tall HistGradientBoosting", HistGradientBoostingRegressor(), 30_000)
    yield Shape("wide XGBoost", XGBRegressor(), 300, 500, 1000)
    yield Shape("LightGBM, 200 levels", LGBMRegressor(verbose=-1), levels=200)
    yield Shape(
        "LightGBM, 20 classes", LGBMClassifier(n_estimators=30, verbose=-1), 200, classes=20
    )
    yield Shape("CatBoost", CatBoostRegressor(200, verbose=0, allow_writing_files=False), 200)
    yield Shape("logistic pipeline", LogisticRegression(), 200, classes=2, levels=30, one_hot=True)
    network = MLPRegressor(hidden_layer_sizes=(64,), max_iter=20, random_state=0)
    yield Shape("MLP pipeline", network, 200, levels=5, one_hot=True)


def _fitted(shape: Shape) -> tuple[Any, pd.DataFrame, np.ndarray]:
    random, count = np.random.default_rng(7), shape.rows + shape.training_rows
    X = pd.DataFrame(random.lognormal(0, 0.5, (count, shape.features))).add_prefix("x")
    y = X.x0 * X.x1 + 2 * (X.x2 > 1.2) + np.sin(3 * X.x3) + random.normal(0, 0.3, count)
    if shape.levels:
        codes = random.integers(shape.levels, size=count)
        X[X.columns[-1]], y = pd.Categorical(codes.astype(str)), y + np.cos(codes)
    y = np.asarray(pd.qcut(y, shape.classes, labels=False) if shape.classes else y)
    model = one_hot_pipeline(X, shape.model) if shape.one_hot else shape.model
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X[shape.rows :], y[shape.rows :]), X[: shape.rows], y[: shape.rows]


def _calls(analysis: Any, rho: int, report: Path) -> dict[str, Callable[[], Any]]:
    last = analysis.features[-1]
    return {
        "sensitivity": partial(analysis.sensitivity, "x0", rho=rho),
        "of the last feature": partial(analysis.sensitivity, last, rho=rho),
        "observational": partial(analysis.sensitivity, "x0", rho=rho, removal="observational"),
        "effect": partial(analysis.effect, "x0", rho=rho),
        "sweep": partial(analysis.sweep, "x0", rho=rho),
        "support": partial(analysis.support, "x0", rho=rho),
        "ranking": partial(analysis.ranking, rho=rho),
        "segmentation": partial(analysis.segmentation, "x0"),
        "influence": partial(analysis.influence, "x0", by=last, rho=rho),
        "pairs": analysis.pairs,
        "cliffs": partial(analysis.cliffs, rho=rho),
        "moving_rows": partial(analysis.moving_rows, "x2", 1.1, 1.3),
        "fragile_rows": analysis.fragile_rows,
        "PFI": analysis.importance,
        "SAGE": partial(analysis.importance, method="sage", n_draws=2),
        "compare": partial(sw.compare, analysis, analysis, rho=rho),
        "robustness": analysis.robustness,
        "monotonicity": partial(analysis.monotonicity, {"x0": "up"}),
        "missing": analysis.missing,
        "what_if": partial(analysis.what_if, 0),
        "check": partial(sw.check, analysis, {"monotone": {"x0": "up"}, "max_jump": 0.5}),
        "write_report": partial(sw.write_report, analysis, report),
    }


def _measure(shape: Shape, report: Path) -> dict[str, str]:
    model, X, y = _fitted(shape)
    analysis = sw.Analysis(model, X, y)
    grid = analysis.sensitivity("x0", rho=shape.rho).grid
    predict = getattr(model, "predict_proba", model.predict)
    times = {
        "baseline": baseline_seconds(predict, X, "x0", grid),
        "Analysis": seconds(partial(sw.Analysis, model, X, y)),
    }
    for name, call in _calls(analysis, shape.rho, report).items():
        with suppress(*_REFUSALS.get(name, ())):
            times[name] = uncached_seconds(analysis, call, _BUDGET)
    return {name: duration(time) for name, time in times.items()}


def main() -> None:
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        _measure(Shape("loads the kernels", RandomForestRegressor(3), 20, 5, 100), report)
        measured = {
            f"{shape.name}, {shape.rows:,} × {shape.features}": _measure(shape, report)
            for shape in shapes()
        }
    calls = list(next(iter(measured.values())))
    parts = {"Diagrams": calls[2:11], "Answers": calls[11:19], "Decisions": calls[19:]}
    for title, part in parts.items():
        some = [*calls[:2], *part]
        lines = (
            [case, *map(times.get, some, repeat("refused"))] for case, times in measured.items()
        )
        print_table(f"{title} on other shapes", ["Rows × features", *some], lines)


if __name__ == "__main__":
    main()
