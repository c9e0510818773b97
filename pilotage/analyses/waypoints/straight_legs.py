"""A route as straight legs between turns, and the search for those turns.

Summing a path's heading over the distance s flown along it unrolls it into one curve z(s), which
is straight where the path is and bends by the angle of each turn:

    z(s) = a + b s + sum_k angle_k ramp(s - s_k, width_k) + meander(s) + mean deviation(s).

All but the places and widths are Gaussian, so the evidence for any set of turns is exact, and one
linear solve scores every further turn. Lengths are shares of the beeline; angles are in radians.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtr

from pilotage.models.matern.process import matern32
from pilotage.paths.frame import RESOLUTION
from pilotage.paths.resampling import distance_along
from pilotage.paths.vectors import heading, norm

ANGLE = 0.8
"""The prior standard deviation of a turn's angle."""
WIDTHS, WIDTH_PRIOR = (0.01, 0.025, 0.055), (0.6, 0.3, 0.1)
"""A turn's curvature is a Gaussian bump with one of these standard deviations."""
MEANDER = (0.002, 0.05)
"""The scale and length of what flights may share about straight legs without it being a turn."""
ROUGHNESS = 0.0015
"""The error that matching discrete points leaves in a mean path."""
_SHORTEST_LEG = 0.02  # between two bends to the same side, if they are to count as two
_LOOK_AHEAD = 3  # a dog-leg or a bulge may pay only once all its turns are in
_MOST_SWEEPS = 10  # over the turns, each moving to suit the others
_LEEWAY = 3 * RESOLUTION  # how far from its best place a turn is still the same turn


class Turn(NamedTuple):
    """A turn at distance ``s`` along the path, to the left if ``angle`` is positive.

    ``log_bf`` weighs it against none, given the other turns and averaged over every place (3.4).
    ``s_sd`` is the posterior standard deviation of its place; ``extent`` is the bend's length.
    """

    s: float
    s_sd: float
    extent: float
    angle: float
    log_bf: float


def unroll(path: np.ndarray) -> np.ndarray:
    """The curve z(s) at each point of a path, zero at both ends."""
    steps, s = np.diff(path, axis=0), distance_along(path)
    z = np.concatenate([[0], np.cumsum(np.unwrap(heading(steps)) * norm(steps))])
    return z - z[-1] * s / s[-1]


class Legs:
    """The evidence for turns in a mean path.

    Parameters
    ----------
    path : (point, 2) the mean of some flights, in the beeline's frame.
    deviation : the scale, length (as a share of the path) and noise of that mean's error.
    """

    def __init__(self, path: np.ndarray, deviation: tuple[float, float, float]) -> None:
        s = distance_along(path)
        lag, (scale, length, noise) = s[:, None] - s, deviation
        covariance = matern32(lag, scale, length * s[-1]) + matern32(lag, *MEANDER)
        covariance += (noise**2 + ROUGHNESS**2) * np.eye(len(s)) + 1 + 4 * np.outer(s, s)
        ramps = [
            lag * ndtr(lag / w) + w * np.exp(-0.5 * (lag / w) ** 2) / np.sqrt(2 * np.pi)
            for w in WIDTHS
        ]
        columns = np.column_stack([*ramps, unroll(path)])
        white = solve_triangular(np.linalg.cholesky(covariance), columns, lower=True)
        products = white.T @ white
        self._precision = products[:-1, :-1] + np.eye(len(products) - 1) / ANGLE**2
        self._fit = products[-1, :-1]
        self._s, self._width = np.tile(s, len(WIDTHS)), np.repeat(WIDTHS, len(s))
        self._log_prior = np.log(np.repeat(WIDTH_PRIOR, len(s)) / len(s))

    def search(self, more: int = 0) -> tuple[list[Turn], list[Turn]]:
        """The turns whose Bayes factor is above 1, along the path, and the next best ``more``.

        Turns are added greedily, the earlier ones moving to suit each new one, until several in
        a row have not paid. Then the weakest is dropped for as long as it does not pay.
        """
        chosen: list[int] = []
        misses = 0
        while misses < _LOOK_AHEAD and np.isfinite((scores := self._scores(chosen)[0]).max()):
            misses = 0 if np.logaddexp.reduce(scores) > 0 else misses + 1
            chosen = self._settle([*chosen, int(scores.argmax())])
        while True:
            turns = [self._turn(chosen[:i] + chosen[i + 1 :], j) for i, j in enumerate(chosen)]
            if all(turn.log_bf > 0 for turn in turns):
                break
            del chosen[int(np.argmin([turn.log_bf for turn in turns]))]
            chosen = self._settle(chosen)
        rejected: list[Turn] = []
        while len(rejected) < more and np.isfinite((scores := self._scores(chosen)[0]).max()):
            rejected.append(self._turn(chosen, int(scores.argmax())))
            chosen = [*chosen, int(scores.argmax())]
        return _merge(sorted(turns)), rejected

    def _scores(self, chosen: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """For each candidate added to these: log (prior x Bayes factor), and its angle."""
        rows = self._precision[chosen]
        explained = np.linalg.solve(rows[:, chosen], rows)
        precision = self._precision.diagonal() - np.sum(explained * rows, axis=0)
        fit = self._fit - self._fit[chosen] @ explained
        taken = (np.abs(self._s - self._s[chosen, None]) < RESOLUTION).any(axis=0)
        precision[taken] = 1
        scores = self._log_prior + 0.5 * (fit**2 / precision - np.log(precision * ANGLE**2))
        return np.where(taken, -np.inf, scores), fit / precision

    def _settle(self, chosen: list[int]) -> list[int]:
        """Move each turn to its best place given the others, until none moves."""
        moved = list(chosen)
        for _ in range(_MOST_SWEEPS):
            before = list(moved)
            for i in range(len(moved)):
                moved[i] = int(self._scores(moved[:i] + moved[i + 1 :])[0].argmax())
            if moved == before:
                break
        return moved

    def _turn(self, others: list[int], best: int) -> Turn:
        scores, angles = self._scores(others)
        same = (np.abs(self._s - self._s[best]) < _LEEWAY) & (angles * angles[best] >= 0)
        weights = np.exp(scores - scores[best]) * same
        s, width, angle = np.average([self._s, self._width, angles], axis=1, weights=weights)
        s_sd = np.sqrt(np.average((self._s - s) ** 2, weights=weights))
        return Turn(s, s_sd, 4 * width, angle, np.logaddexp.reduce(scores))


def _merge(turns: list[Turn]) -> list[Turn]:
    """Join neighbours that bend the same way with no straight stretch between them."""
    groups = [[turn] for turn in turns[:1]]
    for last, turn in pairwise(turns):
        leg = turn.s - last.s - (last.extent + turn.extent) / 2
        if last.angle * turn.angle < 0 or leg >= _SHORTEST_LEG:
            groups.append([])
        groups[-1].append(turn)
    merged = []
    for group in groups:
        s, s_sd, extent, angle, log_bf = np.array(group).T
        span = np.max(s + extent / 2) - np.min(s - extent / 2)
        centre, sd = np.average([s, s_sd], axis=1, weights=np.abs(angle))
        merged.append(Turn(centre, sd, span, angle.sum(), log_bf.max()))
    return merged
