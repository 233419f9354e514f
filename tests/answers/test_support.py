import numpy as np
import pandas as pd
import pytest

import sens_widgets as sw
from tests.removal.test_subgroups import twins


def penalised(x):
    return x.a + x.c**2 * (1 + x.a) + 50 * np.maximum(0, abs(x.a - x.b) - 0.3)


@pytest.mark.parametrize("seed", range(2))
def test_sensitivity_in_impossible_rows_is_not_observational(seed):
    analysis = sw.Analysis(penalised, twins(2000, seed))
    every, real = (
        analysis.ranking(removal=removal).to_frame().total
        for removal in ("interventional", "observational")
    )
    assert every["a"] == pytest.approx(25, abs=1.5) and 0.2 < real["a"] < 0.4
    assert every["c"] == pytest.approx(real["c"]) == pytest.approx(1.5, abs=0.03)
    diagram = analysis.sensitivity("a", removal="observational")
    assert diagram.total == pytest.approx(real["a"])
    assert (diagram.values <= analysis.sensitivity("a").values).all()
    np.testing.assert_allclose(analysis.support("a").values, diagram.support)
    assert diagram.support.mean() < 0.3 and (analysis.support("c").values == 1).all()


@pytest.mark.parametrize("held", [0.2, 0.8])
def test_the_plausible_range_follows_a_pinned_value(held):
    X = twins(2000)
    analysis = sw.Analysis(penalised, X)
    diagram = analysis.sensitivity("a", given={"b": held}, removal="observational")
    distance = np.abs(diagram.grid[:-1] - held)
    assert (diagram.support[distance < 0.03] > 0.99).all()
    assert not diagram.support[distance > 0.2].any() and 0.1 < diagram.total < 0.5
    pinned = sw.Analysis(penalised, X.assign(b=held), reference=X)
    np.testing.assert_allclose(
        diagram.values, pinned.sensitivity("a", removal="observational").values
    )
    pd.testing.assert_frame_equal(analysis.table.rows, twins(2000))


def test_the_support_of_a_level_is_the_share_of_rows_that_could_have_it():
    town = np.repeat(list("pqrs"), [100, 100, 300, 300])
    X = pd.DataFrame({"town": town, "north": town < "r"})
    found = sw.Analysis(lambda x: 1.0 * x.north, X).support("town").to_frame()
    assert found.to_dict("list") == {"level": list("pqrs"), "support": [0.25, 0.25, 0.75, 0.75]}
