"""Geometry for maps: thinned journeys, corridors, and planes that sites can share."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import shapely

from pilotage.data.geometry import distance, to_points
from pilotage.data.grouping import grouped
from pilotage.data.tracks import Tracks
from pilotage.paths.vectors import rotate

_MOST_POINTS = 400_000
_CIRCLE = rotate(np.array([1.0, 0.0]), np.radians(np.arange(0, 360, 15)))


def journey_paths(tracks: Tracks, most: int = _MOST_POINTS) -> dict[int, np.ndarray]:
    """The kept fixes (fix, 2) of each usable journey, by its row, thinned for drawing.

    A path strays by at most a thousandth of its beeline, unless that leaves more than ``most``
    points in all.
    """
    kept = (tracks.fixes["fate"] == "kept").to_numpy()
    journey = tracks.fixes["journey"].to_numpy()[kept]
    xy = np.column_stack([tracks.fixes[axis].to_numpy()[kept] for axis in "xy"])
    rows, own = np.unique(journey, return_inverse=True)
    lines = shapely.linestrings(xy, indices=own)
    beelines = tracks.sites.set_index("site")["beeline_m"]
    tolerance = tracks.journeys["site"].iloc[rows].map(beelines).to_numpy(float) / 1000
    for coarser in 2.0 ** np.arange(10):
        lines = shapely.simplify(lines, tolerance * coarser, preserve_topology=False)
        if shapely.get_num_coordinates(lines).sum() <= most:
            break
    return {int(row): shapely.get_coordinates(line) for row, line in zip(rows, lines, strict=True)}


def corridor(band: pd.DataFrame, width: str = "flight_band_m") -> shapely.Geometry:
    """All that lies within a band's half-width of a route, given as its rows of bands.csv."""
    xy, radius = band[["x", "y"]].to_numpy(), band[width].to_numpy()
    tolerance = radius.min() / 30
    corners = shapely.simplify(shapely.linestrings(*xy.T, np.arange(len(xy))), tolerance)
    needed = shapely.get_coordinates(corners, include_z=True)[:, 2].astype(int)
    needed = np.union1d(needed, np.arange(0, len(xy), 10))  # the width changes too
    rings = xy[needed, None] + radius[needed, None, None] * _CIRCLE
    hulls = shapely.convex_hull(shapely.linestrings(np.hstack([rings[:-1], rings[1:]])))
    return shapely.union_all(hulls).simplify(tolerance / 3)


def rings(area: shapely.Geometry) -> list[np.ndarray]:
    """The outlines (point, 2) of an area: outer ones anticlockwise, and holes clockwise."""
    parts = shapely.get_parts(shapely.orient_polygons(area))
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(parts)]


def ends(tracks: Tracks) -> dict[str, np.ndarray]:
    """Each site's start and goal (2, 2) on its own plane."""
    places = tracks.sites[["start_x", "start_y", "goal_x", "goal_y"]].to_numpy(float)
    return dict(zip(tracks.sites["site"], places.reshape(-1, 2, 2), strict=True))


def move(tracks: Tracks, xy: np.ndarray, site: str, onto: str) -> np.ndarray:
    """Positions (..., 2) on one site's plane, as positions on another's."""
    if site == onto or tracks.planar:
        return xy
    return tracks.to_plane(onto, *tracks.coordinates(site, xy).values())


def by_site(
    convert: Callable[[np.ndarray, str], np.ndarray], paths: Sequence[tuple[str, np.ndarray]]
) -> list[np.ndarray]:
    """``convert(xy, site)`` for each site and path (point, 2), in only one call a site."""
    converted = [xy for _, xy in paths]
    for site, own in grouped(range(len(paths)), lambda i: paths[i][0]).items():
        edges = np.cumsum([len(converted[i]) for i in own])[:-1]
        parts = np.split(convert(np.vstack([converted[i] for i in own]), site), edges)
        for i, part in zip(own, parts, strict=True):
            converted[i] = part
    return converted


def regions(tracks: Tracks) -> list[list[str]]:
    """The usable sites, in groups that fit on one map; the one with most journeys comes first."""
    sites = tracks.sites[tracks.sites["n_usable"] > 0]
    if tracks.planar:
        goals = sites[["goal_x", "goal_y"]].to_numpy(float)
    else:
        goals = to_points(sites["goal_longitude"].to_numpy(), sites["goal_latitude"].to_numpy())
    reach, left, groups = 3 * sites["beeline_m"].to_numpy(), np.ones(len(sites), bool), []
    for first in np.argsort(-sites["n_usable"].to_numpy(), kind="stable"):
        if left[first]:
            near = left & (distance(goals, goals[first]) <= np.maximum(reach, reach[first]))
            groups.append(sites["site"][near].tolist())
            left &= ~near
    return groups


def unwrap(longitude: np.ndarray, centre: float) -> np.ndarray:
    """Longitudes within 180 degrees of a centre, so that they run on across the 180th meridian."""
    return longitude - 360 * np.round((longitude - centre) / 360)
