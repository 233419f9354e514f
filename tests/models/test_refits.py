"""A tree model knows, without a prediction, when it is out of date."""

import copy

import lightgbm
import pytest
import xgboost

from sens_widgets.models.introspection.watch import ModelWatch
from tests.models.builders import forest, hist, light, xgb
from tests.models.cases import case
from tests.models.data import gappy, numbers, response


def watched(model, X):
    is_current = ModelWatch(model).unchanged
    if hasattr(model, "fit"):
        model.predict(X)
    assert is_current()
    return is_current


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("tree", "value"),
        ("forest", "value"),
        ("boosting", "value"),
        ("histogram, poisson", "positive"),
        ("xgboost", "value"),
        ("lightgbm", "value"),
        ("one-hot pipeline", "words"),
        ("search", "yes"),
        ("tuned threshold", "two"),
        ("logged response", "positive"),
    ],
)
def test_a_refit_is_seen(name, task):
    model, X = copy.deepcopy(case(name).model), case(name).X
    is_current = watched(model, X)
    model.fit(X, response(task)[::-1])
    assert not is_current()


@pytest.mark.parametrize("name", ["forest", "boosting", "histogram"])
def test_growth_by_a_warm_start_is_seen(name):
    model = hist() if name == "histogram" else copy.deepcopy(case(name).model)
    size = "max_iter" if name == "histogram" else "n_estimators"
    model.fit(numbers(), response()).set_params(warm_start=True, **{size: 9})
    is_current = watched(model, numbers())
    model.fit(numbers(), response())
    assert not is_current()


def test_one_refitted_member_or_step_is_seen():
    model = forest().fit(gappy(), response())
    is_current = watched(model, gappy())
    model.estimators_[3].fit(gappy().to_numpy(), response()[::-1])
    assert not is_current()

    model, X = copy.deepcopy(case("one-hot pipeline").model), case("one-hot pipeline").X
    is_current = watched(model, X)
    model[0].named_transformers_["pipeline"].fit(gappy() + 1)
    assert not is_current()


def test_a_new_threshold_is_seen():
    model = copy.deepcopy(case("fixed threshold").model)
    is_current = watched(model, numbers())
    model.set_params(threshold=0.9)
    assert not is_current()


def test_another_round_on_a_native_booster_is_seen():
    X, y = numbers(), response()
    booster = xgb().fit(X, y).get_booster()
    is_current = watched(booster, X)
    booster.update(xgboost.DMatrix(X, y), 6)
    assert not is_current()

    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 3, keep_training_booster=True)
    is_current = watched(booster, X)
    booster.update()
    assert not is_current()


def test_loading_another_lightgbm_model_of_the_same_size_is_seen():
    X, y = numbers(), response()
    booster = light().fit(X, y).booster_
    is_current = watched(booster, X)
    booster.model_from_string(light().fit(X, -y).booster_.model_to_string())
    assert not is_current()
