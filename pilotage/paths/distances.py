"""Nearest-neighbour distances: how far apart flights lie, whatever their timing."""

from collections.abc import Sequence

import numpy as np
import shapely

from pilotage.jit import jit
from pilotage.paths.jitter import distance_flown
from pilotage.paths.resampling import resample

_MARKS = (np.arange(200) + 0.5) / 200  # the shares of a flight's length at which it is measured
_TOLERANCE = 1 / 2000  # of the beeline, where there are many pairs


def nearest_neighbour(flights: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> np.ndarray:
    """The mean distance along each flight (row) to each other path (column), all (fix, 2)."""
    pairs = zip(flights, map(distance_flown, flights), strict=True)
    marks = np.array([resample(xy, _MARKS * flown[-1], flown) for xy, flown in pairs])
    return np.column_stack([_to_line(marks, np.array(xy, float, order="C")) for xy in others])


def distances(flights: Sequence[np.ndarray], beeline: float) -> np.ndarray:
    """`nearest_neighbour` in metres for all pairs of flights, to within 1/2000 of the beeline.

    No distance is less than that, so all have logarithms.
    """
    tolerance = _TOLERANCE * beeline
    lines = [shapely.linestrings(xy) for xy in flights]
    outlines = shapely.simplify(lines, tolerance, preserve_topology=False)
    corners = [shapely.get_coordinates(outline) for outline in outlines]
    return np.maximum(nearest_neighbour(flights, corners), tolerance)


@jit
def _to_line(points: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The mean distance of each row of points (row, point, 2) from a line through (corner, 2).

    `shapely.distance` gives the same, but takes over ten times as long, which the controls feel.
    """
    means = np.empty(len(points))
    for i in range(len(points)):
        east, north = points[i, :, 0].copy(), points[i, :, 1].copy()
        least = np.full(len(east), np.inf)
        for k in range(len(line) - 1):
            ax, ay = line[k, 0], line[k, 1]
            dx, dy = line[k + 1, 0] - ax, line[k + 1, 1] - ay
            inverse = 1 / (dx * dx + dy * dy + 1e-300)
            for j in range(len(least)):
                px, py = east[j] - ax, north[j] - ay
                share = min(max((px * dx + py * dy) * inverse, 0.0), 1.0)
                least[j] = min(least[j], (px - share * dx) ** 2 + (py - share * dy) ** 2)
        means[i] = np.sqrt(least).mean()
    return means
