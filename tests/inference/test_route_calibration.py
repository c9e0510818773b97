"""A quick run of benchmarks/route_calibration.py."""

import pytest

from benchmarks.route_calibration import calibrate, summarise
from pilotage.settings import Settings

QUICK = {"chains": 2, "draws": 200, "tune": 150, "reruns": 0}


@pytest.mark.slow
def test_the_ranks_of_true_values_are_uniform():
    summary = summarise(calibrate(80, points=15, settings=Settings(**QUICK)))
    assert summary["p_uniform"].min() > 0.002
    assert summary["in_90"].between(0.78, 0.99).all()


@pytest.mark.slow
def test_the_check_notices_a_wrong_prior():
    wrong = Settings(**QUICK, route_priors={"route_length": {"sd": 0.1}})
    assert summarise(calibrate(20, points=15, settings=wrong))["p_uniform"]["route_length"] < 0.002
