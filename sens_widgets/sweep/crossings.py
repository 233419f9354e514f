"""Where a feature, in the user's units, crosses the trees' thresholds."""

import numpy as np

from sens_widgets.models.trees.ensemble import Encoder
from sens_widgets.sweep.engine import Crossings
from sens_widgets.sweep.kernels.layout import Packed, thresholds_of
from sens_widgets.table.columns import Column, Kind

_HALVINGS = 64


def find_crossings(
    packed: Packed, encoder: Encoder, column: Column, most: int | None = None
) -> Crossings | None:
    """None where the preprocessing hides them. With `most`, only each column's first splits."""
    made = encoder.made_from(column.name)
    if not column.numeric or not encoder.is_monotone(column.name) or packed.categorical[made].any():
        return None
    found = [np.empty((2, 0))]
    for line, matrix_column in enumerate(made):
        thresholds = thresholds_of(packed.forks_on(matrix_column))[:most]
        found.append(
            _either_side(encoder, column, line, np.unique(thresholds.astype(encoder.dtype)))
        )
    before, after = np.concatenate(found, axis=1)
    after, first = np.unique(after, return_index=True)
    return Crossings(before[first], after)


def _either_side(encoder: Encoder, column: Column, line: int, thresholds: np.ndarray) -> np.ndarray:
    def encoded(positions: np.ndarray) -> np.ndarray:
        return encoder.encode_column(column.name, column.decode(positions))[:, line]

    low, high = encoded(np.array([column.low, column.high]))
    thresholds = thresholds[(low <= thresholds) != (high <= thresholds)]
    if not len(thresholds):
        return np.empty((2, 0))

    def crossed(positions: np.ndarray) -> np.ndarray:
        return (encoded(positions) <= thresholds) != (low <= thresholds)

    # Without preprocessing, the threshold itself is the answer.
    if column.kind is Kind.INTEGER:
        guesses = np.floor(thresholds.astype(float)) + np.array([[0], [1]])
    else:
        guesses = np.array([thresholds, np.nextafter(thresholds, np.inf)], float)
    before, after = (column.snap(np.clip(guess, column.low, column.high)) for guess in guesses)
    if crossed(after).all() and not crossed(before).any():
        return np.array([before, after])

    before, after = np.full(len(thresholds), column.low), np.full(len(thresholds), column.high)
    for _ in range(_HALVINGS):
        middle = column.snap(before + (after - before) / 2)
        if ((middle == before) | (middle == after)).all():
            break
        past = crossed(middle)
        before, after = np.where(past, before, middle), np.where(past, middle, after)
    return np.array([before, after])
