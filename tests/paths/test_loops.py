from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pilotage.paths import loops
from pilotage.paths.flights import Flights
from pilotage.paths.frame import GOAL, START, evenly_spaced, to_frame, to_plane
from pilotage.paths.loops import as_fitted, direct_paths
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import norm, rotate
from pilotage.settings import Settings
from pilotage.study.cache import key_of

DOG_LEG = np.array([START, (0.4, 0.2), GOAL])
SPUR = evenly_spaced(np.array([START, (0.48, 0), (0.5, 0.4), (0.52, 0), GOAL]))
STRAIGHT = np.linspace(START, GOAL, 50)


def flights_along(*paths, start=(300.0, -40.0), goal=(-2000.0, 4000.0)):
    ends = Flights((), (), np.array(start), np.array(goal), ())
    t = tuple(np.linspace(0, 1, len(path)) for path in paths)
    xy = tuple(to_plane(ends, path) for path in paths)
    return Flights(t, xy, ends.start, ends.goal, tuple(range(len(paths))))


def circle(radius, times):
    return radius * (rotate(GOAL, 2 * np.pi * np.arange(0, times, 0.01)) - GOAL)


def farthest_from(path, corners):
    return cdist(path, resample(corners, 2000)).min(axis=1).max()


def test_the_frame_puts_the_goal_at_one_and_left_above():
    north = flights_along(DOG_LEG, start=(10.0, 0.0), goal=(10.0, 200.0))
    xy = np.array([[10, 0], [10, 200], [-40, 100]])
    assert to_frame(north, xy) == pytest.approx(np.array([START, GOAL, (0.5, 0.25)]))
    assert to_plane(north, to_frame(north, xy)) == pytest.approx(xy)


def test_circling_and_loops_on_the_way_are_cut_and_the_rest_is_kept():
    route = resample(DOG_LEG, 400)
    path = np.r_[circle(0.04, 3), route[:70], route[70] + circle(0.02, 1), route[70:]]
    (direct,) = direct_paths(flights_along(path))
    assert farthest_from(direct, DOG_LEG) < 0.015  # the smaller loop is 0.04 across
    assert norm(direct[[0, -1]] - [START, GOAL]).max() < 0.06


def test_a_spiral_about_the_start_leaves_nothing_behind():
    turned = np.linspace(0, 5.5 * np.pi, 500)
    spiral = 0.003 * turned[:, None] * rotate(GOAL, turned)
    way = np.array([spiral[-1], GOAL])
    (direct,) = direct_paths(flights_along(np.r_[spiral, evenly_spaced(way)]))
    assert farthest_from(direct, way) < 0.005


def test_noisy_fixes_add_no_distance():
    noise = np.random.default_rng(0).normal(0, 0.008, (600, 2))
    (direct,) = direct_paths(flights_along(np.linspace(START, GOAL, 600) + noise))
    assert 0.85 < distance_along(direct)[-1] < 1.05


@pytest.mark.parametrize(("visitors", "kept"), [(1, False), (4, True)])
def test_an_excursion_stays_only_if_it_is_a_habit(visitors, kept):
    paths = direct_paths(flights_along(*[SPUR] * visitors, *[STRAIGHT] * (5 - visitors)))
    assert (paths[0][:, 1].max() > 0.38) == kept


@pytest.mark.parametrize(
    "corners",
    [
        [START, (-0.5, 0), (-0.5, 0.8), (1.5, 0.8), (1.5, 0), GOAL],
        [START, (0, 3), (1, 3), GOAL],
        [START, (0, 1), (0.2, 1), (0.2, -1), (0.4, -1), (0.4, 1), (0.6, 1), (0.6, -1), GOAL],
    ],
)
def test_a_winding_route_is_not_taken_for_a_loop(corners):
    misses = np.random.default_rng(0).normal(0, 0.01, (5, len(corners), 2))
    paths = [evenly_spaced(corners + miss) for miss in misses]
    for path, direct in zip(paths, direct_paths(flights_along(*paths)), strict=True):
        assert farthest_from(path, direct) < 0.06


def test_a_flight_that_is_to_be_predicted_does_not_change_those_before_it():
    windows = (flights_along(SPUR, STRAIGHT, new) for new in (SPUR, STRAIGHT))
    one, other = (as_fitted(window, Settings(), known=2) for window in windows)
    assert np.array_equal(one.xy[:2], other.xy[:2])
    habitual = as_fitted(flights_along(SPUR, SPUR, SPUR), Settings(), known=2)
    assert to_frame(habitual, habitual.xy[2])[:, 1].max() > 0.38


def test_a_flights_loops_are_found_once_whatever_windows_it_is_in(monkeypatch):
    paths = [np.r_[circle(0.04, times), STRAIGHT] for times in range(1, 6)]
    alone = [direct_paths(flights_along(*paths[i : i + 3]), known=2) for i in range(3)]
    flights, cuts, cut = flights_along(*paths), [], loops._cut
    key = key_of(flights)
    monkeypatch.setattr(loops, "_cut", lambda *given: cuts.append(given) or cut(*given))
    np.testing.assert_equal([direct_paths(flights[i : i + 3], known=2) for i in range(3)], alone)
    direct_paths(flights)
    assert len(cuts) == 5
    assert key_of(flights) == key


def test_what_is_remembered_of_a_flight_outlasts_neither_its_company_nor_its_fixes():
    flights = flights_along(SPUR, SPUR, STRAIGHT, STRAIGHT)
    assert direct_paths(flights[:3])[0][:, 1].max() > 0.38
    assert direct_paths(flights[1:])[0][:, 1].max() < 0.1
    bent = replace(flights, xy=flights_along(*[evenly_spaced(DOG_LEG)] * 4).xy)
    assert farthest_from(direct_paths(bent)[0], DOG_LEG) < 0.015
