"""Hand rows to a model in the container that it expects. Each call makes a copy it may edit."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.table.frames import is_polars

Feed = Callable[[pd.DataFrame], Any]


@dataclass(frozen=True)
class PandasFeed:
    names: tuple[Hashable, ...] | None = None  # the model's names, where they are not the rows'

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.names is None:
            return rows.copy()
        return rows.copy().set_axis(list(self.names), axis=1).infer_objects()


@dataclass(frozen=True)
class ArrayFeed:
    text: bool = False  # the user's array has a string dtype

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        dtypes = set(rows.dtypes)
        if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
            return rows.to_numpy(copy=True)
        if all(dtype.kind in "iufb" for dtype in dtypes) and dtypes != {np.dtype(bool)}:
            return rows.to_numpy(float, copy=True, na_value=np.nan)
        cells = rows.to_numpy(copy=True)
        return cells.astype(str) if self.text else cells


@dataclass(frozen=True)
class PolarsFeed:
    schema: dict[str, Any]  # the polars dtypes to restore
    keep_nan: frozenset[str] = frozenset()  # float columns whose gaps are NaN rather than null

    def __call__(self, rows: pd.DataFrame) -> Any:
        import polars

        columns = [
            polars.from_pandas(cells, nan_to_null=name not in self.keep_nan).alias(str(name))
            for name, cells in rows.items()
        ]
        return polars.DataFrame(columns).cast(self.schema)  # type: ignore[arg-type]


def feed_like(table: Any, inputs: tuple[Hashable, ...]) -> Feed:
    """The container that the user gave."""
    if is_polars(table):
        floats = [name for name in inputs if table.schema[name].is_float()]
        keep_nan = frozenset(str(name) for name in floats if table[name].is_nan().any())
        return PolarsFeed({str(name): table.schema[name] for name in inputs}, keep_nan)
    if isinstance(table, pd.DataFrame):
        return PandasFeed()
    return ArrayFeed(text=isinstance(table, np.ndarray) and table.dtype.kind == "U")
