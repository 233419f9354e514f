"""The row that the What-if view is about. Several rows may have its label."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.analysis import Analysis
from sens_widgets.methods.robustness.what_if import WhatIf
from sens_widgets.widgets.explorer.analysis_pair import AnalysisPair
from sens_widgets.widgets.explorer.state import ExplorerState


class ChosenRow:
    """The row of a request, and the new values that the request gives it."""

    def __init__(self, subject: AnalysisPair, request: ExplorerState) -> None:
        self._subject, self._output = subject, request.output
        index = subject.analysis.table.rows.index
        self.label = _label_at(index, 0) if request.what_if_row is None else request.what_if_row
        places = index.get_indexer_for([self.label])
        self.place = int(places[min(request.what_if_repeat, len(places) - 1)])
        self.edits: dict[Hashable, Any] = request.what_if_values or {}
        self._repeated = len(places) > 1

    def own_position(self, feature: Hashable) -> float:
        cell = self._subject.table_with(feature).rows[feature].iloc[self.place : self.place + 1]
        return float(self._subject.column(feature).encode(cell)[0])

    def edited_position(self, feature: Hashable) -> float:
        if feature not in self.edits:
            return self.own_position(feature)
        return self._subject.positions(feature, [self.edits[feature]])[0]

    def what_if(self, analysis: Analysis, *, edited: bool = True, output: Any = None) -> WhatIf:
        """The answer for this row, about `output` or else the request's."""
        read = analysis.table.columns
        values = {name: value for name, value in self.edits.items() if edited and name in read}
        rows = analysis.take([self.place]) if self._repeated else analysis
        output = self._output if output is None else output
        return rows.what_if(self.label, values=values or None, output=output)


def options_for_place(index: pd.Index, place: int) -> dict[str, Any]:
    """The options that choose the row at a position."""
    label = _label_at(index, place)
    repeat = np.count_nonzero(index.get_indexer_for([label]) < place)
    return {"what_if_row": label, "what_if_repeat": int(repeat)}


def repeat_with(rows: pd.DataFrame, label: Hashable, cells: pd.Series) -> int:
    """Which of the rows with a label has these cells; the first, if none has."""
    places = enumerate(rows.index.get_indexer_for([label]))
    return next((repeat for repeat, place in places if rows.iloc[place].equals(cells)), 0)


def _label_at(index: pd.Index, place: int) -> Hashable:
    return index[place : place + 1].tolist()[0]
