"""Paths matched point by point, whatever their pace, and their mean."""

from typing import NamedTuple

import numpy as np

from pilotage.jit import jit
from pilotage.paths.frame import SPACING, distance_along, respace


class Aligned(NamedTuple):
    """Paths in the beeline's frame, matched to their mean.

    Attributes
    ----------
    matched : (flight, point) where each flight passes evenly spaced points of the mean.
    weights : (flight,) each flight's share in the mean, smaller for one that strays far.
    """

    matched: np.ndarray
    weights: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """The mean path, shape (point,)."""
        return self.weights @ self.matched


def align(paths: list[np.ndarray], points: int | None = None) -> Aligned:
    """Match every path to their mean by dynamic time warping, and that mean to them in turn.

    The mean has 100 ``points`` by default, and more on a route over twice as long as the beeline.
    """
    length = np.median([distance_along(path)[-1] for path in paths])
    points = points or int(np.clip(50 * length, 100, 400))
    matched = np.array([respace(path, points) for path in paths])
    weights = np.full(len(paths), 1 / len(paths))
    for _ in range(5):
        mean = respace(weights @ matched, 2 * points - 1)
        matched = np.array([_warp(mean, path)[::2] for path in paths])
        squares = np.mean(np.abs(matched - mean[::2]) ** 2, axis=1) + SPACING**2
        weights = 1 / np.maximum(squares, 2 * np.median(squares))
        weights /= weights.sum()
    return Aligned(matched, weights)


@jit
def _warp(reference: np.ndarray, path: np.ndarray) -> np.ndarray:
    """For each point of the reference, the mean of the path's points that are matched to it.

    The two may begin and end at different places: a path that is too short is continued parallel
    to the reference, and one that is too long is cut.
    """
    cost = np.full((len(reference) + 1, len(path) + 1), np.inf)
    cost[0, 0] = 0
    for i, anchor in enumerate(reference):
        for j, point in enumerate(path):
            gap = (point.real - anchor.real) ** 2 + (point.imag - anchor.imag) ** 2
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
    low[0], high[-1] = high[0], low[-1]
    matched = np.array([path[low[i] : high[i] + 1].mean() for i in range(len(reference))])
    for i in range(len(reference) - 2, -1, -1):
        if low[i + 1] == 0:
            matched[i] = matched[i + 1] + reference[i] - reference[i + 1]
    for i in range(1, len(reference)):
        if high[i - 1] == len(path) - 1:
            matched[i] = matched[i - 1] + reference[i] - reference[i - 1]
    return matched
