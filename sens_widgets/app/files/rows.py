"""Rows of text cells, of any lengths, packed so that a million of them are cheap to hold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from sens_widgets.app.files.cells import tidy


@dataclass(frozen=True)
class Rows:
    cells: pa.Array  # of every row, one after another, and then an empty one
    lines: np.ndarray  # for each row: the line of the file that it starts on,
    starts: np.ndarray  # its first place in `cells`,
    lengths: np.ndarray  # its number of cells,
    reaches: np.ndarray  # and that number without the blank cells at its end

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        names = ("lines", "starts", "lengths", "reaches")
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    def without(self, lines: Iterable[int]) -> Self:
        return self[~np.isin(self.lines, list(lines))]

    def by_line(self) -> dict[int, list[str]]:
        """As lists, which suits a few rows."""
        spans = zip(self.lines.tolist(), self.starts, self.lengths, strict=True)
        return {line: [*map(tidy, self.cells.slice(*span).to_pylist())] for line, *span in spans}

    def column(self, place: int) -> pd.api.extensions.ExtensionArray:
        """Empty for a row that is too short."""
        places = np.where(place < self.lengths, self.starts + place, len(self.cells) - 1)
        return pd.arrays.ArrowExtensionArray(self.cells.take(places))

    def holding(self, place: int, text: str) -> Self:
        return self[(self.column(place) == text).to_numpy(bool)]
