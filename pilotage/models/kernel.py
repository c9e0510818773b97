"""The likelihood of a set of flights (equations 2.3-2.4) and its gradient, by `kalman.sweep`."""

import math

import numpy as np
from numba.extending import register_jitable

from pilotage.models.jit import jit
from pilotage.models.kalman import sweep

HYPERPARAMETERS = ("route_scale", "route_length", "flight_scale", "flight_length", "noise")


def flights_logp(
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    route: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The log-likelihood, and its gradient for ``residual``, ``hyper`` and ``spread``.

    Parameters
    ----------
    t, flight : (fix,) each fix's index and its flight, from 0. Quickest when sorted by both.
    residual : (fix, coordinate) positions minus the beeline.
    hyper : (5,) the values of `HYPERPARAMETERS`.
    spread : (flight,) multiplies a flight's deviation and noise; 1 in the paper.
    route : (flight,) the route, from 0, that each flight follows; 0 in the paper.
    """
    floats = [np.array(x, float, order="C") for x in (t, residual, hyper, spread)]
    given = (floats[0], np.array(flight, np.int64), *floats[1:], np.array(route, np.int64))
    check_shapes(*given)
    d_residual, d_hyper, d_spread = map(np.zeros_like, floats[1:])
    return accumulate_logp(*given, d_residual, d_hyper, d_spread), d_residual, d_hyper, d_spread


@register_jitable
def check_shapes(
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    route: np.ndarray,
) -> None:
    """Refuse what would make the kernel, which checks no bounds, read past an array."""
    if not len(t) == len(flight) == len(residual) or len(spread) != len(route) or len(hyper) != 5:
        raise ValueError("t, flight and the positions need a row a fix; spread, a value a flight")
    low = high = 0
    for i in range(len(flight)):
        low, high = min(low, flight[i]), max(high, flight[i])
    if low < 0 or high >= len(route):
        raise ValueError("flights must be numbered from 0, and each needs a spread and a route")


@jit
def accumulate_logp(
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    route: np.ndarray,
    d_residual: np.ndarray,
    d_hyper: np.ndarray,
    d_spread: np.ndarray,
) -> float:
    """`flights_logp`, with the gradient written over the zeros in the last three arguments."""
    value, fixes, flights, ordered = 0.0, len(t), len(route), True
    for i in range(1, fixes):
        ordered &= t[i - 1] <= t[i]
    order = np.arange(fixes) if ordered else np.argsort(t, kind="mergesort")
    place, members, rows = np.empty(flights, np.intp), np.empty(flights, np.intp), order.copy()
    for leader in range(flights):
        n = size = 0
        for f in range(flights):
            if route[f] == route[leader]:
                place[f], members[n] = n, f
                n += 1
        if members[0] != leader:
            continue
        common, due = True, 0
        for i in order:
            if route[flight[i]] == route[leader]:
                rows[size] = i
                common &= place[flight[i]] == due and t[i] == t[rows[size - due]]
                size, due = size + 1, due + 1 if due + 1 < n else 0
        data = t, residual, hyper, spread, rows[:size], members[:n], d_residual, d_hyper, d_spread
        if size:
            value += _common_grid(*data) if common and not due else _any_grid(flight, place, *data)
    for k in range(5):
        d_hyper[k] /= hyper[k]
    for f in range(flights):
        d_spread[f] /= spread[f]
    return value


@jit
def _any_grid(
    flight: np.ndarray,
    place: np.ndarray,
    t: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    rows: np.ndarray,
    members: np.ndarray,
    d_residual: np.ndarray,
    d_hyper: np.ndarray,
    d_spread: np.ndarray,
) -> float:
    """One filter over the merged fixes of the flights on one route; gradients are for logs."""
    size, n, columns = len(rows), len(members), residual.shape[1]
    scale, length = np.full(n + 1, hyper[0]), np.full(n + 1, hyper[1])
    for k in range(n):
        scale[k + 1], length[k + 1] = hyper[2] * spread[members[k]], hyper[3]
    times, owner, noise = np.empty(size), np.empty(size, np.intp), np.empty(size)
    y = np.empty((size, columns))
    for k, i in enumerate(rows):
        times[k], owner[k] = t[i], place[flight[i]] + 1
        noise[k] = (hyper[4] * spread[flight[i]]) ** 2
        for c in range(columns):
            y[k, c] = residual[i, c]
    value, d_y, d_noise, d_process = sweep(times, owner, y, noise, scale, length, float(columns))
    for k, i in enumerate(rows):
        d_hyper[4] += 2 * noise[k] * d_noise[k]
        d_spread[flight[i]] += 2 * noise[k] * d_noise[k]
        for c in range(columns):
            d_residual[i, c] = d_y[k, c]
    for k in range(n + 1):
        d_hyper[2 if k else 0] += d_process[0, k]
        d_hyper[3 if k else 1] += d_process[1, k]
        if k:
            d_spread[members[k - 1]] += d_process[0, k]
    return value


@jit
def _common_grid(
    t: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    rows: np.ndarray,
    members: np.ndarray,
    d_residual: np.ndarray,
    d_hyper: np.ndarray,
    d_spread: np.ndarray,
) -> float:
    """Two small filters, however many flights share the grid; gradients are for logs.

    With weights w = 1 / spread^2, the weighted mean of the flights is the route plus a deviation
    and noise shrunk by sqrt(sum w). The flights' scatter about that mean is independent of it and
    of the route, and has n - 1 degrees of freedom.
    """
    n, columns = len(members), residual.shape[1]
    points = len(rows) // n
    root, weight, log_root = np.empty(n), 0.0, 0.0
    for f in range(n):
        root[f] = 1 / spread[members[f]]
        weight += root[f] ** 2
        log_root += math.log(root[f])
    times, owner, mean = np.empty(points), np.ones(points, np.intp), np.zeros((points, columns))
    scatter = np.empty((points, n * columns))
    for p in range(points):
        times[p] = t[rows[p * n]]
        for c in range(columns):
            centre = 0.0
            for f in range(n):
                centre += root[f] ** 2 * residual[rows[p * n + f], c]
            mean[p, c] = centre = centre / weight
            for f in range(n):
                scatter[p, f * columns + c] = root[f] * (residual[rows[p * n + f], c] - centre)

    noise, length = np.full(points, hyper[4] ** 2 / weight), np.array([hyper[1], hyper[3]])
    scale = np.array([hyper[0], hyper[2] / math.sqrt(weight)])
    value, d_mean, d_noise, d_process = sweep(
        times, owner, mean, noise, scale, length, float(columns)
    )
    d_log_noise = 2 * noise[0] * d_noise.sum()
    d_shrink = d_process[0, 1] + d_log_noise
    d_hyper[0] += d_process[0, 0]
    d_hyper[1] += d_process[1, 0]
    d_scatter = np.zeros(scatter.shape)
    if n > 1:
        noise[:], scale[0], scale[1], length[0] = hyper[4] ** 2, 0.0, hyper[2], hyper[3]
        free = float((n - 1) * columns)
        more, d_scatter, d_noise, d_more = sweep(times, owner, scatter, noise, scale, length, free)
        value += more
        d_log_noise += 2 * noise[0] * d_noise.sum()
        d_hyper[2] += d_more[0, 1]
        d_hyper[3] += d_more[1, 1]
    d_hyper[2] += d_process[0, 1]
    d_hyper[3] += d_process[1, 1]
    d_hyper[4] += d_log_noise

    for f in range(n):
        share = root[f] ** 2 / weight
        d_root = points * columns * (1 - share) - share * d_shrink
        for p in range(points):
            for c in range(columns):
                k = f * columns + c
                d_residual[rows[p * n + f], c] = root[f] * d_scatter[p, k] + share * d_mean[p, c]
                d_root += scatter[p, k] * (d_scatter[p, k] + 2 * root[f] / weight * d_mean[p, c])
        d_spread[members[f]] -= d_root
    return value + points * columns * (log_root - 0.5 * math.log(weight))
