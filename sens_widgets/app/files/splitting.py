"""The bytes of a CSV or TSV file as rows of text cells."""

import csv
import io
from typing import NamedTuple

from clevercsv import Detector

_SAMPLE_LINES = 60


class Split(NamedTuple):
    rows: dict[int, list[str]]  # by the line that each starts on
    separator: str


def split(content: bytes) -> Split:
    try:
        text = content.decode("utf-8-sig").replace("\0", "")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not UTF-8 text. Save the table as CSV in UTF-8, or as Parquet."
        ) from None
    lines = io.StringIO(text, newline=None).readlines()
    dialect = Detector().detect("".join(lines[:_SAMPLE_LINES]), delimiters=",;\t")
    separator = (dialect and dialect.delimiter) or ","
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    rows, start = {}, 1
    try:
        for row in reader:
            rows[start], start = row, reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start} cannot be split ({error}). Check its quotes.") from None
    if rows[last := max(rows)]:  # the empty line that was added has become part of a cell
        raise ValueError(f"line {last} opens a quote that is not closed.")
    return Split(rows, separator)
