"""What some points of a route tell about its flights: equations 3.2-3.4 of Mann et al. (2011).

The other flights tell flight i about the route only through their mean y at the chosen indices,
whose noise has covariance D = (k_phi + eta^2) / (n - 1). If the route given flight i alone has
mean m and covariance C, then by Bayes' rule

    p(flight i | y) / p(flight i) = N(y; m, C + D) / N(y; beeline, k_theta + D).

Each new waypoint adds a column to the Cholesky factors of both covariances, which leaves the
mean and variance of y at every remaining candidate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from pilotage.jit import jit
from pilotage.models.matern.kalman import sweep
from pilotage.models.matern.likelihood import flights_logp
from pilotage.models.matern.process import matern32
from pilotage.paths.flights import Flights

CANDIDATES = np.linspace(0, 1, 100)
"""The indices at which a waypoint may lie."""
PAST_THE_STOP = 3
"""Steps that a trace goes on for after its last waypoint."""


@dataclass(frozen=True)
class Draws:
    """Hyperparameters (flight, draw, 5) for each flight's term of 3.2, and their log weights."""

    hyper: np.ndarray
    log_weights: np.ndarray

    @classmethod
    def weighted(cls, flights: Flights, hyper: np.ndarray) -> Self:
        """Average p(flight | ...) over the same draws (draw, 5) for every flight."""
        alone, first = np.ones(1), np.zeros(1)
        log_weights = [
            [flights_logp(t, np.zeros(len(t), int), residual, h, alone, first)[0] for h in hyper]
            for t, residual in zip(flights.t, _residuals(flights), strict=True)
        ]
        return cls(np.tile(hyper, (len(flights), 1, 1)), np.array(log_weights))

    def subset(self, flights: np.ndarray, draws: np.ndarray) -> Self:
        """These draws of these flights."""
        chosen = np.ix_(flights, draws)
        return type(self)(self.hyper[chosen], self.log_weights[chosen])


class Step(NamedTuple):
    """A pick among the `CANDIDATES`, the MIG with it in bits (3.2) and its log Bayes factor."""

    candidate: int
    mig_bits: float
    log_bf: float


class Information:
    """The information gain (3.2) of a growing set of waypoints."""

    def __init__(self, flights: Flights, draws: Draws) -> None:
        self._t, self._hyper, self._others = flights.t, draws.hyper, len(flights) - 1
        self._log_ratio = draws.log_weights - logsumexp(draws.log_weights, axis=1, keepdims=True)
        self._free = np.ones(len(CANDIDATES), bool)
        self._factors: list[np.ndarray] = []
        self.mig_bits = 0.0

        seen = flights.at(CANDIDATES) - flights.beeline(CANDIDATES)
        y = ((seen.sum(axis=0) - seen) / self._others)[:, None]
        given = [
            _condition(t, residual, hyper, 0.0)
            for t, residual, hyper in zip(self._t, _residuals(flights), self._hyper, strict=True)
        ]
        mean, variance = map(np.array, zip(*given, strict=True))
        route_scale, _, flight_scale, _, noise = np.moveaxis(self._hyper[..., None], 2, 0)
        self._least = noise**2 / self._others
        # The first axis holds the numerator and the denominator; then flight, draw and candidate.
        self._error = np.stack(np.broadcast_arrays(y - mean, y))
        self._variance = np.stack(np.broadcast_arrays(variance, route_scale**2))
        self._variance += flight_scale**2 / self._others + self._least

    def add(self, among: Sequence[int] | None = None) -> Step:
        """Add the best candidate, or the best of these, and weigh one more against none (3.4)."""
        squares = np.einsum("...c,...c->...", self._error, self._error)
        log_density = -0.5 * squares / self._variance - np.log(self._variance)
        log_ratio = self._log_ratio[..., None] + log_density[0] - log_density[1]
        top = log_ratio.max(axis=1)
        nats = np.sum(top + np.log(np.exp(log_ratio - top[:, None]).sum(axis=1)), axis=0)
        gains = np.where(self._free, nats - self.mig_bits * np.log(2), 0)  # a repeat adds nothing
        allowed = np.flatnonzero(self._free) if among is None else np.array(among)
        candidate = int(allowed[gains[allowed].argmax()])
        if self._free[candidate]:
            self._log_ratio, self.mig_bits = log_ratio[..., candidate], nats[candidate] / np.log(2)
            self._observe(candidate)
        return Step(candidate, float(self.mig_bits), float(logsumexp(gains) - np.log(len(gains))))

    def _observe(self, j: int) -> None:
        lag, hyper = CANDIDATES - CANDIDATES[j], np.moveaxis(self._hyper[..., None], 2, 0)
        prior = matern32(lag, hyper[0], hyper[1]) + matern32(lag, *hyper[2:4]) / self._others
        explained = [
            _condition(t, np.empty((len(t), 0)), own, CANDIDATES[j])[0][..., 0]
            for t, own in zip(self._t, self._hyper, strict=True)
        ]
        column = np.stack([prior - explained, prior])
        for factor in self._factors:
            column -= factor * factor[..., j, None]
        root = np.sqrt(self._variance[..., j, None])
        column /= root
        self._error -= column[..., None] * (self._error[..., j, :] / root)[..., None, :]
        self._variance = np.maximum(self._variance - column**2, self._least)
        self._factors.append(column)
        self._free[j] = False


def greedy(flights: Flights, draws: Draws, past: int = PAST_THE_STOP) -> tuple[list[Step], int]:
    """The paper's forward selection: its steps, and how many come before the Bayes-factor stop."""
    information, steps, count = Information(flights, draws), list[Step](), 0
    while len(steps) < min(count + max(past, 1), len(CANDIDATES)):
        steps.append(information.add())
        if count == len(steps) - 1 and steps[-1].log_bf >= 0:
            count += 1
    return steps, count


def _residuals(flights: Flights) -> list[np.ndarray]:
    return [xy - flights.beeline(t) for t, xy in zip(flights.t, flights.xy, strict=True)]


def _condition(
    t: np.ndarray, residual: np.ndarray, hyper: np.ndarray, anchor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The route's mean (draw, candidate, column) and variance given one flight, for each draw.

    A residual with no columns stands for k_theta(t, anchor), whose "mean" is the part of the
    route's covariance with that index which the flight explains.
    """
    times = np.concatenate([t, CANDIDATES])
    order = np.argsort(times, kind="stable")
    if residual.size:
        y = np.broadcast_to(residual, (len(hyper), *residual.shape))
    else:
        y = matern32(t - anchor, hyper[:, :1], hyper[:, 1:2])[..., None]
    return _smooth(times[order], order, np.array(y, order="C"), np.array(hyper, order="C"))


@jit
def _smooth(
    times: np.ndarray, order: np.ndarray, y: np.ndarray, hyper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    draws, fixes, columns = y.shape
    size = len(times)
    mean, variance = np.empty((draws, size - fixes, columns)), np.empty((draws, size - fixes))
    owner, noise, seen = np.full(size, 2), np.full(size, np.inf), np.zeros((size, columns))
    for d, h in enumerate(hyper):
        for k, i in enumerate(order):
            if i < fixes:
                owner[k], noise[k] = 1, h[4] ** 2
                for c in range(columns):
                    seen[k, c] = y[d, i, c]
        scale, length = np.array([h[0], h[2], 0.0]), np.array([h[1], h[3], h[3]])
        _, means, variances, _ = sweep(times, owner, seen, noise, scale, length)
        for k, i in enumerate(order):
            if i >= fixes:
                variance[d, i - fixes] = max(variances[k], 0.0)
                for c in range(columns):
                    mean[d, i - fixes, c] = means[k, c]
    return mean, variance
