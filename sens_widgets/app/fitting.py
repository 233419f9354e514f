"""Fit a model to a table as the sensitivity paper does: on 80% of the rows, to analyse the rest."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils import check_array

from sens_widgets.app.families import FAMILIES, FOREST
from sens_widgets.app.inputs import LoadedInputs
from sens_widgets.models.threads import KEPT_FILTERS
from sens_widgets.table.checks import listing
from sens_widgets.table.columns import Column, Kind
from sens_widgets.table.table import make_table

_LEAST_ROWS = 10
_MOST_CLASSES = 50
_MOST_LEVELS = 30  # rarer levels of a category share one column
_POOLED = "(other levels)"
_MOST_ENCODED_CELLS = 5_000_000
_LEAST_SAMPLE_ROWS = 200
_LEAST_COUNTED_ROWS = 30
_COUNTER_NAME = re.compile(
    r"(?i)unnamed: \d+|#|row|obs|(row|s|sl|sr|serial|line)?[\W_]*(no|nr|num|number|names?)\.?"
)


def fit(
    X: pd.DataFrame, y: pd.Series, family: str = FOREST, most_levels: int | None = None
) -> LoadedInputs:
    """A classifier if the response is text, boolean or has two values; otherwise a regressor."""
    notes: list[str] = []
    X, y = answered(without_row_numbers(X, notes), y, notes)
    X = X.astype(dict.fromkeys(_counts_with_gaps(X), "Int64"))
    classes = y.nunique() if _holds_classes(y) else 0
    y = pd.Series(y.tolist(), index=y.index, name=y.name)  # scikit-learn wants a plain dtype
    if classes and y.dtype.kind == "f":
        y = y.astype(int) if (y % 1 == 0).all() else y.astype(str)
    columns = _features(X, notes)
    X = _finite(X[list(columns)])
    if most_levels is not None:
        X = _rare_levels_pooled(X, most_levels, notes)
    train, test = train_test_split(np.arange(len(X)), test_size=0.2, random_state=0)
    most = _most_rows(columns)  # the split has shuffled the rows, so the first are a random sample
    fitted, scored = train[:most], test[:most]
    model = _behind_encoding(FAMILIES[family](classes, len(fitted)), X, columns)
    with KEPT_FILTERS:  # a forest's threads can lose them, and then warn for every tree
        model.fit(X.iloc[fitted], y.iloc[fitted])
        quality = _quality(model, X.iloc[scored], y.iloc[scored], classes)
    notes.append(
        f"{family} for {y.name!r}, fitted on {len(fitted):,} rows; "
        f"{'the other' if len(fitted) == len(train) else 'another'} {len(test):,} are analysed "
        f"({quality})."
    )
    return LoadedInputs(model, X.iloc[test], y.iloc[test], reference=X, notes=tuple(notes))


def _quality(model: Any, X: pd.DataFrame, y: pd.Series, classes: int) -> str:
    score = f"{'accuracy' if classes else 'R²'} {model.score(X, y):.2f}"
    if classes == y.nunique() == len(model.classes_) == 2:
        # Where one class is rare, a model that never predicts it has a fine accuracy.
        return f"{score}, AUC {roc_auc_score(y, model.predict_proba(X)[:, 1]):.2f}"
    return score


def usual_response(frame: pd.DataFrame) -> str:
    """The last column that a model can learn. Raises if there is none, or nothing to learn from."""
    if len(frame.columns) < 2:
        raise ValueError("it has only one column; a table needs features and a response.")
    refusals = []
    for name in reversed(frame.columns):
        try:
            _holds_classes(frame[name].dropna())
        except ValueError as refusal:
            refusals.append(refusal)
        else:
            return name
    raise refusals[0]


def without_row_numbers(X: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop columns that number the rows: on a sorted file, they would give away the response."""
    counters = [name for name, cells in X.items() if _counts_rows(name, cells)]
    if not 0 < len(counters) < len(X.columns):
        return X
    notes += [
        f"Left out {name!r}: it is an identifier, which counts the rows." for name in counters
    ]
    return X.drop(columns=counters)


def _counts_rows(name: str, cells: pd.Series) -> bool:
    """Whether a column numbers the rows, going by its name or by a long run of 1, 2, 3, ..."""
    numbers = cells.dropna()
    if cells.dtype.kind not in "iuf" or numbers.empty:
        return False
    if _COUNTER_NAME.fullmatch(name):
        return numbers.is_unique and bool((numbers % 1 == 0).all())
    starts = len(numbers) >= _LEAST_COUNTED_ROWS and numbers.iloc[0] in (0, 1)
    return starts and bool((numbers.diff().iloc[1:] == 1).all())


def _most_rows(columns: dict[Any, Column]) -> int:
    """The most rows to fit on, so that the encoded table bounds the time and the memory."""
    widths = (1 if c.levels is None else min(len(c.levels), _MOST_LEVELS) for c in columns.values())
    return max(_MOST_ENCODED_CELLS // sum(widths), _LEAST_SAMPLE_ROWS)


def answered(X: pd.DataFrame, y: pd.Series, notes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that have a response."""
    kept = y.notna().to_numpy()
    if kept.all():
        return X, y
    notes.append(f"Left out {(~kept).sum():,} of {len(y):,} rows, which have no {y.name!r}.")
    mended = [name for name in _counts_with_gaps(X) if X[name][kept].notna().all()]
    return X[kept].astype(dict.fromkeys(mended, np.int64)), y[kept]


def _counts_with_gaps(X: pd.DataFrame) -> list[Any]:
    """Columns that only a gap has made floats. They must not be swept through fractions."""
    return [
        name
        for name, cells in X.select_dtypes("floating").items()
        if cells.hasnans and cells.abs().max() < 2**53 and (cells.dropna() % 1 == 0).all()
    ]


def _holds_classes(y: pd.Series) -> bool:
    if len(y) < _LEAST_ROWS:
        raise ValueError(
            f"Fitting a model needs at least {_LEAST_ROWS} rows with a response; "
            f"{y.name!r} has {len(y)}."
        )
    count, numeric = y.nunique(), y.dtype.kind in "iuf"
    if count == 1:
        why = "is the same in every row"
    elif y.dtype.kind in "mM":
        why = "holds dates or times"
    elif not numeric and count > min(_MOST_CLASSES, len(y) / 2):
        why = f"holds {count:,} different texts, too many for classes"
    else:
        return not numeric or count == 2
    raise ValueError(f"The response {y.name!r} {why}. Choose another column.")


def _features(X: pd.DataFrame, notes: list[str]) -> dict[Any, Column]:
    """The columns worth fitting on, by name: a forest's draws depend on their order."""
    if X.columns.empty:
        raise ValueError("The table has only one column; it needs features and a response.")
    table = make_table(X, X, sorted(X.columns, key=lambda name: (name.casefold(), name)))
    notes += [f"Left out {name!r}: {why}." for name, why in table.skipped.items()]
    return table.columns


def _rare_levels_pooled(X: pd.DataFrame, most: int, notes: list[str]) -> pd.DataFrame:
    """A sweep visits every level, though the model tells only the commonest apart."""
    crowded = [
        name for name, cells in X.items() if cells.dtype.kind == "O" and cells.nunique() > most
    ]
    if crowded:
        notes.append(
            f"In {listing(crowded, most=3)}, all but the {most:,} commonest levels are {_POOLED!r}."
        )
    X = X.copy(deep=False)
    for name in crowded:
        kept = X[name].isna() | X[name].isin(X[name].value_counts().index[:most])
        X[name] = X[name].astype(str).where(X[name].notna()).where(kept, _POOLED)
    return X


def _finite(X: pd.DataFrame) -> pd.DataFrame:
    floats = X.select_dtypes("floating")
    infinite = [name for name, cells in floats.items() if np.isinf(cells).any()]
    return X.replace({name: {np.inf: np.nan, -np.inf: np.nan} for name in infinite})


def _behind_encoding(model: Any, X: pd.DataFrame, columns: dict[Any, Column]) -> Any:
    """Encode column by column, in steps that the tree engine can see through."""
    dates = [name for name, column in columns.items() if column.kind is Kind.DATETIME]
    text = [
        n for n, column in columns.items() if column.levels is not None and X[n].dtype.kind != "b"
    ]
    numbers = [name for name in columns if name not in {*dates, *text}]
    if not dates and not text:
        return model
    floats = FunctionTransformer(partial(check_array, dtype=float, ensure_all_finite=False))
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_LEVELS, sparse_output=False
    )
    # As a number, a missing date is the least integer, which would swamp any scaling.
    times = make_pipeline(floats, SimpleImputer(missing_values=float(pd.NaT.value)))
    steps = [("numbers", floats, numbers), ("dates", times, dates), ("categories", one_hot, text)]
    return make_pipeline(ColumnTransformer(steps), model)
