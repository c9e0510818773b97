"""The filter for independent series on one even grid, eight series at a time.

Each series is the sum of two Matern 3/2 processes and white noise. With z = sqrt(3) step / length,
equation 1.2 at a lag of j steps is the first entry of A^j [scale^2, z scale^2], where

    A = exp(-z) [[1, 1], [0, 1]].

The covariance is Toeplitz, so Schur's recursion gives Kalman's gains without a covariance matrix.
It carries two vectors of four: the state's covariance with the error in predicting the newest
point (``gain``), and with the error in predicting the oldest one backwards (``echo``).
"""

import math
from typing import Any

import numpy as np

from pilotage.jit import inlined, jit
from pilotage.models.matern.simd import WIDTH, aligned, load, peek, splat, store, total
from pilotage.models.matern.state_space import LOG_2PI

type Four = tuple[Any, Any, Any, Any]  # sets of lanes; as tuples, they stay in registers

_ECHO, _MEANS, _PRECISION, _TAPE = (n * WIDTH for n in (4, 8, 10, 11))  # a point's notes


@jit
def sweep_grid(
    y: np.ndarray, variance: np.ndarray, weight: np.ndarray, z: tuple[float, float]
) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed log-likelihood of some series, and its gradient.

    Parameters
    ----------
    y : (point, series), where the series are a multiple of `WIDTH`.
    variance : (3, series) of the two processes and of the noise.
    weight : (series,) of each normalising constant. One series can stand for all that are like it.
    z : for each of the two processes.

    Returns
    -------
    The value, its gradient for y, and that for the logarithms of the first process's scale and
    length, of the second's, and of the noise (5, series).
    """
    given, d_y, d_log = (y, variance, weight, z), np.empty(y.shape), np.empty((5, len(weight)))
    value, tape = 0.0, aligned(len(y) * _TAPE)
    for k in range(0, len(weight), WIDTH):
        value += _forward(given, k, tape)
        _reverse(given, k, tape, d_y, d_log)
    return value, d_y, d_log


@inlined
def _begin(given: tuple, k: int) -> tuple[Four, Any, tuple[float, float]]:
    """The first gain, the noise, and each process's decay over one step."""
    _, variance, weight, z = given
    first, second = load(variance, k), load(variance, len(weight) + k)
    noise, decay = load(variance, 2 * len(weight) + k), (math.exp(-z[0]), math.exp(-z[1]))
    return (first, z[0] * first, second, z[1] * second), noise, decay


@inlined
def _forward(given: tuple, k: int, tape: np.ndarray) -> float:
    (y, _, weight, _), (gain, noise, decay) = given, _begin(given, k)
    zero, floor = splat(0.0), 1e-60 * noise  # a dying echo would reach the slow subnormal numbers
    echo, mean, squares = gain, (zero, zero, zero, zero), zero
    for i in range(len(y)):
        echo = _step(echo, decay, floor)
        precision = 1.0 / (gain[0] + gain[2] + noise)
        error = load(y, i * len(weight) + k) - mean[0] - mean[2]
        for r in range(4):
            store(tape, i * _TAPE + r * WIDTH, gain[r])
            store(tape, i * _TAPE + _ECHO + r * WIDTH, echo[r])
        store(tape, i * _TAPE + _MEANS, mean[0])
        store(tape, i * _TAPE + _MEANS + WIDTH, mean[2])
        store(tape, i * _TAPE + _PRECISION, precision)
        squares = squares + error * precision * error
        mean = _step(_plus(mean, error * precision, gain), decay, floor)
        reflection = -1.0 * (echo[0] + echo[2]) * precision
        gain, echo = _plus(gain, reflection, echo), _plus(echo, reflection, gain)
    value = total(squares)
    for lane in range(WIDTH):
        if weight[k + lane]:
            log_det, det = len(y) * LOG_2PI, 1.0
            for i in range(len(y)):
                det *= peek(tape, i * _TAPE + _PRECISION + lane)
                if not 1e-100 < det < 1e100:  # also where it is negative, which gives NaN
                    log_det, det = log_det - math.log(det), 1.0
            value += weight[k + lane] * (log_det - math.log(det))
    return -0.5 * value


@inlined
def _reverse(given: tuple, k: int, tape: np.ndarray, d_y: np.ndarray, d_log: np.ndarray) -> None:
    """Undo each step of `_forward`.

    What enters the mean at point j and is read at point i has decayed i - j times. So the gradient
    for the decay needs only what is read and what enters, and not the mean itself.
    """
    (y, _, weight, z), (begun, noise, decay) = given, _begin(given, k)
    series, zero = len(weight), splat(0.0)
    d_gain = d_echo = d_mean = zero, zero, zero, zero
    d_noise = d_first = d_second = zero  # the last two are for the logarithms of the decays
    for i in range(len(y) - 1, -1, -1):
        gain, echo = _four(tape, i * _TAPE), _four(tape, i * _TAPE + _ECHO)
        first, second = load(tape, i * _TAPE + _MEANS), load(tape, i * _TAPE + _MEANS + WIDTH)
        precision = load(tape, i * _TAPE + _PRECISION)
        scaled = (load(y, i * series + k) - first - second) * precision
        reflection = -1.0 * (echo[0] + echo[2]) * precision

        d_mean = _step_back(d_mean, decay)
        via_first, via_second = _dot(d_mean, gain, 0), _dot(d_mean, gain, 2)
        d_error = (via_first + via_second) * precision - scaled
        d_reflection = precision * (
            (_dot(d_gain, echo, 0) + _dot(d_gain, echo, 2))
            + (_dot(d_echo, gain, 0) + _dot(d_echo, gain, 2))
        )
        d_spread = -0.5 * (precision * load(weight, k) + scaled * (2.0 * d_error + scaled))
        d_spread = d_spread - reflection * d_reflection
        d_gain, d_echo = (
            _less(_plus(_plus(d_gain, reflection, d_echo), scaled, d_mean), zero - d_spread),
            _less(_plus(d_echo, reflection, d_gain), d_reflection),
        )
        d_first = d_first + _dot(d_echo, echo, 0)
        d_first = d_first - float(i) * (d_error * first + scaled * via_first)
        d_second = d_second + _dot(d_echo, echo, 2)
        d_second = d_second - float(i) * (d_error * second + scaled * via_second)
        d_mean, d_echo = _less(d_mean, d_error), _step_back(d_echo, decay)
        d_noise = d_noise + d_spread
        store(d_y, i * series + k, d_error)
    d_begun = _plus(d_gain, splat(1.0), d_echo)
    store(d_log, k, 2.0 * _dot(d_begun, begun, 0))
    store(d_log, series + k, z[0] * d_first - d_begun[1] * begun[1])
    store(d_log, 2 * series + k, 2.0 * _dot(d_begun, begun, 2))
    store(d_log, 3 * series + k, z[1] * d_second - d_begun[3] * begun[3])
    store(d_log, 4 * series + k, 2.0 * d_noise * noise)


@inlined
def _step(x: Four, decay: tuple[float, float], floor: Any) -> Four:
    """A x."""
    a, b = decay
    return a * (x[0] + x[1]), a * x[1] + floor, b * (x[2] + x[3]), b * x[3] + floor


@inlined
def _step_back(x: Four, decay: tuple[float, float]) -> Four:
    """The transpose of A, times x."""
    a, b = decay
    return a * x[0], a * (x[0] + x[1]), b * x[2], b * (x[2] + x[3])


@inlined
def _dot(a: Four, b: Four, at: int) -> Any:
    """One process's part of a dot product."""
    return a[at] * b[at] + a[at + 1] * b[at + 1]


@inlined
def _plus(a: Four, factor: Any, b: Four) -> Four:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3]


@inlined
def _less(a: Four, value: Any) -> Four:
    """Take a value from the two entries that are observed."""
    return a[0] - value, a[1], a[2] - value, a[3]


@inlined
def _four(array: np.ndarray, at: int) -> Four:
    return (
        load(array, at),
        load(array, at + WIDTH),
        load(array, at + 2 * WIDTH),
        load(array, at + 3 * WIDTH),
    )
