"""Which of an estimator's methods to call, and what its answer means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sens_widgets.models.decisions import AtLeast, Rule, greatest, known_rule
from sens_widgets.models.errors import ModelError
from sens_widgets.models.introspection.objectives import xgboost_settings
from sens_widgets.models.introspection.wrappers import Layers
from sens_widgets.models.library_classes import (
    booster_library,
    catboost_loss,
    is_a,
    native_booster,
    stock_class,
)
from sens_widgets.models.outputs import Outputs

KINDS: dict[str, Any] = {
    "predict_proba": "probability",
    "decision_function": "score",
    "predict": "label",
}


@dataclass(frozen=True)
class Call:
    """The function of a model that gives its predictions, and how to read them."""

    function: Callable[[Any], Any]
    outputs: Outputs | None = None  # None where only an answer can tell
    rule: Rule | None = None
    labels: Callable[[Any], Any] | None = None  # a classifier's predict, if its rule is unknown
    unreadable: str | None = None  # why it needs the batched engine, even if its class can be read
    classifies: bool = False  # it gives probabilities, of classes that only an answer can tell


def values(count: int) -> Outputs:
    """The outputs of a regressor."""
    return Outputs("value", tuple(range(count)))


def both_classes(predict: Callable[[Any], Any], table: Any) -> np.ndarray:
    """The probabilities of two classes, from a function that gives the second's."""
    probability = np.ravel(predict(table))
    return np.stack([1 - probability, probability]).T


def estimator_call(model: Any, layers: Layers, method: str | None) -> Call:
    """The call to an object with scikit-learn's interface; `method` if the user chose one."""
    core = layers.core
    classes = _classes_of(model, core)
    if classes is None:
        return _call_without_classes(model, core, method)
    if _has_many_responses(core, classes):
        return _multilabel_call(model, classes, method)
    labels = tuple(classes.tolist() if isinstance(classes, np.ndarray) else classes)
    if len(labels) == 1:
        raise ModelError(
            f"{type(core).__name__} was fitted on one class, {labels[0]!r}, so nothing can change "
            "its prediction. Fit it on rows of at least two classes."
        )
    if (special := _booster_classifier_call(model, layers, labels, method)) is not None:
        return special
    if method is None:
        pairwise = getattr(core, "decision_function_shape", None) == "ovo" and len(labels) > 2
        usable = (name for name in KINDS if not (pairwise and name == "decision_function"))
        method = next(name for name in usable if hasattr(model, name))
    outputs = Outputs(KINDS[method], labels)
    rule = known_rule(layers, outputs) if hasattr(model, "predict") else greatest
    return Call(getattr(model, method), outputs, rule, None if rule else model.predict)


def _classes_of(model: Any, core: Any) -> Any:
    """What the model's predict chooses among; None for a regressor, or if it does not say."""
    classes = getattr(model, "classes_", getattr(core, "classes_", None))
    if classes is not None and len(classes):
        return classes
    if is_a(core, "sklearn.OutlierMixin"):
        return -1, 1
    if is_a(core, "sklearn.BaseMixture"):
        return range(core.n_components)
    if is_a(core, "sklearn.ClusterMixin"):
        found = getattr(core, "subcluster_labels_", getattr(core, "labels_", ()))
        centres = range(len(getattr(core, "cluster_centers_", ())))
        return sorted({*centres, *np.unique(found).tolist()}) or None
    return None


def _booster_classifier_call(
    model: Any, layers: Layers, labels: tuple[Any, ...], method: str | None
) -> Call | None:
    """The call to a booster whose predict_proba is absent, or gives no probabilities."""
    core, library = layers.core, booster_library(layers.core)
    if library == "lightgbm" and callable(core.objective):
        # With a custom objective, predict and predict_proba both return raw scores.
        return Call(partial(model.predict, raw_score=True), Outputs("score", labels), greatest)
    if library == "catboost" and not hasattr(core, "predict_proba"):
        predict = partial(model.predict, prediction_type="Probability")
        return Call(predict, Outputs("probability", labels), greatest)
    objective = xgboost_settings(native_booster(core)).objective if library == "xgboost" else None
    if objective == "binary:hinge":
        return Call(model.predict, Outputs("label", labels), greatest)
    if objective == "binary:logitraw" and method != "predict":
        # Its predict compares the raw score with 0.5, as if that were a probability.
        rule = known_rule(layers, Outputs("probability", labels))
        rule = AtLeast(float(np.nextafter(0.5, 1))) if rule is greatest else None
        score = partial(_second_column, model.predict_proba)
        return Call(score, Outputs("score", labels), rule, None if rule else model.predict)
    return None


def _second_column(predict: Callable[[Any], Any], table: Any) -> np.ndarray:
    return predict(table)[:, 1]


def _call_without_classes(model: Any, core: Any, method: str | None) -> Call:
    if method in (None, "predict_proba") and hasattr(model, "predict_proba"):
        return Call(model.predict_proba, labels=getattr(model, "predict", None), classifies=True)
    method = method or next(name for name in reversed(KINDS) if hasattr(model, name))
    count = getattr(core, "n_outputs_", None) if stock_class(core) else None
    if stock_class(core) == "lightgbm.LGBMRegressor":
        count = native_booster(core).num_model_per_iteration()
    elif stock_class(core) == "sklearn.HistGradientBoostingRegressor":
        count = 1
    return Call(getattr(model, method), values(count) if count and method == "predict" else None)


def _has_many_responses(core: Any, classes: Any) -> bool:
    if isinstance(classes, list) and isinstance(classes[0], np.ndarray):
        return True
    if booster_library(core) == "xgboost":
        return xgboost_settings(native_booster(core)).targets > 1
    if booster_library(core) == "catboost":
        return catboost_loss(core) in ("MultiLogloss", "MultiCrossEntropy")
    binarizer = getattr(core, "_label_binarizer", getattr(core, "label_binarizer_", None))
    return getattr(binarizer, "y_type_", "").startswith("multilabel")


def _multilabel_call(model: Any, classes: Any, method: str | None) -> Call:
    """Several yes-or-no responses are analysed as a regressor's outputs: each one's probability."""
    if isinstance(classes, list) and any(len(labels) != 2 for labels in classes):
        raise ModelError(
            f"{type(model).__name__} predicts {len(classes)} responses, not all of two classes. "
            "Analyse one at a time with a function: lambda X: model.predict_proba(X)[0]."
        )
    if booster_library(model) == "catboost" and not hasattr(model, "predict_proba"):
        return Call(partial(model.predict, prediction_type="Probability"))
    method = method or next(name for name in KINDS if hasattr(model, name))
    if method == "predict_proba":
        return Call(partial(_chances_of_yes, model))
    return Call(getattr(model, method), unreadable=f"it is a multi-label model's {method}")


def _chances_of_yes(model: Any, table: Any) -> np.ndarray:
    chances = model.predict_proba(table)
    if isinstance(chances, list):
        return np.column_stack([response[:, 1] for response in chances])
    return chances
