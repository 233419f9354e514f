"""Find the table among a file's rows: its header, and its body without titles and totals."""

import re
from collections import Counter
from itertools import islice

import pandas as pd

from sens_widgets.app.files.cells import is_figure, is_gap, tidy
from sens_widgets.table.checks import listing

Rows = dict[int, list[str]]

_TOP_ROWS = 30  # where the header may be
_SAMPLE_ROWS = 200
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totaal|average|mean)\s?:?")


def text_table(rows: Rows, notes: list[str]) -> pd.DataFrame:
    """The cells under the header, indexed by line. Without a header the columns are numbers."""
    rows = {line: row for line, row in rows.items() if any(map(str.strip, row))}
    if not rows:
        raise ValueError("the file is empty.")
    sample = {line: list(map(tidy, row)) for line, row in islice(rows.items(), _SAMPLE_ROWS)}
    numeric = _numeric_places(list(sample.values()))
    top, has_header = _find_top(sample, numeric)
    _leave_out(rows, [line for line in sample if line < top], "above the table", notes)
    header = rows.pop(top) if has_header else None
    width = len(rows[top] if header is None else header)
    repeats = [line for line, row in rows.items() if row == header]
    _leave_out(rows, repeats, "the header again", notes)
    if header is not None:
        _leave_out(rows, _units(sample, top, numeric), "units", notes)
    _leave_out(rows, _footer(rows, width, numeric), "a total or a remark", notes)
    if not rows:
        raise ValueError("the file has a header but no rows.")
    return _named(_rectangle(rows, width, notes), header)


def _leave_out(rows: Rows, lines: list[int], why: str, notes: list[str]) -> None:
    if lines:
        start = next(filter(None, map(tidy, rows[min(lines)])))[:40]
        which = f"line{'s' if len(lines) > 1 else ''} {listing(sorted(lines), most=5)}"
        notes.append(f"Left out {which} ({why}: {start!r}).")
    for line in lines:
        del rows[line]


def _numeric_places(rows: list[list[str]]) -> set[int]:
    """The columns that hold mostly numbers or dates."""
    figures: Counter[int] = Counter()
    filled: Counter[int] = Counter()
    for row in rows[len(rows) // 4 :]:
        filled.update(place for place, cell in enumerate(row) if not is_gap(cell))
        figures.update(place for place, cell in enumerate(row) if is_figure(cell))
    return {place for place, count in figures.items() if count > filled[place] / 2}


def _words(row: list[str], places: set[int]) -> set[str]:
    cells = (row[place] for place in places if place < len(row))
    return {cell for cell in cells if not is_gap(cell) and not is_figure(cell)}


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _find_top(sample: Rows, numeric: set[int]) -> tuple[int, bool]:
    """The table's first line, and whether that is a header."""
    top = dict(islice(sample.items(), _TOP_ROWS))
    usual = sorted(map(_filled, sample.values()))[len(sample) // 2]
    full = [line for line, row in top.items() if _filled(row) > usual / 2] or list(top)
    # A header has words where the rows below have numbers, and no row of data comes before it.
    best = max(full, key=lambda line: (len(_words(top[line], numeric)), len(set(top[line]) - {""})))
    above = (top[line] for line in full if line < best)
    after_data = any(_filled(row) >= usual and not _words(row, numeric) for row in above)
    if _words(top[best], numeric) and not after_data:
        return best, True
    first = next((line for line in full if _filled(top[line]) >= usual), full[0])
    if numeric:
        return first, _counts_up([cell for cell in top[first] if is_figure(cell)])
    return first, not _recurs(first, sample, set(range(len(top[first]))))


def _counts_up(cells: list[str]) -> bool:
    """Whether these are names such as 0, 1, 2 or 2019, 2020, 2021."""
    if len(cells) < 3 or not all(map(str.isdecimal, cells)):
        return False
    return [int(cell) - int(cells[0]) for cell in cells] == list(range(len(cells)))


def _recurs(line: int, sample: Rows, places: set[int]) -> bool:
    """Whether most of a row's cells in these columns come again below it, as data would."""
    row = sample[line]
    below = [other for later, other in sample.items() if later > line and other != row]
    own = [place for place in places if place < len(row) and row[place]]
    again = sum(any(other[p : p + 1] == [row[p]] for other in below) for p in own)
    return again > len(own) / 2


def _units(sample: Rows, header: int, numeric: set[int]) -> list[int]:
    line = next((line for line in sample if line > header), None)
    if line is None or not _words(row := sample[line], numeric) or row == sample[header]:
        return []
    has_number = any(is_figure(row[place]) for place in numeric if place < len(row))
    return [] if has_number or _recurs(line, sample, set(range(len(row)))) else [line]


def _footer(rows: Rows, width: int, numeric: set[int]) -> list[int]:
    lines = []
    for line in reversed(rows):
        row = list(map(tidy, rows[line]))
        place, first = next((place, cell) for place, cell in enumerate(row) if cell)
        remark = _filled(row) == 1 and (width > 2 or len(row) < width) and not is_figure(first)
        is_total = _SUMMARY.fullmatch(first) and (
            place in numeric
            or sum(other[place : place + 1] == [first] for other in rows.values()) <= 1
        )
        if not (remark or is_total):
            break
        lines.append(line)
    return lines


def _rectangle(rows: Rows, width: int, notes: list[str]) -> pd.DataFrame:
    uneven = {line: row for line, row in rows.items() if len(row) != width}
    for line, row in uneven.items():
        if any(map(str.strip, row[width:])):
            raise ValueError(
                f"line {line} has {len(row)} cells, but the table has {width} columns. "
                "Name every column, and put quotes around a cell that holds the separator."
            )
        rows[line] = (row + [""] * width)[:width]
    if short := [line for line, row in uneven.items() if len(row) < width]:
        notes.append(f"Cells are missing from the end of line {listing(short, most=5)}.")
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="line"), dtype=object)


def _named(cells: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    names = [" ".join(tidy(name).split()) for name in header or [""] * cells.shape[1]]
    kept = [p for p, name in enumerate(names) if name or any(map(str.strip, cells[p].to_numpy()))]
    if header is None:
        return cells[kept]
    names = [names[place] or f"Unnamed: {place}" for place in kept]  # as pandas calls them
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"several columns are called {listing(repeated)}. Rename them.")
    return cells[kept].set_axis(names, axis="columns")
