"""The teaching app's data sets, uploads and models, each within the memory of a small server."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from sens_widgets import datasets
from sens_widgets.app.failures import about
from sens_widgets.app.families import BOOSTING, FAMILIES
from sens_widgets.app.files.conventions import Ambiguous, Conventions
from sens_widgets.app.files.limits import UPLOAD_LIMITS
from sens_widgets.app.files.reading import read_cells
from sens_widgets.app.files.tables import typed_table
from sens_widgets.app.fitting import fit, usual_response, without_row_numbers
from sens_widgets.datasets.credit import CUTOFF
from sens_widgets.widgets.teaching.holder import Bind
from sens_widgets.widgets.teaching.workshop import Data, UploadQuestion, Workshop

_MOST_KEPT_CELLS = 1_000_000
_MOST_LEVELS = 500
_MOST_ANALYSED_ROWS = 5_000
_MOST_ANALYSED_VALUES = 25_000  # a row has one for each class
_LABELS = {name: name for name in datasets.NAMES} | {"credit": "credit (simulated)"}
_ANSWER_NAMES = {"point": "Point", "comma": "Comma", "dmy": "Day first", "mdy": "Month first"}


def _load(name: str) -> Data:
    X, y = datasets.load(name)
    frame = pd.concat([X, y], axis="columns")
    data = Data(name, frame, frame.columns[-1], (f"{datasets.describe(name)}.",))
    if name == "credit":  # at a cut-off of one half, hardly a loan would be declined
        return replace(data, cutoffs={data.response: CUTOFF}, family=BOOSTING)
    return data


def _read(name: str, content: bytes, answers: Mapping[str, str]) -> Data | UploadQuestion:
    notes: list[str] = []
    conventions = Conventions(**answers)
    _return_freed_memory()
    with about(name):
        try:
            cells = read_cells(name, io.BytesIO(content), notes, conventions, UPLOAD_LIMITS)
            frame = without_row_numbers(typed_table(cells, notes, conventions), notes)
        except Ambiguous as doubt:
            return _question(name, doubt)
        if frame.size > _MOST_KEPT_CELLS:
            kept = _MOST_KEPT_CELLS // len(frame.columns)
            notes.append(f"Kept a random {kept:,} of the {len(frame):,} rows.")
            frame = frame.sample(kept, random_state=0).sort_index()
        return Data(name, frame, usual_response(frame), tuple(notes))


def _return_freed_memory() -> None:
    """Arrow and numpy each keep what they have freed, and neither can use the other's."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def _question(file_name: str, doubt: Ambiguous) -> UploadQuestion:
    answers = {
        answer: f"{_ANSWER_NAMES.get(answer, answer)} ({reading})"
        for answer, reading in doubt.readings.items()
    }
    return UploadQuestion(f"{file_name}: {doubt.question}", doubt.convention, answers)


def _fit(data: Data, response: str, family: str) -> tuple[Bind, Sequence[str]]:
    _return_freed_memory()
    inputs = fit(data.frame.drop(columns=response), data.frame[response], family, _MOST_LEVELS)
    outputs = len(getattr(inputs.model, "classes_", [None]))
    most_rows = min(_MOST_ANALYSED_ROWS, _MOST_ANALYSED_VALUES // outputs)
    inputs = replace(inputs, max_rows=most_rows, threshold=data.cutoffs.get(response))
    return lambda engine: (inputs.bind(engine), None), inputs.notes


WORKSHOP = Workshop(_LABELS, list(FAMILIES), _load, _read, _fit)
