"""scikit-learn's estimators that combine others: calibration, voting, bagging and stacking.

Each is read as its members, and then its own last step on their outputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import sklearn
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.failures import model_errors
from sens_widgets.models.introspection.wrappers import members as members_of
from sens_widgets.models.introspection.wrappers import unwrap
from sens_widgets.models.library_classes import booster_library, stock_class
from sens_widgets.models.outputs import OutputKind
from sens_widgets.models.structure.linear import is_linear, linear_estimator, read_linear
from sens_widgets.models.structure.matrix import ChosenColumns
from sens_widgets.models.structure.predictors import (
    Affine,
    Concatenated,
    Part,
    Predictor,
    averaged,
    concatenated,
    regressed,
)
from sens_widgets.models.structure.rechecks import doubtful_ranges
from sens_widgets.models.trees.links import (
    BothClasses,
    Isotonic,
    Logistic,
    normalised,
    softmax,
)
from sens_widgets.models.trees.parsing import ParsedEstimator

_KIND_OF_METHOD: dict[str, OutputKind] = {
    "predict_proba": "probability",
    "decision_function": "score",
}


class Reader(Protocol):
    """Reads the members. `steps` are those that the rows pass before they reach one."""

    calls_model: bool

    def read(self, model: Any, kind: OutputKind, steps: Sequence[Any]) -> Predictor:
        """A predictor of the model's outputs of this kind, with one for every class."""

    def placed(self, parsed: ParsedEstimator, steps: Sequence[Any]) -> Predictor:
        """The estimator on the shared matrix, with the link that it was parsed with."""


def read_calibrated(
    model: Any, kind: OutputKind, steps: Sequence[Any], reader: Reader
) -> Predictor:
    folds, n_classes = [], len(model.classes_)
    for fold in model.calibrated_classifiers_:
        _check_classes(model, fold.estimator)
        scored = _calibrates_scores(fold.estimator, fold.method)
        member = reader.read(fold.estimator, "score" if scored else "probability", steps)
        if fold.method == "isotonic" and _holds_xgboost(fold.estimator):
            member = _rechecked(member, _calibrator(fold.calibrators[0]))
        if fold.method == "temperature":
            folds.append(
                _temperature_scaled(member, float(fold.calibrators[0].beta_), scored, n_classes)
            )
        elif n_classes == 2:
            folds.append(member.second_class().then(_calibrator(fold.calibrators[0])))
        else:
            each = (Part(at, at + 1, _calibrator(c)) for at, c in enumerate(fold.calibrators))
            folds.append(member.then(Concatenated(tuple(each)), normalised))
    return averaged(folds, [1] * len(folds), exact_ties=True)


def _calibrates_scores(member: Any, method: str) -> bool:
    """Whether the calibrator is given the member's decision function, and not its probabilities."""
    if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 10):
        return hasattr(member, "decision_function")
    if not hasattr(member, "predict_proba"):
        return True
    if method != "isotonic":
        raise Unreadable("its calibrator takes logits of probabilities, which magnify rounding")
    return False


def _rechecked(member: Predictor, calibrator: Isotonic) -> Predictor:
    """The XGBoost member, with its recheck set to where the calibrator magnifies rounding."""
    if member.link != BothClasses(Logistic()) or len(member.rechecks) != 1:
        raise Unreadable("its isotonic calibration would magnify XGBoost's rounding")
    edges = doubtful_ranges(calibrator, len(member.ensemble.roots))
    return member._replace(rechecks=(member.rechecks[0]._replace(edges=edges),))


def _calibrator(fitted: Any) -> Any:
    if hasattr(fitted, "a_"):
        return Logistic(-float(fitted.a_), -float(fitted.b_))
    return Isotonic(fitted.X_thresholds_.astype(float), fitted.y_thresholds_.astype(float))


def _temperature_scaled(member: Predictor, beta: float, scored: bool, n_classes: int) -> Predictor:
    """Temperature scaling: the softmax of `beta` times the scores, or the log probabilities."""
    if scored and n_classes == 2:
        return member.second_class().then(Logistic(2 * beta))
    scaled = member.then(partial(_softmax_at, beta, scored))
    return scaled.second_class() if n_classes == 2 else scaled


def _softmax_at(beta: float, scored: bool, outputs: np.ndarray) -> np.ndarray:
    return softmax(beta * (outputs if scored else np.log(outputs + 1e-12)))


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
        _check_classes(model, member)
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
        members.append(whole.second_class() if _n_classes(model) == 2 else whole)
    final = model.final_estimator_
    if stock_class(final) and is_linear(final):
        return _linear_stack(members, model, steps, reader, scored=kind == "score")
    if model.passthrough:
        raise Unreadable(f"its final {type(final).__name__} also reads the columns themselves")
    if _holds_xgboost(model):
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


def _holds_xgboost(model: Any) -> bool:
    """XGBoost adds its leaves in float32, whose rounding a sweep does not reproduce."""
    core = unwrap(model).core
    return booster_library(core) == "xgboost" or any(_holds_xgboost(m) for m, _ in members_of(core))


def _n_classes(model: Any) -> int:
    return len(getattr(model, "classes_", ()))


def _check_classes(model: Any, member: Any) -> None:
    if _n_classes(member) != _n_classes(model):
        raise Unreadable("one of its members was fitted on only some of the classes")


WRAPPER_READERS = {
    "sklearn.CalibratedClassifierCV": read_calibrated,
    "sklearn.VotingClassifier": read_voting,
    "sklearn.VotingRegressor": read_voting,
    "sklearn.BaggingClassifier": read_bagging,
    "sklearn.BaggingRegressor": read_bagging,
    "sklearn.StackingClassifier": read_stacking,
    "sklearn.StackingRegressor": read_stacking,
}
