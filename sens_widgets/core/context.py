"""A model bound to rows: what every question starts from."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from sens_widgets.core.cache import Cache, PerCallCache
from sens_widgets.core.output_settings import outputs_of
from sens_widgets.core.result import Provenance, plain
from sens_widgets.models.adapter import Adapter
from sens_widgets.models.errors import ModelError
from sens_widgets.models.fitted.features import bind_features
from sens_widgets.models.introspection.watch import ModelWatch
from sens_widgets.models.outputs import Outputs
from sens_widgets.sweep.batched import BatchedEngine
from sens_widgets.sweep.choice import choose_engine
from sens_widgets.sweep.engine import changed_model
from sens_widgets.sweep.runner import Runner
from sens_widgets.sweep.sweeper import Sweeper
from sens_widgets.table.checks import names_in, one_of, whole_number
from sens_widgets.table.columns import Column
from sens_widgets.table.frames import as_frame
from sens_widgets.table.pairing import paired_by_label
from sens_widgets.table.table import Table
from sens_widgets.table.weights import checked_weights, some_rows

if TYPE_CHECKING:
    from sens_widgets.removal.subgroups import Subgroups

T = TypeVar("T")
MAX_ROWS = 10**12
_OF_BINDING = ("adapter", "sweeper", "engine_choice", "engine_reason", "watch", "cache")
REMOVALS = ("interventional", "observational")


@dataclass(frozen=True, eq=False)
class AnalysisContext:
    adapter: Adapter
    sweeper: Sweeper
    engine_choice: str  # the user's `engine` argument
    engine_reason: str
    watch: ModelWatch | None  # None where the user's own code is asked anew for everything
    y: np.ndarray | None
    random_state: int
    cache: Cache  # shared with the contexts of some of these rows
    groups_choice: Any = None  # the user's `groups` argument
    response_name: str = ""  # that of `y`, if it has one
    name: str = "analysis"  # the expression that gives this analysis
    values_key: bytes = b""  # tells their predictions apart in the cache

    @property
    def rows_key(self) -> Hashable:
        """The cache key for whatever also depends on the decisions."""
        return self.values_key, self.sweeper.outputs.threshold

    @property
    def decides(self) -> bool:
        return self.sweeper.outputs.decides

    @property
    def cutoff_text(self) -> str:
        return self.sweeper.outputs.cutoff_text

    def provenance(self, call: str, about: dict[str, Any], **keywords: Any) -> Provenance:
        """`about` holds the positional arguments, by name."""
        return Provenance(
            f"{self.name}.{call}",
            tuple(map(plain, about.values())),
            tuple((key, plain(value)) for key, value in keywords.items()),
            tuple(about),
            self.sweeper.n_rows,
            self.sweeper.table.given_rows,
            self.sweeper.weights is not None,
            self.cutoff_text,
        )

    def answer(self, provenance: Provenance, compute: Callable[[], T]) -> T:
        """The result of a call, computed once, unless the model has changed."""
        with self.public_call():
            if any(callable(value) for _, value in provenance.keywords):
                return compute()  # a function's repr does not say what it does
            return self.cache.get((self.rows_key, repr(provenance)), compute)

    @contextmanager
    def public_call(self) -> Iterator[None]:
        """Around a public call: its parts share the cache, and a changed model is noticed."""
        with self.cache.during_call() as outermost:
            own_code = not self.adapter.known_code
            if outermost:
                self._check_model()
                if own_code:
                    self.sweeper.forget_rows()
            yield
            if outermost and (own_code or self.sweeper.engine.calls_model):
                try:
                    self._check_model()
                except ModelError:
                    self.cache.clear()  # the changed model's results must not outlast the change
                    raise

    def _check_model(self) -> None:
        if self.watch is None:
            self.sweeper.engine.check_predictions()
        elif not self.watch.unchanged():
            raise changed_model(self.adapter.name)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy binds its own copy of the model, with its own engine, threads and cache."""
        sweeper = self.sweeper
        bound = (
            self.adapter,
            sweeper.table,
            sweeper.outputs,
            self.engine_choice,
            sweeper.runner.n_jobs,
        )
        rest = {name: value for name, value in vars(self).items() if name not in _OF_BINDING}
        return partial(_context, **rest), bound

    def subgroups(self, column: Column) -> "Subgroups":
        from sens_widgets.removal.subgroups import fit_subgroups

        return self.cache.lasting.get(
            (self.values_key, "subgroups", column.name),
            lambda: fit_subgroups(self.sweeper.table, column, self.random_state),
        )

    def subgroups_for(self, removal: str) -> Callable[[Column], "Subgroups"] | None:
        return self.subgroups if one_of("removal", removal, REMOVALS) == "observational" else None

    def take(self, rows: np.ndarray, name: str) -> "AnalysisContext":
        if self.sweeper.weights is not None and not self.sweeper.weights[rows].any():
            raise ValueError(f"sample_weight is 0 for each of the {len(rows):,} chosen rows.")
        return replace(
            self,
            sweeper=self.sweeper.take(rows),
            y=None if self.y is None else _read_only(self.y[rows]),
            name=name,
            values_key=blake2b(self.values_key + rows.tobytes(), digest_size=16).digest(),
        )

    def sample(self, n_rows: int, name: str) -> "AnalysisContext":
        if n_rows >= self.sweeper.n_rows:
            return self
        rows = some_rows(self.sweeper.n_rows, self.sweeper.weights, n_rows, self.random_state)
        return self.take(np.sort(rows), name)

    def with_threshold(self, threshold: Any, name: str) -> "AnalysisContext":
        outputs = outputs_of(self.adapter, threshold, self.sweeper.outputs.scale)
        return replace(self, sweeper=self.sweeper.with_outputs(outputs), name=name)


def bind(
    model: Any,
    X: Any,
    y: Any,
    *,
    reference: Any,
    categorical: Any,
    groups: Any,
    threshold: Any,
    scale: Any,
    sample_weight: Any,
    engine: str,
    max_rows: int | None,
    n_jobs: int,
    random_state: int,
) -> AnalysisContext:
    random_state = whole_number("random_state", random_state, 0, 2**32 - 1)
    rows = as_frame(X)
    kept = len(rows) if max_rows is None else whole_number("max_rows", max_rows, 1, MAX_ROWS)
    responses = None if y is None else _responses(paired_by_label(y, rows.index, "y"), len(rows))
    sample_weight = paired_by_label(sample_weight, rows.index, "sample_weight")
    weights = None if sample_weight is None else checked_weights(sample_weight, rows.index)
    adapter, table = bind_features(
        model, X, rows, _reference(reference, rows), names_in(categorical), groups, weights
    )
    outputs = outputs_of(adapter, threshold, scale)
    context = _context(
        adapter, table, outputs, engine, n_jobs, y=responses, random_state=random_state,
        groups_choice=plain(groups), response_name=_name_of(y),
    )  # fmt: skip
    return context.sample(kept, "analysis")


def _context(
    adapter: Adapter, table: Table, outputs: Outputs, engine: str, n_jobs: int, **rest: Any
) -> AnalysisContext:
    chosen, reason = choose_engine(adapter, table, engine)
    sweeper = Sweeper(chosen, Runner(chosen, n_jobs), table, outputs)
    watched = adapter.known_code or not isinstance(chosen, BatchedEngine)
    watch = ModelWatch(adapter.model) if watched else None
    cache = Cache() if adapter.known_code else PerCallCache()
    return AnalysisContext(adapter, sweeper, engine, reason, watch, cache=cache, **rest)


def _reference(reference: Any, rows: pd.DataFrame) -> pd.DataFrame:
    if reference is None:
        return rows
    frame = as_frame(reference, "reference")
    unnamed = isinstance(reference, np.ndarray) and frame.shape[1] == rows.shape[1]
    return frame.set_axis(rows.columns, axis=1) if unnamed else frame


def _responses(y: Any, n_rows: int) -> np.ndarray:
    responses = np.asarray(y).copy()
    if responses.ndim not in (1, 2) or len(responses) != n_rows:
        raise ValueError(
            f"y must have an entry for each of X's {n_rows:,} rows; got shape {responses.shape}."
        )
    return _read_only(responses[:, 0] if responses.shape[1:] == (1,) else responses)


def _name_of(y: Any) -> str:
    names = getattr(y, "columns", None)
    names = [getattr(y, "name", None)] if names is None else list(names)
    return ", ".join(name for name in names if isinstance(name, str))


def _read_only(values: np.ndarray) -> np.ndarray:
    values.flags.writeable = False
    return values
