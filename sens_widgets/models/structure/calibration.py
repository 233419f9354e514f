"""`CalibratedClassifierCV`: the mean over its folds of a calibrator of each fold's member."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import sklearn

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.introspection.properties import FORESTS
from sens_widgets.models.introspection.wrappers import unwrap
from sens_widgets.models.library_classes import is_a
from sens_widgets.models.outputs import OutputKind
from sens_widgets.models.structure.members import Reader, check_classes, holds_xgboost
from sens_widgets.models.structure.predictors import Concatenated, Part, Predictor, averaged
from sens_widgets.models.structure.rechecks import NEAR_CERTAINTY, doubtful_ranges
from sens_widgets.models.trees.links import (
    BothClasses,
    Clipped,
    Isotonic,
    Logistic,
    logit,
    normalised,
    softmax,
)

# From then on a calibrator is given probabilities, or their logits, wherever a member has them.
_PREFERS_PROBABILITIES = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)
_FOREST_ROUNDING = 1e-12


def read_calibrated(
    model: Any, kind: OutputKind, steps: Sequence[Any], reader: Reader
) -> Predictor:
    for fold in model.calibrated_classifiers_:
        check_classes(model, fold.estimator)
    folds = [_read_fold(fold, steps, reader) for fold in model.calibrated_classifiers_]
    return averaged(folds, [1] * len(folds), exact_ties=True)


def _read_fold(fold: Any, steps: Sequence[Any], reader: Reader) -> Predictor:
    estimator, two_classes = fold.estimator, len(fold.estimator.classes_) == 2
    if _PREFERS_PROBABILITIES:
        scored = not hasattr(estimator, "predict_proba")
    else:
        scored = hasattr(estimator, "decision_function")
    member = reader.read(estimator, "score" if scored else "probability", steps)
    takes_logits = _PREFERS_PROBABILITIES and not scored and fold.method != "isotonic"
    tempered = fold.method == "temperature" and two_classes
    if holds_xgboost(estimator) and (takes_logits or tempered or fold.method == "isotonic"):
        member = _rechecked(member, fold)
    clipped = _clipping(estimator, member) if takes_logits else None
    if fold.method == "temperature":
        beta = float(fold.calibrators[0].beta_)
        if two_classes and scored:
            return member.second_class().then(Logistic(2 * beta))
        if two_classes and clipped:
            return member.second_class().then(clipped, logit, Logistic(beta))
        offset = None if scored else 0.0 if clipped else 1e-12
        scaled = member.then(clipped, partial(_softmax_at, beta, offset))
        return scaled.second_class() if two_classes else scaled
    logits = (clipped, logit) if clipped else ()
    if two_classes:
        return member.second_class().then(*logits, _calibrator(fold.calibrators[0]))
    each = (Part(at, at + 1, _calibrator(fitted)) for at, fitted in enumerate(fold.calibrators))
    return member.then(*logits, Concatenated(tuple(each)), normalised)


def _clipping(estimator: Any, member: Predictor) -> Clipped:
    """How the member's probabilities are kept off 0 and 1, where a logit magnifies rounding."""
    core = unwrap(estimator).core
    if is_a(core, *FORESTS):  # its trees can be unanimous, which a sweep's sums only nearly are
        return Clipped(float(np.finfo(float).eps), _FOREST_ROUNDING)
    smooth = member.link is softmax or member.link == BothClasses(Logistic())
    if not smooth or getattr(getattr(core, "coef_", None), "dtype", None) == np.float32:
        raise Unreadable("its calibrator takes logits of probabilities, which magnify rounding")
    return Clipped(float(np.finfo(np.float32 if holds_xgboost(core) else float).eps))


def _rechecked(member: Predictor, fold: Any) -> Predictor:
    """The XGBoost member, with its recheck set to where the calibrator magnifies rounding."""
    if member.link != BothClasses(Logistic()) or len(member.rechecks) != 1:
        raise Unreadable(f"its {fold.method} calibration would magnify XGBoost's rounding")
    edges = NEAR_CERTAINTY
    if fold.method == "isotonic":
        edges = doubtful_ranges(_calibrator(fold.calibrators[0]), len(member.ensemble.roots))
    return member._replace(rechecks=(member.rechecks[0]._replace(edges=edges),))


def _calibrator(fitted: Any) -> Any:
    if hasattr(fitted, "a_"):
        return Logistic(-float(fitted.a_), -float(fitted.b_))
    return Isotonic(fitted.X_thresholds_.astype(float), fitted.y_thresholds_.astype(float))


def _softmax_at(beta: float, offset: float | None, outputs: np.ndarray) -> np.ndarray:
    """Temperature scaling: of scores or, with an `offset`, of the logarithms of probabilities."""
    return softmax(beta * (outputs if offset is None else np.log(outputs + offset)))
