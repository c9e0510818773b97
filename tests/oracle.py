"""Equations 1.2 and 2.3-2.7 of Mann et al. (2011) as they are printed, with dense matrices."""

import numpy as np


def k(a, b, scale, length):
    z = np.sqrt(3) * np.abs(a[:, None] - b[None, :]) / length
    return scale**2 * (1 + z) * np.exp(-z)


def covariance(t, flight, hyper, spread=None, route=None):
    """Equation 2.4."""
    n = flight.max() + 1
    spread = np.ones(n) if spread is None else spread
    route = np.zeros(n) if route is None else route
    same_flight = flight[:, None] == flight[None, :]
    same_route = route[flight][:, None] == route[flight][None, :]
    own = same_flight * k(t, t, *hyper[2:4]) + hyper[4] ** 2 * np.eye(len(t))
    return spread[flight, None] ** 2 * own + same_route * k(t, t, *hyper[:2])


def log_likelihood(t, flight, residual, hyper, spread=None, route=None):
    """Equation 2.3, by a Cholesky factor that works in any precision and for complex steps."""
    matrix = covariance(t, flight, hyper, spread, route)
    y = residual.astype(np.result_type(matrix, residual))
    value = 0
    for i in range(len(t)):
        pivot = matrix[i, i]
        value -= 0.5 * np.sum(y[i] ** 2 / pivot + np.log(2 * np.pi * pivot))
        column = matrix[i + 1 :, i] / pivot
        y[i + 1 :] -= np.outer(column, y[i])
        matrix[i + 1 :, i + 1 :] -= np.outer(column, matrix[i, i + 1 :])
    return value


def gradient(function, x):
    """The complex-step derivative, which is exact to rounding."""
    steps = 1e-30j * np.eye(len(x))
    return np.array([function(x.astype(np.clongdouble) + h).imag * 1e30 for h in steps], float)


def route(at, t, flight, residual, hyper, spread=None):
    """The route's mean and covariance: 2.6 with the beeline subtracted, and 2.7's last terms."""
    cross = k(at, t, *hyper[:2])
    weights = np.linalg.solve(covariance(t, flight, hyper, spread), cross.T).T
    return weights @ residual, k(at, at, *hyper[:2]) - weights @ cross.T
