"""Frames as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\n]")
_NEGATIVE_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def to_csv(frame: pd.DataFrame) -> str:
    """A frame as CSV text, with its index if that has a name.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Examples
    --------
    >>> print(to_csv(pd.DataFrame({"name": ["=1+1"], "change": [-2.5]})), end="")
    name,change
    '=1+1,-2.5
    """
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = {place: _inert_cells(cells) for place, (_, cells) in enumerate(frame.items())}
    header = [_inert(str(name)) for name in frame.columns]
    return pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\n")


def _inert_cells(cells: pd.Series) -> Any:
    if cells.dtype.kind in "biufM":
        return cells.array
    return pd.array([_inert(cell) for cell in cells], dtype=object)


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # A bare carriage return is written without quotes, and would start a new row.
    text = re.sub(r"\r\n?", "\n", cell)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
