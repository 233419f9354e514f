"""Swept rows, held as originals and changes until a model needs a frame. Each keeps its label."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.table.frames import set_cells


class Move(NamedTuple):
    """The new cells of one column."""

    name: Hashable
    cells: Any
    places: np.ndarray  # for each made row, its place in `cells`


@dataclass(frozen=True, eq=False)
class MovedRows:
    """Copies of the `originals` to which the `moves` apply. `frame` builds them."""

    originals: pd.DataFrame
    row: np.ndarray  # for each made row, its place in `originals`
    moves: Sequence[Move]

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, part: slice) -> "MovedRows":
        moves = [move._replace(places=move.places[part]) for move in self.moves]
        return MovedRows(self.originals, self.row[part], moves)

    def frame(self) -> pd.DataFrame:
        dtype, *others = {*self.originals.dtypes, *(move.cells.dtype for move in self.moves)}
        if not others and isinstance(dtype, np.dtype) and dtype.kind in "if":
            return self._one_matrix()
        made = self.originals.take(self.row)
        for name, cells, places in self.moves:
            set_cells(made, name, cells.take(places))
        return made

    def _one_matrix(self) -> pd.DataFrame:
        """A model turns this frame into an array without a copy."""
        names = self.originals.columns
        made = np.ascontiguousarray(self.originals.to_numpy()).take(self.row, axis=0)
        for name, cells, places in self.moves:
            made[:, names.get_loc(name)] = cells.take(places)
        return pd.DataFrame(made, self.originals.index.take(self.row), names, copy=False)
