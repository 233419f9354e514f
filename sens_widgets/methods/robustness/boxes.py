"""Each row's box, which is all that its features can reach, and the noise that is drawn in it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.compiling import njit
from sens_widgets.core.budgets import Budget
from sens_widgets.models.moves import Move, MovedRows
from sens_widgets.table.columns import Column, Kind
from sens_widgets.table.frames import cells_of


class Boxes(NamedTuple):
    """Positions, each (rows, moving features). A cell that cannot move has `low == high` or NaN."""

    own: np.ndarray
    low: np.ndarray
    high: np.ndarray
    phases: np.ndarray  # see `Noise`

    def part(self, rows: slice) -> "Boxes":
        return Boxes(*(each[rows] for each in self))


class SearchOutcome(NamedTuple):
    """What a search found for a block of rows.

    Along their last axis, `values` and `decisions` hold: the row itself, its draws, the best point
    for each goal, and the points of the first two goals with each feature in turn put back. Those
    two goals are the extremes of the output that is shown, in either order.
    """

    values: np.ndarray  # (outputs, rows, points)
    decisions: np.ndarray | None  # (rows, points), by the model's own rule
    points: np.ndarray  # (rows, goals, features)
    exact: np.ndarray  # (rows,): the extremes are proven
    settled: np.ndarray  # (rows,): if none of the points flips the decision, no point does
    rounded: np.ndarray  # (rows,): the model's own predict may differ in the last digits
    leeway: np.ndarray | float = 0.0  # (rows,): and by this much, where a steep link magnifies that
    bounds: np.ndarray | None = None  # (rows, 2): the output with the cut-off stays between these


class Noise(NamedTuple):
    """Uniform draws that depend only on the seed, the features' names and the row's own values.

    So two models get the same draws for a row, wherever it stands in the table. All rows share
    one Latin hypercube, which each turns by phases of its own (a Cranley-Patterson rotation).
    """

    seeds: np.ndarray  # (features,)
    strata: np.ndarray  # (features, draws), in [0, 1)
    whole: np.ndarray  # (features,)

    @classmethod
    def of(cls, columns: Sequence[Column], n_draws: int, random_state: int) -> "Noise":
        texts = (f"{random_state} {column.name}".encode() for column in columns)
        seeds = [int.from_bytes(blake2b(text, digest_size=8).digest()) for text in texts]
        orders = [np.random.default_rng(seed).permutation(n_draws) for seed in seeds]
        strata = np.array(orders, float).reshape(len(seeds), n_draws) / max(n_draws, 1)
        whole = np.array([column.kind is Kind.INTEGER for column in columns], bool)
        return cls(np.array(seeds, np.uint64), strata, whole)

    @property
    def n_draws(self) -> int:
        return self.strata.shape[1]

    def phases(self, own: np.ndarray) -> np.ndarray:
        hashes = pd.util.hash_array((own.view(np.uint64) ^ self.seeds).ravel())
        return (hashes >> np.uint64(11)).reshape(own.shape) / 2.0**53

    def draws(self, boxes: Boxes) -> np.ndarray:
        """(rows, draws, features)"""
        return _draws(boxes, self.strata, self.whole)


def boxes_of(rows: pd.DataFrame, budgets: Sequence[Budget], noise: Noise) -> Boxes:
    own, low, high = np.empty((3, len(rows), len(budgets)))
    for feature, budget in enumerate(budgets):
        own[:, feature] = values = budget.column.encode(rows[budget.column.name])
        low[:, feature], high[:, feature] = budget.bounds(values)
    return Boxes(own, low, high, noise.phases(own))


@njit(cache=True, nogil=True)
def draw(low: float, high: float, whole: bool, stratum: float, phase: float) -> float:
    share = stratum + phase - (stratum + phase >= 1)
    return min(low + (np.floor(share * (high - low + 1)) if whole else share * (high - low)), high)


@njit(cache=True, nogil=True)
def _draws(boxes: Boxes, strata: np.ndarray, whole: np.ndarray) -> np.ndarray:
    drawn = np.empty((len(boxes.own), strata.shape[1], len(strata)))
    for row, at, feature in np.ndindex(drawn.shape):
        low, high, phase = (
            boxes.low[row, feature], boxes.high[row, feature], boxes.phases[row, feature]
        )  # fmt: skip
        moved = draw(low, high, whole[feature], strata[feature, at], phase)
        drawn[row, at, feature] = moved if low < high else low
    return drawn


def moved_rows(
    rows: pd.DataFrame, columns: Sequence[Column], copies: np.ndarray, positions: np.ndarray
) -> pd.DataFrame:
    """The rows at `copies`, with `columns` at `positions`, which is (copies, columns)."""
    moves = [_move(rows, column, copies, positions[:, at]) for at, column in enumerate(columns)]
    return MovedRows(rows, copies, moves).frame()


def _move(rows: pd.DataFrame, column: Column, copies: np.ndarray, positions: np.ndarray) -> Move:
    """A cell that stays is copied, since a position loses None and the digits of huge integers."""
    own = rows[column.name]
    moved = np.flatnonzero((positions != column.encode(own)[copies]) & ~np.isnan(positions))
    new = pd.Series(column.decode(positions[moved]), dtype=own.dtype)
    places = copies.copy()
    places[moved] = len(own) + np.arange(len(moved))
    return Move(column.name, cells_of(pd.concat([own, new]) if len(new) else own), places)
