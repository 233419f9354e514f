"""The sensitivity paper's equations as plain slow loops. They share no code with the package."""

import numpy as np
import pandas as pd


def uniform_grid(cells, rho):
    """Eq. 3-4."""
    finite = [value for value in cells if np.isfinite(value)]
    interval = (max(finite) - min(finite)) / rho
    return [min(finite) + step * interval for step in range(rho)] + [max(finite)]


def set_value(rows, feature, value):
    """Eq. 5, for every row, keeping the dtype."""
    changed = rows.copy()
    changed[feature] = pd.Series([value] * len(rows), index=rows.index, dtype=rows[feature].dtype)
    return changed


def curves(predict, rows, feature, grid):
    """Eq. 6: (rows, grid, outputs)."""
    columns = [np.asarray(predict(set_value(rows, feature, value)), float) for value in grid]
    return np.stack([column.reshape(len(rows), -1) for column in columns], axis=1)


def change(before, after):
    """One output's absolute change; for several classes, half their sum."""
    total = sum(abs(b - a) for a, b in zip(before, after, strict=True))
    return total if len(before) == 1 else total / 2


def diagram(predict, rows, feature, grid):
    """Eq. 7-8."""
    swept = curves(predict, rows, feature, grid)
    return np.array(
        [
            sum(change(curve[step], curve[step + 1]) for curve in swept) / len(rows)
            for step in range(len(grid) - 1)
        ]
    )


def level_diagram(predict, rows, feature, levels):
    """For unordered categories: (values, total)."""
    swept = curves(predict, rows, feature, levels)
    own = np.asarray(predict(rows), float).reshape(len(rows), -1)
    values = [
        np.mean([change(start, curve[level]) for start, curve in zip(own, swept, strict=True)])
        for level in range(len(levels))
    ]
    return np.array(values), np.mean([max(change(a, b) for a in c for b in c) for c in swept])


def influence(predict, rows, feature, grid, by, by_values):
    """Eq. 10: (diagrams, distances, interaction)."""
    baseline = diagram(predict, rows, feature, grid)
    own_steps = np.diff(curves(predict, rows, feature, grid), axis=1)
    diagrams, moved = [], []
    for value in by_values:
        pinned = set_value(rows, by, value)
        diagrams.append(diagram(predict, pinned, feature, grid))
        steps = np.diff(curves(predict, pinned, feature, grid), axis=1)
        for own_row, row in zip(own_steps, steps, strict=True):
            moved.append(sum(change(a, b) for a, b in zip(own_row, row, strict=True)))
    distances = [sum(abs(values - baseline)) for values in diagrams]
    return np.array(diagrams), np.array(distances), np.mean(moved)
