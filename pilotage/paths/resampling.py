"""The distance along a path (point, 2), and the one function that resamples it."""

import numpy as np

from pilotage.paths.vectors import norm


def distance_along(path: np.ndarray) -> np.ndarray:
    """The sum of the steps up to each point. For noisy fixes, see `jitter.distance_flown`."""
    return np.concatenate([[0], norm(np.diff(path, axis=0)).cumsum()])


def resample(path: np.ndarray, at: int | np.ndarray, index: np.ndarray | None = None) -> np.ndarray:
    """Where a path is at other values of its index, by linear interpolation.

    Parameters
    ----------
    path : (point, 2)
    at : the values wanted, or how many to space evenly from the first point to the last.
    index : (point,) anything that never falls along the path. The default is `distance_along`.
    """
    if index is None:
        index = distance_along(path)
    if isinstance(at, int | np.integer):
        at = np.linspace(index[0], index[-1], at)
    return np.column_stack([np.interp(at, index, coordinate) for coordinate in path.T])
