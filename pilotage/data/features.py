"""The user's own map: points, lines and polygons in GeoJSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer
from pyproj.exceptions import ProjError
from shapely.errors import ShapelyError
from shapely.geometry import shape

from pilotage.errors import InputError
from pilotage.settings.base import as_path

MOST_BYTES = 200_000_000
_LONGEST_EDGE = 0.05  # degrees; a longer one, straight in GeoJSON, would bend on a site's plane


def read_features(path: str | Path, planar: bool = False) -> pd.DataFrame:
    """A row for each single point, line or polygon: its Shapely `geometry` and its `properties`.

    Coordinates come back as longitude and latitude, converted if the file names another system,
    or for planar tracks as they stand.
    """
    path = as_path(path, "a GeoJSON file")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES / 1e6:g} MB: clip it to the study area")
        document = json.loads(path.read_bytes())
        table = pd.DataFrame(_parts(document, {}), columns=["geometry", "properties"])
        shapes = table["geometry"].to_numpy()
        if document.get("crs") and not planar:
            system = document["crs"]["properties"]["name"]
            convert = Transformer.from_crs(system, 4326, always_xy=True)
            shapes = shapely.transform(shapes, convert.transform, interleaved=False)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ProjError as error:
        raise InputError(f"{path} names an unknown coordinate system: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is not GeoJSON: a member {error} is missing") from None
    except (
        ValueError,
        IndexError,
        TypeError,
        AttributeError,
        RecursionError,
        ShapelyError,
    ) as error:
        raise InputError(f"{path} is not GeoJSON: {error}") from None
    if table.empty:
        raise InputError(f"{path} holds no points, lines or polygons")
    coordinates = shapely.get_coordinates(shapes)
    if not np.isfinite(coordinates).all():
        raise InputError(f"{path} has coordinates that are not finite numbers")
    if not planar and (np.abs(coordinates) > (360, 90)).any():
        raise InputError(
            f"{path} is not in degrees of longitude and latitude: export it as WGS84 (EPSG:4326)"
        )
    if not planar:
        long = shapely.length(shapes) > _LONGEST_EDGE
        shapes = shapes.copy()
        shapes[long] = shapely.segmentize(shapes[long], _LONGEST_EDGE)
    return table.assign(geometry=shapes)


def _parts(item: Any, properties: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    if item is None:
        return
    if item["type"] == "Feature":
        yield from _parts(item["geometry"], dict(item.get("properties") or {}))
    elif item["type"].endswith("Collection"):
        for member in item["features" if item["type"] == "FeatureCollection" else "geometries"]:
            yield from _parts(member, properties)
    else:
        flat = shape(item | {"coordinates": _flat(item["coordinates"])})
        parts = shapely.get_parts(flat)
        if shapely.get_dimensions(flat) == 2:  # a ring that crosses itself keeps every lobe
            parts = shapely.get_parts(
                shapely.make_valid(parts, method="structure", keep_collapsed=False)
            )
        yield from ((part, properties) for part in parts if not part.is_empty)


def _flat(coordinates: list[Any]) -> list[Any]:
    """Positions without their heights, which some may have and others not."""
    if coordinates and isinstance(coordinates[0], list):
        return [_flat(inner) for inner in coordinates]
    return coordinates[:2]
