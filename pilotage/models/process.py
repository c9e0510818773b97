"""The Matern 3/2 process: its covariance, draws from it, and the route given some flights.

``hyper`` is always the five values of `kernel.HYPERPARAMETERS`, and a residual is a position
minus the beeline. Nothing here forms a matrix over the fixes.
"""

import math

import numpy as np
from scipy.special import gammainc

from pilotage.models.jit import jit
from pilotage.models.kalman import sweep


def matern32(lag: np.ndarray, scale: float | np.ndarray, length: float | np.ndarray) -> np.ndarray:
    """Equation 1.2, broadcast over its arguments."""
    z = math.sqrt(3) * np.abs(lag) / length
    return scale**2 * (1 + z) * np.exp(-z)


def draw_process(
    rng: np.random.Generator, t: np.ndarray, scale: float, length: float, columns: int = 2
) -> np.ndarray:
    """Independent draws of the process at any indices, shape (len(t), columns)."""
    order = np.argsort(t, kind="stable")
    z = np.minimum(math.sqrt(3) / length * np.diff(t[order], prepend=-np.inf), 700)
    value = gammainc(3, 2 * z)  # a step's new variance, free of cancellation at tiny steps
    cross = 2 * z**2 * np.exp(-2 * z)
    slope = value + 4 * z * np.exp(-2 * z)
    first = np.sqrt(value)
    second = np.divide(cross, first, out=np.zeros_like(z), where=first > 0)
    third = np.sqrt(np.maximum(slope - second**2, 0))
    a, b = rng.standard_normal((2, len(t), columns))
    draws = np.empty((len(t), columns))
    draws[order] = _walk(z, first[:, None] * a, second[:, None] * a + third[:, None] * b)
    return scale * draws


@jit
def _walk(z: np.ndarray, value_shock: np.ndarray, slope_shock: np.ndarray) -> np.ndarray:
    values = np.empty(value_shock.shape)
    for c in range(values.shape[1]):
        value = slope = 0.0
        for i in range(len(z)):
            decay, drift = math.exp(-z[i]), z[i] * (value + slope)
            value = values[i, c] = decay * (value + drift) + value_shock[i, c]
            slope = decay * (slope - drift) + slope_shock[i, c]
    return values


def draw_flights(
    rng: np.random.Generator,
    t: np.ndarray,
    flight: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    route: np.ndarray,
    columns: int = 2,
) -> np.ndarray:
    """Residuals drawn from equations 2.1-2.2, shape (fix, columns); see `kernel.flights_logp`."""
    draws = rng.normal(0, hyper[4], (len(t), columns))
    for rows in _groups(flight):
        draws[rows] += draw_process(rng, t[rows], hyper[2], hyper[3], columns)
    draws *= spread[flight, None]
    for rows in _groups(route[flight]):
        draws[rows] += draw_process(rng, t[rows], hyper[0], hyper[1], columns)
    return draws


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def condition_route(
    at: np.ndarray,
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The route's residual given the flights (equations 1.4-1.5, or 2.6-2.7 without a new flight).

    Returns its mean (len(at), column) and its variance (len(at),) at the indices ``at``.
    """
    n = int(flight.max()) + 1
    spread = np.ones(n) if spread is None else spread
    if n > 1 and len(t) % n == 0:
        grid, turns = t.reshape(-1, n), flight.reshape(-1, n)
        if (grid == grid[:, :1]).all() and (turns == np.arange(n)).all():  # their mean says all
            mean = np.average(residual.reshape(len(grid), n, -1), axis=1, weights=spread**-2.0)
            shrunk = np.array([np.sum(spread**-2.0) ** -0.5])
            return condition_route(at, grid[:, 0], turns[:, 0], mean, hyper, shrunk)
    times = np.concatenate([t, at], dtype=float)
    order = np.argsort(times, kind="stable")
    owner = np.concatenate([flight + 1, np.full(len(at), n + 1)], dtype=np.intp)
    noise = np.concatenate([(hyper[4] * spread[flight]) ** 2, np.full(len(at), np.inf)])
    y = np.concatenate([residual, np.zeros((len(at), residual.shape[1]))])
    scale = np.concatenate([hyper[:1], hyper[2] * spread, [0]])  # queries own a null process
    length = np.array([hyper[1], hyper[3]], float)
    _, mean, variance, _ = sweep(times[order], owner[order], y[order], noise[order], scale, length)
    queries = np.argsort(order)[len(t) :]
    return mean[queries], np.maximum(variance[queries], 0)


def draw_route(
    rng: np.random.Generator,
    at: np.ndarray,
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray | None = None,
) -> np.ndarray:
    """One draw of the route's residual at ``at`` given the flights, by Matheron's rule."""
    columns = residual.shape[1]
    spread = np.ones(flight.max() + 1) if spread is None else spread
    route = draw_process(rng, np.concatenate([t, at]), hyper[0], hyper[1], columns)
    no_route = hyper * np.array([0, 1, 1, 1, 1])
    flown = draw_flights(rng, t, flight, no_route, spread, np.zeros(len(spread)), columns)
    missed = residual - route[: len(t)] - flown
    return route[len(t) :] + condition_route(at, t, flight, missed, hyper, spread)[0]
