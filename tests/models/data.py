"""Small frames with every kind of column, and responses that depend on all of them."""

import numpy as np
import pandas as pd

ROWS = 300
NUMBERS = ["size", "count", "with gaps", "many zeros"]


def messy(seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=ROWS),
            "colour": random.choice(["red", "green", "blue", "grey"], ROWS),
            "count": random.integers(0, 12, ROWS),
            "with gaps": random.uniform(-3, 5, ROWS).round(1),
            "shape": random.choice(["round", "flat", "long"], ROWS),
            "many zeros": random.choice([0, 0, 0, -1.5, 1, 2.5], ROWS),
        }
    )
    frame.loc[random.random(ROWS) < 0.15, "with gaps"] = np.nan
    frame.loc[random.random(ROWS) < 0.1, "shape"] = np.nan
    return frame


def gappy():
    return messy()[NUMBERS]


def numbers():
    return gappy().fillna(4.0)


def categories():
    return messy().astype({"colour": "category", "shape": "category"})


def response(task="value"):
    frame = messy()
    value = (
        frame["size"] * (1 + (frame["colour"] == "red"))
        + 2 * frame["colour"].isin(["blue", "grey"])
        + np.sin(frame["count"])
        + frame["with gaps"].fillna(4) / 3
        + (frame["shape"] == "flat")
        - frame["shape"].isna()
        + 1.5 * (frame["many zeros"] == 0)
    ).to_numpy()
    thirds = np.digitize(value, np.quantile(value, [0.3, 0.7]))
    return {
        "value": value,
        "positive": np.exp(value / 3),
        "share": (value - value.min()) / np.ptp(value),
        "pair": np.column_stack([value, frame["size"] ** 2]),
        "two": (value > np.quantile(value, 0.6)).astype(int),
        "yes": np.where(value > np.quantile(value, 0.6), "yes", "no"),
        "three": thirds,
        "words": np.array(["low", "mid", "high"])[thirds],
        "labels": np.column_stack([value > 2, frame["size"] > 0]).astype(int),
    }[task]
