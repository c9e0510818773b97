"""The user's own GeoJSON, which lies under the maps."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from pilotage.data.features import read_features


def read_underlay(path: str | Path | None, planar: bool) -> pd.DataFrame:
    """The ``name`` and geometry (``wkb``) of each point, line and polygon in a file, if any."""
    if path is None:
        return pd.DataFrame(columns=["name", "wkb"])
    features = read_features(path, planar)
    names = [
        next((str(value or "") for key, value in own.items() if key.lower() == "name"), "")
        for own in features["properties"]
    ]
    return pd.DataFrame({"name": names, "wkb": shapely.to_wkb(features["geometry"].to_numpy())})


def visible(
    parts: np.ndarray, low: np.ndarray, high: np.ndarray, most: int = 150_000
) -> np.ndarray:
    """Geometries clipped to a box and thinned to ``most`` points, those outside it being empty."""
    parts = shapely.make_valid(parts, method="structure", keep_collapsed=False)
    parts = shapely.intersection(parts, shapely.box(*low, *high))
    for share in 2.0 ** np.arange(-14, -7):
        parts = shapely.simplify(parts, share * max(high - low), preserve_topology=False)
        if (counts := shapely.get_num_coordinates(parts)).sum() <= most:
            return parts
    longest = np.argsort(-shapely.length(parts), kind="stable")
    parts[longest[counts[longest].cumsum() > most]] = shapely.Point()
    return parts
