"""The Matern 3/2 process: its covariance, draws from it, and the route given some flights.

``hyper`` is always the five values of `kernel.HYPERPARAMETERS`, and a residual is a position
minus the beeline. Nothing here forms a matrix over the fixes.
"""

import math

import numpy as np
from numba.extending import register_jitable

from pilotage.jit import jit
from pilotage.models.matern.kalman import sweep


def matern32(lag: np.ndarray, scale: float | np.ndarray, length: float | np.ndarray) -> np.ndarray:
    """Equation 1.2, broadcast over its arguments."""
    z = math.sqrt(3) * np.abs(lag) / length
    return scale**2 * (1 + z) * np.exp(-z)


def draw_process(
    rng: np.random.Generator, t: np.ndarray, scale: float, length: float, columns: int = 2
) -> np.ndarray:
    """Independent draws of the process at any indices, shape (len(t), columns)."""
    return scale * _walk(rng, np.array(t, float), np.zeros(len(t), np.intp), float(length), columns)


@register_jitable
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
    times, owner = t.astype(np.float64), flight.astype(np.intp)
    own = hyper[2] * _walk(rng, times, owner, float(hyper[3]), columns)
    own += hyper[4] * rng.standard_normal((len(t), columns))
    shared = _walk(rng, times, route[owner].astype(np.intp), float(hyper[1]), columns)
    return hyper[0] * shared + spread[owner].reshape(-1, 1) * own


@jit
def _walk(
    rng: np.random.Generator, t: np.ndarray, label: np.ndarray, length: float, columns: int
) -> np.ndarray:
    """A process of scale 1 for each label, stepped through its indices as (value, slope / a)."""
    label = label - label.min()
    state, last = np.zeros((label.max() + 1, columns, 2)), np.full(label.max() + 1, -np.inf)
    draws = np.empty((len(t), columns))
    for i in np.argsort(t, kind="mergesort"):
        z, last[label[i]] = min(math.sqrt(3) / length * (t[i] - last[label[i]]), 700.0), t[i]
        decay, x = math.exp(-z), 2 * z
        series = x**3 / 6 * (1 + x / 4 + x**2 / 20)  # where the closed form would cancel
        variance = decay**2 * series if x < 0.01 else 1 - decay**2 * (1 + x + x**2 / 2)
        first = math.sqrt(variance)  # the Cholesky factor of the step's new covariance
        second = x * z * decay**2 / first if first else 0.0
        third = math.sqrt(max(variance + 2 * x * decay**2 - second**2, 0.0))
        for c in range(columns):
            value, slope = state[label[i], c, 0], state[label[i], c, 1]
            drift, shock = z * (value + slope), rng.standard_normal()
            draws[i, c] = state[label[i], c, 0] = decay * (value + drift) + first * shock
            state[label[i], c, 1] = (
                decay * (slope - drift) + second * shock + third * rng.standard_normal()
            )
    return draws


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
