"""scikit-learn's linear models and GLMs."""

from typing import Any

import numpy as np
from scipy import sparse

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.library_classes import is_a
from sens_widgets.models.preprocessing.input_conversion import InputConversion
from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.models.trees.links import Link, Logistic, chain, normalised, softmax
from sens_widgets.models.trees.parsing import ParsedEstimator

_BASES = (
    "sklearn.LinearModel",
    "sklearn.LinearClassifierMixin",
    "sklearn.BaseSGDRegressor",
    "sklearn._GeneralizedLinearRegressor",
)
_MOST_COEFFICIENTS = 4096  # a wider table is sparse, and quicker to predict than to make dense


def is_linear(model: Any) -> bool:
    return is_a(model, *_BASES)


def read_linear(model: Any) -> ParsedEstimator:
    coefficients = np.atleast_2d(_dense(model.coef_))
    return linear_estimator(coefficients, model.intercept_, _link(model, len(coefficients)))


def linear_estimator(
    coefficients: np.ndarray, intercept: Any, link: Link | None
) -> ParsedEstimator:
    """A linear model without trees, from `coefficients` of shape (raw outputs, columns)."""
    if (count := coefficients.shape[1]) > _MOST_COEFFICIENTS:
        raise Unreadable(f"its {count:,} coefficients are over the limit of {_MOST_COEFFICIENTS:,}")
    return ParsedEstimator(
        Ensemble.without_trees(np.zeros(len(coefficients)) + intercept),
        lambda _: InputConversion(np.float64, "finite"),
        link,
        coefficients=coefficients,
    )


def _dense(numbers: Any) -> np.ndarray:
    return np.array(numbers.toarray() if sparse.issparse(numbers) else numbers, float)


def _link(model: Any, n_raw_outputs: int) -> Link | None:
    if is_a(model, "sklearn.PoissonRegressor", "sklearn.GammaRegressor"):
        return np.exp
    if is_a(model, "sklearn.TweedieRegressor"):
        logged = model.power > 0 if model.link == "auto" else model.link == "log"
        return np.exp if logged else None
    if not hasattr(model, "predict_proba"):
        return None
    if is_a(model, "sklearn.SGDClassifier"):
        if model.loss != "log_loss":
            raise Unreadable(f"its loss, {model.loss}, is not one whose link is known")
        return Logistic() if n_raw_outputs == 1 else chain(Logistic(), normalised)
    return Logistic() if n_raw_outputs == 1 else softmax
