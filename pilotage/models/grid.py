"""The Kalman filter for independent series on one grid, eight series at a time.

Each series is the sum of two Matern 3/2 processes and white noise, so its state has only four
numbers. Where `kalman` spreads a row of its state over the lanes, here each lane is a series.
"""

import math

import numpy as np

from pilotage.models.basis import (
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
from pilotage.models.jit import inlined, jit
from pilotage.models.lanes import WIDTH, aligned, clear, load, peek, splat, store, total

_ROW = 4 * WIDTH  # the state has four rows of covariances, then one of means
_MEAN = 4 * _ROW
_MEANS, _PRECISION, _TAPE = (
    8 * WIDTH,
    11 * WIDTH,
    12 * WIDTH,
)  # a tape starts with two rows of gains


@jit
def sweep_grid(
    t: np.ndarray, y: np.ndarray, variance: np.ndarray, weight: np.ndarray, length: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The summed log-likelihood of some series, and its gradient.

    Parameters
    ----------
    t : (point,) in rising order.
    y : (point, series), where the series are a multiple of `WIDTH`.
    variance : (3, series) of the two processes and of the noise.
    weight : (series,) of each normalising constant; less than 1 where series are dependent.
    length : (2,) the input scales of the two processes.

    Returns
    -------
    The value, and its gradient for y, for the logarithms of the three standard deviations
    (3, series), and for the logarithms of the lengths (2,).
    """
    rate = math.sqrt(3) / length[0], math.sqrt(3) / length[1]
    given = t, timeline(t, rate), y, variance, weight, rate
    gradient = np.empty(y.shape), np.empty(variance.shape), np.zeros(2)
    value, tape, state = 0.0, aligned(len(t) * _TAPE), aligned(5 * _ROW)
    for k in range(0, len(weight), WIDTH):
        clear(state)
        value += _forward(given, k, tape, state)
        clear(state)
        _reverse(given, k, tape, state, gradient)
    return value, gradient[0], gradient[1], gradient[2]


@inlined
def _move_origin(state: np.ndarray, rate: tuple, shift: float, first: int) -> None:
    """Change basis with the origin; ``first`` is 0 for the state and 1 for its adjoint."""
    for process in range(2):
        a, b, decay = 2 * process + first, 2 * process + 1 - first, math.exp(-rate[process] * shift)
        for along, across, count in ((_ROW, WIDTH, 4), (WIDTH, _ROW, 5)):
            for at in range(0, count * across, across):
                moved = mix(state, at + a * along, (b - a) * along, decay, decay * shift)
                store(state, at + a * along, moved)
                store(state, at + b * along, decay * load(state, at + b * along))


@inlined
def _loadings(line: np.ndarray, i: int) -> tuple[float, float, float, float]:
    tau, u, w = moment(line, TAU, i), moment(line, DECAY, i), moment(line, DECAY + 1, i)
    return u, u * tau, w, w * tau


@inlined
def _four(array: np.ndarray, at: int) -> tuple:
    return (
        load(array, at),
        load(array, at + WIDTH),
        load(array, at + 2 * WIDTH),
        load(array, at + 3 * WIDTH),
    )


@inlined
def _dot(a: tuple, b: tuple) -> object:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@inlined
def _plus(a: tuple, factor: object, b: tuple) -> tuple:
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor, a[3] + b[3] * factor


@inlined
def _put(array: np.ndarray, at: int, lanes: tuple) -> None:
    for r in range(4):
        store(array, at + r * WIDTH, lanes[r])


@inlined
def _forward(given: tuple, k: int, tape: np.ndarray, state: np.ndarray) -> float:
    t, line, y, variance, weight, (a, b) = given
    series, zero = len(weight), splat(0.0)
    first, second, noise = (
        load(variance, k),
        load(variance, series + k),
        load(variance, 2 * series + k),
    )
    squares = zero
    for i in range(len(t)):
        if moment(line, SHIFT, i):
            _move_origin(state, (a, b), moment(line, SHIFT, i), 0)
        u, tau, note = _loadings(line, i), moment(line, TAU, i), i * _TAPE
        v, x = moment(line, GROWTH, i) * first, moment(line, GROWTH + 1, i) * second
        shared, own = ((1 - a * tau) * v, a * v, zero, zero), (zero, zero, (1 - b * tau) * x, b * x)
        for r in range(2):
            shared = _plus(shared, splat(-u[r]), _four(state, r * _ROW))
            own = _plus(own, splat(-u[r + 2]), _four(state, (r + 2) * _ROW))
        gain = _plus(shared, splat(1.0), own)
        precision = 1.0 / (_dot(u, gain) + noise)
        means = (
            mix(state, _MEAN, WIDTH, u[0], u[1]),
            mix(state, _MEAN + 2 * WIDTH, WIDTH, u[2], u[3]),
        )
        error = load(y, i * series + k) - means[0] - means[1]
        for r in range(4):
            _put(state, r * _ROW, _plus(_four(state, r * _ROW), precision * gain[r], gain))
        _put(state, _MEAN, _plus(_four(state, _MEAN), precision * error, gain))
        _put(tape, note, shared)
        _put(tape, note + _ROW, own)
        _put(tape, note + _MEANS, (means[0], means[1], error, precision))
        squares = squares + error * error * precision
    value = total(squares)
    for lane in range(WIDTH):
        if weight[k + lane]:
            log_det, det = len(t) * LOG_2PI, 1.0
            for i in range(len(t)):
                det *= peek(tape, i * _TAPE + _PRECISION + lane)
                if not 1e-100 < det < 1e100:  # also where it is negative, which gives NaN
                    log_det, det = log_det - math.log(det), 1.0
            value += weight[k + lane] * (log_det - math.log(det))
    return -0.5 * value


@inlined
def _reverse(given: tuple, k: int, tape: np.ndarray, state: np.ndarray, gradient: tuple) -> None:
    """Undo each update of `_forward`. ``state`` is now the adjoint, doubled in its square part."""
    (t, line, _, variance, weight, (a, b)), (d_y, d_log_sd, d_log_length) = given, gradient
    series = len(weight)
    d_first = d_second = d_noise = d_a = d_b = splat(0.0)
    for i in range(len(t) - 1, -1, -1):
        u, tau, elapsed = _loadings(line, i), moment(line, TAU, i), peek(t, i) - peek(t, 0)
        loads = splat(u[0]), splat(u[1]), splat(u[2]), splat(u[3])
        shared, own = _four(tape, i * _TAPE), _four(tape, i * _TAPE + _ROW)
        shared_mean, own_mean, error, precision = _four(tape, i * _TAPE + _MEANS)
        gain, mean = _plus(shared, splat(1.0), own), _four(state, _MEAN)
        rows = _four(state, 0), _four(state, _ROW), _four(state, 2 * _ROW), _four(state, 3 * _ROW)
        pull = _dot(rows[0], gain), _dot(rows[1], gain), _dot(rows[2], gain), _dot(rows[3], gain)
        later = _dot(mean, gain)
        d_error, excess = (
            (later - error) * precision,
            error * (error - 2.0 * later) - _dot(pull, gain),
        )
        d_spread = 0.5 * precision * (excess * precision - load(weight, k))
        pull, zero = _plus(pull, error, mean), splat(-0.0)
        d_gain = _plus(_plus((zero, zero, zero, zero), precision, pull), d_spread, loads)
        for r in range(4):
            _put(
                state,
                r * _ROW,
                _plus(_plus(rows[r], splat(-u[r]), d_gain), -1.0 * d_gain[r], loads),
            )
        _put(state, _MEAN, _plus(mean, -1.0 * d_error, loads))
        store(d_y, i * series + k, d_error)

        v = moment(line, GROWTH, i) * load(variance, k)
        d_scale, d_rate = derivatives(v, a, tau, d_gain[0], d_gain[1])
        via_u = (
            d_error * shared_mean
            - _dot(d_gain, shared)
            - d_spread * (u[0] * gain[0] + u[1] * gain[1])
        )
        d_first, d_a = d_first + d_scale, d_a + d_rate + elapsed * (d_scale + via_u)
        v = moment(line, GROWTH + 1, i) * load(variance, series + k)
        d_scale, d_rate = derivatives(v, b, tau, d_gain[2], d_gain[3])
        via_u = (
            d_error * own_mean - _dot(d_gain, own) - d_spread * (u[2] * gain[2] + u[3] * gain[3])
        )
        d_second, d_b = d_second + d_scale, d_b + d_rate + elapsed * (d_scale + via_u)
        d_noise = d_noise + d_spread
        if moment(line, SHIFT, i):
            _move_origin(state, (a, b), moment(line, SHIFT, i), 1)
    store(d_log_sd, k, d_first)
    store(d_log_sd, series + k, d_second)
    store(d_log_sd, 2 * series + k, 2.0 * d_noise * load(variance, 2 * series + k))
    d_log_length[0] -= a * total(d_a)
    d_log_length[1] -= b * total(d_b)
