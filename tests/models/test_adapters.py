"""What every adapter must do, checked against each library's own predictions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.fitted.binding import adapt
from sens_widgets.table.profile import profile
from tests import oracle
from tests.models.cases import ALL, OTHERS, READ, case


def bound(name):
    model, X, *_ = case(name)
    return adapt(model, X, X)


def own_values(name, rows):
    return np.asarray(case(name).values(rows), float).reshape(len(rows), -1)


def goes_left(ensemble, node, cell):
    if np.isnan(cell):
        return ensemble.missing_left[node]
    if ensemble.category_set[node] < 0:
        return cell <= ensemble.threshold[node]
    members = ensemble.category_left[ensemble.category_set[node]]
    return members[int(cell) if 0 <= cell < len(members) else -1]


def walk(trees, matrix):
    """The tree format's definition, row by row."""
    ensemble = trees.ensemble
    sums = np.zeros((len(matrix), len(ensemble.base)))
    for row, cells in zip(sums, matrix.tolist(), strict=True):
        for node, first in zip(ensemble.roots, ensemble.first_output, strict=True):
            while ensemble.column[node] >= 0:
                left = goes_left(ensemble, node, cells[ensemble.column[node]])
                child = ensemble.left[node] if left else ensemble.right[node]
                assert child > node
                node = child
            row[first : first + ensemble.value.shape[1]] += ensemble.value[node]
    linear = np.nan_to_num(matrix) @ trees.coefficients.T
    raw = (ensemble.base + sums / ensemble.divisor + linear).T
    return (trees.link(raw) if trees.link else raw).T


def hard_rows(X, trees):
    """Rows whose float cells lie on a threshold, or on the next float either side of it."""
    random, rows = np.random.default_rng(0), X.iloc[:90].copy()
    ensemble = trees.ensemble
    for name in X.select_dtypes(["float64", "float32"]).columns:
        splits = np.isin(ensemble.column, trees.encoder.made_from(name))
        thresholds = ensemble.threshold[splits & (np.abs(ensemble.threshold) < 1e9)]
        if len(thresholds):
            cells = random.choice(thresholds, 60).astype(trees.encoder.dtype)
            cells = np.nextafter(cells, cells + random.integers(-1, 2, 60).astype(cells.dtype))
            rows[name] = pd.array([*cells.tolist(), *rows[name][60:]], dtype=X[name].dtype)
    return rows


@pytest.mark.parametrize("name", ALL)
def test_predictions_and_decisions_are_the_models_own(name):
    _, X, _, labels = case(name)
    adapter, rows = bound(name), X.copy()
    values, decisions = adapter.predict(rows)
    assert values.dtype == np.float64
    np.testing.assert_allclose(values, own_values(name, X), rtol=1e-12, atol=1e-12)
    pd.testing.assert_frame_equal(rows, X)
    assert adapter.outputs.classifies == (labels is not None)
    if labels is None:
        assert decisions is None
    else:
        assert [adapter.outputs.labels[place] for place in decisions] == list(labels(X).ravel())


@pytest.mark.parametrize("name", ALL)
def test_an_adapter_survives_pickling_and_threads(name):
    adapter, X = pickle.loads(pickle.dumps(bound(name))), case(name).X
    with ThreadPoolExecutor(3) as pool:
        blocks = pool.map(adapter.predict, [X[:100], X[100:200], X[200:]])
        values = np.concatenate([block.values for block in blocks])
    np.testing.assert_allclose(values, own_values(name, X), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", READ)
def test_trees_predict_as_the_model_does_on_and_beside_thresholds(name):
    adapter = bound(name)
    trees = pickle.loads(pickle.dumps(adapter.read_structure()))
    rows = hard_rows(case(name).X, trees)
    matrix, expected = trees.encoder.encode(rows), own_values(name, rows)
    assert matrix.dtype == trees.encoder.dtype
    values = walk(trees, matrix)
    np.testing.assert_allclose(values, expected, 0, adapter.tolerance * np.abs(expected).max())
    if adapter.outputs.classifies:
        np.testing.assert_array_equal(trees.decide(values.T), adapter.predict(rows).decisions)


@pytest.mark.parametrize("name", READ)
def test_a_column_encodes_alone_as_it_does_in_its_frame(name):
    X, encoder = case(name).X, bound(name).read_structure().encoder
    whole = encoder.encode(X)
    for feature, cells in X.items():
        own = encoder.made_from(feature)
        for _ in range(2):  # the second answer may be a remembered one
            np.testing.assert_array_equal(
                encoder.encode_column(feature, cells.values), whole[:, own]
            )
        moved = encoder.encode(oracle.set_value(X, feature, cells.iloc[7]))
        np.testing.assert_array_equal(np.delete(moved, own, 1), np.delete(whole, own, 1))
        column = profile(feature, cells, cells.dtype)
        if cells.dtype.kind in "if" and encoder.is_monotone(column):
            usual = cells[cells.between(column.low, column.high)].sort_values()
            steps = np.diff(encoder.encode_column(feature, usual.values), axis=0)
            assert ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).all()


@pytest.mark.parametrize("name", OTHERS)
def test_other_models_say_why_they_are_not_trees(name):
    with pytest.raises(Unreadable, match=OTHERS[name][1]):
        bound(name).read_structure()
