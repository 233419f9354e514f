"""Spare the batched engine most of a pipeline's column-wise steps.

They run once on the rows and once on the grid. The table for each row at each grid point is then
spliced together from the two results.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.feeds import Feed
from sens_widgets.models.introspection.properties import is_stock
from sens_widgets.models.moves import MovedRows
from sens_widgets.models.preprocessing.column_traces import ColumnTrace, places_by_source
from sens_widgets.models.preprocessing.fed_traces import fed_traces
from sens_widgets.models.preprocessing.tracing import TRACED_ROWS, trace_columns


@dataclass(frozen=True, eq=False)
class Splicer:
    """A feed that makes what a pipeline's last estimator gets for some moved rows."""

    feed: Feed
    separate: list[Any]  # the first steps, which treat each column on its own
    later: list[Any]
    made_from: dict[Hashable, np.ndarray]
    recipes: list[ColumnTrace] | None  # for every column that `separate` makes, if all have one

    def __call__(self, rows: MovedRows) -> Any:
        # The originals, and then a row for each grid point, all hold moved cells: the cells that
        # they replace may be ones that a step refuses.
        count = len(rows.originals)
        points = np.arange(max(len(move.cells) for move in rows.moves))
        places = np.concatenate([np.zeros(count, np.intp), points])
        moves = [move._replace(places=places % len(move.cells)) for move in rows.moves]
        row = np.concatenate([np.arange(count), np.zeros_like(points)])
        table = self._transform(MovedRows(rows.originals, row, moves).frame())
        parts = [(self.made_from[move.name], count + move.places) for move in rows.moves]
        splice = _splice_sparse if sparse.issparse(table) else _splice_dense
        return _through(self.later, splice(table, rows.row, parts))

    def _transform(self, rows: pd.DataFrame) -> Any:
        """A step's checks of a frame can take as long as a small network, so recipes come first."""
        if self.recipes is not None:
            numbers = rows.to_numpy()
            if numbers.dtype == np.float64 and np.isfinite(numbers).all():  # nothing to refuse
                columns = dict(zip(rows.columns, numbers.T, strict=True))
                return np.column_stack([each.follow(columns[each.source]) for each in self.recipes])
        return _through(self.separate, self.feed(rows))


def find_splicer(steps: list[Any], feed: Feed, sample: pd.DataFrame) -> Splicer | None:
    """The splicer for the most steps that are column-wise and end in a matrix, if any do."""
    traces, table = fed_traces(feed, sample), feed(sample.iloc[:TRACED_ROWS])
    found = None
    for count, step in enumerate(steps, 1):
        if not is_stock(step):  # the user's own code may look across rows
            break
        try:
            traces, table = trace_columns([step], traces, table)
        except Unreadable:
            break
        if (sparse.issparse(table) or type(table) is np.ndarray) and table.ndim == 2:
            made_from = places_by_source(traces, sample.columns)
            plain = not sparse.issparse(table) and table.dtype == np.float64
            recipes = traces if plain and all(each.recipe is not None for each in traces) else None
            found = Splicer(feed, steps[:count], steps[count:], made_from, recipes)
    return found


def _through(steps: list[Any], table: Any) -> Any:
    return reduce(lambda made, step: step.transform(made), steps, table)


def _splice_dense(table: np.ndarray, row: np.ndarray, parts: list[tuple]) -> np.ndarray:
    made = np.ascontiguousarray(table).take(row, axis=0)
    for columns, places in parts:
        made[:, columns] = table[:, columns].take(places, axis=0)
    return made


def _splice_sparse(table: Any, row: np.ndarray, parts: list[tuple]) -> Any:
    table = table.tocsr()

    def only(columns: np.ndarray) -> Any:
        kept = table.copy()
        kept.data[~np.isin(kept.indices, columns)] = 0
        kept.eliminate_zeros()
        return kept

    unmoved = np.setdiff1d(np.arange(table.shape[1]), np.concatenate([c for c, _ in parts]))
    return sum((only(columns)[places] for columns, places in parts), only(unmoved)[row])
