"""The two-state form of the Matern 3/2 covariance that `kalman` works in.

With a = sqrt(3) / length, equation 1.2 splits for t >= t' into

    k(t, t') = u(t) . v(t'),   u = exp(-a t) [1, t],   v = scale^2 exp(a t') [1 - a t', a].

So u carries the dynamics: between fixes a filter's state stands still, and a fix costs one
rank-one update. Times (tau) count from an origin that moves up before exp(a tau) grows large.
Such a move changes the basis by a factor that the gradient can ignore, because

    du/da = -t u   and   dv/da = t v + scale^2 exp(a tau) [-tau, 1]   in every basis.

Rounding errors are about 1e-16 (scale / noise)^2, as they are for a dense Cholesky factor.
"""

import math
from typing import Any

import numpy as np

from pilotage.jit import inlined, jit
from pilotage.models.matern.simd import WIDTH, load, peek, poke, splat, store

LOG_2PI = math.log(2 * math.pi)
TAU, SHIFT, GROWTH, DECAY = 0, 1, 2, 4  # rows of a timeline; the last two have a row a rate
_MOST_GROWTH = 2.0  # of a tau
_SERIES = tuple(1 / math.factorial(k) for k in range(23, -1, -1))  # exp, to rounding, up to 2


@jit
def timeline(t: np.ndarray, rate: tuple[float, float]) -> np.ndarray:
    """For each fix: tau, the origin's move just before it, and exp(+-a tau) for both rates."""
    stride = -(-len(t) // WIDTH) * WIDTH
    line = np.zeros((6, stride))
    reach, origin = _MOST_GROWTH / max(rate), t[0]
    for i in range(len(t)):
        if peek(t, i) - origin > reach:
            line[SHIFT, i], origin = t[i] - origin, t[i]
        poke(line, i, peek(t, i) - origin)
    for i in range(0, stride, WIDTH):
        for which in range(2):
            x, growth = rate[which] * load(line, i), splat(0.0)
            for coefficient in _SERIES:
                growth = coefficient + growth * x
            store(line, (GROWTH + which) * stride + i, growth)
            store(line, (DECAY + which) * stride + i, 1.0 / growth)
    return line


@inlined
def moment(line: np.ndarray, row: int, i: int) -> float:
    """One entry of a timeline."""
    return peek(line, row * line.shape[1] + i)


@inlined
def mix(array: np.ndarray, at: int, step: int, first: Any, second: Any) -> Any:
    """The weighted sum of two sets of lanes, ``step`` apart."""
    return first * load(array, at) + second * load(array, at + step)


@inlined
def derivatives(size: Any, rate: float, tau: float, d_value: Any, d_slope: Any) -> tuple[Any, Any]:
    """From the gradient for v: those for the log scale, and for a without its term t v."""
    d_rate = size * (d_slope - tau * d_value)
    return 2.0 * (size * d_value + rate * d_rate), d_rate
