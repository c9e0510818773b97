"""A first proposal for importance sampling, from many climbs of the posterior at once.

The constants here set how soon the proposal is good, and the importance weights correct for them.
Only a mode that no climb finds can change the evidence, so the number of climbs is a setting.
Distances are on the sampler's unconstrained scale.
"""

import numpy as np

from pilotage.inference.proposal import Mixture
from pilotage.inference.target import Target

_NEGLIGIBLE_NATS = 12  # a summit with this much less mass than the best is dropped
_TEMPERING = 0.4  # the power of its mass that a summit gets, so that lesser ones are still tried
_MOST_STEPS = 60
_NUDGE = 1e-3  # over which the change in the gradient gives the Hessian
_LEAST_CURVATURE, _MOST_CURVATURE = 0.4, 1e10  # so that a flat ridge still has a finite width
_LONGEST_STEP = 1.5  # along each axis of the Hessian
_ARRIVED_NATS = 0.1  # a climb ends when Newton's step promises no more than this
_STRIDES = np.array([2.0, 1.0, 0.4, 0.1])  # the multiples of that step that are tried


def trace_ridges(target: Target, rng: np.random.Generator, climbs: int) -> Mixture:
    """A Student-t with the local curvature wherever a climb from a scattered start ends.

    Each climb is on the log density plus a random tilt. The tilt hardly moves a sharp peak, but it
    spreads the climbers along whatever the data leave open, so they follow curved ridges that one
    Laplace approximation would miss.
    """
    starts = target.starts(rng, climbs)
    starts = 2 * starts - starts.mean(axis=0)  # twice as scattered as the sampler's chains
    points, values, curvature, axes = _climb(target, starts, rng.standard_normal(starts.shape))
    if not np.isfinite(values).any():
        raise FloatingPointError("the model has no finite density at any starting point")
    log_mass = values - 0.5 * np.log(curvature).sum(axis=1)
    kept = log_mass > log_mass.max() - _NEGLIGIBLE_NATS
    mass = np.exp(_TEMPERING * (log_mass[kept] - log_mass.max()))
    factors = np.linalg.cholesky((axes / curvature[:, None] @ axes.mT)[kept])
    return Mixture(mass / mass.sum(), points[kept], factors)


def _climb(target: Target, starts: np.ndarray, tilts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Damped Newton steps: where they end, the log density there, and the Hessian's eigenpairs."""
    (count, size), points = starts.shape, starts.copy()
    curvature, axes = np.empty((count, size)), np.empty((count, size, size))
    values, gradients = target.log_density(points)
    active = np.arange(count)
    for _ in range(_MOST_STEPS):
        here, tilt = points[active], tilts[active]
        nearby = target.log_density((here[:, None] + _NUDGE * np.eye(size)).reshape(-1, size))[1]
        hessian = (gradients[active, None] - nearby.reshape(-1, size, size)) / _NUDGE
        eigenvalues, axes[active] = np.linalg.eigh((hessian + hessian.mT) / 2)
        curvature[active] = np.clip(np.abs(eigenvalues), _LEAST_CURVATURE, _MOST_CURVATURE)
        slope = np.vecmat(gradients[active] + tilt, axes[active])
        newton = np.clip(slope / curvature[active], -_LONGEST_STEP, _LONGEST_STEP)
        step = np.matvec(axes[active], newton)
        going = np.sum(slope**2 / curvature[active], axis=1) / 2 > _ARRIVED_NATS
        active, moves = active[going], _STRIDES[:, None] * step[going, None]
        if not len(active):
            break
        tried, slopes = target.log_density((here[going, None] + moves).reshape(-1, size))
        with np.errstate(invalid="ignore"):
            gains = (
                tried.reshape(len(active), -1)
                - values[active, None]
                + np.matvec(moves, tilt[going])
            )
        best = np.flatnonzero(gains.max(axis=1) > 0)
        chosen, active = best * len(_STRIDES) + gains.argmax(axis=1)[best], active[best]
        points[active] += moves.reshape(-1, size)[chosen]
        values[active], gradients[active] = tried[chosen], slopes[chosen]
        if not len(active):
            break
    return points, values, curvature, axes
