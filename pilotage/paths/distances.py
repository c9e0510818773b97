"""How far apart flights lie, whatever their timing."""

from collections.abc import Sequence

import numpy as np
import shapely

from pilotage.jit import jit
from pilotage.paths.frame import distance_along

_POINTS = 200


def distances(flights: Sequence[np.ndarray], beeline: float) -> np.ndarray:
    """The nearest-neighbour distance in metres from each flight (row) to each other (column).

    This is `learning.nearest_neighbour` for all pairs, to within 1/2000 of the beeline. No distance
    is less than that, so all have logarithms.
    """
    tolerance, marks = beeline / 2000, (np.arange(_POINTS) + 0.5) / _POINTS
    points = []
    for xy in flights:
        flown = distance_along(xy @ [1, 1j])
        points.append(np.interp(marks * flown[-1], flown, xy @ [1, 1j]))
    x, y = np.real(points).copy(), np.imag(points).copy()
    lines = shapely.simplify(
        [shapely.linestrings(xy) for xy in flights], tolerance, preserve_topology=False
    )
    columns = [_to_line(x, y, shapely.get_coordinates(line)) for line in lines]
    return np.maximum(np.column_stack(columns), tolerance)


@jit
def _to_line(x: np.ndarray, y: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The mean distance of each row of points from a line through (corner, 2)."""
    means = np.empty(len(x))
    for i in range(len(x)):
        least, east, north = np.full(x.shape[1], np.inf), x[i], y[i]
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
