import numpy as np
import pandas as pd
import pytest

from pilotage.analyses.forecast.comparison import SCORES, comparison_table
from pilotage.analyses.forecast.scores import (
    energy_score,
    sideways_scores,
)


def test_the_energy_score_is_its_definition():
    rng = np.random.default_rng(0)
    *ensemble, truth = rng.normal(size=(8, 20, 2))

    def distance(a, b):
        return np.sqrt(np.mean(np.sum((a - b) ** 2, axis=1)))

    near = np.mean([distance(a, truth) for a in ensemble])
    apart = np.mean([distance(a, b) for a in ensemble for b in ensemble])
    assert energy_score(np.array(ensemble), truth) == pytest.approx(near - apart / 2)


def test_sideways_scores_of_a_true_normal_forecast():
    rng = np.random.default_rng(0)
    ensemble, truth = (np.multiply.outer(rng.normal(size=n), [0, 1]) for n in [(400, 5000), 5000])
    assert sideways_scores(ensemble, truth) == pytest.approx((np.pi**-0.5, 0.5, 0.9), abs=0.02)


def scores(energy, elpd):
    keys = {"site": "s", "animal": "a", "release": range(len(energy))}
    return pd.DataFrame(keys | dict.fromkeys(SCORES, 0.5) | {"energy_m": energy, "elpd": elpd})


def test_models_are_compared_in_pairs_on_the_flights_that_all_forecast():
    table = comparison_table(
        {
            "worse": scores([11.0, 103, 52], [-2.0, -2, -5]),
            "best": scores([10.0, 100, 50, 9999], [-1.0, -1, -1, -99]),
            "no density": scores([20.0, 200, 80], np.nan),
        }
    )
    assert list(table.index) == ["best", "worse", "no density"]
    assert list(table["rank"]) == [0, 1, 2]
    assert list(table["weight"]) == [1, 0, 0]
    assert set(table["flights"]) == {3}
    worse = table.loc["worse", ["energy_diff", "dse", "elpd", "elpd_diff", "elpd_dse"]]
    assert list(worse) == pytest.approx([2, 3**-0.5, -9, -6, 3])
    assert table.loc["no density", ["elpd", "elpd_diff"]].isna().all()
