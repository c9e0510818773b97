"""Positions as points in space, and the plane on which a site is analysed.

A point is Cartesian metres: (x, y) for planar tracks, and for geographic ones a vector from the
centre of a spherical Earth, which has no seam at a meridian or a pole. Arrays of points have shape
(..., coordinate). Long ones are stored column by column, which makes NumPy several times faster.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Proj

type Place = tuple[float, float]

_RADIUS = 6_371_008.8


def from_axes(*axes: ArrayLike) -> np.ndarray:
    """Points from an array for each coordinate."""
    return np.moveaxis(np.array(axes), 0, -1)


def take(points: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """``points[rows]``, still stored column by column."""
    return points[rows] if isinstance(rows, slice) else points.T.take(rows, axis=1).T


def to_points(longitude: np.ndarray | float, latitude: np.ndarray | float) -> np.ndarray:
    """Degrees as points, shape (..., 3)."""
    (cos_east, sin_east), (cos_north, sin_north) = _cos_sin(longitude), _cos_sin(latitude)
    ring = _RADIUS * cos_north
    return from_axes(ring * cos_east, ring * sin_east, _RADIUS * sin_north)


def _cos_sin(degrees: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    # From the tangent of half the angle, which NumPy computes several times faster than either.
    half = np.tan(np.multiply(degrees, np.pi / 360))
    scale = 2 / (1 + half * half)
    return scale - 1, scale * half


def to_degrees(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of points."""
    x, y, z = points.T
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.sqrt(x * x + y * y)))


def to_point(place: Place, planar: bool) -> np.ndarray:
    """A place as the user gives it, (latitude, longitude) or (x, y), as a point."""
    return np.array(place, float) if planar else to_points(place[1], place[0])


def to_place(point: np.ndarray) -> Place:
    """The inverse of `to_point`."""
    first, second = point if len(point) == 2 else np.round(to_degrees(point)[::-1], 8)
    return float(first), float(second)


def swapped(points: np.ndarray) -> np.ndarray:
    """Points as they would be with the two coordinates exchanged."""
    return points[..., ::-1] if points.shape[-1] == 2 else to_points(*to_degrees(points)[::-1])


def norm(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Straight-line metres between points; one point may stand against many."""
    return norm(a - b)


def steps(points: np.ndarray, lag: int = 1) -> np.ndarray:
    """The distance from each point to the one `lag` later."""
    return norm(points[lag:] - points[:-lag])


def median(values: np.ndarray) -> float:
    """The median of finite values, without NumPy's overhead, which tells in a large study."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


@dataclass(frozen=True)
class Plane:
    """Metres east and north of the goal, for journeys between two places (latitude, longitude).

    It is the azimuthal equidistant projection of WGS84. For journeys under 100 km the equal-area
    one stands in, which differs from it by 0.001% there and takes a seventh of the time.
    """

    start: Place
    goal: Place

    def project(self, longitude: ArrayLike, latitude: ArrayLike) -> np.ndarray:
        """Degrees as plane coordinates, shape (..., 2)."""
        return from_axes(*np.reshape(self._proj(longitude, latitude), (2, *np.shape(longitude))))

    def restore(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longitude and latitude of plane coordinates (..., 2)."""
        longitude, latitude = self._proj(xy[..., 0], xy[..., 1], inverse=True)
        return np.reshape(longitude, xy.shape[:-1]), np.reshape(latitude, xy.shape[:-1])

    @cached_property
    def _proj(self) -> Proj:
        length = distance(to_point(self.start, False), to_point(self.goal, False))
        kind = "laea" if length < 100_000 else "aeqd"
        return Proj(proj=kind, lat_0=self.goal[0], lon_0=self.goal[1], ellps="WGS84")
