"""The bytes of a CSV or TSV file as rows of text cells."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector

from sens_widgets.app.files.limits import check_shape
from sens_widgets.app.files.rows import Rows

_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 500_000
_BATCH_ROWS = 500  # few enough that Python's garbage collector has little to look through


def split(content: bytes) -> tuple[Rows, str]:
    """The rows that are not blank, and their separator."""
    content = content.replace(b"\0", b"")  # fixed-width exports pad cells with it
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").readlines()
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it as CSV in UTF-8, or as Parquet.") from None
    sample = "".join(lines[:_SAMPLE_LINES])[:_SAMPLE_CHARACTERS]
    # Only the separator is taken: a sample cannot tell whether a later cell has quotes.
    dialect = Detector().detect(sample, delimiters=",;\t|")
    separator = (dialect and dialect.delimiter) or ","  # a single column has none
    numbers: list[int] = []
    batches = list(_batches([*lines, "\n"], separator, numbers))
    del lines
    return _packed(batches, np.array(numbers)), separator


def _batches(lines: list[str], separator: str, numbers: list[int]) -> Iterator[pa.Array]:
    """Lists of cells, a batch at a time. `numbers` gets the line that each row starts on."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    batch: list[list[str]] = []
    start = 1
    try:
        for row in reader:
            numbers.append(start)
            batch.append(row)
            start = reader.line_num + 1
            if len(batch) == _BATCH_ROWS or start > len(lines):
                check_shape(len(numbers) - 1, max(map(len, batch)))
                yield pa.array(batch, pa.list_(pa.large_string()))
                batch = []
    except csv.Error as error:
        raise ValueError(f"line {start} cannot be split ({error}). Check its quotes.") from None
    if row:  # the empty line that was added has become part of a cell
        raise ValueError(f"line {numbers[-1]} opens a quote that is not closed.")


def _packed(batches: list[pa.Array], lines: np.ndarray) -> Rows:
    lengths = np.concatenate([batch.value_lengths() for batch in batches], dtype=np.int64)
    pieces = [pc.utf8_trim_whitespace(batch.flatten()) for batch in batches]
    batches.clear()
    cells = pa.concat_arrays([*pieces, pa.array([""], pa.large_string())])
    ends = np.cumsum(lengths)
    filled = np.append(-1, np.flatnonzero(pc.not_equal(cells, "")))
    reaches = filled[np.searchsorted(filled, ends) - 1] + 1 - (ends - lengths)
    return Rows(cells, lines, ends - lengths, lengths, reaches)[reaches > 0]
