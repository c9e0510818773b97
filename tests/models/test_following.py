"""The repertoire model against its equations, written out with dense matrices and SciPy."""

import numpy as np
import pytest
from scipy import linalg, stats

from pilotage.inference.target import target
from pilotage.models.forecast.equations import AXES, PARAMETERS, NextFlight, prior_moments
from pilotage.models.forecast.history import CHOICE, SPREAD, Repertoire
from pilotage.models.forecast.model import (
    DETAILED,
    build_following_model,
    following_data,
    held_out_log_density,
)
from pilotage.paths import shapes
from pilotage.paths.flights import Flights
from pilotage.settings import resolve
from tests import oracle

PRIOR = prior_moments(resolve().forecast_priors, "repertoire")


def animal(name, paths, releases=None):
    t = tuple(np.linspace(0, 1, len(path)) for path in paths)
    releases = tuple(releases or range(1, len(paths) + 1))
    return Flights(t, tuple(paths), np.zeros(2), np.array([1.0, 0.0]), releases, "site", name)


def study(seed=0, animals=4, releases=5):
    rng, t = np.random.default_rng(seed), np.linspace(0, 1, 200)
    waves = np.sin(np.pi * np.outer(np.arange(1, 20), t)) / np.arange(1, 20)[:, None] ** 1.5
    bends = 0.04 * rng.normal(size=(animals, releases, 19, 2)) * [0.4, 1]
    bends[..., 0, 1] += 0.2 * rng.normal(size=(animals, 1))
    return [animal(f"a{i}", np.outer(t, [1, 0]) + waves.T @ own) for i, own in enumerate(bends)]


def repertoire(history, **settings):
    return Repertoire(history, resolve(forecast_history=settings).forecast_history)


def dense(values, envelope, options, shape):
    """The log densities of the broad shape and of the detail, as docs/forecasts.md has them."""
    p, t = dict(zip(PARAMETERS, values, strict=True)), shapes.INDEX
    sines = np.column_stack([np.sin(np.pi * w * t) for w in (1, 2, 3)])

    def fitted(shape):
        return np.linalg.lstsq(sines, shape[:, 1])[0]

    followed, b = np.array(list(map(fitted, options.shapes))), fitted(shape)
    odds = np.exp(options.choice @ [p[name] for name in CHOICE]) * options.open
    habit = np.average(followed, axis=0, weights=odds * options.habitual)
    copying = (1 / (1 + np.exp(-p["copying"]))) ** np.array([1, 2, 3])
    centres = [*(habit + copying * (followed[:-1] - habit)), np.zeros(3)]
    usual = np.exp(options.spread @ [p[name] for name in SPREAD]) + 1e-4
    scales = [usual] * (len(odds) - 1) + [np.exp(p["exploring_spread"])]
    decay, nu = np.diag(np.array([1.0, 2, 3]) ** (-2 * p["smoothness"])), 2 + np.exp(p["tails"])
    parts = [
        stats.multivariate_t(m, s**2 * decay, nu) for m, s in zip(centres, scales, strict=True)
    ]
    broad = np.log(np.average([part.pdf(b) for part in parts], weights=odds))

    near = options.familiarity / (np.sum((b - followed) ** 2, axis=1) + 0.02**2)
    along = shape[:, 0] - np.average(options.shapes[..., 0], axis=0, weights=near)
    expected = np.average(options.shapes[..., 1] - followed @ sines.T, axis=0, weights=near)
    across = shape[:, 1] - sines @ b - options.memory * expected
    ends, detail = np.eye(len(t))[[0, -1]], 0
    pins = ends, np.vstack([ends, sines.T])
    for axis, y, pinned, x in zip(AXES, (along, across), pins, options.texture, strict=True):
        length, noise = (np.exp(p[f"detail_{name} {axis}"]) for name in ("length", "noise"))
        k = oracle.k(t, t, (length / 0.1) ** 1.5, length) + (noise + 0.01) ** 2 * np.eye(len(t))
        k *= np.outer(envelope, envelope)
        k -= k @ pinned.T @ np.linalg.solve(pinned @ k @ pinned.T, pinned @ k)
        spread = np.exp(p[f"detail_spread {axis}"] + p[f"detail_texture {axis}"] * x) + 1e-4
        free, nu = linalg.null_space(pinned), 2 + np.exp(p["detail_tails"])
        detail += stats.multivariate_t(None, spread**2 * free.T @ k @ free, nu).logpdf(y @ free)
    return np.array([broad, detail])


@pytest.mark.parametrize(("animals", "releases"), [(1, 2), (1, 11), (7, 4)])
def test_the_compiled_model_and_its_gradient_match_the_dense_equations(animals, releases):
    lessons = repertoire(study(1, animals, releases)).lessons()
    posterior = target(build_following_model, following_data(lessons, PRIOR))
    point = np.random.default_rng(animals).normal(*PRIOR)
    envelope, pairs = lessons.envelope(), list(zip(*lessons, strict=True))
    each = np.array([dense(point, envelope, *pair) for pair in pairs])
    expected = each[:, 0].sum() + each[:DETAILED, 1].sum() + stats.norm.logpdf(point, *PRIOR).sum()
    value, gradient = posterior.log_density(point)
    assert value[0] == pytest.approx(expected, abs=1e-5)
    steps = 1e-5 * np.eye(len(point))
    above, below = (posterior.log_density(point + h)[0] for h in (steps, -steps))
    assert gradient[0] == pytest.approx((above - below) / 2e-5, abs=1e-3)
    held_out = [held_out_log_density(point[None], envelope, *pair)[0] for pair in pairs]
    assert held_out == pytest.approx(each.sum(axis=1), abs=1e-6)


def test_simulated_flights_follow_the_density():
    """For draws from a density, the derivative of its log for any parameter has mean zero."""
    options, envelope = repertoire(study()).options("a0", 6), np.exp(1 - 2 * shapes.INDEX)
    flights = NextFlight(PRIOR[:1], envelope).simulate(options, 1000, np.random.default_rng(0))
    steps = 1e-4 * np.eye(len(PARAMETERS))
    nearby = PRIOR[0] + np.vstack([steps, -steps])
    densities = [held_out_log_density(nearby, envelope, options, flight) for flight in flights]
    above, below = np.split(np.array(densities), 2, axis=1)
    slopes = above - below
    assert np.all(np.abs(slopes.mean(axis=0)) <= 3.5 * stats.sem(slopes) + 1e-12)
    assert np.abs(flights[:, [0, -1]]).max() < 1e-12


def test_options_come_from_lower_releases_only():
    flights, other = study(0), study(1)
    changed = [animal(f.animal, f.xy[:3] + g.xy[3:]) for f, g in zip(flights, other, strict=True)]
    for name in ("a0", "never seen"):
        one, two = (repertoire(history).options(name, 4) for history in (flights, changed))
        assert all(map(np.array_equal, one, two))


def test_a_fit_learns_from_a_bounded_number_of_recent_flights():
    assert len(repertoire(study(0, 1, 40)).lessons().shapes) == 24
    assert len(repertoire(study(0, 8, 9)).lessons().shapes) == 40
    assert len(repertoire(study(0, 150, 3)).lessons().shapes) == 200


def test_settings_bound_the_flights_that_are_followed_and_learnt_from():
    few = repertoire(study(), own_flights=2, other_flights=1, fitted_releases=2, least_flights=1)
    options = few.options("a0", 6)
    assert (options.habitual.sum(), options.open.sum()) == (2, 4)
    assert len(few.lessons().shapes) == 8


def test_circling_at_the_start_hardly_shifts_a_flight():
    t = np.linspace(0, 1, 400)
    route = np.c_[t, 0.2 * np.sin(np.pi * t)]
    circled = np.concatenate(
        [0.04 * np.c_[np.cos(8 * np.pi * t) - 1, np.sin(8 * np.pi * t)], route]
    )
    weight = shapes.distance_weight([route, circled])
    gap = {
        w: np.hypot(*(shapes.shape_of(circled, w) - shapes.shape_of(route, w))[25])
        for w in (weight, 1e6)
    }
    assert gap[weight] < 0.07 < 0.2 < gap[1e6]


@pytest.mark.parametrize(
    ("variant", "features"),
    [
        ("no_recency", "recency latest"),
        ("one_spread", "spread_volatility spread_experience spread_novice"),
    ],
)
def test_a_variant_lacks_only_its_own_features(variant, features):
    part = prior_moments(resolve().forecast_priors, variant)
    assert list(np.compress((part != PRIOR).any(axis=0), PARAMETERS)) == features.split()
    assert not part[0, np.isin(PARAMETERS, features.split())].any()


def test_variants_follow_no_single_flight_or_no_other_animal():
    options = repertoire(study()).options("a0", 6)

    def mixture(variant):
        means = prior_moments(resolve().forecast_priors, variant)[:1]
        return NextFlight(means, np.ones(shapes.POINTS)).mixture(options)

    others = ~options.habitual[:-1]
    assert mixture("no_others")[0][0, :-1][others].sum() < 1e-6
    assert mixture("repertoire")[0][0, :-1][others].sum() > 1e-3
    assert np.ptp(mixture("one_route")[1][0, :-1], axis=0).max() < 1e-6
