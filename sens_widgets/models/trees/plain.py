from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd


class PlainEncoder:
    """Each column is a matrix column."""

    def __init__(self, inputs: Any, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self._places = {name: np.array([place]) for place, name in enumerate(inputs)}

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return rows.to_numpy(self.dtype, na_value=np.nan)

    def made_from(self, name: Hashable) -> np.ndarray:
        return self._places[name]

    def encode_column(self, name: Hashable, cells: Any) -> np.ndarray:
        if not isinstance(cells, np.ndarray):
            cells = cells.to_numpy(float, na_value=np.nan)
        return cells.astype(self.dtype)[:, None]

    def is_monotone(self, name: Hashable) -> bool:
        return True
