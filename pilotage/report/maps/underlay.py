"""The user's own GeoJSON, which lies under the maps."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from pilotage.data.features import read_features
from pilotage.data.tracks import Tracks
from pilotage.report.maps.outlines import rings, unwrap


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
    underlay: pd.DataFrame, tracks: Tracks, site: str, box: np.ndarray, most: int
) -> list[tuple[str, int, list[np.ndarray]]]:
    """What lies within a box (its two corners) on a site's plane, thinned to ``most`` points.

    Each item is a name, a dimension (0 for a point, 1 a line, 2 an area) and its outlines.
    """
    if underlay.empty:
        return []
    parts = shapely.from_wkb(underlay["wkb"])
    parts = shapely.make_valid(parts, method="structure", keep_collapsed=False)
    parts = shapely.intersection(parts, _window(tracks, site, box))
    parts, rows = shapely.get_parts(parts, return_index=True)
    parts = shapely.transform(parts, lambda xy: tracks.to_plane(site, *xy.T))
    for share in 2.0 ** np.arange(-14, -7):
        parts = shapely.simplify(parts, share * np.ptp(box, axis=0).max(), preserve_topology=False)
        if (counts := shapely.get_num_coordinates(parts)).sum() <= most:
            break
    longest = np.argsort(-shapely.length(parts), kind="stable")
    shown = np.sort(longest[(counts[longest].cumsum() <= most) & (counts[longest] > 0)])
    names, kinds = underlay["name"].to_numpy()[rows], shapely.get_dimensions(parts).tolist()
    return [
        (
            names[i],
            kinds[i],
            rings(parts[i]) if kinds[i] == 2 else [shapely.get_coordinates(parts[i])],
        )
        for i in shown
    ]


def _window(tracks: Tracks, site: str, box: np.ndarray) -> shapely.Geometry:
    """A little more than the box, in the underlay's coordinates and on either side of 180°."""
    grid = np.stack(np.meshgrid(*np.linspace(box[0], box[1], 5).T), axis=-1)
    east, north = tracks.coordinates(site, grid).values()
    turns = np.array([0] if tracks.planar else [-360, 0, 360])
    east = east if tracks.planar else unwrap(east, east[2, 2])
    wide, tall = 0.05 * np.ptp(east), 0.05 * np.ptp(north)
    sides = (
        east.min() - wide + turns,
        north.min() - tall,
        east.max() + wide + turns,
        north.max() + tall,
    )
    return shapely.union_all(shapely.segmentize(shapely.box(*sides), wide + tall))
