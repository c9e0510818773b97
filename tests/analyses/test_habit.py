"""Routes and waypoints on planted truths: quick versions of benchmarks/waypoints.py."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from scipy.spatial.distance import cdist
from scipy.stats import norm

from pilotage.analyses.habit import find_habit
from pilotage.analyses.prediction import habitual_route
from pilotage.analyses.route_bits import route_bits
from pilotage.analyses.waypoints.turns import find_turns
from pilotage.data.tracks import read_tracks
from pilotage.errors import InputError
from pilotage.inference.target import target
from pilotage.models.matern.likelihood import HYPERPARAMETERS
from pilotage.models.pinned_route import build_offset_model, offset_data
from pilotage.paths.frame import GOAL, START, to_plane
from pilotage.paths.resampling import resample
from pilotage.settings import resolve
from pilotage.simulation.tracks import Behaviour, simulate_tracks
from tests import oracle

DEFAULT = resolve()


def animals(count, releases=5, **behaviour):
    """Each animal's flights, with its planted turning points on the site's plane."""
    study = simulate_tracks(count, releases, Behaviour(**behaviour), seed=11)
    tracks = read_tracks(study.fixes)
    planted = (study.waypoints[study.waypoints.animal == f.animal] for f in tracks.all_flights())
    return [
        (flights, tracks.to_plane(flights.site, own.longitude, own.latitude))
        for flights, own in zip(tracks.all_flights(), planted, strict=True)
    ]


def waypoints(results):
    return results["waypoints"].to_dataframe()


@pytest.fixture(scope="module")
def bird():
    return animals(1, turns=3)[0]


@pytest.fixture(scope="module")
def habit(bird):
    return find_habit(bird[0], DEFAULT).results


def test_the_offset_model_is_the_dense_density_given_the_ends():
    offsets = np.random.default_rng(0).normal(0, 0.02, (3, 6))
    data = offset_data(offsets, 5000, DEFAULT.route_priors)
    posterior = target(build_offset_model, data)
    point = posterior.starts(np.random.default_rng(0), 1)
    hyper = np.array([posterior.constrain(point)[name][0] for name in HYPERPARAMETERS])
    t, flight, y = data["t"], data["flight"], data["offset"]
    ends = (t == 0) | (t == 1)
    expected = oracle.log_likelihood(t, flight, y, hyper)
    expected -= oracle.log_likelihood(t[ends], flight[ends], y[ends], hyper)
    expected += norm.logpdf(np.log(hyper), data["prior_mu"], data["prior_sd"]).sum()
    assert posterior.log_density(point)[0][0] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "how",
    [
        {"turns": 0, "profile": 0.5},
        {"turns": 0, "circling": 2, "habitual_circling": True, "wobble": 0.001},
        {"habit": "erratic"},
        {"habit": "wander"},
    ],
)
def test_animals_without_a_route_are_given_none(how):
    assert max(route_bits(flights, DEFAULT).bits for flights, _ in animals(6, **how)) < 5


@pytest.mark.parametrize(
    "how",
    [
        {"turns": (1, 6), "circling": 3, "rests": 1},
        {"angles": (25, 40)},
        {"beeline_m": 200, "speed_m_s": 1.2, "noise_m": 1.5},
    ],
)
def test_planted_waypoints_are_found(how):
    right = found = planted = 0
    for flights, truth in animals(6, **how):
        assert route_bits(flights, DEFAULT).bits > 5
        turns = find_turns(flights, DEFAULT).table.query("not terminal")
        right += (cdist(turns[["x", "y"]], truth) < 0.05 * flights.length).any(axis=0).sum()
        found, planted = found + len(turns), planted + len(truth)
    assert right >= 0.9 * max(found, planted)


@pytest.mark.parametrize("change", [{"evidence_tolerance": 1e-4}, {"draws": 20, "reruns": 0}])
def test_an_imprecise_integral_or_an_unconverged_fit_is_not_reliable(bird, change):
    summary = find_habit(bird[0], resolve(route_threshold=1000, **change)).results["summary"]
    assert not summary.reliable


def test_waypoints_are_placed_ranked_and_stable(bird, habit):
    found, trace = waypoints(habit), habit["trace"].to_dataframe()
    misses = cdist(found[["x", "y"]], bird[1])
    assert habit["summary"].has_route and habit["summary"].reliable
    assert habit["summary"].route_bits_mcse < 0.5
    assert found.index.tolist() == [1, 2, 3]
    assert misses.argmin(axis=1)[np.argsort(found.t)].tolist() == [0, 1, 2]
    assert (misses.min(axis=1) < 3 * found.uncertainty_m).all()
    assert found.uncertainty_m.max() < 150
    assert found.stability.min() > 0.9
    assert trace.kept.tolist() == (trace.log_bf > 0).tolist() == [True] * 3 + [False] * 3


def test_the_fitted_route_passes_the_corners_despite_circling():
    ((flights, truth),) = animals(1, turns=3, circling=3)
    (fit,) = find_habit(flights, DEFAULT).fits.values()
    assert cdist(habitual_route(fit).route, truth).min(axis=0).max() < 0.03 * flights.length


def with_stray(flights):
    ((stray, _),) = animals(1, waypoints=((0.3, -0.25), (0.6, 0.1), (0.8, -0.2)))
    return replace(flights, t=(*flights.t[:4], stray.t[0]), xy=(*flights.xy[:4], stray.xy[0]))


def test_one_stray_flight_costs_neither_the_route_nor_its_corners():
    ((flights, truth),) = animals(1, waypoints=((0.3, 0.15), (0.7, -0.1)))
    results = find_habit(with_stray(flights), DEFAULT).results
    found, route = waypoints(results)[["x", "y"]], results["band"].route
    assert results["summary"].route_bits > 20
    assert cdist(route, truth).min(axis=0).max() < 0.03 * flights.length
    assert len(found) == 2
    assert cdist(route, found).min(axis=0).max() < 0.005 * flights.length
    assert cdist(route[[0, -1]], [flights.start, flights.goal]).trace() < 0.02 * flights.length


def test_a_bow_of_chance_size_and_side_is_no_route(bird):
    flights, t = bird[0], np.linspace(0, 1, 300)
    rng, bow = np.random.default_rng(0), t * (1 - t) * (2 - t)
    paths = [
        np.c_[t + rng.normal(0, 5e-4, 300), size * bow] for size in (0.2, 0.21, -0.3, 0.2, 0.19)
    ]
    bowed = replace(flights, t=(t,) * 5, xy=tuple(to_plane(flights, path) for path in paths))
    assert route_bits(bowed, DEFAULT).bits < 5 < route_bits(bowed[[0, 1, 3, 4]], DEFAULT).bits


@pytest.mark.parametrize(
    ("sizes", "route"),
    [((0.02, 0.13, 0.05, 0.1, 0.03), False), ((0.08, 0.1, 0.09, 0.11, 0.1), True)],
)
def test_bows_to_one_side_are_a_route_only_if_alike_in_size(bird, sizes, route):
    flights, t, rng = bird[0], np.linspace(0, 1, 300), np.random.default_rng(0)
    bows = (to_plane(flights, np.c_[t, size * np.sin(np.pi * t)]) for size in sizes)
    xy = tuple(bow + rng.normal(0, 3, bow.shape) for bow in bows)
    assert (route_bits(replace(flights, t=(t,) * 5, xy=xy), DEFAULT).bits > 5) == route


def test_every_corner_of_a_maze_is_found(bird):
    turns = [(0, 1), (0.2, 1), (0.2, -1), (0.4, -1), (0.4, 1), (0.6, 1), (0.6, -1)]
    corners = np.array([START, *turns, GOAL])
    found = 0
    for seed in range(4):
        misses = np.random.default_rng(seed).normal(0, 0.01, (5, len(corners), 2))
        xy = tuple(to_plane(bird[0], resample(corners + miss, 900)) for miss in misses)
        maze = replace(bird[0], t=(np.linspace(0, 1, 900),) * 5, xy=xy)
        gaps = cdist(find_turns(maze, DEFAULT).table[["x", "y"]], to_plane(maze, corners[1:-1]))
        assert route_bits(maze, DEFAULT).bits > 20
        assert gaps.min(axis=0).max() < 0.05 * maze.length
        found += len(gaps)
    assert 0.9 * found <= 4 * 7


def test_the_same_seed_gives_the_same_results(bird, habit):
    for name, again in find_habit(bird[0], DEFAULT).results.items():
        xr.testing.assert_identical(again, habit[name])


def test_scale_and_bearing_change_nothing(bird, habit):
    flights, turn = bird[0], 1e-3 * np.array([[0.6, 0.8], [-0.8, 0.6]])
    ends = {"start": flights.start @ turn, "goal": flights.goal @ turn}
    small = find_habit(replace(flights, xy=tuple(xy @ turn for xy in flights.xy), **ends), DEFAULT)
    ours, theirs = (waypoints(r).sort_values("t")[["x", "y"]] for r in (small.results, habit))
    assert ours.to_numpy() == pytest.approx(theirs.to_numpy() @ turn, abs=0.01)
    bits = habit["summary"].route_bits.item()
    assert small.results["summary"].route_bits.item() == pytest.approx(bits, abs=0.5)


def test_every_fix_on_the_time_index_gives_the_same_places(bird, habit):
    results = find_habit(bird[0], resolve(points="all", index="time", draws=100, reruns=0)).results
    assert sorted(waypoints(results).x) == pytest.approx(sorted(waypoints(habit).x))
    assert np.isfinite(waypoints(results).mig_bits).all()


def test_only_the_published_method_gives_waypoints_without_a_route():
    ((flights, _),) = animals(1, turns=0)
    for method in ("turns", "information"):
        results = find_habit(flights, resolve(waypoint_method=method)).results
        assert not results["summary"].has_route and not results["trace"].kept.any()
        assert waypoints(results).empty
    results = find_habit(flights, resolve(published=True, route_threshold=1e6)).results
    found, trace = waypoints(results), results["trace"].to_dataframe()
    assert not results["summary"].has_route
    assert found.t.tolist() == trace.t[trace.log_bf.cummin() >= 0].tolist()
    assert found.terminal.any()


def test_clustered_picks_become_one_waypoint_with_an_extent(bird):
    results = find_habit(bird[0], resolve(waypoint_method="information")).results
    found = waypoints(results)
    assert 0 < len(found) < results["trace"].kept.sum()
    assert 0 < found.extent_m.max() <= 0.1 * bird[0].length


def test_two_flights_are_enough_and_one_is_refused(bird):
    assert len(waypoints(find_habit(bird[0][:2], DEFAULT).results)) == 3
    with pytest.raises(InputError, match="two or more"):
        find_habit(bird[0][0], DEFAULT)


@pytest.mark.parametrize("animal", ["a55", "brc"])
def test_real_dog_legs_keep_their_route_and_its_apex(shared, animal):
    tracks = read_tracks(shared / "data/bladon" / animal, pattern="{site}_{animal}_{release}")
    flights = tracks.flights(animal)[-5:]
    results = find_habit(flights, DEFAULT).results
    route = flights.resample().at(np.linspace(0, 1, 100)).mean(axis=0)
    apex = route[
        np.argmax((route - flights.start) @ ([-1, 1] * (flights.goal - flights.start)[::-1]))
    ]
    assert results["summary"].route_bits > 20
    assert cdist(waypoints(results)[["x", "y"]], [apex]).min() < 0.1 * flights.length
