"""A diagram of each kind of model, against one call of that model's own predict."""

import time
from typing import Any

import sens_widgets as sw
from benchmarks import zoo
from benchmarks.timing import baseline_seconds, duration, print_table, uncached_seconds

_BUDGET = 0.5  # seconds for each measurement


def _strongest(analysis: sw.Analysis) -> Any:
    """The feature that the model leans on most, among those with many steps."""
    columns = [column for column in analysis.table.columns.values() if column.has_peak]
    return analysis.sample(50).ranking([column.name for column in columns], rho=10).features[0]


def _diagram(case: zoo.Case) -> tuple[list[Any], float, float, float]:
    """The table's first cells, the baseline's time, ours, and the cores that we keep busy."""
    analysis = sw.Analysis(case.model, case.X)
    feature = _strongest(analysis)
    grid = analysis.sensitivity(feature).grid
    predict = getattr(case.model, "predict_proba", case.model.predict)
    baseline = baseline_seconds(predict, case.X, feature, grid)
    time.sleep(0.2)  # the baseline's OpenMP and BLAS threads spin for a moment after their work
    cpu, wall = time.process_time(), time.perf_counter()
    ours = uncached_seconds(analysis, lambda: analysis.sensitivity(feature), _BUDGET)
    cores = (time.process_time() - cpu) / (time.perf_counter() - wall)
    swept = f"{feature}, {len(case.X):,} x {len(grid)}"
    return (
        [case.name, analysis.engine, swept, duration(baseline), duration(ours)],
        baseline,
        ours,
        cores,
    )


def main() -> None:
    header = ["Model", "Engine", "Feature, rows x points", "Own predict", "Diagram"]
    print_table(
        "Boosted trees (floor: 20 times faster)",
        [*header, "Times faster"],
        (
            [*cells, f"{baseline / ours:.0f}"]
            for cells, baseline, ours, _ in map(_diagram, zoo.boosted())
        ),
    )
    print_table(
        "Other models (ceiling: 1.1 times their own predict)",
        [*header, "Share of its time", "Cores busy"],
        (
            [*cells, f"{ours / baseline:.2f}", f"{cores:.1f}"]
            for cells, baseline, ours, cores in map(_diagram, zoo.without_trees())
        ),
    )


if __name__ == "__main__":
    main()
