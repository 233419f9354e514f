"""Small frames and models whose diagrams are known."""

import numpy as np
import pandas as pd
import pytest

import sens_widgets as sw

N = 60
OTHER = np.linspace(0, 1, N)
close = np.testing.assert_allclose
both_engines = pytest.mark.parametrize("engine", ["tree", "batched"])


def frame(cells, dtype=None):
    """A column `x` that repeats these cells, beside an ordinary one."""
    repeated = [cells[place % len(cells)] for place in range(N)]
    return pd.DataFrame({"x": pd.Series(repeated, dtype=dtype), "other": OTHER})


def analyse(function, X, **options):
    """An analysis whose model fails on any frame that is unlike X."""

    def model(rows):
        assert rows.dtypes.equals(X.dtypes)
        return function(rows)

    return sw.Analysis(model, X, **options)


def thrice(rows):
    return 3 * rows["x"].to_numpy(float, na_value=0) + rows["other"]


PLANE = pd.DataFrame({"a": OTHER, "b": (np.arange(N) * 7 % N) / (N - 1)})
HEIGHT = 2 * PLANE["a"] - 5 * PLANE["b"]


def totals(model, X, **options):
    return sw.Analysis(model, X, **options).ranking().to_frame()["total"].to_dict()
