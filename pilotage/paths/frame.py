"""The beeline's frame, in which the start is (0, 0), the goal is (1, 0) and (0, 1) is to the left.

Lengths in it are shares of the beeline, whatever the size of the journey.
"""

import numpy as np

from pilotage.paths.flights import Flights
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import norm

START, GOAL, LEFT = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
SPACING = 0.005
"""The distance between the points of a path."""
RESOLUTION = 0.05
"""Places nearer than this count as one: two waypoints, or a waypoint and the start or goal."""
_MOST_POINTS = 4000


def to_frame(flights: Flights, xy: np.ndarray) -> np.ndarray:
    """Positions (..., 2) on the site's plane, in the beeline's frame."""
    return (xy - flights.start) @ _axes(flights).T / flights.length**2


def to_plane(flights: Flights, path: np.ndarray) -> np.ndarray:
    """The inverse of `to_frame`."""
    return flights.start + path @ _axes(flights)


def evenly_spaced(path: np.ndarray) -> np.ndarray:
    """The same path through points about `SPACING` apart."""
    points = np.clip(distance_along(path)[-1] / SPACING + 1, 2, _MOST_POINTS)
    return resample(path, int(points))


def from_ends(places: np.ndarray) -> np.ndarray:
    """How far each place is from the start or the goal, whichever is nearer."""
    return np.minimum(norm(places - START), norm(places - GOAL))


def is_terminal(places: np.ndarray) -> np.ndarray:
    """Whether each place is at the start or the goal."""
    return from_ends(places) < RESOLUTION


def _axes(flights: Flights) -> np.ndarray:
    east, north = flights.goal - flights.start
    return np.array([[east, north], [-north, east]])
