"""Figures of forecasts."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pilotage.errors import InputError
from pilotage.report.maps import cartography as draw
from pilotage.report.maps.outlines import ends
from pilotage.report.results import ForecastTables, Key, label, spread
from pilotage.report.style import (
    BLUE,
    COLUMN,
    GREY,
    INK,
    ORANGE,
    PAGE,
    SKY,
    legend,
    letter,
    literal,
    panels,
    styled,
    whole,
)

MOST_PANELS, DRAWS = 8, 30
_LOOKS: dict[str, dict[str, Any]] = {
    "Simulated": {"color": SKY, "lw": 0.45, "alpha": 0.8},
    "The two before": {"color": ORANGE, "lw": 0.7},
    "What followed": {"color": INK, "lw": 1},
}


def simulated(results: ForecastTables, draws: int, most: int) -> dict[Key, dict[int, np.ndarray]]:
    """Each animal's ``most`` latest forecasts by release, as a few draws (draw, point, 2)."""
    table, found = results.forecast, dict[Key, dict[int, np.ndarray]]()
    table = table[table["draw"].isin(table["draw"].unique()[:draws])]
    position = ["x", "y"] if results.tracks.planar else ["longitude", "latitude"]
    for (site, animal), own in table.groupby(["site", "animal"], sort=False):
        xy = results.tracks.to_plane(site, *own[position].to_numpy().T)
        release, shape = own["release"].to_numpy(), (own["draw"].nunique(), -1, 2)
        found[site, animal] = {
            int(n): xy[release == n].reshape(shape) for n in np.unique(release)[-most:]
        }
    return found


@styled
def plot_forecasts(
    results: ForecastTables, axes: Any = None, *, animal: str | None = None, site: str | None = None
) -> Figure:
    """Each animal's latest forecast, with the journeys before it and after it.

    Parameters
    ----------
    results : ForecastResults
    axes : one for each animal to be drawn. Without them, up to eight are, taken evenly.
    animal, site : draw only these.

    Returns
    -------
    matplotlib.figure.Figure
    """
    tracks, forecasts = results.tracks, simulated(results, DRAWS, 1)
    wanted = [key for key in forecasts if site in (None, key[0]) and animal in (None, key[1])]
    if not wanted:
        raise InputError(f"there is no forecast of {animal or site or 'any animal'} to draw")
    shown = spread(wanted, MOST_PANELS if axes is None else np.size(axes))
    columns = min(len(shown), 4) if axes is None else len(shown)
    rows, width = math.ceil(len(shown) / columns), PAGE if columns > 1 else COLUMN
    figure, cells = panels(axes, (width, 0.3 + rows * (0.2 + 1.1 * width / columns)), rows, columns)
    usable, marks = tracks.journeys.query("status == 'ok'"), {}
    for ax, key in zip(cells, shown, strict=False):
        ((release, draws),) = forecasts[key].items()
        flown = {}
        if ((usable["site"] == key[0]) & (usable["animal"] == key[1])).any():
            flights = tracks.flights(key[1], key[0]).resample(400)
            flown = dict(zip(flights.releases, flights.xy, strict=True))
        before = [xy for n, xy in flown.items() if n < release][-2:]
        after = [flown[release]] if release in flown else []
        for (name, look), paths in zip(_LOOKS.items(), (list(draws), before, after), strict=True):
            if paths:
                draw.lines(ax, paths, **look)
                marks[name] = Line2D([], [], color=look["color"], lw=1)
        draw.site_ends(ax, ends(tracks)[key[0]])
        most = np.quantile(draws, [0.05, 0.95], axis=0).reshape(-1, 2)
        draw.frame(ax, draw.bounds(np.vstack([most, *before, *after]), 1.1), north=False)
        ax.set_title(f"{literal(label(tracks, key), 18)}, release {release}")
    for spare in cells[len(shown) :]:
        spare.remove()
    legend(cells[0], marks)
    return figure


@styled
def plot_forecast_scores(results: ForecastTables, axes: Any = None) -> Figure:
    """The mean energy score, in metres, and the coverage of intervals at each release.

    Parameters
    ----------
    results : ForecastResults
    axes : two.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if results.scores.empty:
        raise InputError("no forecast was followed by a journey, so there are no scores to draw")
    figure, (energy, cover) = panels(axes, (PAGE, 2.5), 1, 2)
    paired = results.scores.dropna(subset="last_five_m")
    means = (paired if len(paired) else results.scores).groupby("release").mean(numeric_only=True)
    energy.plot(means["energy_m"], "o-", color=BLUE, label="Forecast")
    if len(paired):
        energy.plot(
            means["last_five_m"], "s--", color=GREY, mfc="white", lw=0.8, label="Last five journeys"
        )
    energy.set(xlabel="Release", ylabel="Energy score (m)", ylim=(0, 1.15 * energy.get_ylim()[1]))
    energy.legend(loc="upper right", ncols=2)
    means = results.scores.groupby("release").mean(numeric_only=True)
    for level, colour, mark in ((90, BLUE, "o-"), (50, ORANGE, "s-")):
        cover.axhline(level, color=colour, lw=0.6, ls=(0, (4, 3)))
        cover.plot(100 * means[f"cover{level}"], mark, color=colour, label=f"{level}% interval")
    cover.set(xlabel="Release", ylabel="Share of the path inside (%)", ylim=(0, 103))
    cover.legend(loc="lower right", ncols=2)
    for ax in (energy, cover):
        ax.xaxis.set_major_locator(whole(8))
    letter([energy, cover])
    return figure
