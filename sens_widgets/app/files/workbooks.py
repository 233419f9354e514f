"""A sheet of an Excel or OpenDocument workbook as rows of text cells."""

import signal
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sens_widgets.app.files.conventions import Ambiguous
from sens_widgets.app.files.limits import Limits
from sens_widgets.app.files.rows import NumberedRow, Rows, pack
from sens_widgets.table.checks import listing, suggestion

_LEAST_ROWS = 3  # and two columns: anything less is a cover page or a note
_TRIAL = """
import io, resource, sys
from python_calamine import SheetVisibleEnum, load_workbook
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
workbook = load_workbook(io.BytesIO(sys.stdin.buffer.read()))
for sheet in workbook.sheets_metadata:
    if sheet.visible == SheetVisibleEnum.Visible:
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
"""
_STRAY = "If a stray cell lies far from the table (Ctrl+End goes there), delete it."
_TOO_LARGE = f"a sheet is too large to load. {_STRAY} Otherwise save the table as CSV."


def read_sheet(file: IO[bytes], name: str | None, limits: Limits, notes: list[str]) -> Rows:
    """The sheet called `name`, or else the only one that holds a table."""
    if zipfile.is_zipfile(file):
        limits.check_bytes(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
    if limits.sheet_megabytes and not _loads_within(file, limits.sheet_megabytes):
        raise ValueError(_TOO_LARGE)
    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            names = workbook.sheet_names
            if name is None:
                name = _only_table(workbook) if names[1:] else names[0]
            elif name not in names:
                raise ValueError(f"there is no sheet {name!r}. {suggestion(name, names)}")
            if names[1:]:
                notes.append(f"Read the sheet {name!r}.")
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.width > limits.columns:
                raise ValueError(f"its cells span over {limits.columns:,} columns. {_STRAY}")
            return pack(_rows(sheet), limits)
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):
            raise ValueError(_TOO_LARGE) from None
        raise ValueError(f"it cannot be read as a workbook ({error}).") from None


def _loads_within(file: IO[bytes], megabytes: float) -> bool:
    """Try it in a process that is allowed no more memory, as only Linux can enforce.

    calamine holds every blank up to a sheet's last cell, and tells the size only afterwards.
    One stray cell can make that gigabytes.
    """
    if sys.platform != "linux":
        return True
    file.seek(0)
    command = [sys.executable, "-P", "-c", _TRIAL, f"{megabytes * 10**6:.0f}"]
    trial = subprocess.run(command, input=file.read(), capture_output=True, check=False)
    return trial.returncode != -signal.SIGABRT  # other faults are told when it is read for good


def _only_table(workbook: CalamineWorkbook) -> str:
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    tables = {}
    for name in shown:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height >= _LEAST_ROWS and sheet.width > 1:
            first = next(([*filter(None, row)] for _, row in _rows(sheet)), [])
            tables[name] = f"{sheet.height:,} rows, from {listing(islice(first, 3))}"
    if len(tables) > 1:
        raise Ambiguous("several sheets hold a table. Which is meant?", "sheet", tables)
    return next(iter(tables), workbook.sheet_names[0])


def _rows(sheet: CalamineSheet) -> Iterator[NumberedRow]:
    """The rows that are not blank."""
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        if row.count("") < len(row):
            yield number, [*map(_text, row)]


def _text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    text = f"{value:.15g}"  # the digits that a spreadsheet keeps
    # A number is never in doubt, so 1.234 must not look as if it had a thousands mark.
    return f"{text}0" if text[-4:-3] == "." else text
