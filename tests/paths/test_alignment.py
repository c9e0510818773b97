import numpy as np
import pytest

from pilotage.paths.alignment import align
from pilotage.paths.flights import Flights
from pilotage.paths.frame import distance_along, respace, to_frame, to_plane
from pilotage.paths.loops import as_fitted, direct_paths
from pilotage.settings import Settings

DOG_LEG = np.array([0, 0.4 + 0.2j, 1])


def flights_along(*paths, start=(300.0, -40.0), goal=(-2000.0, 4000.0)):
    ends = Flights((), (), np.array(start), np.array(goal), ())
    t = tuple(np.linspace(0, 1, len(path)) for path in paths)
    xy = tuple(to_plane(ends, path) for path in paths)
    return Flights(t, xy, ends.start, ends.goal, tuple(range(len(paths))))


def circle(radius, loops):
    return radius * (np.exp(2j * np.pi * np.arange(0, loops, 0.01)) - 1)


def farthest_from(path, corners):
    return np.abs(path[:, None] - respace(corners, 2000)).min(axis=1).max()


def test_the_frame_puts_the_goal_at_one_and_left_above():
    north = flights_along(DOG_LEG, start=(10.0, 0.0), goal=(10.0, 200.0))
    xy = np.array([[10, 0], [10, 200], [-40, 100]])
    assert to_frame(north, xy) == pytest.approx([0, 1, 0.5 + 0.25j])
    assert to_plane(north, to_frame(north, xy)) == pytest.approx(xy)


def test_circling_and_loops_on_the_way_are_cut_and_the_rest_is_kept():
    route = respace(DOG_LEG, 400)
    path = np.r_[circle(0.04, 3), route[:70], route[70] + circle(0.02, 1), route[70:]]
    (direct,) = direct_paths(flights_along(path))
    assert farthest_from(direct, DOG_LEG) < 0.015  # the smaller loop is 0.04 across
    assert np.abs(direct[[0, -1]] - [0, 1]).max() < 0.06


def test_a_spiral_about_the_start_leaves_nothing_behind():
    turned = np.linspace(0, 5.5 * np.pi, 500)
    spiral = 0.003 * turned * np.exp(1j * turned)
    way = np.array([spiral[-1], 1])
    (direct,) = direct_paths(flights_along(np.r_[spiral, respace(way)]))
    assert farthest_from(direct, way) < 0.005


def test_noisy_fixes_add_no_distance():
    noise = np.random.default_rng(0).normal(0, 0.008, (600, 2)) @ [1, 1j]
    (direct,) = direct_paths(flights_along(np.linspace(0, 1, 600) + noise))
    assert 0.85 < distance_along(direct)[-1] < 1.05


@pytest.mark.parametrize(("visitors", "kept"), [(1, False), (4, True)])
def test_an_excursion_stays_only_if_it_is_a_habit(visitors, kept):
    spur, straight = respace(np.array([0, 0.48, 0.5 + 0.4j, 0.52, 1])), np.linspace(0j, 1, 50)
    paths = direct_paths(flights_along(*[spur] * visitors, *[straight] * (5 - visitors)))
    assert (paths[0].imag.max() > 0.38) == kept


@pytest.mark.parametrize(
    "corners",
    [
        [0, -0.5, -0.5 + 0.8j, 1.5 + 0.8j, 1.5, 1],
        [0, 3j, 1 + 3j, 1],
        [0, 1j, 0.2 + 1j, 0.2 - 1j, 0.4 - 1j, 0.4 + 1j, 0.6 + 1j, 0.6 - 1j, 1],
    ],
)
def test_a_winding_route_is_not_taken_for_a_loop(corners):
    misses = np.random.default_rng(0).normal(0, 0.01, (5, len(corners), 2)) @ [1, 1j]
    paths = [respace(corners + miss) for miss in misses]
    for path, direct in zip(paths, direct_paths(flights_along(*paths)), strict=True):
        assert farthest_from(path, direct) < 0.06


def test_the_mean_keeps_its_corner_though_flights_begin_apart_and_one_strays():
    route = respace(DOG_LEG)
    stray = respace(np.array([0, 0.5 - 0.3j, 1]))
    matched, weights = align([route, route[10:], route[25:], route[:-15], stray])
    assert weights[-1] < 0.02
    assert farthest_from(weights @ matched, DOG_LEG) < 0.015
    assert np.abs(weights @ matched - DOG_LEG[1]).min() < 0.02


def test_a_flight_that_is_to_be_predicted_does_not_change_those_before_it():
    spur, straight = respace(np.array([0, 0.48, 0.5 + 0.4j, 0.52, 1])), np.linspace(0j, 1, 50)
    windows = (flights_along(spur, straight, new) for new in (spur, straight))
    one, other = (as_fitted(window, Settings(), known=2) for window in windows)
    assert np.array_equal(one.xy[:2], other.xy[:2])
    habitual = as_fitted(flights_along(spur, spur, spur), Settings(), known=2)
    assert to_frame(habitual, habitual.xy[2]).imag.max() > 0.38
