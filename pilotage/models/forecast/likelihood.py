"""The repertoire model's likelihood with its gradient, as PyTensor operations.

Fits and the scores of held-out flights both use it. As a graph of array operations it took a
minute to compile, and three times as long to evaluate.
"""

import hashlib
import math
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from numba.extending import register_jitable
from pytensor.gradient import grad_not_implemented
from pytensor.graph import Apply, Op

from pilotage.internals import register_op
from pilotage.jit import DIGEST, versioned
from pilotage.models.forecast.equations import LEAST_NOISE, LEAST_SCALE
from pilotage.models.forecast.history import CHOICE, OPTIONS, SPREAD
from pilotage.models.matern.op import export_kernel, linked_logp
from pilotage.paths import shapes

_CHOICE, _WAVES, _POINTS, _INDEX = len(CHOICE), len(shapes.ORDERS), shapes.POINTS, shapes.INDEX
_COPYING, _EXPLORING, _SMOOTHNESS, _TAILS = range(_CHOICE + len(SPREAD), _CHOICE + len(SPREAD) + 4)
_OPEN, _HABITUAL, _FOLLOWED = range(_CHOICE, _CHOICE + 3)  # columns after the features
_PINS = np.array([len(pinned) for pinned in shapes.PINNED])  # the first are among the second


class FollowingLogp(Op):
    """(parameters, observed, data...) -> the log-likelihood of one part, and its gradient."""

    __props__ = ("part",)

    def __init__(self, part: str) -> None:
        self.part = part

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, list(map(pt.as_tensor, inputs)), [pt.dscalar(), pt.dvector()])

    def perform(self, node: Apply, inputs: list[np.ndarray], outputs: list[list[Any]]) -> None:
        outputs[0][0], outputs[1][0] = compiled(self.part)(*inputs)

    def infer_shape(self, *args: Any) -> list[Any]:
        return [(), args[-1][0]]

    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        fixed = [grad_not_implemented(self, i, inputs[i]) for i in range(1, len(inputs))]
        return [cotangents[0] * outputs[1], *fixed]


@cache
def compiled(part: str) -> Any:
    """The function for the "broad" or the "detail" part: `_broad` or `_detail` in machine code."""
    export_kernel()
    return numba.njit(cache=True)(versioned(_broad if part == "broad" else _detail, _digest()))


def _digest() -> str:
    """Of this file, and of all that its functions take from others."""
    constants = (LEAST_NOISE, LEAST_SCALE, CHOICE, SPREAD, OPTIONS, _POINTS, _WAVES, DIGEST)
    return hashlib.sha256(Path(__file__).read_bytes() + repr(constants).encode()).hexdigest()[:12]


register_op(FollowingLogp, lambda op: compiled(op.part), _digest())


@register_jitable
def _student_constant(nu: float, size: int) -> tuple[float, float]:
    """A Student-t's log normalising constant, and its derivative. Numba cannot call SciPy's."""
    up, down, h = (nu + size) / 2, nu / 2, 1e-4
    slope = (
        math.lgamma(up + h) - math.lgamma(up - h) - math.lgamma(down + h) + math.lgamma(down - h)
    )
    value = math.lgamma(up) - math.lgamma(down) - size / 2 * math.log(nu * math.pi)
    return value, slope / (4 * h) - size / (2 * nu)


def _broad(p: np.ndarray, y: np.ndarray, options: np.ndarray, spread: np.ndarray) -> Any:
    """Equations F.1-F.3 for y (flight, wave), options (flight, option, column) and spread."""
    gradient, work = np.zeros(len(p)), np.zeros((5, max(OPTIONS, _WAVES)))
    odds, share, habit, d_habit, copying = work[0], work[1], work[2], work[3], work[4]
    z, sharpness, logs = np.zeros((OPTIONS, _WAVES)), np.zeros(_WAVES), np.zeros(OPTIONS)
    nu, faith = 2 + math.exp(p[_TAILS]), 1 / (1 + math.exp(-p[_COPYING]))
    constant, d_constant = _student_constant(nu, _WAVES)
    for w in range(_WAVES):
        copying[w], sharpness[w] = faith ** (w + 1.0), (w + 1.0) ** p[_SMOOTHNESS]
        constant += math.log(sharpness[w])
    value, d_nu, wide = len(y) * constant, len(y) * d_constant, math.exp(p[_EXPLORING])
    pull = np.zeros(_WAVES)  # the derivative for each wave's log sharpness
    for f in range(len(y)):
        x, log_spread, total, own, mass = options[f], 0.0, 0.0, 0.0, 0.0
        for k in range(spread.shape[1]):
            log_spread += p[_CHOICE + k] * spread[f, k]
        usual = math.exp(log_spread) + LEAST_SCALE
        for w in range(_WAVES):
            habit[w] = d_habit[w] = 0.0
        for o in range(OPTIONS):
            logit = 0.0
            for k in range(_CHOICE):
                logit += p[k] * x[o, k]
            odds[o] = math.exp(logit) if x[o, _OPEN] else 0.0
            total, own = total + odds[o], own + odds[o] * x[o, _HABITUAL]
            for w in range(_WAVES):
                habit[w] += odds[o] * x[o, _HABITUAL] * x[o, _FOLLOWED + w]
        for w in range(_WAVES):
            habit[w] /= own
        for o in range(OPTIONS):
            scale, squares, share[o] = wide if o == OPTIONS - 1 else usual, 0.0, 0.0
            if odds[o]:
                for w in range(_WAVES):
                    centre = habit[w] + copying[w] * (x[o, _FOLLOWED + w] - habit[w])
                    z[o, w] = (y[f, w] - centre * (o < OPTIONS - 1)) * sharpness[w] / scale
                    squares += z[o, w] ** 2
                logs[o] = math.log(1 + squares / nu)
                share[o] = odds[o] * math.exp(-(nu + _WAVES) / 2 * logs[o]) / scale**_WAVES
                mass += share[o]
        value += math.log(mass / total)

        d_usual = 0.0
        for o in range(OPTIONS):
            if share[o]:
                share[o], squares = share[o] / mass, 0.0
                for w in range(_WAVES):
                    squares += z[o, w] ** 2
                weight = share[o] * (nu + _WAVES) / (nu + squares)
                d_nu += (weight * squares / nu - share[o] * logs[o]) / 2
                for w in range(_WAVES):
                    pull[w] += share[o] - weight * z[o, w] ** 2
                if o == OPTIONS - 1:
                    gradient[_EXPLORING] += weight * squares - _WAVES * share[o]
                    continue
                d_usual += weight * squares - _WAVES * share[o]
                for w in range(_WAVES):
                    d_centre = weight * z[o, w] * sharpness[w] / usual
                    d_habit[w] += d_centre * (1 - copying[w])
                    moved = copying[w] * (x[o, _FOLLOWED + w] - habit[w])
                    gradient[_COPYING] += d_centre * moved * (w + 1) * (1 - faith)
        for k in range(spread.shape[1]):
            gradient[_CHOICE + k] += d_usual * (1 - LEAST_SCALE / usual) * spread[f, k]
        for o in range(OPTIONS):
            via_habit = 0.0
            for w in range(_WAVES):
                via_habit += d_habit[w] * (x[o, _FOLLOWED + w] - habit[w])
            d_logit = share[o] + odds[o] * (x[o, _HABITUAL] * via_habit / own - 1 / total)
            for k in range(_CHOICE):
                gradient[k] += d_logit * x[o, k]
    for w in range(_WAVES):
        gradient[_SMOOTHNESS] += pull[w] * math.log(w + 1.0)
    gradient[_TAILS] = d_nu * (nu - 2)
    return np.asarray(value), gradient


def _detail(
    p: np.ndarray, y: np.ndarray, envelope: np.ndarray, pins: np.ndarray, texture: np.ndarray
) -> Any:
    """Equation F.4 for residuals y (axis, point, flight) and texture (flight, axis).

    ``pins`` (lag, pin, pin) turns a covariance by lag into that of what is pinned.

    The gradient of a Student-t density is that of a normal one in which each flight has its
    expected precision. So one pass of the kernel finds those precisions and a second does the rest.
    """
    value, gradient, flights, nu = 0.0, np.zeros(len(p)), y.shape[2], 2 + math.exp(p[-1])
    flight, route, one = np.zeros(_POINTS, np.int32), np.zeros(1, np.int32), np.ones(1)
    t, hyper, scaled = _INDEX.copy(), np.zeros(5), np.zeros((_POINTS, flights))
    for axis in range(2):
        at, size = 4 * axis, _POINTS - _PINS[axis]
        length, noise = math.exp(p[at + 2]), math.exp(p[at + 3]) + LEAST_NOISE
        scale = (length / 0.1) ** 1.5
        hyper[0], hyper[1] = 1e-8 * scale, length  # no route to speak of
        hyper[2], hyper[3], hyper[4] = scale, length, noise
        for i in range(_POINTS):
            value -= flights * math.log(envelope[i])
            for f in range(flights):
                scaled[i, f] = y[axis, i, f] / envelope[i]
        slopes = linked_logp(t, flight, scaled, hyper, one, route, True)[1]
        constant, d_constant = _student_constant(nu, size)
        for f in range(flights):
            spread, squares = math.exp(p[at] + p[at + 1] * texture[f, axis]) + LEAST_SCALE, 0.0
            for i in range(_POINTS):
                squares -= scaled[i, f] * slopes[i, f] / spread**2
            precision, log = (nu + size) / (nu + squares), math.log(1 + squares / nu)
            for i in range(_POINTS):
                scaled[i, f] *= math.sqrt(precision) / spread
            value += constant - (nu + size) / 2 * log - size * math.log(spread)
            value += (precision * squares + _POINTS * math.log(2 * math.pi)) / 2
            d_spread = (precision * squares - size) * (1 - LEAST_SCALE / spread)
            gradient[at] += d_spread
            gradient[at + 1] += d_spread * texture[f, axis]
            gradient[-1] += (d_constant + (precision * squares / nu - log) / 2) * (nu - 2)
        normal, _, d_hyper, _ = linked_logp(t, flight, scaled, hyper, one, route, True)
        pinned, d_length, d_noise = _pinned(pins, _PINS[axis], scale, length, noise)
        value += normal + flights * pinned
        gradient[at + 2] = 1.5 * scale * d_hyper[2] + length * d_hyper[3] + flights * d_length
        gradient[at + 3] = (d_hyper[4] + flights * d_noise) * (noise - LEAST_NOISE)
    return np.asarray(value), gradient


@register_jitable
def _pinned(
    by_lag: np.ndarray, pins: int, scale: float, length: float, noise: float
) -> tuple[float, float, float]:
    """Half the log determinant of what is pinned, and its derivatives for log length and noise."""
    matrix, slope = np.zeros((pins, pins)), np.zeros((pins, pins))
    for lag in range(_POINTS):
        z = math.sqrt(3) * _INDEX[lag] / length
        decay = scale**2 * math.exp(-z)
        for i in range(pins):
            for j in range(pins):
                matrix[i, j] += by_lag[lag, i, j] * (decay * (1 + z) + noise**2 * (lag == 0))
                slope[i, j] += by_lag[lag, i, j] * decay * (3 + 3 * z + z * z)
    value = d_length = d_noise = 0.0
    for k in range(pins):  # Gauss-Jordan inversion in place
        pivot, matrix[k, k] = matrix[k, k], 1.0
        value += math.log(pivot) / 2
        for j in range(pins):
            matrix[k, j] /= pivot
        for i in range(pins):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(pins):
                    matrix[i, j] -= factor * matrix[k, j]
    for i in range(pins):
        for j in range(pins):
            d_noise += matrix[i, j] * by_lag[0, i, j] * noise
            d_length += matrix[i, j] * slope[i, j] / 2
    return value, d_length, d_noise
