"""The one matrix that all the members of a model read.

Members that preprocess the rows alike share its columns; the others get columns of their own.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.failures import model_errors
from sens_widgets.models.feeds import Feed
from sens_widgets.models.introspection.properties import is_stock
from sens_widgets.models.preprocessing.column_traces import ColumnTrace, TracedStep
from sens_widgets.models.preprocessing.encoder import ColumnEncoder
from sens_widgets.models.preprocessing.fed_traces import fed_traces
from sens_widgets.models.preprocessing.input_conversion import InputConversion
from sens_widgets.models.preprocessing.tracing import TRACED_ROWS, trace_columns
from sens_widgets.models.trees.ensemble import Encoder
from sens_widgets.table.columns import Column


@dataclass(frozen=True, eq=False)
class ChosenColumns(TracedStep):
    """The columns that one member of a bagging ensemble was fitted on."""

    places: np.ndarray

    def transform(self, table: Any) -> Any:
        return table[:, self.places]

    def traces_after(self, traces: list[ColumnTrace]) -> list[ColumnTrace]:
        return [traces[place] for place in self.places]


class _Section(NamedTuple):
    """The columns that one preprocessing makes."""

    steps: Sequence[Any]
    conversion: InputConversion
    encoder: ColumnEncoder
    places: np.ndarray  # in the shared matrix


class SharedMatrix:
    """Collects the columns that each member needs, and makes the encoder that computes them."""

    def __init__(self, sample: pd.DataFrame, feed: Feed) -> None:
        self._sample, self._feed = sample, feed
        self._sections: list[_Section] = []

    def place(self, steps: Sequence[Any], convert: Callable[[Any], InputConversion]) -> np.ndarray:
        """Add or reuse the columns that `steps` make for an estimator, and return their places."""
        traces = fed_traces(self._feed, self._sample)
        with model_errors("its preprocessing"):
            rows = self._feed(self._sample.iloc[:TRACED_ROWS])
            traces, table = trace_columns(steps, traces, rows)
        conversion = convert(table)
        if steps and isinstance(steps[-1], ChosenColumns) and conversion.uniform:
            shared = self._find(steps[:-1], conversion)
            whole = self.place(steps[:-1], lambda _: conversion) if shared is None else shared
            return whole[steps[-1].places]
        if (shared := self._find(steps, conversion)) is not None:
            return shared
        encoder = ColumnEncoder(self._sample, self._feed, steps, traces, conversion)
        if not is_stock(steps):
            _check_rows_are_independent(encoder, self._sample)
        first = sum(len(section.places) for section in self._sections)
        self._sections.append(_Section(steps, conversion, encoder, first + np.arange(len(traces))))
        return self._sections[-1].places

    def encoder(self) -> Encoder:
        encoders = [section.encoder for section in self._sections]
        return encoders[0] if len(encoders) == 1 else JoinedEncoder(encoders)

    @property
    def self_contained(self) -> bool:
        """Whether the encoders hold copies of all their steps, as they do of a library's."""
        return all(is_stock(section.steps) for section in self._sections)

    def _find(self, steps: Sequence[Any], conversion: InputConversion) -> np.ndarray | None:
        for section in self._sections:
            same_steps = [*map(id, section.steps)] == [*map(id, steps)]
            if same_steps and section.conversion.same_as(conversion):
                return section.places
        return None


class JoinedEncoder:
    """The columns of several encoders, side by side. Widening a float32 does not change it."""

    def __init__(self, encoders: Sequence[Encoder]) -> None:
        self._encoders = encoders
        self.dtype = np.result_type(*(encoder.dtype for encoder in encoders))
        *self._firsts, self.n_columns = np.cumsum([0, *(e.n_columns for e in encoders)]).tolist()

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return np.hstack([encoder.encode(rows) for encoder in self._encoders])

    def made_from(self, name: Hashable) -> np.ndarray:
        pairs = zip(self._encoders, self._firsts, strict=True)
        return np.concatenate([first + encoder.made_from(name) for encoder, first in pairs])

    def encode_column(self, name: Hashable, cells: Any) -> np.ndarray:
        return np.hstack([encoder.encode_column(name, cells) for encoder in self._encoders])

    def is_monotone(self, column: Column) -> bool:
        return all(encoder.is_monotone(column) for encoder in self._encoders)


def _check_rows_are_independent(encoder: ColumnEncoder, sample: pd.DataFrame) -> None:
    whole = encoder.encode(sample)
    for half in (slice(len(sample) // 2, None), slice((len(sample) + 1) // 2)):
        if not np.array_equal(encoder.encode(sample.iloc[half]), whole[half], equal_nan=True):
            raise Unreadable("its preprocessing treats a row differently beside other rows")
