import json

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from pilotage.data.features import read_features
from pilotage.errors import InputError

POINT = {"type": "Point", "coordinates": [-1.3, 51.8, 90]}


@pytest.fixture
def saved(tmp_path):
    def save(document, encoding="utf-8"):
        text = document if isinstance(document, str) else json.dumps(document)
        (tmp_path / "map.geojson").write_text(text, encoding)
        return tmp_path / "map.geojson"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_collections_come_apart_and_keep_their_properties(saved, encoding):
    lines = {"type": "MultiLineString", "coordinates": [[[0, 0], [1, 1]], [[2, 2], [2, 2.01]]]}
    both = {"type": "GeometryCollection", "geometries": [POINT, lines]}
    members = [
        {"type": "Feature", "properties": {"kind": "road"}, "geometry": both},
        {"type": "Feature", "properties": None, "geometry": None},
    ]
    table = read_features(saved({"type": "FeatureCollection", "features": members}, encoding))
    assert list(table["properties"]) == [{"kind": "road"}] * 3
    assert table["geometry"][0].equals_exact(shapely.Point(-1.3, 51.8), 0)
    assert shapely.get_num_coordinates(table["geometry"][1]) > 20


def test_a_named_coordinate_system_is_converted_unless_tracks_are_planar(saved):
    xy = Transformer.from_crs(4326, 32630, always_xy=True).transform(-1.3, 51.8)
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32630"}}
    path = saved({"type": "Point", "coordinates": xy, "crs": crs})
    np.testing.assert_allclose(read_features(path)["geometry"][0].coords[0], (-1.3, 51.8))
    assert read_features(path, planar=True)["geometry"][0].coords[0] == xy


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("<kml/>", "not GeoJSON"),
        ([1, 2], "not GeoJSON"),
        ({"features": []}, "'type' is missing"),
        ({"type": "LineString", "coordinates": [[0, 0]]}, "not GeoJSON"),
        ({"type": "FeatureCollection", "features": []}, "holds no points"),
        ({"type": "Point", "coordinates": [447000, 210000]}, "WGS84"),
        (POINT | {"crs": {"properties": {"name": "mine"}}}, "unknown coordinate system"),
    ],
)
def test_bad_files_are_refused(saved, document, message):
    with pytest.raises(InputError, match=message):
        read_features(saved(document))


def test_a_polygon_that_crosses_itself_keeps_both_lobes_and_heights_may_be_missing(saved):
    ring = [[0, 0, 5], [2, 2], [2, 0, 7], [0, 2], [0, 0]]
    shapes = read_features(saved({"type": "Polygon", "coordinates": [ring]}), planar=True)
    assert shapely.area(shapes["geometry"].to_numpy()).tolist() == [1, 1]
