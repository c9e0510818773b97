"""Printed maps, with figures 2 and 4 of Mann et al. (2011).

Sites that are too far apart for one map get axes of their own.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pilotage.data.tracks import Tracks
from pilotage.report.maps import cartography as draw
from pilotage.report.maps import outlines
from pilotage.report.maps.underlay import read_underlay
from pilotage.report.results import RouteTables, by_animal, case_study, keys, rows_of
from pilotage.report.style import (
    BLUE,
    COLUMN,
    DASHED,
    GREY,
    INK,
    PALETTE,
    RED,
    literal,
    panels,
    styled,
)

type Underlay = str | Path | pd.DataFrame | None
MOST_MAPS = 6
_MARKERS = "oDPXv"  # the triangle and the square stand for the start and the goal
_SLIM = {"D": -0.7, "P": 1, "X": 1, "v": 1}  # so that all look as large
_CORRIDOR, _BAND = (BLUE, 0.12), (BLUE, 0.24)  # the underlay shows through


@styled
def plot_route(
    results: RouteTables,
    axes: Any = None,
    *,
    animal: str | None = None,
    site: str | None = None,
    underlay: Underlay = None,
) -> Figure:
    """One animal's last journeys, its route with its corridor, and its waypoints (figure 2).

    Parameters
    ----------
    results : RouteResults
    axes : one.
    animal, site : whose; by default the setting ``case_study``, or else the strongest route.
        A site alone gives its strongest.
    underlay : a GeoJSON file to draw beneath.

    Returns
    -------
    matplotlib.figure.Figure
    """
    tracks, key = results.tracks, case_study(results, animal, site)
    flights = tracks.flights(key[1], key[0])[-results.settings.last_flights :]
    band, found = rows_of(results.bands, key), rows_of(results.waypoints, key)
    has_route = rows_of(results.routes, key)["has_route"].iloc[0]
    outline = outlines.rings(outlines.corridor(band)) if has_route else []
    box = draw.bounds(np.vstack([*flights.xy, *outline, flights.start, flights.goal]))
    figure, (ax,) = panels(
        axes, (COLUMN, (COLUMN - 0.1) * draw.shape_of(box) + 0.28 + 0.14 * has_route)
    )
    draw.lines(ax, flights.xy, color=BLUE, lw=0.55, alpha=0.85, zorder=2)
    marks: dict[str, Any] = {"Journeys": Line2D([], [], color=BLUE, lw=0.6)}
    if has_route:
        draw.areas(ax, outline, fc=_CORRIDOR)
        draw.areas(ax, outlines.rings(outlines.corridor(band, "route_band_m")), fc=_BAND)
        marks["Route"] = ax.plot(band["x"], band["y"], color=INK, lw=1.1, zorder=4)[0]
        marks |= {"Route, 90%": Patch(fc=_BAND), "Corridor, 90%": Patch(fc=_CORRIDOR)}
    draw.site_ends(ax, np.array([flights.start, flights.goal]))
    if len(found):
        terminal = found["terminal"].to_numpy(bool)
        draw.waypoints(ax, found[["x", "y"]].to_numpy(), terminal)
        marks |= _keys({"Waypoint": draw.WAYPOINT}) if not terminal.all() else {}
        marks |= _keys({"Terminal": draw.TERMINAL}) if terminal.any() else {}
    _finish(ax, box, tracks, key[0], underlay)
    _legend(ax, marks | _ends())
    return figure


@styled
def plot_waypoints(results: RouteTables, axes: Any = None, *, underlay: Underlay = None) -> Figure:
    """Every animal's waypoints by site, over the habitual routes (figure 4).

    Parameters
    ----------
    results : RouteResults
    axes : one for each region of nearby sites, of which there may be six.
    underlay : a GeoJSON file to draw beneath.

    Returns
    -------
    matplotlib.figure.Figure
    """
    tracks, ends = results.tracks, outlines.ends(results.tracks)
    bands, routes = by_animal(results.bands), dict[str, list[np.ndarray]]()
    for key in keys(results.routes[results.routes["has_route"]]):
        routes.setdefault(key[0], []).append(bands[key][["x", "y"]].to_numpy())
    found = dict(list(results.waypoints.groupby("site")))
    placed = [(site, rows[["x", "y"]].to_numpy()) for site, rows in found.items()]
    maps = _Maps(tracks, placed + [(site, np.vstack(own)) for site, own in routes.items()], axes)
    size, several = 4.5 if len(results.waypoints) < 250 else 3, len(ends) > 1
    for ax, sites, box in maps:
        marks: dict[str, Any] = {}
        for site in sites:
            draw.site_ends(ax, maps.move(ends[site], site), site if several else None)
        for i, site in enumerate(site for site in sites if site in found or site in routes):
            colour = PALETTE[i % len(PALETTE)]
            paths = outlines.by_site(maps.move, [(site, xy) for xy in routes.get(site, [])])
            draw.lines(ax, paths, color=colour, lw=0.6, alpha=0.6 if len(paths) < 20 else 0.25)
            colour, marker = (colour, _MARKERS[i % len(_MARKERS)]) if several else (RED, "o")
            mark = draw.WAYPOINT | {
                "marker": marker,
                "ms": size + _SLIM.get(marker, 0),
                "mew": 0.4,
                "mfc": colour,
            }
            if (own := found.get(site)) is not None:
                xy = maps.move(own[["x", "y"]].to_numpy(), site)
                terminal = own["terminal"].to_numpy(bool)
                ax.plot(*xy[terminal].T, **mark | {"mfc": "none", "mec": colour, "mew": 0.6})
                ax.plot(*xy[~terminal].T, **mark, zorder=6)
                name = f"{literal(site, 12)} (n = {own['animal'].nunique()})"
                marks |= _keys({name if several else "Waypoint": mark}) if i < 8 else {}
        if any(site in routes for site in sites):
            marks["Route"] = Line2D([], [], color=GREY if several else BLUE, lw=0.6, alpha=0.6)
        _finish(ax, box, tracks, sites[0], underlay)
        _legend(ax, marks | _ends(), 4 if len(sites) > 1 or not several else 3)
    return maps.figure


@styled
def plot_journeys(tracks: Tracks, axes: Any = None, *, underlay: Underlay = None) -> Figure:
    """Every usable journey as it was kept, coloured by release.

    Parameters
    ----------
    tracks : from `read_tracks`, or ``results.tracks``.
    axes : one for each region of nearby sites, of which there may be six.
    underlay : a GeoJSON file to draw beneath.

    Returns
    -------
    matplotlib.figure.Figure
    """
    paths, ends = outlines.journey_paths(tracks, 60_000), outlines.ends(tracks)
    usable = tracks.journeys.iloc[list(paths)].sort_values("release", kind="stable")
    placed = [(site, paths[row]) for row, site in zip(usable.index, usable["site"], strict=True)]
    colours = draw.release_colours(usable["release"].tolist())
    maps = _Maps(tracks, placed, axes, 0.55)
    for ax, sites, box in maps:
        own = usable["site"].isin(sites).to_numpy()
        moved = outlines.by_site(maps.move, [(site, xy) for site, xy in placed if site in sites])
        shades = colours.to_rgba(usable["release"].to_numpy(float)[own])
        width = float(np.clip(4 / len(moved) ** 0.5, 0.25, 0.8))
        draw.lines(ax, moved, colors=shades, lw=width, zorder=2, rasterized=len(moved) > 1000)
        for site in sites:
            draw.site_ends(ax, maps.move(ends[site], site), site if len(ends) > 1 else None)
        _finish(ax, box, tracks, sites[0], underlay)
        draw.release_key(ax, colours)
        _legend(ax, _ends() | {"Beeline": Line2D([], [], **DASHED)})
    return maps.figure


class _Maps:
    """A map for each region, round its sites' ends and the positions given with their sites."""

    def __init__(
        self, tracks: Tracks, placed: list[tuple[str, np.ndarray]], axes: Any, key: float = 0
    ) -> None:
        self._tracks, self._regions = tracks, outlines.regions(tracks)[:MOST_MAPS]
        if axes is not None:
            self._regions = self._regions[: np.size(axes)]
        self._plane = {site: sites[0] for sites in self._regions for site in sites}
        parts = [*placed, *outlines.ends(tracks).items()]
        self._boxes = []
        for sites in self._regions:
            stacked = [np.vstack([xy for own, xy in parts if own == site]) for site in sites]
            self._boxes.append(draw.bounds(np.vstack(list(map(self.move, stacked, sites)))))
        count = len(self._regions)
        columns = min(count, 2)
        rows, wide = math.ceil(count / columns), count == 1 and len(self._plane) > 1
        width = 1.45 * COLUMN if wide else COLUMN
        height = (width - 0.1 - key) * max(map(draw.shape_of, self._boxes)) + 0.28
        height += 0.14 * (len(self._plane) > 1 and not key)  # the legend's second row
        if axes is not None:
            rows, columns = 1, count
        self.figure, self._axes = panels(axes, (width * columns, height * rows), rows, columns)
        for spare in self._axes[count:]:
            spare.remove()

    def __iter__(self) -> Any:
        return zip(self._axes, self._regions, self._boxes, strict=False)

    def move(self, xy: np.ndarray, site: str) -> np.ndarray:
        return outlines.move(self._tracks, xy, site, self._plane[site])


def _finish(ax: Axes, box: Any, tracks: Tracks, site: str, underlay: Underlay) -> None:
    draw.frame(ax, box, north=not tracks.planar)
    if not isinstance(underlay, pd.DataFrame):
        underlay = read_underlay(underlay, tracks.planar)
    draw.underlay(ax, underlay, tracks, site)


def _keys(styles: dict[str, dict[str, Any]]) -> dict[str, Line2D]:
    return {name: Line2D([], [], **style) for name, style in styles.items()}


def _ends() -> dict[str, Line2D]:
    return _keys({"Start": draw.START, "Goal": draw.GOAL})


def _legend(ax: Axes, marks: dict[str, Any], columns: int = 4) -> None:
    ax.legend(
        marks.values(),
        marks,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=columns,
        borderaxespad=0.2,
        columnspacing=1,
        handlelength=1.3,
        handletextpad=0.4,
    )
