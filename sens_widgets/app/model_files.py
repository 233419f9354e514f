"""A fitted model from a joblib, pickle or skops file."""

from pathlib import Path
from typing import Any

import joblib

from sens_widgets.app.failures import about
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
