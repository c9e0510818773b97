import numpy as np
import pytest

from pilotage.paths.flights import Flights


def index_of(xy):
    flights = Flights((np.linspace(0, 1, len(xy)),), (xy,), xy[0], xy[-1], (1,))
    return flights.resample("all", "distance").t[0]


@pytest.mark.parametrize(("speed", "noise", "fixes"), [(1.2, 1.5, 200), (0.3, 2, 2000)])
def test_jitter_does_not_turn_the_distance_of_a_slow_walk_into_time(speed, noise, fixes):
    walked = np.cumsum(np.repeat([0.5, 1.5], fixes // 2) * speed)
    xy = np.random.default_rng(0).normal(np.outer(walked, [0.6, 0.8]), noise)
    assert index_of(xy) == pytest.approx(walked / walked[-1], abs=0.05)


def test_steps_that_outweigh_the_jitter_are_summed_as_they_are():
    steps = np.random.default_rng(0).normal([15, 0], 2, (400, 2))
    flown = np.cumsum([0, *np.hypot(*steps[1:].T)])
    assert index_of(steps.cumsum(axis=0)) == pytest.approx(flown / flown[-1])
