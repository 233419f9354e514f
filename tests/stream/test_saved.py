"""A stream that an earlier release pickled opens whole, and goes on where it was.

Each file in `saved/` is `lzma.compress(pickle.dumps(started()))`, written by that release.
"""

import lzma
import pickle
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import sens_widgets as sw
from tests.stream.streams import Perceptron, linear, normal, pairs

# On independent features no tree splits, so the file holds none of river's drift detectors.
ROWS = pairs(normal(700), linear(normal(700)))


def started():
    stream = sw.StreamAnalysis(Perceptron(), method="sage", removal="both", track=["a"], rho=5)
    return stream.run(ROWS[:450])


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_saved_stream_goes_on(release):
    saved = Path(__file__).with_name("saved") / f"{release}.pickle.xz"
    old = pickle.loads(lzma.decompress(saved.read_bytes())).run(ROWS[450:])
    new = started().run(ROWS[450:])
    assert old.n_rows == 700
    for removal in old.removals:
        assert_frame_equal(old.history(removal), new.history(removal), rtol=1e-9)
        assert_frame_equal(*(s.importance(removal).to_frame() for s in (old, new)), rtol=1e-9)
    assert_frame_equal(*(s.sensitivity("a").to_frame() for s in (old, new)), rtol=1e-9)
