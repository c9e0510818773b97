"""A flight's shape, which forecasts work with, and its split into a broad shape and detail.

A shape (point, 2) is a flight's offset from the beeline at `POINTS` even steps of its progress:
along the beeline and to its left, in shares of its length. It is 0 at both ends.
"""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pilotage.paths.flights import Flights
from pilotage.paths.frame import GOAL, LEFT, START, to_frame
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import norm

POINTS = 50
INDEX = np.linspace(0, 1, POINTS)
BEELINE = np.outer(INDEX, GOAL)
"""The path (point, 2) from which shapes are offsets."""
ORDERS = np.arange(1.0, 4.0)
WAVES = np.sin(np.pi * np.outer(ORDERS, INDEX)) * (INDEX < 1)
"""The sine waves (wave, point) whose sum is the broad sideways shape."""

_ENDS = np.eye(POINTS)[[0, -1]]
PINNED = (_ENDS, np.vstack([_ENDS, WAVES / np.linalg.norm(WAVES, axis=1, keepdims=True)]))
"""Orthonormal rows that a detail is orthogonal to, along the beeline and across it."""

_TO_AMPLITUDES = WAVES.T * (2 / (POINTS - 1))
_LEAST_WEIGHT = 0.15  # of distance flown in the index
_DIRECT_LENGTH = 1.5  # what the shortest path has beyond this is detours that belong to the route
_ROUGHEST = 10  # times a flight's usual roughness, so that one kink does not decide an envelope
_EVEN_FLIGHTS = 2  # evenly rough ones in an envelope, so that a few real ones do not decide it


def whole_path(flights: Flights, xy: np.ndarray) -> np.ndarray:
    """A path on the site's plane in the beeline's frame, joined to the start and the goal."""
    return np.vstack([START, to_frame(flights, xy), GOAL])


def distance_weight(paths: Iterable[np.ndarray]) -> float:
    """How much distance flown counts in the index, beside progress.

    It counts little, so that circling hardly shifts a flight against the others, unless even the
    shortest path is long: then the detours are the route, and need their share of the points.
    """
    return max(_LEAST_WEIGHT, min(distance_along(path)[-1] for path in paths) - _DIRECT_LENGTH)


def shape_of(path: np.ndarray, weight: float) -> np.ndarray:
    """A path's shape, indexed by its closest approach to the goal so far plus weighted distance."""
    progress = weight * distance_along(path) - np.minimum.accumulate(norm(GOAL - path))
    return resample(path, POINTS, progress) - BEELINE


def broad(shapes: np.ndarray) -> np.ndarray:
    """The amplitudes (..., wave) of the sideways waves in shapes (..., point, 2)."""
    return shapes[..., 1] @ _TO_AMPLITUDES


def from_broad(amplitudes: np.ndarray) -> np.ndarray:
    """The shapes (..., point, 2) that have these amplitudes (..., wave) and no detail."""
    return np.multiply.outer(amplitudes @ WAVES, LEFT)


def detail(shapes: np.ndarray) -> np.ndarray:
    """What the sideways waves leave of shapes."""
    return shapes - from_broad(broad(shapes))


def sideways_gap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The root-mean-square sideways distance (...) between shapes."""
    return np.sqrt(np.mean((one[..., 1] - other[..., 1]) ** 2, axis=-1))


def roughness(shapes: np.ndarray) -> np.ndarray:
    """The median size (..., 2) of the second differences of shapes, on each axis."""
    return np.sqrt(np.median(np.diff(shapes, 2, axis=-2) ** 2, axis=-2))


def envelope(details: np.ndarray) -> np.ndarray:
    """How rough details (flight, point, 2) are at each point, beside their usual roughness.

    Circling at the start would otherwise make every part of a simulated journey jagged.
    """
    power = np.pad(norm(np.diff(details, 2, axis=1)) ** 2, [(0, 0), (1, 1)], "edge") + 1e-10
    power = gaussian_filter1d(power, 1.0, axis=1)
    relative = np.minimum(power / np.median(power, axis=1, keepdims=True), _ROUGHEST)
    mean = (relative.sum(axis=0) + _EVEN_FLIGHTS) / (len(details) + _EVEN_FLIGHTS)
    return np.sqrt(gaussian_filter1d(mean, 1.0))


def wandering(path: np.ndarray, shape: np.ndarray) -> float:
    """The share of a path's length that its smoothed outline does without."""
    outline = BEELINE + (_TO_AMPLITUDES @ WAVES) @ shape
    return 1 - distance_along(outline)[-1] / distance_along(path)[-1]
