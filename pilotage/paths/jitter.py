"""The error of a logger's fixes (fix, 2), and the distance flown in spite of it."""

import numpy as np

from pilotage.paths.vectors import norm

_BEND = 2.9  # the median length of white noise's second differences, in standard deviations
_STRETCHES = 20  # of a flight: progress is measured over one, and steps averaged over no more


def jitter(xy: np.ndarray) -> float:
    """The standard deviation of a fix's error on each axis, from how the steps change."""
    if len(xy) < 3:
        return 0.0
    return float(np.median(norm(np.diff(xy, 2, axis=0)))) / _BEND


def distance_flown(xy: np.ndarray) -> np.ndarray:
    """The distance flown up to each fix.

    Where steps are no longer than the jitter of the fixes, their plain sum would measure time.
    They are then averaged over as many as outweigh it.
    """
    steps, stride = np.diff(xy, axis=0), len(xy) // _STRETCHES
    covered = np.median(norm(xy[stride:] - xy[:-stride])) if stride > 1 else 0.0
    reach = int(stride * min(_BEND * jitter(xy) / covered, 0.5)) if covered else 0
    if reach:
        steps = running_mean(np.pad(steps, [(reach, reach), (0, 0)], "symmetric"), 2 * reach + 1)
    return np.concatenate([[0], norm(steps).cumsum()])


def running_mean(points: np.ndarray, window: int) -> np.ndarray:
    """The mean of each full window of successive points."""
    totals = np.vstack([np.zeros(2), points.cumsum(axis=0)])
    return (totals[window:] - totals[:-window]) / window
