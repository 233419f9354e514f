"""Columns of nothing but bare numbers, which are most of a large file, read all at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sens_widgets.app.files.cells import GAPS
from sens_widgets.app.files.numbers import read_numbers

_GAPS = pa.array(sorted(GAPS))
_SAMPLE_CELLS = 20


@dataclass(frozen=True)
class Plain:
    values: np.ndarray
    mark: str | None  # the decimal mark, if any cell has one


def read_plain(cells: pd.Series) -> Plain | None:
    """None if any cell needs thought, or the first few leave the decimal mark in doubt."""
    texts = pa.array(cells, pa.large_string(), from_pandas=True)
    texts = pc.if_else(pc.is_in(pc.ascii_lower(texts), _GAPS), None, texts)
    marked = {mark: pc.filter(texts, pc.match_substring(texts, mark)) for mark in ".,"}
    marks = [mark for mark, own in marked.items() if len(own)]
    mark = read_numbers(marked[marks[0]][:_SAMPLE_CELLS].to_pylist()).mark if marks else None
    if marks and marks != [mark]:
        return None
    try:
        values = pc.cast(pc.replace_substring(texts, ",", "."), pa.float64())
    except pa.ArrowInvalid:
        return None
    return Plain(np.array(values), mark)
