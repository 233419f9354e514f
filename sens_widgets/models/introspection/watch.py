"""Notice that a library's model was refitted, or edited in place, without asking it to predict."""

import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import chain
from operator import is_
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest as checksum

from sens_widgets.models.introspection.properties import is_unfitted
from sens_widgets.models.introspection.statsmodels_design import is_statsmodels
from sens_widgets.models.library_classes import (
    PREDICTING,
    booster_library,
    is_a,
    native_booster,
    stock_class,
)
from sens_widgets.models.threads import one_native_thread

_HARMLESS = {"n_jobs", "verbose", "verbosity", "warm_start", "memory"}
_TEMPLATES = {"estimator", "estimators", "final_estimator", "regressor", "transformers"}
_PREDICT_WITH_GIVEN = (
    "sklearn.FrozenEstimator",
    "sklearn.FixedThresholdClassifier",
    "sklearn._CalibratedClassifier",
)
_PLAIN = str | int | float | np.generic | None


class ModelWatch:
    """Knows which objects a model is made of, and a checksum of its numbers.

    Every public call asks, so the model is taken apart only once, into flat lists.
    """

    def __init__(self, model: Any) -> None:
        self._owners: list[Any] = []
        self._names: list[str] = []  # an attribute of each owner
        self._collections: list[Collection[Any]] = []
        self._buffers: list[memoryview] = []
        self._readings: list[Callable[[], Any]] = []
        self._uses_openmp, self._process = False, os.getpid()
        self._take_apart(model, set())
        self._objects, self._numbers = list(self._read_objects()), self._read_numbers()

    def unchanged(self) -> bool:
        same = all(map(is_, self._read_objects(), self._objects))
        same = same or all(map(_same, self._read_objects(), self._objects))
        if same and os.getpid() != self._process:
            # After a fork OpenMP waits for ever for its old threads, unless a new thread asks.
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(self._read_numbers).result() == self._numbers
        return same and self._read_numbers() == self._numbers

    def _read_objects(self) -> Iterable[Any]:
        states: Iterable[Any] = map(vars, self._owners)
        return chain(map(dict.get, states, self._names), *self._collections)

    def _read_numbers(self) -> list[Any]:
        # A booster shows an edited leaf only when it is saved, which more threads hardly speed up.
        with one_native_thread() if self._uses_openmp else nullcontext():
            readings = [read() for read in self._readings]
        return [*readings, *map(len, self._collections), *map(checksum, self._buffers)]

    def _take_apart(self, part: Any, seen: set[int]) -> None:
        if isinstance(part, _PLAIN | type) or id(part) in seen:
            return
        seen.add(id(part))
        for inner in self._watch(part):
            self._take_apart(inner, seen)

    def _watch(self, part: Any) -> Iterable[Any]:
        """Watch one part, and give the parts inside it."""
        if isinstance(part, tuple):
            return part
        if isinstance(part, list | dict):
            self._collections.append(part.values() if isinstance(part, dict) else part)
            return self._collections[-1]
        if isinstance(part, np.ndarray):
            return self._watch_array(part)
        if sparse.issparse(part):
            return self._watch_attributes(part, ["data"])
        if is_statsmodels(part):
            self._readings.append(lambda: np.asarray(part.params).tobytes())
        elif hasattr(part, "__dict__"):
            return self._watch_estimator(part)
        return ()

    def _watch_array(self, array: np.ndarray) -> Iterable[Any]:
        if array.dtype == object:
            self._collections.append(np.asarray(array).ravel())
            return self._collections[-1]
        if not array.flags.forc:
            self._readings.append(lambda: checksum(array.tobytes()))
        elif array.size and not array.dtype.hasobject:
            self._buffers.append(np.asarray(array).ravel("K").view(np.uint8).data)
        return ()

    def _watch_estimator(self, model: Any) -> Iterable[Any]:
        state = vars(model)
        if stock_class(model) is None:
            # The user's own step runs anew for each call, and may keep counts. Only a fit matters.
            fitted = [name for name in state if name.endswith("_")]
            self._watch_attributes(model, [n for n in fitted if not isinstance(state[n], _PLAIN)])
        elif is_a(model, "sklearn.BaseDecisionTree") and "tree_" in state:
            self._watch_attributes(model, ["tree_"])  # a forest has hundreds: no settings
            self._readings.append(partial(_tree_checksums, model.tree_))
        elif booster_library(model):
            if not is_unfitted(model):
                self._watch_booster(model)
        else:
            return self._watch_attributes(model, {*state, *PREDICTING} - _unused(model))
        return ()

    def _watch_booster(self, model: Any) -> None:
        library, booster = booster_library(model), native_booster(model)
        if library == "catboost":
            self._readings.append(lambda: checksum(model._serialize_model()))  # as pickle gets it
            return
        self._uses_openmp = True
        self._watch_attributes(model, ["_Booster", "missing", "pred_early_stop"])
        if library == "xgboost":
            self._readings.append(lambda: checksum(booster.save_raw()))
        else:
            self._readings.append(partial(_lightgbm_checksum, booster))

    def _watch_attributes(self, owner: Any, names: Collection[str]) -> list[Any]:
        self._owners += [owner] * len(names)
        self._names += names
        return [vars(owner).get(name) for name in names]


def _unused(model: Any) -> set[str]:
    """The attributes that no prediction depends on."""
    if is_a(model, *_PREDICT_WITH_GIVEN) or vars(model).get("prefit"):
        return _HARMLESS
    # A meta-estimator fits clones of what it was given, which the user may go on to use.
    return _HARMLESS | _TEMPLATES | ({"estimator_"} if "estimators_" in vars(model) else set())


def _tree_checksums(tree: Any) -> tuple[int, int]:
    state = tree.__getstate__()  # anew each time: a tree that is pruned in place moves in memory
    return checksum(state["nodes"]), checksum(state["values"])


def _lightgbm_checksum(booster: Any) -> int:
    return checksum(booster.model_to_string().partition("end of trees")[0].encode())


def _same(now: Any, before: Any) -> bool:
    """A predict may replace an attribute with an equal one, as a stack's does."""
    try:
        return now is before or joblib.hash(now) == joblib.hash(before)
    except Exception:  # what cannot be hashed is not known to be equal
        return False
