"""Rows per second of iPFI on the Agrawal stream beside iXAI, and memory on a long stream.

    pip install --no-deps --target /tmp/ixai ixai
    PYTHONPATH=/tmp/ixai python benchmarks/streams.py [speed] [memory]

Both libraries get the same rows, a model with the same seed, one draw, 100 stored rows and the
0-1 loss. They take turns of a few rows, so a busy machine slows both alike. "Model's share" is the
part of our time that is spent inside the model's own methods, which no explainer can shorten.
"""

import sys
import time
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
from river.forest import ARFClassifier
from river.tree import HoeffdingAdaptiveTreeClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB

import sens_widgets as sw

CODES = ["elevel", "car", "zipcode"]
ROWS = list(sw.datasets.agrawal_stream(12_000))
NAMES = list(ROWS[0][0])
TURNS = 10
Runner = Callable[[list], object]


def array(x: dict) -> np.ndarray:
    return np.array([list(x.values())], float)


def started(model):
    return model.partial_fit(array(ROWS[0][0]), [ROWS[0][1]], classes=[0, 1])


def fitted_forest():
    X, y = zip(*ROWS[-2000:], strict=True)
    return RandomForestClassifier(random_state=0).fit(pd.DataFrame(X).to_numpy(float), y)


def ixai_runner(model, removal: str) -> Runner:
    from ixai.explainer import IncrementalPFI
    from ixai.imputer import MarginalImputer, TreeImputer
    from ixai.storage import GeometricReservoirStorage, TreeStorage
    from ixai.utils.wrappers import RiverWrapper

    if hasattr(model, "predict_one"):
        predict = RiverWrapper(lambda x: model.predict_one(x) or 0)
    else:  # its own wrapper for scikit-learn does the same, with more steps
        predict = RiverWrapper(lambda x: model.predict(array(x))[0])
    if removal == "interventional":
        storage = GeometricReservoirStorage(size=100)
        imputer = MarginalImputer(predict, "joint", storage)
    else:
        numeric = [name for name in NAMES if name not in CODES]
        storage = TreeStorage(CODES, numeric, leaf_reservoir_length=100, seed=0)
        imputer = TreeImputer(predict, storage, use_storage=True)
    explainer = IncrementalPFI(
        predict, lambda y, answer: float(y != answer["output"]), NAMES, storage, imputer
    )

    def run(rows: list) -> None:
        for x, y in rows:
            explainer.explain_one(x, y)
            if hasattr(model, "learn_one"):
                model.learn_one(x, y)
            elif hasattr(model, "partial_fit"):
                model.partial_fit(array(x), [y])

    return run


def inside_model(model, run: Runner, rows: list) -> float:
    """The share of a run that the model's own methods take."""
    spent, depth = 0.0, 0

    def timed(method):
        def call(*arguments, **options):
            nonlocal spent, depth
            start, depth = time.perf_counter(), depth + 1
            answer = method(*arguments, **options)
            depth -= 1
            spent += 0.0 if depth else time.perf_counter() - start
            return answer

        return call

    for name in ("predict_one", "learn_one"):
        setattr(model, name, timed(getattr(model, name)))
    start = time.perf_counter()
    run(rows)
    return spent / (time.perf_counter() - start)


def race(runners: list[Runner], counts: list[int]) -> list[float]:
    """Each runner's rows per CPU second, after a first turn that is not timed."""
    seconds = [0.0] * len(runners)
    for turn in range(TURNS + 1):
        for place, (run, count) in enumerate(zip(runners, counts, strict=True)):
            start = time.process_time()
            run(ROWS[turn * count : (turn + 1) * count])
            seconds[place] += (time.process_time() - start) * (turn > 0)
    return [TURNS * count / spent for count, spent in zip(counts, seconds, strict=True)]


def speed() -> None:
    river = {"seed": 0, "nominal_attributes": CODES}
    cases = [  # name, model, batch size, rows in a turn (iXAI's, ours), targets for each removal
        ("river HAT", lambda: HoeffdingAdaptiveTreeClassifier(**river), 1, (400, 400), (2, 5)),
        ("river ARF", lambda: ARFClassifier(**river), 1, (300, 300), (2, 5)),
        ("fitted forest", fitted_forest, 1, (3, 1000), (500, 500)),
        ("SGD", lambda: started(SGDClassifier(random_state=0)), 1, (60, 60), (2, 2)),
        ("naive Bayes", lambda: started(GaussianNB()), 1, (60, 60), (2, 2)),
        ("SGD, batches of 32", lambda: started(SGDClassifier()), 32, (30, 640), ("", "")),
    ]
    print("| Model | Removal | iXAI rows/s | Ours | Ratio | Target | Model's share |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, make, batch_size, counts, targets in cases:
        for removal, target in zip(("interventional", "observational"), targets, strict=True):
            stream = sw.StreamAnalysis(make(), removal=removal, loss="zero_one", categorical=CODES)

            def run(rows, stream=stream, batch_size=batch_size):
                stream.run(rows, batch_size=batch_size)

            theirs, ours = race([ixai_runner(make(), removal), run], list(counts))
            share = ""
            if hasattr(stream.model, "learn_one"):
                share = f"{inside_model(stream.model, run, ROWS[stream.n_rows :][:500]):.0%}"
            cells = name, removal, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:,.1f}"
            print(f"| {' | '.join(cells)} | {target} | {share} |", flush=True)


def memory() -> None:
    import psutil

    stream = sw.StreamAnalysis(
        lambda X: (X.salary + X.commission > 100_000) * 1.0,
        removal="both",
        categorical=CODES,
        track=["salary"],
    )
    rows = sw.datasets.agrawal_stream(1_000_000)
    print("\n| Rows | Resident MB |\n|--:|--:|")
    for count in (100_000, 200_000, 300_000, 400_000):
        stream.run(islice(rows, count))
        print(f"| {stream.n_rows:,} | {psutil.Process().memory_info().rss / 2**20:,.0f} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "memory"):
        {"speed": speed, "memory": memory}[part]()
