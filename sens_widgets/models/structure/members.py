"""What the readers of wrappers need in order to read and judge their members."""

from collections.abc import Sequence
from typing import Any, Protocol

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.introspection.wrappers import members as members_of
from sens_widgets.models.introspection.wrappers import unwrap
from sens_widgets.models.library_classes import booster_library
from sens_widgets.models.outputs import OutputKind
from sens_widgets.models.structure.predictors import (
    Predictor,
)
from sens_widgets.models.trees.parsing import ParsedEstimator


class Reader(Protocol):
    """Reads the members. `steps` are those that the rows pass before they reach one."""

    calls_model: bool

    def read(self, model: Any, kind: OutputKind, steps: Sequence[Any]) -> Predictor:
        """A predictor of the model's outputs of this kind, with one for every class."""

    def placed(self, parsed: ParsedEstimator, steps: Sequence[Any]) -> Predictor:
        """The estimator on the shared matrix, with the link that it was parsed with."""


def holds_xgboost(model: Any) -> bool:
    """XGBoost adds its leaves in float32, whose rounding a sweep does not reproduce."""
    core = unwrap(model).core
    return booster_library(core) == "xgboost" or any(holds_xgboost(m) for m, _ in members_of(core))


def count_classes(model: Any) -> int:
    return len(getattr(model, "classes_", ()))


def check_classes(model: Any, member: Any) -> None:
    if count_classes(member) != count_classes(model):
        raise Unreadable("one of its members was fitted on only some of the classes")
