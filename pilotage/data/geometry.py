"""Positions as points in space, and the plane on which a site is analysed.

A point is Cartesian metres: (x, y) for planar tracks, and for geographic ones a vector from the
centre of a spherical Earth, which has no seam at a meridian or a pole. Arrays of points have the
coordinate as their first axis.
"""

from dataclasses import dataclass

import numpy as np

_RADIUS = 6_371_008.8
_WGS84_AXIS, _WGS84_E2 = 6_378_137.0, 6.69437999014e-3


def to_points(longitude: np.ndarray | float, latitude: np.ndarray | float) -> np.ndarray:
    """Degrees as points, shape (3, ...)."""
    east, north = np.radians(longitude), np.radians(latitude)
    ring = _RADIUS * np.cos(north)
    return np.array([ring * np.cos(east), ring * np.sin(east), _RADIUS * np.sin(north)])


def to_degrees(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of points."""
    x, y, z = points
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def swapped(points: np.ndarray) -> np.ndarray:
    """Points as they would be with the two coordinates exchanged."""
    return points[::-1] if len(points) == 2 else to_points(*to_degrees(points)[::-1])


def norm(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector."""
    return np.sqrt(np.einsum("i...,i...->...", vectors, vectors))


def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Straight-line metres between points; one point may stand against many."""
    return norm((a.T - b.T).T) if a.ndim == b.ndim else norm(a - b[:, None])


def steps(points: np.ndarray, lag: int = 1) -> np.ndarray:
    """The distance from each point to the one `lag` later."""
    return norm(points[:, lag:] - points[:, :-lag])


def median(values: np.ndarray) -> float:
    """The median of finite values, without NumPy's overhead, which tells in a large study."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def path_length(points: np.ndarray, longest: float) -> float:
    """Metres along a path, in steps long enough (up to `longest`) for jitter to add little."""
    while True:
        moved = steps(points)
        straight = steps(points, 2) > 0.97 * (moved[1:] + moved[:-1])
        if len(moved) < 20 or straight.mean() > 0.5 or moved.mean() > longest / 2:
            return float(moved.sum())
        points = np.column_stack([points[:, :-1:2], points[:, -1]])


@dataclass(frozen=True)
class Plane:
    """The azimuthal equidistant plane round a place, in metres east and north.

    It is scaled by the curvature of WGS84 at that place, and so agrees with the geodesic
    projection to 0.002% at 10 km and 0.2% at 1,000 km, at a tenth of the cost.
    """

    longitude: float
    latitude: float

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points (3, ...) as plane coordinates (2, ...)."""
        axes, radii = self._frame()
        east, north, up = np.einsum("ij,j...->i...", axes, points)
        across = np.sqrt(east * east + north * north)
        scale = np.arctan2(across, up) / np.maximum(across, 1e-300)
        return np.array([east * scale * radii[0], north * scale * radii[1]])

    def restore(self, xy: np.ndarray) -> np.ndarray:
        """Plane coordinates (2, ...) as points (3, ...)."""
        axes, radii = self._frame()
        east, north = xy[0] / radii[0], xy[1] / radii[1]
        angle = np.hypot(east, north)
        scale = np.sinc(angle / np.pi)
        return _RADIUS * np.einsum(
            "ij,i...->j...", axes, [east * scale, north * scale, np.cos(angle)]
        )

    def _frame(self) -> tuple[np.ndarray, tuple[float, float]]:
        """Unit vectors east, north and up, and the radii of curvature east and north."""
        lon, lat = self.longitude, self.latitude
        axes = to_points(np.array([lon + 90, lon, lon]), np.array([0, lat + 90, lat])).T / _RADIUS
        shrink = 1 - _WGS84_E2 * np.sin(np.radians(lat)) ** 2
        return axes, (_WGS84_AXIS / shrink**0.5, _WGS84_AXIS * (1 - _WGS84_E2) / shrink**1.5)
