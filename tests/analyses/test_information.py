"""The rank-one search against equations 3.2-3.4 as printed, with a dense matrix over the fixes."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from pilotage.analyses.waypoints.best_predictors import averaging_draws
from pilotage.analyses.waypoints.information import CANDIDATES, Draws, Information, greedy
from pilotage.models.matern.likelihood import HYPERPARAMETERS
from pilotage.paths.flights import Flights
from pilotage.settings import resolve
from tests import oracle

HYPER = np.array([[300, 0.3, 90, 0.2, 25], [250, 0.35, 100, 0.18, 28]])


def three_flights(sizes):
    rng = np.random.default_rng(sum(sizes))
    t = tuple(np.sort(np.r_[0, rng.random(n - 2), 1]) for n in sizes)
    t = (np.linspace(0, 1, sizes[0]),) * 3 if len(set(sizes)) == 1 else t
    bend = [np.outer(u, [3000, 1000]) + np.outer(np.sin(5 * u), [-100, 300]) for u in t]
    xy = tuple(path + rng.normal(0, 40, path.shape) for path in bend)
    return Flights(t, xy, np.zeros(2), np.array([3000.0, 1000.0]), (1, 2, 3))


def log_predictive(flights, i, times, hyper):
    """log p(flight i | the other flights at these times, hyper), by equations 2.4-2.5."""
    own, others = len(flights.t[i]), [j for j in range(len(flights)) if j != i]
    t = np.concatenate([flights.t[i], *[times] * len(others)])
    flight = np.repeat([i, *others], [own, *[len(times)] * len(others)])
    residual = np.concatenate([flights.xy[i], *flights.at(times)[others]]) - flights.beeline(t)
    joint = oracle.covariance(t, flight, hyper)
    weights = np.linalg.solve(joint[own:, own:], joint[own:, :own]).T
    errors = residual[:own] - weights @ residual[own:]
    covariance = joint[:own, :own] - weights @ joint[own:, :own]
    return multivariate_normal.logpdf(errors.T, cov=covariance).sum()


def mig_bits(flights, picks):
    """Equation 3.2, with both terms averaged over HYPER."""
    given, alone = (
        sum(logsumexp([log_predictive(flights, i, times, h) for h in HYPER]) for i in range(3))
        for times in (CANDIDATES[sorted(set(picks))], CANDIDATES[:0])
    )
    return (given - alone) / np.log(2)


@pytest.mark.parametrize("sizes", [(10, 10, 10), (7, 12, 9)])
def test_each_step_equals_the_dense_equations(sizes):
    flights = three_flights(sizes)
    information, picks = Information(flights, Draws.weighted(flights, HYPER)), []
    for _ in range(3):
        step = information.add()
        after = np.array([mig_bits(flights, [*picks, j]) for j in range(len(CANDIDATES))])
        bayes_factor = np.mean(np.exp(np.log(2) * (after - mig_bits(flights, picks))))
        assert step.candidate == after.argmax()
        assert step.mig_bits == pytest.approx(after.max(), rel=1e-8)
        assert step.log_bf == pytest.approx(np.log(bayes_factor), abs=1e-8)
        picks.append(step.candidate)


def test_given_waypoints_score_the_same_in_any_order_and_a_repeat_adds_nothing():
    flights = three_flights((7, 12, 9))
    for order in ([0, 40, 41, 99, 40], [99, 41, 41, 0, 40]):
        information = Information(flights, Draws.weighted(flights, HYPER))
        last = [information.add([j]) for j in order][-1]
        assert last.mig_bits == pytest.approx(mig_bits(flights, order), rel=1e-8)


def test_the_search_stops_at_the_first_bayes_factor_below_one():
    flights = three_flights((10, 10, 10))
    steps, count = greedy(flights, Draws.weighted(flights, HYPER))
    assert count == [step.log_bf < 0 for step in steps].index(True) > 0
    assert len(steps) == count + 3


def test_draws_given_one_flight_give_the_plain_average_over_the_prior():
    flights = three_flights((10, 10, 10))
    priors = {
        name: {"median": h, "sd": 0.2} for name, h in zip(HYPERPARAMETERS, HYPER[0], strict=True)
    }
    settings = (resolve(averaging="prior", route_priors=priors, seed=seed) for seed in range(8))
    hyper = np.hstack([averaging_draws(flights, None, own)[0].hyper for own in settings])
    ours = Draws(hyper, np.zeros(hyper.shape[:2]))
    plain = Draws.weighted(
        flights, np.random.default_rng(0).lognormal(np.log(HYPER[0]), 0.2, (3000, 5))
    )
    searches = Information(flights, ours), Information(flights, plain)
    for j in (30, 90, 60):
        first, second = (search.add([j]).mig_bits for search in searches)
        assert first == pytest.approx(second, abs=0.25)
