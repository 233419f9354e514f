"""Recognise library classes by name, so that no optional library is imported to ask."""

import json
from functools import lru_cache
from typing import Any

LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost")


def qualified(cls: type) -> str:
    """The library and the class: "sklearn.Pipeline"."""
    return f"{cls.__module__.partition('.')[0]}.{cls.__name__}"


def is_a(model: Any, *names: str) -> bool:
    cls: Any = type(model)
    return not _ancestry(cls).isdisjoint(names)


@lru_cache(maxsize=256)
def _ancestry(cls: Any) -> frozenset[str]:
    """Kept, since the check for edits asks this of every tree in a forest."""
    return frozenset(map(qualified, cls.__mro__))


def stock_class(model: Any) -> str | None:
    """The library class that the model behaves as; None if the user's code may change that.

    A subclass counts only where it overrides nothing but how the model is made and fitted.
    """
    ancestry = type(model).__mro__
    stock = next(filter(_from_library, ancestry), None)
    if stock is None:
        return None
    own = [cls for cls in ancestry if cls not in stock.__mro__ and not _from_library(cls)]
    added = [name for cls in own for name in vars(cls)]
    added += [name for name in PREDICTING if name in getattr(model, "__dict__", ())]
    overridden = (name for name in added if hasattr(stock, name) or name in PREDICTING)
    return qualified(stock) if all(map(_only_fits, overridden)) else None


PREDICTING = ("predict", "predict_proba", "decision_function", "transform")


def _from_library(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in LIBRARIES


def _only_fits(name: str) -> bool:
    # scikit-learn adds set_*_request and _sklearn_* to every subclass by itself.
    harmless = ("__", "_abc_", "_sklearn_", "set_", "get_params", "fit", "score", "_parameter_")
    return name.startswith(harmless) and name not in ("__getattr__", "__getattribute__")


def booster_library(model: Any) -> str | None:
    """The boosting library that a wrapper or a native booster comes from."""
    if is_a(model, "lightgbm.LGBMModel", "lightgbm.Booster"):
        return "lightgbm"
    if is_a(model, "xgboost.XGBModel", "xgboost.Booster"):
        return "xgboost"
    return "catboost" if is_a(model, "catboost.CatBoost") else None


def native_booster(model: Any) -> Any:
    """The booster inside an XGBoost or LightGBM wrapper, or the booster itself."""
    if is_a(model, "xgboost.XGBModel"):
        return model.get_booster()
    return model.booster_ if is_a(model, "lightgbm.LGBMModel") else model


def catboost_loss(model: Any) -> str:
    """The name of the loss. A sum of models has one, but no parameters."""
    stored = model.get_metadata()
    if "params" in stored:
        return model.get_all_params().get("loss_function", "").partition(":")[0]
    return json.loads(stored.get("loss_function", "{}")).get("type", "")
