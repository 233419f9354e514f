"""The interface between the methods and the engines.

A *sweep* sets a feature to each point of a grid in every row, and predicts. The predictions of one
row along the grid are its *curve*, also known as an ICE curve. An *engine* computes them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from sens_widgets.models.errors import ModelError
from sens_widgets.models.trees.ensemble import TreeSum
from sens_widgets.models.trees.links import LinkName
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import Grid

Rows = slice | np.ndarray  # positions in the table


@dataclass(frozen=True, eq=False)
class SweepRequest:
    """One sweep: a curve for each row and, in it, for each value of `pins` or each of `grids`.

    Several grids are swept one at a time, and must be a group from `Sweeper.together`; a short one
    repeats its last point. With no grid, the only point is the row itself.
    """

    grids: tuple[Grid, ...] = ()
    pins: Grid | None = None
    given: tuple[Grid, ...] = ()  # features held at one value

    @property
    def shape(self) -> tuple[int, int]:
        """(curves, points)"""
        n_curves = max(len(self.grids), 1) if self.pins is None else len(self.pins)
        return n_curves, max(map(len, self.grids), default=1)


@dataclass(eq=False)
class Curves:
    """A block of a sweep. Rows come last, so that reductions run along memory."""

    values: np.ndarray  # (outputs, curves, points, rows)
    decide: Callable[[np.ndarray], np.ndarray] | None  # None where nothing is decided
    weights: np.ndarray | None = None  # of the block's rows; None if each counts once
    from_predict: bool = False  # whether the model itself was called
    _decisions: np.ndarray | None = None

    @property
    def decisions(self) -> np.ndarray | None:
        """(curves, points, rows). Most reductions never ask."""
        if self.decide is not None and self._decisions is None:
            self._decisions = self.decide(self.values)
        return self._decisions

    def total(self, per_row: np.ndarray) -> np.ndarray:
        """The weighted sum along the last axis, the rows, for `Sweeper.means` to divide."""
        return per_row.sum(axis=-1) if self.weights is None else per_row @ self.weights


class Crossings(NamedTuple):
    """For each threshold on a feature, in order, the nearest position on either side of it."""

    before: np.ndarray
    after: np.ndarray


class RowStore(Protocol):
    """A table's rows, prepared once for an engine's sweeps."""

    @property
    def order(self) -> np.ndarray | None:
        """The positions of the rows in the order that sweeps fastest, if not the table's."""

    def take(self, rows: Rows) -> Any:
        """The rows at some positions, or a slice of `order`, in the form that the engine sweeps."""

    def together(self, grids: Sequence[Grid]) -> list[tuple[Grid, ...]]:
        """The grids, in the groups that one request can sweep."""


class Engine(Protocol):
    """Computes sweeps. It holds the model and no rows, so that it travels to a worker once.

    A method asks what an engine can do, and never for its name.
    """

    name: str  # for readers only
    seconds_per_prediction: float
    multithreaded: bool  # a sweep spreads over the cores by itself
    calls_model: bool  # each row and grid point costs a prediction; otherwise points are cheap
    self_contained: bool  # it holds a copy of all that it needs, so a refit does not reach it

    @property
    def link(self) -> LinkName:
        """The scale on which the model adds up its terms. Every engine gives the same answer."""

    @property
    def trees(self) -> TreeSum | None:
        """The model as one sum of trees, if it is one. Not available on a cluster's worker."""

    def check_predictions(self) -> None:
        """Raise if the model no longer gives the predictions that the engine saw on binding."""

    def store(self, rows: pd.DataFrame) -> RowStore:
        """Prepare a table's rows."""

    def blocks(self, n_rows: int, n_points: int, alone: bool) -> list[slice]:
        """The rows, in blocks that suit a sweep of each over this many points.

        A job that runs `alone` has no others to keep the cores busy.
        """

    def plan(self, request: SweepRequest) -> Any:
        """The work on a request that all blocks share."""

    def sweep(self, plan: Any, rows: Any, /) -> Curves:
        """The curves of some rows from `RowStore.take`, for a request from `plan`."""

    def crossings(self, column: Column) -> Crossings | None:
        """Every place in a numeric feature's range where the prediction can change, if known."""

    def direction(self, column: Column) -> int | None:
        """1 if the last output never falls as a numeric feature rises, and -1 if it never rises.

        It holds for every row, throughout the usual range; 0 means no effect, and None that it is
        not known. Only a model with one output or two classes has directions.
        """


def changed_model(name: str) -> ModelError:
    return ModelError(
        f"The {name} has been refitted or changed since this Analysis was made. "
        "Make a new Analysis for the new model."
    )


def even_blocks(n_units: int, most: int) -> int:
    """The size of equal blocks of at most `most` units: an even number of them, to share out."""
    n_blocks = -(-n_units // max(most, 1))
    return -(-n_units // (n_blocks + n_blocks % 2))


def slices(start: int, stop: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def blocks_in_batches(n_rows: int, batch: int, size: int) -> list[slice]:
    """Blocks of at most `size` rows, none of which spans two batches of `batch` rows."""
    return [
        slice(first, min(first + size, start + batch, n_rows))
        for start in range(0, n_rows, batch)
        for first in range(start, min(start + batch, n_rows), size)
    ]
