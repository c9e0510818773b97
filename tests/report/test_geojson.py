import json

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod
from shapely.geometry import shape

from pilotage import routes_geojson
from pilotage.report.maps.outlines import corridor

WGS84 = Geod(ellps="WGS84")


def of_kind(collection, kind):
    found = [f for f in collection["features"] if f["properties"]["kind"] == kind]
    return [(shape(f["geometry"]), f["properties"]) for f in found]


def check_rfc_7946(collection):
    assert set(collection) == {"type", "features"}
    json.dumps(collection, allow_nan=False)
    for feature in collection["features"]:
        geometry = shape(feature["geometry"])
        assert geometry.is_valid and not geometry.is_empty
        assert shapely.box(-180, -90, 180, 90).covers(geometry)
        for part in shapely.get_parts(geometry):
            assert part.bounds[2] - part.bounds[0] < 1
            if part.geom_type == "Polygon":
                assert part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors)


def test_the_file_agrees_with_the_tables(results):
    collection = json.loads((results.folder / "routes.geojson").read_text("utf-8"))
    check_rfc_7946(collection)
    points = of_kind(collection, "waypoint")
    assert len(points) == len(results.waypoints) > 0
    for (point, about), row in zip(points, results.waypoints.itertuples(), strict=True):
        assert point.coords[0] == pytest.approx((row.longitude, row.latitude), abs=1e-7)
        assert (about["animal"], about["rank"]) == (row.animal, row.rank)
    routes, corridors = of_kind(collection, "route"), of_kind(collection, "corridor")
    assert len(routes) == results.routes["has_route"].sum() == 2
    assert all(area.contains(line) for (line, _), (area, _) in zip(routes, corridors, strict=True))
    assert [about["animal"] for _, about in of_kind(collection, "mean_path")] == ["../x"]


def test_shapes_are_cut_at_the_180th_meridian_and_lose_nothing(results, moved):
    whole, cut = routes_geojson(results), routes_geojson(moved(-179.99))
    check_rfc_7946(cut)
    for (a, _), (b, _) in zip(of_kind(whole, "route"), of_kind(cut, "route"), strict=True):
        assert b.geom_type == "MultiLineString"
        assert WGS84.geometry_length(b) == pytest.approx(WGS84.geometry_length(a), rel=1e-5)
    for (a, _), (b, _) in zip(of_kind(whole, "corridor"), of_kind(cut, "corridor"), strict=True):
        assert b.geom_type == "MultiPolygon"
        assert b.area == pytest.approx(a.area, rel=1e-4)


def test_planar_data_keeps_its_metres_and_says_so(moved):
    results = moved()
    collection = routes_geojson(results)
    assert "metre" in collection["crs"]["properties"]["name"]
    places = [point.coords[0] for point, _ in of_kind(collection, "waypoint")]
    np.testing.assert_allclose(places, results.waypoints[["x", "y"]], atol=1e-6)


def test_a_corridor_holds_the_points_within_its_width_of_a_looping_route():
    t = np.linspace(0, 1, 201)
    xy = np.column_stack([1000 * t + 400 * np.sin(9 * t), 400 * np.cos(9 * t)])
    radius = 60 + 40 * t
    area = corridor(pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "flight_band_m": radius}))
    points = np.random.default_rng(0).uniform([-200, -600], [1500, 600], (5000, 2))
    reach = (np.linalg.norm(points[:, None] - xy, axis=-1) / radius).min(axis=1)
    inside = shapely.contains_xy(area, points)
    assert inside[reach < 0.94].all() and not inside[reach > 1.06].any()
