"""Routes, corridors and waypoints as GeoJSON (RFC 7946)."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import shapely

from pilotage.data.tracks import Tracks
from pilotage.report.maps import outlines
from pilotage.report.results import RouteTables, by_animal

# Without this member of the 2008 format, GIS software would take planar metres for degrees.
_PLANE = {"type": "name", "properties": {"name": 'LOCAL_CS["Plane",UNIT["metre",1]]'}}
_VERDICT = ["site", "animal", "has_route", "route_bits", "n_waypoints"]
_AREAS = {"corridor": "flight_band_m", "route_band": "route_band_m"}
_LAYERS = [*_AREAS, "mean_path", "route", "waypoint", "start", "goal"]


def routes_geojson(results: RouteTables) -> dict[str, Any]:
    """A feature collection, in which the property ``kind`` says what each feature is.

    - ``route``: an animal's habitual route; ``mean_path`` stands in for it where it has none.
    - ``route_band``: the route's 90% credible band. ``corridor``: the same for a new journey.
    - ``waypoint``: a row of waypoints.csv.
    - ``start`` and ``goal``: the ends of a site.

    Coordinates are WGS84 longitude and latitude, cut at the 180th meridian, or else the
    planar input's own x and y.

    Parameters
    ----------
    results : RouteResults

    Returns
    -------
    dict
        The contents of routes.geojson, ready for `json.dump`.
    """
    tracks = results.tracks
    found = sorted(_features(results), key=lambda feature: _LAYERS.index(feature[0]))
    features = [
        {
            "type": "Feature",
            "properties": {"kind": kind} | properties,
            "geometry": json.loads(shapely.to_geojson(_place(tracks, properties["site"], shape))),
        }
        for kind, shape, properties in found
    ]
    plane = {"crs": _PLANE} if tracks.planar else {}
    return {"type": "FeatureCollection", **plane, "features": features}


def _features(results: RouteTables) -> Iterator[tuple[str, shapely.Geometry, dict[str, Any]]]:
    bands = by_animal(results.bands)
    for verdict in _records(results.routes[_VERDICT]):
        if (band := bands.get((verdict["site"], verdict["animal"]))) is None:
            continue
        line = shapely.linestrings(band[["x", "y"]].to_numpy())
        yield "route" if verdict["has_route"] else "mean_path", line, verdict
        for kind, width in _AREAS.items() if verdict["has_route"] else ():
            yield kind, outlines.corridor(band, width), verdict
    waypoints = results.waypoints
    described = waypoints.drop(columns=["x", "y", "longitude", "latitude"], errors="ignore")
    for row, xy in zip(_records(described), waypoints.filter(["x", "y"]).values, strict=True):
        yield "waypoint", shapely.Point(xy), row
    for site, places in outlines.ends(results.tracks).items():
        for kind, xy in zip(("start", "goal"), places, strict=True):
            if np.isfinite(xy).all():
                yield kind, shapely.Point(xy), {"site": site}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records"))  # NaN and infinity become null


def _place(tracks: Tracks, site: str, shape: shapely.Geometry) -> shapely.Geometry:
    """A shape on a site's plane in the coordinates of the file."""

    def to_degrees(xy: np.ndarray) -> np.ndarray:
        longitude, latitude = tracks.coordinates(site, xy).values()
        return np.column_stack([outlines.unwrap(longitude, longitude[0]), latitude])

    if not tracks.planar:
        shape = _cut(shapely.transform(shape, to_degrees))
    decimals = 6 if tracks.planar else 8
    if shapely.get_dimensions(shape) < 2:
        return shapely.transform(shape, lambda xy: xy.round(decimals))
    return shapely.orient_polygons(shapely.set_precision(_mended(shape), 10.0**-decimals))


def _cut(shape: shapely.Geometry) -> shapely.Geometry:
    """A shape whose longitudes run past 180 degrees, as parts on either side (section 3.1.9)."""
    west, _, east, _ = shape.bounds
    if west >= -180 and east <= 180:
        return shape
    area, parts = shapely.get_dimensions(shape) == 2, []
    for turn in (-360, 0, 360):
        moved = shapely.transform(shape, lambda xy, turn=turn: xy + np.array([turn, 0]))
        if area:
            inside = _mended(moved).intersection(shapely.box(-180, -90, 180, 90))
        else:  # an intersection would also split a line wherever it crosses itself
            inside = shapely.clip_by_rect(moved, -180, -90, 180, 90)
        parts += [p for p in shapely.get_parts(inside) if (p.area if area else p.length)]
    return shapely.multipolygons(parts) if area else shapely.multilinestrings(parts)


def _mended(area: shapely.Geometry) -> shapely.Geometry:
    return shapely.make_valid(area, method="structure", keep_collapsed=False)
