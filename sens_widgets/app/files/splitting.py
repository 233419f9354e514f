"""A CSV or TSV file as rows of text cells, read a line at a time."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from sens_widgets.app.files.conventions import Ambiguous
from sens_widgets.app.files.limits import Limits
from sens_widgets.app.files.rows import NumberedRow, Rows, pack

_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 500_000
_LONGEST_LINE = 10_000_000
_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "mac_roman": "Mac",
    "cp932": "Japanese",
    "gbk": "Chinese",
}
_FOREIGN_CELL = re.compile(r"[^,;\t|\r\n\"]{0,20}[^\0-\x7f][^,;\t|\r\n\"]{0,20}")


def split(file: IO[bytes], encoding: str | None, limits: Limits) -> tuple[Rows, str]:
    """The rows that are not blank, and their separator."""
    from clevercsv import Detector  # slow to import, and a page opens without it

    try:
        with io.TextIOWrapper(file, encoding or "utf-8") as text:
            lines = _lines(text, limits)
            top = [line.removeprefix("\ufeff") for line in islice(lines, _SAMPLE_LINES)]
            # Only the separator is taken: a sample cannot tell whether a later cell has quotes.
            dialect = Detector().detect("".join(top)[:_SAMPLE_CHARACTERS], delimiters=",;\t|")
            separator = (dialect and dialect.delimiter) or ","  # a single column has none
            return pack(_rows(chain(top, lines), separator), limits), separator
    except UnicodeDecodeError as error:
        raise _which_encoding(error, encoding or "UTF-8") from None


def _lines(text: IO[str], limits: Limits) -> Iterator[str]:
    size = 0
    while line := text.readline(_LONGEST_LINE):
        size += len(line)
        limits.check_bytes(size)
        if len(line) == _LONGEST_LINE:
            raise ValueError(f"it has a line of over {_LONGEST_LINE:,} characters.")
        yield line.replace("\0", "")  # fixed-width exports pad cells with it


def _rows(lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    start = last_start = 1
    try:
        for row in reader:
            yield start, row
            last_start, start = start, reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start} cannot be split ({error}). Check its quotes.") from None
    if row:  # the empty line that was added has become part of a cell
        raise ValueError(f"line {last_start} opens a quote that is not closed.")


def _which_encoding(error: UnicodeDecodeError, tried: str) -> Ambiguous:
    """Shows the cell that could not be decoded as each usual encoding reads it."""
    start = error.object.rfind(b"\n", 0, error.start) + 1
    sample = error.object[max(start, error.start - 20) : error.start + 40]
    is_utf16 = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    readings = {}
    for encoding, title in ({"utf-16": "Unicode text"} if is_utf16 else _CODE_PAGES).items():
        text = sample.decode(encoding, "replace")
        cell = found[0] if (found := _FOREIGN_CELL.search(text)) else text
        if "\ufffd" not in cell:
            readings[encoding] = f"{title}: {cell.strip()!r}"
    readings = readings or {"latin-1": repr(sample.decode("latin-1"))}
    return Ambiguous(f"it is not {tried} text. Which encoding is it in?", "encoding", readings)
