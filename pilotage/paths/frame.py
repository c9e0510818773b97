"""Flights as paths in the beeline's frame.

A path is an array of complex numbers: the start is 0, the goal is 1 and the imaginary part is the
offset to the left. Lengths are therefore shares of the beeline, whatever the size of the journey.
"""

import numpy as np

from pilotage.paths.flights import Flights

SPACING = 0.005
"""The distance between the points of a path."""
RESOLUTION = 0.05
"""Places nearer than this count as one: two waypoints, or a waypoint and the start or goal."""
_MOST_POINTS = 4000


def to_frame(flights: Flights, xy: np.ndarray) -> np.ndarray:
    """Positions (..., 2) on the site's plane, in the beeline's frame."""
    return (xy - flights.start) @ [1, 1j] / ((flights.goal - flights.start) @ [1, 1j])


def to_plane(flights: Flights, path: np.ndarray) -> np.ndarray:
    """The inverse of `to_frame`."""
    offset = path * ((flights.goal - flights.start) @ [1, 1j])
    return flights.start + np.stack([offset.real, offset.imag], axis=-1)


def distance_along(path: np.ndarray) -> np.ndarray:
    """The distance flown up to each point."""
    return np.concatenate([[0], np.abs(np.diff(path)).cumsum()])


def respace(path: np.ndarray, points: int | None = None) -> np.ndarray:
    """The same path through evenly spaced points: this many, or about `SPACING` apart."""
    flown = distance_along(path)
    points = points or int(np.clip(flown[-1] / SPACING + 1, 2, _MOST_POINTS))
    return np.interp(np.linspace(0, flown[-1], points), flown, path)


def is_terminal(places: np.ndarray) -> np.ndarray:
    """Whether each place is at the start or the goal."""
    return np.minimum(np.abs(places), np.abs(places - 1)) < RESOLUTION
