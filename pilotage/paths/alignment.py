"""Paths matched point by point, whatever their pace, and their mean."""

from typing import NamedTuple

import numpy as np

from pilotage.jit import jit
from pilotage.paths.frame import SPACING
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import norm

_ROUNDS = 5  # of matching and averaging
_POINTS_A_BEELINE, _LEAST_POINTS, _MOST_POINTS = 50, 100, 400  # in the mean
_STRAY = 2  # times the median squared distance from the mean, beyond which a flight counts less


class Aligned(NamedTuple):
    """Paths in the beeline's frame, matched to their mean.

    Attributes
    ----------
    matched : (flight, point, 2) where each flight passes evenly spaced points of the mean.
    weights : (flight,) each flight's share in the mean, smaller for one that strays far.
    """

    matched: np.ndarray
    weights: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """The mean path, shape (point, 2)."""
        return np.tensordot(self.weights, self.matched, 1)


def align(paths: list[np.ndarray], points: int | None = None) -> Aligned:
    """Match every path to their mean by dynamic time warping, and that mean to them in turn.

    The mean has 100 ``points`` by default, and more on a route over twice as long as the beeline.
    """
    length = np.median([distance_along(path)[-1] for path in paths])
    points = points or int(np.clip(_POINTS_A_BEELINE * length, _LEAST_POINTS, _MOST_POINTS))
    matched = np.array([resample(path, points) for path in paths])
    aligned = Aligned(matched, np.full(len(paths), 1 / len(paths)))
    for _ in range(_ROUNDS):
        mean = resample(aligned.mean, 2 * points - 1)
        matched = np.array([_match(mean, path)[::2] for path in paths])
        squares = np.mean(norm(matched - mean[::2]) ** 2, axis=1) + SPACING**2
        weights = 1 / np.maximum(squares, _STRAY * np.median(squares))
        aligned = Aligned(matched, weights / weights.sum())
    return aligned


def _match(reference: np.ndarray, path: np.ndarray) -> np.ndarray:
    """For each point of the reference, the mean of the path's points that are paired with it.

    The two may begin and end at different places: a path that is too short is continued parallel
    to the reference, and one that is too long is cut.
    """
    low, high = _pairing(reference, path)
    low[0], high[-1] = high[0], low[-1]
    totals = np.vstack([np.zeros(2), path.cumsum(axis=0)])
    matched = (totals[high + 1] - totals[low]) / (high + 1 - low)[:, None]
    first = np.count_nonzero(low[1:] == 0)
    matched[:first] = reference[:first] + (matched[first] - reference[first])
    last = np.count_nonzero(high[:-1] < len(path) - 1)
    matched[last:] = reference[last:] + (matched[last] - reference[last])
    return matched


@jit
def _pairing(reference: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dynamic time warping: the path's first and last point for each point of the reference."""
    cost = np.full((len(reference) + 1, len(path) + 1), np.inf)
    cost[0, 0] = 0
    for i in range(len(reference)):
        x, y = reference[i, 0], reference[i, 1]
        for j in range(len(path)):
            gap = (path[j, 0] - x) ** 2 + (path[j, 1] - y) ** 2
            cost[i + 1, j + 1] = gap + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    low, high = np.zeros(len(reference), np.intp), np.zeros(len(reference), np.intp)
    i, j = len(reference) - 1, len(path) - 1
    while i >= 0:
        low[i], high[i] = j, max(high[i], j)
        best = min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
        if best == cost[i, j]:
            i, j = i - 1, j - 1
        elif best == cost[i, j + 1]:
            i -= 1
        else:
            j -= 1
    return low, high
