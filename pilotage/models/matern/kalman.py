"""The Kalman filter for fixes at any times, in the basis of `basis`, with its reverse pass.

Each fix is one shared process (number 0), plus the process of its owner, plus white noise. The
state matrix holds the covariance that the fixes so far have explained, two rows and columns a
process, with the state's mean for each column of data in further rows.
"""

import math

import numpy as np

from pilotage.jit import inlined, jit
from pilotage.models.matern.simd import WIDTH, aligned, clear, load, peek, poke, splat, store, total
from pilotage.models.matern.state_space import (
    DECAY,
    GROWTH,
    LOG_2PI,
    SHIFT,
    TAU,
    derivatives,
    mix,
    moment,
    timeline,
)


@jit
def sweep(
    t: np.ndarray,
    owner: np.ndarray,
    y: np.ndarray,
    noise: np.ndarray,
    scale: np.ndarray,
    length: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Filter forwards for the log-likelihood, and backwards for its gradient.

    Parameters
    ----------
    t : (fix,) in rising order; ties are allowed.
    owner : (fix,) the process, from 1, that each fix adds to the shared one.
    y : (fix, column) independent series with the same covariance; C-contiguous.
    noise : (fix,) variances. An infinite one makes that fix a query, whose y is ignored.
    scale : (process,) the output scales of equation 1.2.
    length : (2,) the input scale of the shared process, and that of all the others.

    Returns
    -------
    The log-likelihood, which is not finite if the covariance is singular to rounding, and its
    gradient with respect to y (fix, column), to noise (fix,), and to the logarithms of the scales
    and then the lengths (process + 2,). At a query, the first two gradients hold the posterior
    mean and variance instead.
    """
    size, columns = 2 * len(scale), y.shape[1]
    width = -(-size // WIDTH) * WIDTH
    rate = math.sqrt(3) / length[0], math.sqrt(3) / length[1]
    given = t, timeline(t, rate), owner, y, noise, scale * scale, rate
    gradient = np.empty(y.shape), np.empty(len(t)), np.zeros(len(scale) + 2)
    unit = np.zeros(width * width)
    for i in range(width):
        unit[i * width + i] = 1.0
    tapes = np.empty(len(t) * (1 + 3 * columns)), aligned(len(t) * 2 * width), unit
    work = aligned((width + columns) * width), aligned(4 * width)
    one, two = np.intp(WIDTH), np.intp(2)  # Numba would compile anew for each literal
    if columns == 2 and width == WIDTH:  # the same code, unrolled for up to three flights
        value = _both_ways(given, tapes, gradient, work, one, one, two)
    elif columns == 2 and width == 2 * WIDTH:  # and for up to seven
        value = _both_ways(given, tapes, gradient, work, 2 * one, size, two)
    else:
        value = _both_ways(given, tapes, gradient, work, width, size, columns)
    return value, gradient[0], gradient[1], gradient[2]


@inlined
def _both_ways(
    given: tuple, tapes: tuple, gradient: tuple, work: tuple, width: int, size: int, columns: int
) -> float:
    state, scratch = work
    clear(state)
    value = _forward(given, tapes, state, scratch, width, size, columns)
    clear(state)
    _reverse(given, tapes, gradient, state, scratch, width, size, columns)
    return value


@inlined
def _move_origin(
    state: np.ndarray, width: int, size: int, rate: tuple, shift: float, first: int
) -> None:
    """Change basis with the origin; ``first`` is 0 for the state and 1 for its adjoint."""
    decays = math.exp(-rate[0] * shift), math.exp(-rate[1] * shift)
    for row in range(0, size, 2):
        a, b, decay = row + first, row + 1 - first, decays[min(row, 1)]
        for k in range(0, width, WIDTH):
            store(
                state,
                a * width + k,
                mix(state, a * width + k, (b - a) * width, decay, decay * shift),
            )
            store(state, b * width + k, decay * load(state, b * width + k))
        for at in range(0, len(state), width):
            poke(state, at + a, decay * (peek(state, at + a) + shift * peek(state, at + b)))
            poke(state, at + b, decay * peek(state, at + b))


@inlined
def _read(vector: np.ndarray, at: int, decay: float, tau: float) -> float:
    """One process's value, u . state."""
    return decay * peek(vector, at) + decay * tau * peek(vector, at + 1)


@inlined
def _forward(
    given: tuple,
    tapes: tuple,
    state: np.ndarray,
    gain: np.ndarray,
    width: int,
    size: int,
    columns: int,
) -> float:
    """The log-likelihood. ``gains`` gets the state's covariance with each fix's two processes."""
    (t, line, owner, y, noise, variance, (a, b)), (tape, gains, unit) = given, tapes
    squares, log_det, det, count = 0.0, 0.0, 1.0, 0
    for i in range(len(t)):
        if moment(line, SHIFT, i):
            _move_origin(state, width, size, (a, b), moment(line, SHIFT, i), 0)
        tau, u, w = moment(line, TAU, i), moment(line, DECAY, i), moment(line, DECAY + 1, i)
        note, j = i * (1 + 3 * columns), 2 * peek(owner, i)
        v = peek(variance, 0) * moment(line, GROWTH, i)
        x = peek(variance, peek(owner, i)) * moment(line, GROWTH + 1, i)
        for k in range(0, width, WIDTH):
            low = j * width + k
            shared = mix(unit, k, width, v - v * a * tau, v * a) - mix(state, k, width, u, u * tau)
            own = mix(unit, low, width, x - x * b * tau, x * b) - mix(state, low, width, w, w * tau)
            store(gains, 2 * i * width + k, shared)
            store(gains, (2 * i + 1) * width + k, own)
            store(gain, k, shared + own)
        spread = _read(gain, 0, u, tau) + peek(noise, i) + _read(gain, j, w, tau)
        precision = 1 / spread
        poke(tape, note, precision)
        for k in range(0, width, WIDTH):
            step = precision * load(gain, k)
            for r in range(size):
                store(state, r * width + k, load(state, r * width + k) + peek(gain, r) * step)
        for c in range(columns):
            row, at = (size + c) * width, note + 1 + 3 * c
            shared_mean, own_mean = _read(state, row, u, tau), _read(state, row + j, w, tau)
            error = peek(y, i * columns + c) - shared_mean - own_mean
            poke(tape, at, error)
            poke(tape, at + 1, shared_mean)
            poke(tape, at + 2, own_mean)
            squares += error * error * precision
            for k in range(0, width, WIDTH):
                store(state, row + k, load(state, row + k) + error * precision * load(gain, k))
        if precision:
            count, det = count + 1, det * spread
            if not 1e-100 < det < 1e100:  # also where it is negative, which gives NaN
                log_det, det = log_det + math.log(det), 1.0
    return -0.5 * (squares + columns * (log_det + math.log(det) + count * LOG_2PI))


@inlined
def _reverse(
    given: tuple,
    tapes: tuple,
    gradient: tuple,
    state: np.ndarray,
    scratch: np.ndarray,
    width: int,
    size: int,
    columns: int,
) -> None:
    """Undo each update of `_forward`. ``state`` is now the adjoint, doubled in its square part."""
    (t, line, owner, _, _, variance, (a, b)), (tape, gains, unit) = given, tapes
    d_y, d_noise, d_log = gradient
    gain, pull, change, loading = 0, width, 2 * width, 3 * width  # vectors in the scratch array
    d_a = d_b = 0.0
    less_a = less_b = splat(0.0)
    for i in range(len(t) - 1, -1, -1):
        tau, u, w = moment(line, TAU, i), moment(line, DECAY, i), moment(line, DECAY + 1, i)
        note, j, first = i * (1 + 3 * columns), 2 * peek(owner, i), 2 * i * width
        precision, elapsed, products = peek(tape, note), peek(t, i) - peek(t, 0), splat(-0.0)
        for k in range(0, width, WIDTH):
            store(scratch, gain + k, mix(gains, first + k, width, 1.0, 1.0))
        for k in range(0, width, WIDTH):
            even = odd = splat(-0.0)
            for r in range(0, size, 2):
                even = even + peek(scratch, gain + r) * load(state, r * width + k)
                odd = odd + peek(scratch, gain + r + 1) * load(state, (r + 1) * width + k)
            store(scratch, pull + k, even + odd)
            products = products + (even + odd) * load(scratch, gain + k)
        quadratic, squares, later_squares, via_shared, via_own = (
            total(products),
            -0.0,
            -0.0,
            -0.0,
            -0.0,
        )
        for c in range(columns):
            row, at = (size + c) * width, note + 1 + 3 * c
            error, products = peek(tape, at), splat(-0.0)
            for k in range(0, width, WIDTH):
                products = products + load(state, row + k) * load(scratch, gain + k)
                store(scratch, pull + k, load(scratch, pull + k) + error * load(state, row + k))
            later = total(products)  # what the later fixes add to this one's mean
            d_error, mean = (later - error) * precision, peek(tape, at + 1) + peek(tape, at + 2)
            poke(d_y, i * columns + c, d_error if precision else mean + later)
            squares += error * (error - 2 * later)
            later_squares += later * later
            via_shared += d_error * peek(tape, at + 1)
            via_own += d_error * peek(tape, at + 2)
        shared_variance, own_variance = (
            _read(scratch, gain, u, tau),
            _read(scratch, gain + j, w, tau),
        )
        if not precision:
            poke(d_noise, i, shared_variance + own_variance - (quadratic + later_squares) / columns)
        else:
            d_spread = (
                0.5 * precision * precision * (squares - quadratic) - 0.5 * columns * precision
            )
            poke(d_noise, i, d_spread)
            for k in range(0, width, WIDTH):
                loads = mix(unit, k, width, u, u * tau) + mix(
                    unit, j * width + k, width, w, w * tau
                )
                d_gain = precision * load(scratch, pull + k) + d_spread * loads
                store(scratch, loading + k, loads)
                store(scratch, change + k, d_gain)
                less_a = less_a + elapsed * d_gain * load(gains, first + k)
                less_b = less_b + elapsed * d_gain * load(gains, first + width + k)
            for k in range(0, width, WIDTH):
                loads, d_gain = load(scratch, loading + k), load(scratch, change + k)
                for r in range(size):
                    row_lanes = load(state, r * width + k) - peek(scratch, loading + r) * d_gain
                    store(state, r * width + k, row_lanes - peek(scratch, change + r) * loads)
                for c in range(columns):
                    at = (size + c) * width + k
                    store(state, at, load(state, at) - peek(d_y, i * columns + c) * loads)

            v = peek(variance, 0) * moment(line, GROWTH, i)
            d_scale, d_rate = derivatives(
                v, a, tau, peek(scratch, change), peek(scratch, change + 1)
            )
            d_a += d_rate + elapsed * (d_scale + via_shared - d_spread * shared_variance)
            poke(d_log, 0, peek(d_log, 0) + d_scale)
            at, own = change + j, peek(owner, i)
            v = peek(variance, own) * moment(line, GROWTH + 1, i)
            d_scale, d_rate = derivatives(v, b, tau, peek(scratch, at), peek(scratch, at + 1))
            d_b += d_rate + elapsed * (d_scale + via_own - d_spread * own_variance)
            poke(d_log, own, peek(d_log, own) + d_scale)
        if moment(line, SHIFT, i):
            _move_origin(state, width, size, (a, b), moment(line, SHIFT, i), 1)
    d_log[-2], d_log[-1] = a * (total(less_a) - d_a), b * (total(less_b) - d_b)
