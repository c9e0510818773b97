import numpy as np
import pytest
from numpy.testing import assert_allclose

from pilotage.models.matern.likelihood import flights_logp
from pilotage.models.matern.process import condition_route, draw_flights, draw_route
from tests import oracle

HYPERS = {
    "typical": [400, 0.3, 120, 0.1, 5],
    "rough": [400, 0.002, 120, 1e-4, 5],
    "smooth": [400, 50, 120, 20, 5],
    "mixed": [400, 30, 120, 0.003, 5],
    "precise": [3000, 0.3, 1000, 0.1, 1],
    "noisy": [1, 0.3, 0.5, 0.1, 1000],
    "no route": [1e-6, 0.3, 120, 0.1, 5],
    "no deviation": [400, 0.3, 1e-6, 0.1, 5],
    "ant": [0.04, 0.3, 0.01, 0.1, 0.0005],
    "migration": [4e5, 0.3, 1e5, 0.1, 5e3],
}


def grid(kind, rng):
    if kind == "common":
        return np.repeat(np.linspace(0, 1, 20), 3), np.tile(np.arange(3), 20)
    if kind == "common, of many flights":
        return np.repeat(np.linspace(0.3, 2, 7), 11), np.tile(np.arange(11), 7)
    if kind == "common, nearly even":
        t = np.linspace(0, 1, 20) + 1e-5 * (np.arange(20) == 7)
        return np.repeat(t, 3), np.tile(np.arange(3), 20)
    if kind == "common with ties":
        return np.repeat(np.sort(rng.integers(0, 9, 14) / 8), 4), np.tile(np.arange(4), 14)
    if kind == "one flight":
        return np.sort(rng.random(30)), np.zeros(30, int)
    flights = 11 if kind == "many flights" else 4
    t = np.concatenate([[0, 1] * flights, rng.random(50)])
    flight = np.concatenate([np.arange(flights).repeat(2), rng.integers(0, flights, 50)])
    if kind == "ties and gaps":
        t = np.where((t > 0.2) & (t < 0.8), 0.2, t.round(2))
    order = rng.permutation(len(t)) if kind == "shuffled" else np.argsort(t, kind="stable")
    return t[order], flight[order]


GRIDS = [
    "common",
    "common, of many flights",
    "common, nearly even",
    "common with ties",
    "one flight",
    "unequal",
    "many flights",
    "ties and gaps",
    "shuffled",
]


def case(kind, name, varied=False):
    rng = np.random.default_rng(len(kind) + len(name))
    t, flight = grid(kind, rng)
    n, hyper = flight.max() + 1, np.array(HYPERS[name], float)
    spread = rng.lognormal(0, 0.5, n) if varied else np.ones(n)
    route = (np.arange(n) % 3 == 1) * 4 * varied
    return t, flight, draw_flights(rng, t, flight, hyper, spread, route), hyper, spread, route


@pytest.mark.parametrize("varied", [False, True])
@pytest.mark.parametrize("name", HYPERS)
@pytest.mark.parametrize("kind", GRIDS)
def test_value_and_gradient_equal_the_dense_equations(kind, name, varied):
    t, flight, y, hyper, spread, route = case(kind, name, varied)
    value, d_y, d_hyper, d_spread = flights_logp(t, flight, y, hyper, spread, route)
    t, both = t.astype(np.longdouble), np.concatenate([hyper, spread])

    def dense(x):
        return oracle.log_likelihood(t, flight, y, x[:5], x[5:], route)

    assert_allclose(value, float(dense(both.astype(np.longdouble))), rtol=1e-8)
    ours = np.concatenate([d_hyper, d_spread])
    assert_allclose(ours * both, oracle.gradient(dense, both) * both, rtol=1e-6, atol=1e-6)
    matrix = oracle.covariance(t.astype(float), flight, hyper, spread, route)
    assert_allclose(d_y, -np.linalg.solve(matrix, y), atol=1e-6 * np.abs(d_y).max())


@pytest.mark.parametrize("name", HYPERS)
@pytest.mark.parametrize("kind", GRIDS)
def test_route_equals_the_dense_equations(kind, name):
    t, flight, y, hyper, spread, _ = case(kind, name, varied=True)
    at = np.array([1, 0.5, 0, 0.2, 0.2, 0.731, 1.3, -0.1])
    mean, variance = condition_route(at, t, flight, y, hyper, spread)
    expected, covariance = oracle.route(at, t, flight, y, hyper, spread)
    assert_allclose(mean, expected, atol=1e-7 * hyper[0])
    assert_allclose(variance, np.diag(covariance), atol=1e-8 * hyper[0] ** 2)


@pytest.mark.parametrize("name", HYPERS)
def test_the_two_filters_agree_on_a_long_grid(name):
    t, flight = np.repeat(np.linspace(0, 1, 5000), 3), np.tile(np.arange(3), 5000)
    given = np.array(HYPERS[name], float), np.ones(3), np.zeros(3)
    y = draw_flights(np.random.default_rng(0), t, flight, *given)
    even, general = (flights_logp(t, turns, y, *given) for turns in (flight, 2 - flight))
    assert_allclose(even[0], general[0], rtol=1e-9)
    assert_allclose(even[2] * given[0], general[2] * given[0], rtol=1e-6, atol=1e-4)


def test_a_singular_covariance_has_no_density():
    t, flight, y, _, spread, route = case("ties and gaps", "typical")
    hyper = np.array([1e9, 1, 1e9, 1, 1e-9])
    assert flights_logp(t, flight, y, hyper, spread, route)[0] == -np.inf


def test_flights_out_of_range_are_refused():
    t, flight, y, hyper, spread, route = case("unequal", "typical")
    with pytest.raises(ValueError, match="numbered from 0"):
        flights_logp(t, flight + 1, y, hyper, spread, route)


def assert_standard(draws, mean, covariance):
    white = np.linalg.solve(np.linalg.cholesky(covariance), draws - mean)
    limit = 5 / np.sqrt(white.shape[1])
    assert_allclose(white.mean(axis=1), 0, atol=limit)
    assert_allclose(np.cov(white), np.eye(len(white)), atol=1.5 * limit)


@pytest.mark.parametrize("name", ["typical", "rough", "smooth"])
def test_drawn_flights_have_the_dense_covariance(name):
    t, flight, _, hyper, spread, route = case("shuffled", name, varied=True)
    draws = draw_flights(np.random.default_rng(0), t, flight, hyper, spread, route, 20_000)
    assert_standard(draws, 0, oracle.covariance(t, flight, hyper, spread, route))


@pytest.mark.parametrize("kind", ["common", "unequal"])
def test_drawn_routes_have_the_dense_posterior(kind):
    t, flight, y, hyper, spread, _ = case(kind, "typical", varied=True)
    at, y = np.linspace(0, 1, 7), y[:, :1]
    draws = draw_route(np.random.default_rng(0), at, t, flight, y.repeat(9000, 1), hyper, spread)
    assert_standard(draws, *oracle.route(at, t, flight, y, hyper, spread))
