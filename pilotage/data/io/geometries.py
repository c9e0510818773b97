"""A column of geometries, from GeoPandas, GeoParquet or well-known text, as coordinates."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyproj import Transformer
from pyproj.exceptions import ProjError

from pilotage.data.io.rows import Grid
from pilotage.data.io.values import as_text
from pilotage.errors import InputError

UNREFERENCED = ["geometry x", "geometry y"]
_WKT = re.compile(r"(?i)\s*(?:SRID=(\d+);)?(POINT|LINESTRING)\s*Z?M?\s*(\(|EMPTY)")


def with_text_geometry(name: str, grid: Grid) -> Grid:
    """The grid, with coordinates for its first column of well-known text if it has one."""
    for column in grid.columns if len(grid.lines) else ():
        if column.type not in (pa.string(), pa.large_string()):
            continue
        if found := _WKT.match(column[len(column) // 2].as_py() or column[0].as_py() or ""):
            text = pc.replace_substring_regex(as_text(column), r"(?i)^SRID=\d+;", "")
            shapes = shapely.from_wkt(text.to_numpy(zero_copy_only=False), on_invalid="ignore")
            return with_geometry(name, grid, shapes, found[1] and f"EPSG:{found[1]}")
    return grid


def with_geometry(name: str, grid: Grid, shapes: np.ndarray, crs: Any) -> Grid:
    """Add longitude and latitude or, without a coordinate system, the `UNREFERENCED` columns.

    A line becomes a track, with a row for each of its points.
    """
    kinds = shapely.get_type_id(shapes)
    if (kinds > shapely.GeometryType.LINESTRING).any():
        raise InputError(f"{name}: its geometries must be points or single lines")
    counts = shapely.get_num_coordinates(shapes)
    rows = np.repeat(np.arange(len(shapes)), np.maximum(counts, 1))
    xy = np.full((2, len(rows)), np.nan)
    xy[:, counts[rows] > 0] = shapely.get_coordinates(shapes).T
    names, added = list(UNREFERENCED), list(xy)
    if crs:
        try:
            added = list(Transformer.from_crs(crs, 4326, always_xy=True).transform(*xy))
        except ProjError as error:
            raise InputError(f"{name}: its coordinate system cannot be used: {error}") from None
        names = ["longitude", "latitude"]
    if len(rows) > len(shapes):
        names, added = [*names, "track"], [*added, rows + 1]
    columns = [*(column.take(rows) for column in grid.columns), *map(pa.array, added)]
    return replace(grid, names=grid.names + names, columns=columns, lines=grid.lines[rows])
