"""The same jobs in scikit-learn, dalex and effector, on the same models and rows.

It needs the "peers" extra, in an environment of its own: dalex pins pandas. Each library's set-up
is done beforehand. A job that a library lacks is the loop that its users would write.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import dalex
import numpy as np
import pandas as pd
from effector.global_effect_pdp import ice_vectorized
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sens_widgets as sw
from benchmarks.timing import (
    baseline_seconds,
    duration,
    median_seconds,
    print_table,
    uncached_seconds,
)

_ROWS, _PINS, _DRAWS = 300, 20, 10
Curves = Callable[[pd.DataFrame, str, np.ndarray], np.ndarray]  # gives (rows, points)


def _peers(model: Any, explainer: Any) -> dict[str, Curves]:
    def by_sklearn(rows: pd.DataFrame, feature: str, grid: np.ndarray) -> np.ndarray:
        options = {"custom_values": {feature: grid}, "kind": "individual"}
        return partial_dependence(model, rows, [feature], **options)["individual"][0]

    def by_dalex(rows: pd.DataFrame, feature: str, grid: np.ndarray) -> np.ndarray:
        options = {"variable_splits": {feature: grid}, "variable_splits_with_obs": False}
        profile = explainer.predict_profile(rows, variables=[feature], verbose=False, **options)
        return profile.result["_yhat_"].to_numpy().reshape(len(rows), -1)

    def by_effector(rows: pd.DataFrame, feature: str, grid: np.ndarray) -> np.ndarray:
        place = rows.columns.get_loc(feature)
        return ice_vectorized(model.predict, None, rows.to_numpy(), grid, place, False).T

    return {"scikit-learn": by_sklearn, "dalex": by_dalex, "effector": by_effector}


def _lines(name: str, model: Any, X: pd.DataFrame, y: np.ndarray) -> Iterator[list[str]]:
    analysis, explainer = sw.Analysis(model, X, y), dalex.Explainer(model, X, y, verbose=False)
    peers, (feature, by) = _peers(model, explainer), analysis.ranking().features[:2]
    grids = {column: analysis.sensitivity(column).grid for column in X}
    pins = analysis.influence(feature, by=by, n=_PINS).by_values
    for curves in peers.values():  # the same job means the same numbers
        diagram = np.abs(np.diff(curves(X, feature, grids[feature]))).mean(axis=0)
        np.testing.assert_allclose(diagram, analysis.sensitivity(feature).values, atol=1e-9)
    baseline = baseline_seconds(model.predict, X, feature, grids[feature], float)

    def line(job: str, ours: Callable[[], Any], calls: int, theirs: list[Any]) -> list[str]:
        ours()
        own = uncached_seconds(analysis, ours, 0.5)
        times = [call and median_seconds(call, budget=0.3) for call in theirs]
        cells = [duration(time) if time else "none" for time in (calls * baseline, *times)]
        return [name, job, *cells, duration(own), f"{min(filter(None, times)) / own:.1f}"]

    def each(sweeps: list[tuple[pd.DataFrame, str]]) -> list[Callable[[], Any]]:
        return [
            lambda curves=curves: [curves(rows, swept, grids[swept]) for rows, swept in sweeps]
            for curves in peers.values()
        ]

    yield line("diagram", lambda: analysis.sensitivity(feature), 1, each([(X, feature)]))
    yield line("ranking", analysis.ranking, len(grids), each([(X, column) for column in X]))
    pinned = [(X.assign(**{by: value}), feature) for value in pins]
    yield line("influence", lambda: analysis.influence(feature, by=by), _PINS, each(pinned))
    scoring = "neg_mean_squared_error"
    permutations = [
        lambda: permutation_importance(model, X, y, scoring=scoring, n_repeats=_DRAWS),
        lambda: explainer.model_parts(N=None, B=_DRAWS),
        None,
    ]
    yield line("importance", lambda: analysis.importance(n_draws=_DRAWS), 0, permutations)


def lines() -> Iterator[list[str]]:
    array, y = make_friedman1(2000 + _ROWS, noise=1, random_state=1)
    X = pd.DataFrame(array).add_prefix("x")
    models = {
        "random forest": RandomForestRegressor(n_jobs=-1, random_state=0),
        "HistGradientBoosting": HistGradientBoostingRegressor(random_state=0),
        "MLP pipeline": make_pipeline(StandardScaler(), MLPRegressor(max_iter=30, random_state=0)),
        "ridge": Ridge(),
    }
    for name, model in models.items():
        yield from _lines(name, model.fit(X[_ROWS:], y[_ROWS:]), X[:_ROWS], y[:_ROWS])


def main() -> None:
    warnings.simplefilter("ignore")  # effector and the baseline hand the models bare arrays
    header = ["Model", "Job", "Baseline", "scikit-learn", "dalex", "effector", "sens-widgets"]
    title = f"Beside other tools, {_ROWS} rows × 10 features"
    print_table(title, [*header, "Times faster than the fastest"], lines())


if __name__ == "__main__":
    main()
