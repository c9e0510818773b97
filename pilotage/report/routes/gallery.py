"""All animals' routes side by side."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from pilotage.errors import InputError
from pilotage.report.maps import cartography as draw
from pilotage.report.prose import number
from pilotage.report.results import RouteTables, by_animal, label, ranked, spread
from pilotage.report.style import COLUMN, GREY, INK, PAGE, SKY, literal, panels, styled

MOST_ROUTES = 36
_MOST_JOURNEYS, _TITLE = 10, 0.2  # in a cell; inches


@styled
def plot_route_gallery(results: RouteTables, axes: Any = None) -> Figure:
    """Each animal's last journeys, route and waypoints, side by side at one scale.

    Within a site, the strongest route comes first. Of more than 36 animals, 36 are taken evenly
    from that order. One that ranges much further than the rest is drawn smaller, and labelled so.

    Parameters
    ----------
    results : RouteResults
    axes : one.

    Returns
    -------
    matplotlib.figure.Figure
    """
    tracks, last = results.tracks, min(results.settings.last_flights, _MOST_JOURNEYS)
    verdicts = ranked(results).sort_values("site", kind="stable").set_index(["site", "animal"])
    if verdicts.empty:
        raise InputError("no route was judged for any animal, so none can be drawn")
    shown = spread(list(verdicts.index), MOST_ROUTES)
    flown = [tracks.flights(animal, site)[-last:].resample(200) for site, animal in shown]
    points = [np.vstack([*own.xy, own.start, own.goal]) for own in flown]
    size = _cell(np.array([np.ptp(own, axis=0) for own in points]))
    columns = min(
        len(shown), int(np.clip(math.ceil((len(shown) * size[1] / size[0]) ** 0.5), 4, 6))
    )
    rows, width = math.ceil(len(shown) / columns), PAGE if columns > 2 else COLUMN
    inch = columns * size[0] / (width - 0.1)
    step = size + np.array([0, _TITLE * inch])
    figure, (ax,) = panels(axes, (width, rows * step[1] / inch + 0.35))
    bands, waypoints = by_animal(results.bands), by_animal(results.waypoints)
    for i, (key, flights, own) in enumerate(zip(shown, flown, points, strict=True)):
        corner, verdict = step * [i % columns, -(i // columns) - 1], verdicts.loc[key]
        shrink = math.ceil(max(np.ptp(own, axis=0) / size))
        centred = Affine2D().translate(*-(own.min(axis=0) + own.max(axis=0)) / 2)
        place = centred.scale(1 / shrink).translate(*corner + size / 2).transform
        draw.lines(ax, [place(xy) for xy in flights.xy], color=SKY, lw=0.45)
        if verdict["has_route"]:
            draw.lines(ax, [place(bands[key][["x", "y"]].to_numpy())], color=INK, lw=0.9)
        if (found := waypoints.get(key)) is not None:
            xy, terminal = found[["x", "y"]].to_numpy(), found["terminal"].to_numpy(bool)
            draw.waypoints(ax, place(xy), terminal, ms=4, mew=0.5)
        for end, mark in ((flights.start, draw.START), (flights.goal, draw.GOAL)):
            ax.plot(*place(end), **mark | {"ms": mark["ms"] - 1.5}, zorder=7)
        name, bits = (
            literal(label(tracks, key), 96 // max(columns, 4)),
            number(verdict["route_bits"]),
        )
        shade, (x, y) = INK if verdict["has_route"] else GREY, corner + size * [0.5, 1]
        ax.text(x, y, f"{name}: {bits} bits", size=7 - (columns > 4), ha="center", color=shade)
        if shrink > 1:
            x, y = corner + size * [0.95, 0]
            ax.text(x, y, f"1/{shrink} scale", size=6, ha="right", color=GREY)
    bottom = -rows * step[1] - 0.2 * inch
    draw.scale_bar(ax, np.array([0.05 * inch, bottom]), draw.round_length(size[0] * 0.6))
    ax.set(xlim=(0, columns * size[0]), ylim=(bottom - 0.05 * inch, 0), aspect="equal")
    ax.set_axis_off()
    for artist in (*ax.texts, *ax.lines, *ax.collections):
        artist.set_in_layout(False)
    return figure


def _cell(extents: np.ndarray) -> np.ndarray:
    """A width and height in metres that hold most of these extents (animal, 2)."""
    size = np.minimum(extents.max(axis=0), 1.2 * np.quantile(extents, 0.8, axis=0))
    return np.maximum(size, [0.9 * size[1], 0.4 * size[0]]) + 0.06 * max(size)
