import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pilotage
from benchmarks.peers import tinygp_likelihood
from pilotage.analyses.route import route_target
from pilotage.models.matern.likelihood import HYPERPARAMETERS, flights_logp
from pilotage.settings import resolve
from tests import oracle
from tests.flights import HYPER, model_flights

NAMED = dict(zip(HYPERPARAMETERS, HYPER, strict=True))


@pytest.mark.parametrize("route", [[0, 0, 0], [0, 0, 1]])
@pytest.mark.parametrize("unequal", [False, True])
def test_the_compiled_model_is_the_priors_times_equation_2_3(unequal, route):
    flights = model_flights(unequal=unequal)
    settings = resolve(route_priors={"noise": {"median": 3, "sd": 0.5}})
    target = route_target(flights, settings, route)
    t, flight, xy = flights.stacked()
    priors = [prior for _, prior in settings.route_priors.resolved(5000)]
    mu, sd = np.log([p.median for p in priors]), np.array([p.sd for p in priors])
    assert_allclose(np.exp(mu), [312.5, 0.25, 200, 0.15, 3])

    def dense(x):
        hyper = np.exp(x) + np.array([0, 0, 0, 0, 3 * np.exp(-7)])  # the floor under the noise
        prior = -0.5 * ((np.log(hyper) - mu) / sd) ** 2 - np.log(hyper * sd * np.sqrt(2 * np.pi))
        given = t, flight, xy - flights.beeline(t), hyper, np.ones(3), np.array(route)
        return oracle.log_likelihood(*given) + sum(prior + x)

    point = np.log(HYPER) + 0.1
    value, gradient = target.log_density(point)
    assert_allclose(value[0], dense(point), rtol=1e-10)
    assert_allclose(gradient[0], oracle.gradient(dense, point), rtol=1e-7)


@pytest.mark.slow  # it needs the group of dependencies named peers
def test_value_and_gradient_equal_tinygp():
    flights = model_flights(4, 150, unequal=True)
    t, flight, xy = flights.stacked()
    residual = xy - flights.beeline(t)
    value, _, gradient, _ = flights_logp(t, flight, residual, HYPER, np.ones(4), np.zeros(4))
    expected, expected_gradient = tinygp_likelihood(t, flight, residual)(np.log(HYPER))
    assert_allclose(value, expected, rtol=1e-8)
    assert_allclose(gradient * HYPER, expected_gradient, rtol=1e-6)


@pytest.mark.parametrize("unequal", [False, True])
def test_a_model_of_ones_own_has_gradients_for_the_mean_and_spreads(unequal):
    flights = model_flights(unequal=unequal)
    t, xy = np.concatenate(flights.t), np.concatenate(flights.xy)  # flight by flight, unsorted
    flight = np.repeat(np.arange(3), [len(own) for own in flights.t])
    bow, x = np.outer(np.sin(np.pi * t), [100, 0]), pt.dvector()
    mean = flights.beeline(t) + x[0] * bow
    logp = pm.logp(pilotage.HabitualRoute.dist(t, flight, mean, **NAMED, spread=x[1:]), xy)
    at = np.array([0.7, 0.8, 1.0, 1.5])
    value, gradient = pytensor.function([x], [logp, pt.grad(logp, x)])(at)

    def dense(x):
        return oracle.log_likelihood(t, flight, xy - flights.beeline(t) - x[0] * bow, HYPER, x[1:])

    assert_allclose(value, dense(at), rtol=1e-10)
    assert_allclose(gradient, oracle.gradient(dense, at), rtol=1e-7)


def test_draws_have_the_dense_covariance_and_batches_have_a_density():
    t, flight, mean = np.array([0, 0.1, 0.1, 0.5]), np.array([0, 0, 1, 1]), np.full((4, 2), 50.0)
    distribution = pilotage.HabitualRoute.dist(t, flight, mean, **NAMED, size=1500)
    draws = pm.draw(distribution, random_seed=1, mode="FAST_COMPILE")
    covariance = oracle.covariance(t, flight, HYPER)
    white = np.linalg.solve(np.linalg.cholesky(covariance), np.hstack(draws) - 50)
    assert_allclose(white @ white.T / 3000, np.eye(4), atol=0.1)
    single = pilotage.HabitualRoute.dist(t, flight, mean, **NAMED)
    dense = stats.multivariate_normal(mean[:, 0], covariance).logpdf(draws[:3].mT).sum(axis=1)
    assert_allclose(pm.logp(single, draws[:3]).eval(), dense)


def test_prior_and_posterior_predictive_draws():
    flights, options = model_flights(), {"points": "all", "index": "time"}
    fit = pilotage.fit_route(flights, **options)
    with pilotage.route_model(flights, **options):
        prior = pm.sample_prior_predictive(20, random_seed=0)
        few = fit.isel(draw=slice(10))
        again = pm.sample_posterior_predictive(few, random_seed=0, progressbar=False)
    assert prior["prior_predictive"]["flights"].shape == (1, 20, 90, 2)
    assert again["posterior_predictive"]["flights"].dims[2:] == fit["observed_data"]["flights"].dims
    t, _, _ = flights.stacked()
    assert 200 < (again["posterior_predictive"]["flights"] - flights.beeline(t)).std() < 800


def test_wrong_shapes_are_explained():
    t, mean = np.linspace(0, 1, 4), np.zeros((4, 2))
    with pytest.raises(ValueError, match="use spread"):
        pilotage.HabitualRoute.dist(t, [0, 0, 1, 1], mean, **NAMED | {"flight_scale": [1, 2]})
    with pytest.raises(ValueError, match="whole numbers"):
        pilotage.HabitualRoute.dist(t, t, mean, **NAMED)
