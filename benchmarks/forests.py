"""Diagrams, rankings and influence diagrams of 100-tree random forests, against the baseline."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import sens_widgets as sw
from benchmarks.timing import (
    baseline_seconds,
    duration,
    median_seconds,
    print_table,
    uncached_seconds,
)

# The least ratios for a diagram, a ranking and an influence diagram.
FLOORS = {
    "wine-quality": (50, 60, 500),
    "crime": (50, 250, 500),
    "superconductors": (50, 250, 500),
    "Friedman 1": (25, 35, 70),
}
_PINS = 20


class Fitted(NamedTuple):
    model: RandomForestRegressor
    rows: pd.DataFrame
    reference: pd.DataFrame

    def bind(self) -> sw.Analysis:
        return sw.Analysis(self.model, self.rows, reference=self.reference)

    def baseline(self, feature: Any) -> float:
        grid = np.linspace(self.reference[feature].min(), self.reference[feature].max(), 101)
        rows = self.rows.astype(float)
        return baseline_seconds(self.model.predict, rows, feature, grid, np.float32)


@cache
def fitted(name: str) -> Fitted:
    X, y = make_friedman1(20_000, noise=1, random_state=0) if name == "Friedman 1" else _load(name)
    # The baseline predicts an array, so the forest is fitted on one.
    X = pd.DataFrame(X)
    X = X.set_axis(range(X.shape[1]), axis=1)
    X_train, X_test, y_train, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    share = 0.33 if X.shape[1] > 50 else 1.0
    model = RandomForestRegressor(max_features=share, n_jobs=-1, random_state=0)
    return Fitted(model.fit(X_train, y_train), X_test, X)


def _load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    X, y = sw.datasets.load(name)
    kept = X.sample(min(len(X), 4252), random_state=0).index.sort_values()
    return X.loc[kept], y.loc[kept]


def _cell(ours: float, baseline: float, floor: int | None = None) -> str:
    missed = f", under {floor}" if floor and baseline / ours < floor else ""
    return f"{duration(ours)} ({baseline / ours:.0f}×{missed})"


def _line(name: str) -> list[str]:
    case, floors = fitted(name), FLOORS[name]
    analysis = case.bind()
    ranked = analysis.ranking().features
    first, second, middle = ranked[0], ranked[1], ranked[len(ranked) // 2]
    analysis.sample(5).influence(first, by=second)
    baseline = case.baseline(first)
    binding = median_seconds(lambda: case.bind().sensitivity(first))

    def timed(method: str, *arguments: Any, **options: Any) -> float:
        return uncached_seconds(analysis, lambda: getattr(analysis, method)(*arguments, **options))

    return [
        f"{name}, {len(case.rows):,} × {len(ranked)}",
        duration(baseline),
        _cell(timed("sensitivity", first), baseline, floors[0]),
        _cell(timed("sensitivity", middle), case.baseline(middle), floors[0]),
        _cell(timed("ranking"), len(ranked) * baseline, floors[1]),
        _cell(timed("influence", first, by=second, n=_PINS), _PINS * baseline, floors[2]),
        f"{binding / baseline:.1f}",
    ]


def lines() -> Iterator[list[str]]:
    return map(_line, FLOORS)


def main() -> None:
    header = ["Rows × features", "Baseline", "Diagram, top feature", "Diagram, median feature"]
    header += ["Ranking", "Influence, top two", "Binding and first diagram, in baselines"]
    print_table("Random forests", header, lines())


if __name__ == "__main__":
    main()
