"""scikit-learn's estimators that combine others: voting, bagging and stacking.

Each is read as its members, and then its own last step on their outputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.failures import model_errors
from sens_widgets.models.library_classes import stock_class
from sens_widgets.models.outputs import OutputKind
from sens_widgets.models.structure.calibration import read_calibrated
from sens_widgets.models.structure.linear import is_linear, linear_estimator, read_linear
from sens_widgets.models.structure.matrix import ChosenColumns
from sens_widgets.models.structure.members import (
    Reader,
    check_classes,
    count_classes,
    holds_xgboost,
)
from sens_widgets.models.structure.predictors import (
    Affine,
    Predictor,
    averaged,
    concatenated,
    regressed,
)

_KIND_OF_METHOD: dict[str, OutputKind] = {
    "predict_proba": "probability",
    "decision_function": "score",
}


def read_voting(model: Any, kind: OutputKind, steps: Sequence[Any], reader: Reader) -> Predictor:
    voting, weights = _voting_rules(model)
    asked: OutputKind = "label" if voting == "hard" else kind
    members = [reader.read(member, asked, steps) for member in model.estimators_]
    return averaged(members, weights, exact_ties=kind != "value")


def _voting_rules(model: Any) -> tuple[str | None, list[float]]:
    """The kind of vote, and the members' weights. Both can be changed without a refit."""
    weights = [1] * len(model.estimators) if model.weights is None else model.weights
    pairs = zip(model.estimators, weights, strict=False)
    kept = [float(weight) for (_, member), weight in pairs if member != "drop"]
    return getattr(model, "voting", None), kept


def read_bagging(model: Any, kind: OutputKind, steps: Sequence[Any], reader: Reader) -> Predictor:
    as_array = partial(check_array, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    steps, members = [*steps, FunctionTransformer(as_array)], []
    for member, features in zip(model.estimators_, model.estimators_features_, strict=True):
        check_classes(model, member)
        votes = kind == "probability" and not hasattr(member, "predict_proba")
        own_steps = [*steps, ChosenColumns(features)]
        members.append(reader.read(member, "label" if votes else kind, own_steps))
    return averaged(members, [1] * len(members), exact_ties=kind != "value")


def read_stacking(model: Any, kind: OutputKind, steps: Sequence[Any], reader: Reader) -> Predictor:
    members = []
    for member, method in zip(model.estimators_, model.stack_method_, strict=True):
        if kind != "value" and method not in _KIND_OF_METHOD:
            raise Unreadable("it stacks its members' class labels")
        whole = reader.read(member, _KIND_OF_METHOD.get(method, "value"), steps)
        members.append(whole.second_class() if count_classes(model) == 2 else whole)
    final = model.final_estimator_
    if stock_class(final) and is_linear(final):
        return _linear_stack(members, model, steps, reader, scored=kind == "score")
    if model.passthrough:
        raise Unreadable(f"its final {type(final).__name__} also reads the columns themselves")
    if holds_xgboost(model):
        raise Unreadable(f"XGBoost's rounding could tip its final {type(final).__name__}")
    reader.calls_model = True
    method = next((name for name, gives in _KIND_OF_METHOD.items() if gives == kind), "predict")
    return concatenated(members).then(_FinalEstimator(getattr(final, method)))


def _linear_stack(
    members: list[Predictor], model: Any, steps: Sequence[Any], reader: Reader, scored: bool
) -> Predictor:
    final = read_linear(model.final_estimator_)
    weights: Any = final.coefficients
    if model.passthrough:  # the terms in the columns themselves are one more member
        weights, direct = np.hsplit(weights, [weights.shape[1] - model.n_features_in_])
        members = [*members, reader.placed(linear_estimator(direct, 0.0, None), steps)]
        weights = np.hstack([weights, np.eye(len(weights))])
    stacked = regressed(members, Affine(weights, final.ensemble.base))
    return stacked if scored else stacked.then(final.link)


@dataclass(frozen=True)
class _FinalEstimator:
    """A stack's last step, where that is not linear: a call of its own method."""

    method: Callable[[np.ndarray], np.ndarray]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        with model_errors("The stack's final estimator"):
            answer = np.asarray(self.method(inputs.reshape(len(inputs), -1).T), float)
        return answer.T.reshape(-1, *inputs.shape[1:])


WRAPPER_READERS = {
    "sklearn.CalibratedClassifierCV": read_calibrated,
    "sklearn.VotingClassifier": read_voting,
    "sklearn.VotingRegressor": read_voting,
    "sklearn.BaggingClassifier": read_bagging,
    "sklearn.BaggingRegressor": read_bagging,
    "sklearn.StackingClassifier": read_stacking,
    "sklearn.StackingRegressor": read_stacking,
}
