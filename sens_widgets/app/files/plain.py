"""Columns of nothing but bare numbers, which are most of a large file, read all at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sens_widgets.app.files.cells import GAPS

_GAPS = pa.array(sorted(GAPS))
_BARE = r"^-?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?$"
_MAYBE_THOUSANDS = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}([eE]|$)"


@dataclass(frozen=True)
class Plain:
    values: np.ndarray
    mark: str | None  # the decimal mark, if any cell has one


def read_plain(cells: pd.Series) -> Plain | None:
    """None if any cell needs thought, or the column leaves its decimal mark in doubt."""
    texts = pa.array(cells, pa.large_string(), from_pandas=True)
    bare = pc.match_substring_regex(texts, _BARE)
    others = pc.ascii_lower(pc.filter(texts, pc.invert(bare)))
    if not pc.all(pc.is_in(others, _GAPS), min_count=0).as_py():
        return None
    texts, marks = pc.if_else(bare, texts, None), []
    for mark in ".,":
        if len(marked := pc.filter(texts, pc.match_substring(texts, mark))):
            if marks or pc.all(pc.match_substring_regex(marked, _MAYBE_THOUSANDS)).as_py():
                return None
            marks.append(mark)
    if marks == [","]:
        texts = pc.replace_substring(texts, ",", ".")
    return Plain(np.array(pc.cast(texts, pa.float64())), marks[0] if marks else None)
