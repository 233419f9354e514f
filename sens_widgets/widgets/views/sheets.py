"""The lists of cliffs, pairs and rows, as tables for a reader."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sens_widgets.comparison import Comparison
from sens_widgets.methods.cliffs import Cliffs
from sens_widgets.methods.fragile import FragileRows
from sens_widgets.methods.listed import percent
from sens_widgets.methods.moving import MovingRows
from sens_widgets.methods.pairs import Pairs
from sens_widgets.methods.pictures.sensitivity import WEAK_SUPPORT
from sens_widgets.table.columns import number_text
from sens_widgets.widgets.listing import Sheet

Columns = dict[str, Sequence[str]]

_CLIFFS_KEY = (
    "The jump is a mean over all rows. Plausible: the rows that could really have that value; "
    "sparse where under 1% of the data lie on one side."
)
_PAIRS_KEY = (
    "Strength: how much the diagram changes when the other feature is pinned. "
    "Interaction also counts changes of direction."
)
_MOVING_KEY = "Travel adds up every rise and fall in the range, so a spike counts too."


def cliffs_sheet(result: Cliffs, title: str, classifies: bool) -> Sheet:
    lines = result.lines
    where: Columns = {"Feature": [str(c.feature) for c in lines], "At": [c.place for c in lines]}
    numbers: Columns = {
        "Mean jump": [number_text(c.jump) for c in lines],
        "Rows hit": [percent(c.share) for c in lines],
        **({"Flips": [percent(c.flips) for c in lines]} if classifies else {}),
        "Plausible": ["sparse" if c.sparse else percent(c.support) for c in lines],
    }
    faint = [at for at, c in enumerate(lines) if c.sparse or c.support < WEAK_SUPPORT]
    return _sheet(
        title, result.summary, where, numbers, _rules(lines), faint=faint, key=_CLIFFS_KEY
    )


def changes_sheet(result: Comparison) -> Sheet:
    lines = result.lines
    where: Columns = {
        "Feature": [str(c.feature) for c in lines],
        "At": [c.place for c in lines],
        "Cliff": [c.status for c in lines],
    }
    numbers: Columns = {
        "Other model": [_number(c.jump_before) for c in lines],
        "This model": [_number(c.jump_after) for c in lines],
        "Rows hit": [percent(c.share) for c in lines],
    }
    title, faint = "Cliffs since the other model", [at for at, c in enumerate(lines) if c.sparse]
    return _sheet(title, result.summary, where, numbers, _rules(lines), faint=faint)


def pairs_sheet(result: Pairs) -> Sheet:
    lines = result.lines
    names: Columns = {
        "Sensitivity to": [str(pair.feature) for pair in lines],
        "Depends on": [str(pair.by) for pair in lines],
    }
    numbers: Columns = {
        "Strength": [number_text(pair.strength) for pair in lines],
        "Interaction": [number_text(pair.interaction) for pair in lines],
    }
    return _sheet("Strongest pairs", result.summary, names, numbers, {}, key=_PAIRS_KEY)


def moving_sheet(result: MovingRows) -> Sheet:
    lines, column = result.lines, result.points.column
    own = column.encode(pd.Series([line.value for line in lines], dtype=object))
    numbers: Columns = {
        "Own value": [column.text(position) for position in own],
        "At the start": [number_text(line.at_start) for line in lines],
        "At the end": [number_text(line.at_end) for line in lines],
        "Travel": [number_text(line.travel) for line in lines],
    }
    rows: Columns = {"Row": [str(line.row) for line in lines]}
    title = "Rows that move most in the range"
    return _sheet(title, result.summary, rows, numbers, _flips(lines), key=_MOVING_KEY)


def fragile_sheet(result: FragileRows, chosen: int) -> Sheet:
    lines = result.lines
    moves: Columns = {
        "Row": [str(line.row) for line in lines],
        "Feature": [str(line.feature) for line in lines],
        "Move": [line.move for line in lines],
    }
    numbers: Columns = {
        "Before": [number_text(line.prediction) for line in lines],
        "After": [number_text(line.new_prediction) for line in lines],
        "Change": [number_text(line.change) for line in lines],
    }
    note = f"Real rows, each with one small move and its {result.measured}. Click one to see why."
    return _sheet("Fragile rows", note, moves, numbers, _flips(lines), chosen=chosen)


def _sheet(
    title: str, note: str, first: Columns, numbers: Columns, last: Columns, **marks: Any
) -> Sheet:
    columns = first | numbers | last
    rows = list(zip(*columns.values(), strict=True))
    return Sheet(title, note, list(columns), rows, list(numbers), **marks)


def _rules(lines: Sequence[Any]) -> Columns:
    return {"Which rows": [line.rule for line in lines]} if any(c.rule for c in lines) else {}


def _flips(lines: Sequence[Any]) -> Columns:
    flips = ["flips" if line.flipped else "" for line in lines]
    return {"Decision": flips} if any(flips) else {}


def _number(value: float) -> str:
    return "–" if pd.isna(value) else number_text(value)
