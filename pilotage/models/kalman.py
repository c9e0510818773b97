"""The exact likelihood of sums of Matern 3/2 processes, in time linear in the fixes.

Each fix is one shared process (number 0), plus the process of its owner, plus white noise.
With a = sqrt(3) / length, equation 1.2 splits for t >= t' into

    k(t, t') = u(t) . v(t'),   u = exp(-a t) [1, t],   v = scale^2 exp(a t') [1 - a t', a],

so each process has two states, and u carries the dynamics: between fixes the state stands still,
and a fix costs one rank-one update. Times count from an origin that moves up whenever exp(a t)
would grow large. The state matrix holds the covariance that the fixes so far have explained, with
the state's mean for each column of data in further rows.

Rounding errors are about 1e-16 (scale / noise)^2, as they are for a dense Cholesky factor.
"""

import math

import numpy as np

from pilotage.models.jit import jit
from pilotage.models.lanes import WIDTH, load, splat, store, total

_MOST_GROWTH = 2.0  # of a t before the origin moves
_LOG_2PI = math.log(2 * math.pi)
_TAU, _SHIFT, _SHARED, _OWN, _PRECISION, _INNOVATION = range(6)  # columns of the tape


@jit
def sweep(
    t: np.ndarray,
    owner: np.ndarray,
    y: np.ndarray,
    noise: np.ndarray,
    scale: np.ndarray,
    length: np.ndarray,
    replicates: float,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Filter forwards for the log-likelihood, and backwards for its gradient.

    Parameters
    ----------
    t : (fix,) in rising order; ties are allowed.
    owner : (fix,) the process, from 1, that each fix adds to the shared one.
    y : (fix, column) independent series with the same covariance.
    noise : (fix,) variances. An infinite one makes that fix a query, whose y is ignored.
    scale, length : (process,) the output and input scales of equation 1.2.
    replicates : how often the normalising constant counts; the number of columns, unless they
        are linearly dependent.

    Returns
    -------
    The log-likelihood, minus infinity if the covariance is singular to rounding, and its gradient
    with respect to y (fix, column), to noise (fix,), and to the logarithms of scale and length
    (2, process). At a query the first two gradients hold the posterior mean and variance instead.
    """
    rate = math.sqrt(3) / length
    width = -(-2 * len(scale) // WIDTH) * WIDTH
    tape = _tape(t, owner, rate, y.shape[1])
    gains = np.empty(len(t) * 2 * width)
    d_y, d_noise, d_process = np.empty(y.shape), np.empty(len(t)), np.zeros((2, len(scale)))
    unit = _aligned(width * width)
    for i in range(width):
        unit[i * width + i] = 1.0
    value = _forward(owner, y, noise, scale, rate, replicates, tape, gains, unit, width)
    _reverse(t, owner, scale, rate, replicates, tape, gains, unit, width, d_y, d_noise, d_process)
    return value, d_y, d_noise, d_process


@jit
def _aligned(size: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    block = np.zeros(size + WIDTH)
    skip = -(np.intp(block.ctypes.data) // 8) % WIDTH
    return block[skip : skip + size]


@jit
def _tape(t: np.ndarray, owner: np.ndarray, rate: np.ndarray, columns: int) -> np.ndarray:
    """A row a fix, with its time from the origin, the origin's move and both decays filled in."""
    tape = np.empty((len(t), _INNOVATION + 3 * columns))
    reach = _MOST_GROWTH / rate.max()
    origin = t[0]
    for i in range(len(t)):
        shift = t[i] - origin if t[i] - origin > reach else 0.0
        origin = t[i] if shift else origin
        tau = t[i] - origin
        tape[i, _TAU], tape[i, _SHIFT] = tau, shift
        tape[i, _SHARED] = math.exp(-rate[0] * tau)
        tape[i, _OWN] = math.exp(-rate[owner[i]] * tau)
    return tape


@jit
def _move_origin(state: np.ndarray, width: int, rate: np.ndarray, shift: float, first: int) -> None:
    """Change basis with the origin; ``first`` is 0 for the state and 1 for its adjoint."""
    for process in range(len(rate)):
        decay = math.exp(-rate[process] * shift)
        a, b = 2 * process + first, 2 * process + 1 - first
        for k in range(0, width, WIDTH):
            row_a, row_b = load(state, a * width + k), load(state, b * width + k)
            store(state, a * width + k, decay * (row_a + shift * row_b))
            store(state, b * width + k, decay * row_b)
        for row in range(0, len(state), width):
            state[row + a] = decay * (state[row + a] + shift * state[row + b])
            state[row + b] *= decay


@jit
def _forward(
    owner: np.ndarray,
    y: np.ndarray,
    noise: np.ndarray,
    scale: np.ndarray,
    rate: np.ndarray,
    replicates: float,
    tape: np.ndarray,
    gains: np.ndarray,
    unit: np.ndarray,
    width: int,
) -> float:
    """The log-likelihood. ``gains`` gets the state's covariance with each fix's two processes."""
    size, columns = 2 * len(scale), y.shape[1]
    state, gain = _aligned((size + columns) * width), _aligned(width)
    squares, log_det, det, count = 0.0, 0.0, 1.0, 0
    for i in range(len(owner)):
        if tape[i, _SHIFT]:
            _move_origin(state, width, rate, tape[i, _SHIFT], 0)
        own, tau, u, w = owner[i], tape[i, _TAU], tape[i, _SHARED], tape[i, _OWN]
        j, a, b = 2 * own, rate[0], rate[own]
        v, x = scale[0] ** 2 / u, scale[own] ** 2 / w
        for k in range(0, width, WIDTH):
            top, low = k, j * width + k
            prior = v * (1 - a * tau) * load(unit, top) + v * a * load(unit, top + width)
            shared = prior - u * load(state, top) - u * tau * load(state, top + width)
            prior = x * (1 - b * tau) * load(unit, low) + x * b * load(unit, low + width)
            alone = prior - w * load(state, low) - w * tau * load(state, low + width)
            store(gains, 2 * i * width + k, shared)
            store(gains, (2 * i + 1) * width + k, alone)
            store(gain, k, shared + alone)
        variance = u * (gain[0] + tau * gain[1]) + w * (gain[j] + tau * gain[j + 1]) + noise[i]
        precision = tape[i, _PRECISION] = 1 / variance
        if precision:
            count += 1
            det *= variance if variance > 0 else np.nan
            if not 1e-100 < det < 1e100:
                log_det, det = log_det + math.log(det), 1.0
        for c in range(columns):
            row = (size + c) * width
            shared_mean = u * (state[row] + tau * state[row + 1])
            own_mean = w * (state[row + j] + tau * state[row + j + 1])
            error = y[i, c] - shared_mean - own_mean
            at = _INNOVATION + 3 * c
            tape[i, at], tape[i, at + 1], tape[i, at + 2] = error, shared_mean, own_mean
            squares += error * error * precision
            for k in range(0, width, WIDTH):
                store(state, row + k, load(state, row + k) + error * precision * load(gain, k))
        for k in range(0, width, WIDTH):
            step = precision * load(gain, k)
            for r in range(size):
                store(state, r * width + k, load(state, r * width + k) + gain[r] * step)
    value = -0.5 * (squares + replicates * (log_det + math.log(det) + count * _LOG_2PI))
    return value if math.isfinite(value) else -np.inf


@jit
def _reverse(
    t: np.ndarray,
    owner: np.ndarray,
    scale: np.ndarray,
    rate: np.ndarray,
    replicates: float,
    tape: np.ndarray,
    gains: np.ndarray,
    unit: np.ndarray,
    width: int,
    d_y: np.ndarray,
    d_noise: np.ndarray,
    d_process: np.ndarray,
) -> None:
    """Undo each update of `_forward`. ``state`` is now the adjoint, doubled in its square part.

    Moving the origin only rescales u and v, so the derivative for a rate needs no term for it:
    du/da = -t u and dv/da = t v + scale^2 exp(a tau) [-tau, 1].
    """
    size, columns = 2 * len(scale), d_y.shape[1]
    state = _aligned((size + columns) * width)
    gain, d_gain, loadings = _aligned(width), _aligned(width), _aligned(width)
    for i in range(len(t) - 1, -1, -1):
        own, tau, u, w = owner[i], tape[i, _TAU], tape[i, _SHARED], tape[i, _OWN]
        j, precision, first = 2 * own, tape[i, _PRECISION], 2 * i * width
        for k in range(0, width, WIDTH):
            store(gain, k, load(gains, first + k) + load(gains, first + width + k))
        products = splat(0.0)
        for k in range(0, width, WIDTH):
            even = odd = splat(0.0)
            for r in range(0, size, 2):
                even = even + gain[r] * load(state, r * width + k)
                odd = odd + gain[r + 1] * load(state, (r + 1) * width + k)
            store(d_gain, k, even + odd)
            products = products + (even + odd) * load(gain, k)
        quadratic, squares, later_squares, via_shared, via_own = total(products), 0.0, 0.0, 0.0, 0.0
        for c in range(columns):
            row, at = (size + c) * width, _INNOVATION + 3 * c
            error, products = tape[i, at], splat(0.0)
            for k in range(0, width, WIDTH):
                products = products + load(state, row + k) * load(gain, k)
                store(d_gain, k, load(d_gain, k) + error * load(state, row + k))
            later = total(products)  # what the later fixes add to this one's mean
            d_error = (later - error) * precision
            d_y[i, c] = d_error if precision else tape[i, at + 1] + tape[i, at + 2] + later
            squares += error * (error - 2 * later)
            later_squares += later * later
            via_shared += d_error * tape[i, at + 1]
            via_own += d_error * tape[i, at + 2]
        d_variance = 0.5 * precision * ((squares - quadratic) * precision - replicates)
        shared_variance = u * (gain[0] + tau * gain[1])
        own_variance = w * (gain[j] + tau * gain[j + 1])
        smoothed = shared_variance + own_variance - (quadratic + later_squares) / replicates
        d_noise[i] = d_variance if precision else smoothed

        shared = alone = splat(0.0)
        for k in range(0, width, WIDTH):
            top, low = k, j * width + k
            loading = u * load(unit, top) + u * tau * load(unit, top + width)
            loading = loading + w * load(unit, low) + w * tau * load(unit, low + width)
            change = precision * load(d_gain, k) + d_variance * loading
            store(loadings, k, loading)
            store(d_gain, k, change)
            shared = shared + change * load(gains, first + k)
            alone = alone + change * load(gains, first + width + k)
            for row, weight in ((top, u), (low, w)):
                store(state, row, load(state, row) - weight * change)
                store(state, row + width, load(state, row + width) - weight * tau * change)
        for k in range(0, width, WIDTH):
            if precision and (k == 0 or k <= j < k + WIDTH):  # the loadings are zero elsewhere
                loading = load(loadings, k)
                for r in range(size):
                    store(state, r * width + k, load(state, r * width + k) - d_gain[r] * loading)
                for c in range(columns):
                    row = (size + c) * width + k
                    store(state, row, load(state, row) - d_y[i, c] * loading)

        via_shared -= total(shared) + d_variance * shared_variance
        via_own -= total(alone) + d_variance * own_variance
        for process, decay, via in ((np.intp(0), u, via_shared), (own, w, via_own)):
            size_of_v, d_value = scale[process] ** 2 / decay, d_gain[2 * process]
            d_slope = size_of_v * (d_gain[2 * process + 1] - tau * d_value)
            d_log_scale = 2 * (size_of_v * d_value + rate[process] * d_slope)
            d_process[0, process] += d_log_scale
            d_process[1, process] -= rate[process] * ((t[i] - t[0]) * (d_log_scale + via) + d_slope)
        if tape[i, _SHIFT]:
            _move_origin(state, width, rate, tape[i, _SHIFT], 1)
