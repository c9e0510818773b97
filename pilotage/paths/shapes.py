"""Flights lined up by their progress, and split into a broad shape and its detail.

A shape is a flight's offset from the beeline at `POINTS` indices, as complex shares of the
beeline: along it in the real part, and to its left in the imaginary part. It is 0 at both ends.
"""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pilotage.paths.flights import Flights
from pilotage.paths.frame import distance_along, to_frame

POINTS = 50
INDEX = np.linspace(0, 1, POINTS)
ORDERS = np.arange(1.0, 4.0)
WAVES = np.sin(np.pi * np.outer(ORDERS, INDEX)) * (INDEX < 1)
"""The sine waves (wave, point) whose sum is the broad sideways shape."""

_ENDS = np.eye(POINTS)[[0, -1]]
PINNED = (_ENDS, np.vstack([_ENDS, WAVES / np.linalg.norm(WAVES, axis=1, keepdims=True)]))
"""Orthonormal rows that a detail is orthogonal to, along the beeline and across it."""


def whole_paths(flights: Flights) -> list[np.ndarray]:
    """Each flight in the beeline's frame, from the start at 0 to the goal at 1."""
    return [np.concatenate([[0], to_frame(flights, xy), [1]]) for xy in flights.xy]


def distance_weight(paths: Iterable[np.ndarray]) -> float:
    """How much distance flown counts in the index, beside progress.

    It counts little, so that circling hardly shifts a flight against the others, unless even the
    shortest path is long: then the detours are the route, and need their share of the points.
    """
    return max(0.15, min(distance_along(path)[-1] for path in paths) - 1.5)


def line_up(path: np.ndarray, weight: float) -> np.ndarray:
    """A path's shape, indexed by its closest approach to the goal so far plus weighted distance."""
    index = weight * distance_along(path) - np.minimum.accumulate(np.abs(1 - path))
    return np.interp(np.linspace(index[0], index[-1], POINTS), index, path) - INDEX


def broad(shapes: np.ndarray) -> np.ndarray:
    """The amplitudes (..., wave) of the sideways waves in shapes (..., point)."""
    return shapes.imag @ WAVES.T * (2 / (POINTS - 1))


def detail(shapes: np.ndarray) -> np.ndarray:
    """What the sideways waves leave of shapes."""
    return shapes - 1j * broad(shapes) @ WAVES


def envelope(residuals: np.ndarray) -> np.ndarray:
    """How rough details (flight, point) are at each point, beside their usual roughness.

    Circling at the start would otherwise make every part of a simulated journey jagged. Two
    evenly rough flights are added, so that a few real ones do not decide it alone.
    """
    power = np.pad(np.abs(np.diff(residuals, 2)) ** 2, [(0, 0), (1, 1)], "edge") + 1e-10
    power = gaussian_filter1d(power, 1.0, axis=1)
    relative = np.minimum(power / np.median(power, axis=1, keepdims=True), 10)
    return np.sqrt(gaussian_filter1d((relative.sum(axis=0) + 2) / (len(residuals) + 2), 1.0))


def wandering(path: np.ndarray, shape: np.ndarray) -> float:
    """The share of a path's length that its smoothed outline does without."""
    outline = INDEX + (broad(1j * shape.real) + 1j * broad(shape)) @ WAVES
    return 1 - distance_along(outline)[-1] / distance_along(path)[-1]
