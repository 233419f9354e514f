"""From the files named on the command line to a model with its data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from sens_widgets.app.files.columns import Conventions
from sens_widgets.app.files.limits import check_bytes
from sens_widgets.app.files.reading import find_response, read_cells, table_for, typed_table
from sens_widgets.app.fitting import answered, fit
from sens_widgets.app.subject import Subject
from sens_widgets.models.training import Training, training_of
from sens_widgets.table.checks import listing

# skops refuses these unless asked. They are the parts of trees and encoders, and only hold data.
_SKOPS_TRUSTED = (
    "numpy.dtype",
    "collections.OrderedDict",
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.compose._column_transformer._RemainderColsList",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
)


def load(
    data: Path,
    model_file: Path | None = None,
    response: str | None = None,
    against_file: Path | None = None,
    conventions: Conventions | None = None,
    max_rows: int | None = None,
) -> tuple[Subject, Subject | None]:
    """The model to analyse, which is fitted here if no file holds it, and one to compare with."""
    models = [load_model(path) for path in (model_file, against_file) if path]
    trainings = [training_of(model) for model in models]
    notes: list[str] = []
    guessed = response is None and model_file is None
    with about(data):
        check_bytes(data.stat().st_size)
        cells = read_cells(data.name, data.read_bytes(), notes)
        if response is not None:
            response = find_response(cells, response)
        elif guessed:
            response = cells.frame.columns[-1]
            notes.append(f"Took the last column, {response!r}, as the response (see --response).")
        conventions = conventions or Conventions()
        if models:
            frame = table_for(trainings, cells, response, notes, conventions)
        else:
            frame = typed_table(cells, notes, conventions)
    if model_file is None:
        with about(f"{data}, whose last column stands in for --response" if guessed else data):
            subject = fit(frame.drop(columns=response), frame[response])
    else:
        subject = _with_model(models[0], trainings[0], frame, response)
    subject = replace(subject, max_rows=max_rows, notes=(*notes, *subject.notes))
    if against_file is None:
        return subject, None
    rows = frame.drop(columns=[response] if response else [])
    return subject, replace(subject, model=models[-1], X=rows.loc[subject.X.index], reference=rows)


def _with_model(
    model: Any, training: Training, frame: pd.DataFrame, response: str | None
) -> Subject:
    # Numbers that the model treats as categories must not be swept through the values between.
    codes = tuple(n for n in training.levels if n in frame and frame[n].dtype.kind in "iuf")
    if response is None:
        return Subject(model, frame, categorical=codes)
    notes: list[str] = []
    X, y = answered(frame.drop(columns=response), frame[response], notes)
    return Subject(model, X, y, categorical=codes, notes=tuple(notes))


def load_model(path: Path) -> Any:
    with about(path):
        if not path.is_file():
            raise ValueError("there is no such file.")
        try:
            model = _load_skops(path) if path.suffix.lower() == ".skops" else joblib.load(path)
        except (ImportError, AttributeError) as error:
            raise ValueError(
                f"loading it needs code that is not here ({error}). Install that package, or put "
                "the model's own classes in a module on PYTHONPATH."
            ) from error
        except PermissionError:
            raise
        except Exception as error:
            raise ValueError(
                f"it cannot be loaded as a joblib, pickle or skops model ({error!r})."
            ) from error
        if not (hasattr(model, "predict") or callable(model)):
            raise ValueError(f"it holds a {type(model).__name__}, which cannot predict.")
    return model


def _load_skops(path: Path) -> Any:
    from skops import io

    if unknown := [
        kind for kind in io.get_untrusted_types(file=path) if kind not in _SKOPS_TRUSTED
    ]:
        raise PermissionError(
            f"it holds types that could run code: {listing(unknown, most=4)}. "
            "If you trust its maker, ask for a joblib file instead."
        )
    return io.load(path, trusted=list(_SKOPS_TRUSTED))


@contextmanager
def about(file: Path | str) -> Iterator[None]:
    """Put the file's name before the message of what goes wrong with it."""
    try:
        yield
    except FileNotFoundError as error:
        raise ValueError(f"{file}: there is no such file.") from error
    except (ValueError, OSError, EOFError) as error:
        raise ValueError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
