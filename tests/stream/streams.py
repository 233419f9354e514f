"""Small seeded streams whose true importance is known."""

import numpy as np
import pandas as pd


def normal(n_rows, names="abc", seed=0):
    values = np.random.default_rng(seed).normal(size=(n_rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def tied(n_rows, seed=0):
    """b follows a closely, and c is free."""
    generator = np.random.default_rng(seed)
    a, c = generator.uniform(size=(2, n_rows))
    return pd.DataFrame({"a": a, "b": a + generator.normal(0, 0.03, n_rows), "c": c})


def wild_where_impossible(rows):
    apart = np.maximum(0, (rows["a"] - rows["b"]).abs() - 0.3)
    return rows["a"] + rows["c"] ** 2 * (1 + rows["a"]) + 50 * apart


def linear(rows):
    return 2 * rows["a"] - rows["b"]


def pairs(X, y):
    return list(zip(X.to_dict("records"), np.asarray(y).tolist(), strict=True))


def values(source, *arguments, **options):
    """The importance of a stream or an analysis, in the order of the features' names."""
    return source.importance(*arguments, **options).to_frame()["importance"].sort_index()


class Perceptron:
    """A learner of dicts that needs no library, so that a saved stream opens with any of them."""

    def __init__(self):
        self.weights = {}

    def predict_one(self, x):
        return sum(self.weights.get(name, 0.0) * cell for name, cell in x.items())

    def learn_one(self, x, y):
        step = 0.01 * (y - self.predict_one(x))
        self.weights = {name: self.weights.get(name, 0.0) + step * x[name] for name in x}
