"""The likelihood of a set of flights (equations 2.3-2.4) and its gradient."""

import math

import numpy as np
from numba.extending import register_jitable

from pilotage.jit import jit, spliced
from pilotage.models.matern.even_grid import sweep_grid
from pilotage.models.matern.kalman import sweep
from pilotage.models.matern.simd import WIDTH, peek, poke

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
    given = (floats[0], np.array(flight, np.int32), *floats[1:], np.array(route, np.int32))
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
    stray = not len(t)
    for i in range(len(t)):
        stray |= (flight[i] < 0) | (flight[i] >= len(route))
    if stray:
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
    """`flights_logp`, with the gradient written over the zeros in the last three arguments.

    If ``d_residual`` has no rows, only ``d_hyper`` is wanted.
    """
    ordered, value = True, 0.0
    for i in range(1, len(t)):
        ordered &= peek(t, i - 1) <= peek(t, i)
    columns, shared = residual.shape[1], True
    for label in route:
        shared &= label == route[0]
    order = np.argsort(t, kind="mergesort") if not ordered else np.arange(0 if shared else len(t))
    for leader in range(len(route)):
        place, n = np.empty(len(route), np.intp), 0  # each flight's number on the leader's route
        for f in range(len(route)):
            place[f], n = (n, n + 1) if route[f] == route[leader] else (-1, n)
        if place[leader]:
            continue
        part = t, flight, residual, spread, d_residual, d_spread
        if len(order):
            rows, part = _gather(order, place, n, t, flight, residual, spread)
        if len(part[0]):
            value += _one_route(
                part[0], part[1], part[2], hyper, part[3], part[4], d_hyper, part[5]
            )
        if len(order) and len(d_residual):
            for k in range(len(part[0])):
                for c in range(columns):
                    d_residual[rows[k], c] = part[4][k, c]
            for f in range(len(route)):
                d_spread[f] += part[5][place[f]] if place[f] >= 0 else 0.0
        if shared:
            break
    for k in range(5):
        d_hyper[k] /= hyper[k]
    for f in range(len(spread)):
        d_spread[f] /= spread[f]
    return value if math.isfinite(value) else -np.inf


@jit
def _gather(
    order: np.ndarray,
    place: np.ndarray,
    n: int,
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    spread: np.ndarray,
) -> tuple[np.ndarray, tuple]:
    """The sorted rows of one route's ``n`` flights, and their data with room for its gradient."""
    rows, size, columns = np.empty(len(t), np.intp), 0, residual.shape[1]
    for i in order:
        rows[size], size = i, size + (place[flight[i]] >= 0)
    times, owner, y = np.empty(size), np.empty(size, np.int32), np.empty((size, columns))
    for k in range(size):
        times[k], owner[k] = t[rows[k]], place[flight[rows[k]]]
        for c in range(columns):
            y[k, c] = residual[rows[k], c]
    spreads = np.empty(n)
    for f in range(len(place)):
        if place[f] >= 0:
            spreads[place[f]] = spread[f]
    return rows, (times, owner, y, spreads, np.zeros((size, columns)), np.zeros(n))


@spliced
def _one_route(
    t: np.ndarray,
    flight: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    d_residual: np.ndarray,
    d_hyper: np.ndarray,
    d_spread: np.ndarray,
) -> float:
    """Sorted flights that share a route. The last two gradients are for logarithms."""
    n = len(spread)
    if on_even_grid(t, flight, n):
        return _even_grid(t, residual, hyper, spread, d_residual, d_hyper, d_spread)
    scale, owner, noise = np.full(n + 1, hyper[0]), flight + 1, np.empty(len(t))
    for f in range(n):
        scale[f + 1] = hyper[2] * spread[f]
    for i in range(len(t)):
        poke(noise, i, (hyper[4] * peek(spread, peek(flight, i))) ** 2)
    length = np.array([hyper[1], hyper[3]])
    value, d_y, d_noise, d_log = sweep(t, owner, residual, noise, scale, length)
    for i in range(d_residual.size):
        poke(d_residual, i, peek(d_y, i))
    for i in range(len(t)):
        f = peek(flight, i)
        poke(d_spread, f, peek(d_spread, f) + 2 * peek(noise, i) * peek(d_noise, i))
    for f in range(n):
        d_hyper[4] += d_spread[f]
        d_hyper[2] += d_log[f + 1]
        d_spread[f] += d_log[f + 1]
    d_hyper[0] += d_log[0]
    d_hyper[1] += d_log[-2]
    d_hyper[3] += d_log[-1]
    return value


@jit
def on_even_grid(t: np.ndarray, flight: np.ndarray, n: int) -> bool:
    """Whether the flights take turns in order, at indices that are evenly spaced to rounding."""
    points = len(t) // n
    if len(t) % n or points < 2:
        return False
    step, slack = (t[-1] - t[0]) / (points - 1), 1e-13 * (t[-1] - t[0])
    even = True  # without branches, these loops are vectorised
    for f in range(n):
        even &= flight[f] == f
    for i in range(len(t) - n):
        even &= peek(flight, i + n) == peek(flight, i)
    for i in range(len(t)):
        even &= abs(peek(t, i) - t[0] - (i - peek(flight, i)) * (step / n)) <= slack
    return even


@spliced
def _even_grid(
    t: np.ndarray,
    residual: np.ndarray,
    hyper: np.ndarray,
    spread: np.ndarray,
    d_residual: np.ndarray,
    d_hyper: np.ndarray,
    d_spread: np.ndarray,
) -> float:
    """Flights on one even grid fall apart into independent series: their mean, and their scatter.

    With weights w = 1 / spread^2, the weighted mean of the flights is the route plus a deviation
    and noise shrunk by sqrt(sum w). The flights' scatter about that mean is independent of it and
    of the route, and has n - 1 degrees of freedom.
    """
    n, columns = len(spread), residual.shape[1]
    points, block, series = len(t) // n, n * columns, -(-(n + 1) * columns // WIDTH) * WIDTH
    precision = 0.0
    for f in range(n):
        precision += 1 / spread[f] ** 2
    y, weight, variance = np.zeros((points, series)), np.zeros(series), np.zeros((3, series))
    for k in range(series):  # the means come first, then each flight's scatter, then padding
        shrink = 1 / precision if k < columns else 1.0
        variance[0, k] = hyper[0] ** 2 if k < columns else 0.0
        variance[1, k], variance[2, k] = shrink * hyper[2] ** 2, shrink * hyper[4] ** 2
    weight[0], weight[columns] = columns, (n - 1) * columns
    for c in range(columns):
        for f in range(n):
            share, k = 1 / spread[f] ** 2 / precision, f * columns + c
            for p in range(points):
                at = p * series + c
                poke(y, at, peek(y, at) + share * peek(residual, p * block + k))
        for f in range(n):
            root, k = 1 / spread[f], f * columns + c
            for p in range(points):
                scatter = peek(residual, p * block + k) - peek(y, p * series + c)
                poke(y, p * series + columns + k, root * scatter)

    step = math.sqrt(3) * (t[-1] - t[0]) / (points - 1)
    value, d_y, d_log = sweep_grid(y, variance, weight, (step / hyper[1], step / hyper[3]))
    d_shrink = 0.0
    for k in range(columns + block):
        d_shrink += d_log[2, k] + d_log[4, k] if k < columns else 0.0
        for part in range(5):
            d_hyper[part] += d_log[part, k]
    for f in range(n):
        value -= points * columns * math.log(spread[f])
    for f in range(n if len(d_residual) else 0):
        root = 1 / spread[f]
        share = root**2 / precision
        d_root = points * columns * (1 - share) - share * d_shrink
        for c in range(columns):
            k = f * columns + c
            for p in range(points):
                d_mean, at = peek(d_y, p * series + c), p * series + columns + k
                poke(d_residual, p * block + k, root * peek(d_y, at) + share * d_mean)
                d_root += peek(y, at) * (peek(d_y, at) + 2 * share / root * d_mean)
        d_spread[f] -= d_root
    return value - 0.5 * points * columns * math.log(precision)
