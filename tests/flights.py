"""Small data sets for the tests."""

import numpy as np

from pilotage.paths.flights import Flights
from tests import oracle

HYPER = np.array([400, 0.3, 120, 0.15, 5.0])


def model_flights(n=3, points=30, seed=0, hyper=HYPER, route=None, unequal=False):
    """Flights drawn from the dense equations, along a beeline of 5 km."""
    rng = np.random.default_rng(seed)
    grids = [np.linspace(0, 1, points)] * n
    if unequal:
        grids = [np.r_[0, np.sort(rng.random(points + i)), 1] for i in range(n)]
    t, flight = np.concatenate(grids), np.repeat(np.arange(n), [len(g) for g in grids])
    factor = np.linalg.cholesky(oracle.covariance(t, flight, hyper, route=route))
    start, goal = np.array([100.0, -200.0]), np.array([3100.0, 3800.0])
    xy = start + np.outer(t, goal - start) + factor @ rng.standard_normal((len(t), 2))
    paths = tuple(xy[flight == i] for i in range(n))
    return Flights(tuple(grids), paths, start, goal, tuple(range(1, n + 1)), "site", "bird")
