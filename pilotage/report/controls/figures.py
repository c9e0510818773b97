"""A figure for each control."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from pilotage.analyses.controls.measures import MEASURES, ROUTE_GAIN, Measure
from pilotage.errors import InputError
from pilotage.report.controls.phrases import LABELS
from pilotage.report.controls.record import Control
from pilotage.report.page import Plot
from pilotage.report.style import (
    BLUE,
    COLUMN,
    DASHED,
    GREY,
    MARKERS,
    PAGE,
    PALE,
    PALETTE,
    RED,
    legend,
    letter,
    literal,
    panels,
    styled,
    whole,
)

_SHORT = {"nearest_neighbour_m": "distance"}


@styled
def plot_control(control: Control, axes: Any = None, *, measure: str | None = None) -> Figure:
    """The animals' values behind the answer of a control.

    Parameters
    ----------
    control : such as ``results.controls["groups"]``.
    axes : one for most controls; two for ``robustness``; one a measure for ``learning``; and for
        ``groups``, two a measure (the curves, then the slopes).
    measure : for ``learning`` and ``groups``, draw this one alone: ``route_gain_bits``,
        ``mig_bits``, ``nearest_neighbour_m`` or ``efficiency``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if control.table.empty or control.name not in _FIGURES:
        raise InputError(f"there is nothing to draw. {control}")
    if measure is not None:
        if measure not in set(control.table["measure"]):
            raise InputError(f"no measure {measure!r}: choose from {set(control.table['measure'])}")
        if control.name in ("learning", "groups"):
            control = replace(control, table=_of(control.table, measure))
    return _FIGURES[control.name][0](control, axes)


def control_plots(control: Control) -> list[Plot]:
    """A control's figure with its caption, if it has any effects to draw."""
    if control.table.empty or control.name not in _FIGURES:
        return []
    caption = _FIGURES[control.name][1]
    return [Plot(f"control_{control.name}", partial(plot_control, control), caption)]


def _of(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    return table[table["measure"] == measure]


def _measures(control: Control) -> list[Measure]:
    return [MEASURES[name] for name in control.table["measure"].unique()]


def _name(measure: Measure) -> str:
    name = _SHORT.get(measure.column, LABELS[measure.column])
    return name[0].upper() + name[1:]


def _slopes(ax: Axes, x: int, measure: Measure, slopes: pd.Series, row: Any, colour: str) -> None:
    """The animals' slopes as dots, beside their mean and its interval."""
    values = measure.describe({"estimate": slopes.to_numpy()})
    jitter = np.linspace(-0.25, 0, len(slopes) + 2)[1:-1]
    ax.plot(x + jitter, values["estimate"], "o", ms=2.5, mew=0, color=colour, alpha=0.55)
    ax.vlines(x + 0.15, row["lower"], row["upper"], color=colour)
    ax.plot(x + 0.15, row["estimate"], "o", color=colour)
    ax.axhline(0, **DASHED)
    ax.set(ylabel=f"{_name(measure)} ({values['unit']})", xlim=(-0.6, x + 0.6))


def _learning(control: Control, axes: Any) -> Figure:
    measures = _measures(control)
    figure, row = panels(axes, (PAGE * len(measures) / 4, 2.2), 1, len(measures))
    for ax, measure in zip(row, measures, strict=True):
        slopes = _of(control.details, measure.column)["slope"]
        _slopes(ax, 0, measure, slopes, _of(control.table, measure.column).iloc[0], BLUE)
        ax.set_xticks([])
    letter(row)
    return figure


def _groups(control: Control, axes: Any) -> Figure:
    measures, names = _measures(control), sorted(set(control.details["group"]))
    n = len(measures)
    figure, grid = panels(axes, (PAGE, 4.2), 2, n) if n > 1 else panels(axes, (PAGE, 2.6), 1, 2)
    for curves, slopes, measure in zip(grid[:n], grid[n:], measures, strict=True):
        rates = _of(control.table, measure.column).set_index("comparison")
        for i, name in enumerate(names):
            own = _of(control.details, measure.column).query("group == @name")
            if own.empty:
                continue
            colour, marker = PALETTE[i % 6], MARKERS[i % 5]
            _slopes(slopes, i, measure, own["slope"], rates.loc[f"rate: in {name}"], colour)
            values = control.series.merge(own[["site", "animal"]]).groupby("release")
            low, median, high = (values[measure.column].quantile(q) for q in (0.25, 0.5, 0.75))
            label = f" {literal(name, 16)} (n = {own['animal'].nunique()})"  # never a leading "_"
            curves.plot(median, marker=marker, ms=2.8, color=colour, label=label)
            curves.fill_between(median.index, low, high, color=colour, alpha=0.12, lw=0)
        curves.set(
            xlabel="Release", ylabel=f"{_name(measure)} ({measure.unit})".removesuffix(" ()")
        )
        curves.xaxis.set_major_locator(whole(6))
        labels = [literal(name, 16) for name in names]
        slopes.set_xticks(range(len(names)), labels, rotation=90 * (len("".join(labels)) > 14))
        slopes.set(xlim=(-0.6, len(names) - 0.4), xlabel=literal(control.series["by"].iloc[0]))
    legend(grid[n - 1], columns=5)
    letter(grid)
    return figure


def _paired(values: Any, labels: tuple[str, str], name: str, axes: Any) -> tuple[Figure, Axes]:
    """A line an animal, from one condition to the other."""
    figure, (ax,) = panels(axes, (COLUMN, 2.5))
    apart = np.linspace(-0.06, 0.06, len(values))  # or else equal animals would look like one
    ax.plot([apart, 1 + apart], np.transpose(values), "o-", color=BLUE, lw=0.6, ms=2.5, alpha=0.6)
    ax.set(xticks=[0, 1], xticklabels=labels, xlim=(-0.4, 1.4), ylabel=name)
    return figure, ax


def _logarithmic(axis: Any) -> None:
    getattr(axis.axes, f"set_{axis.axis_name}scale")("log")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 8 * low else MaxNLocator(5))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def _own_route(control: Control, axes: Any) -> Figure:
    values, labels = control.details[["own_m", "others_m"]], ("Its own", "Other animals'")
    figure, ax = _paired(values.to_numpy(), labels, "Distance between journeys (m)", axes)
    _logarithmic(ax.yaxis)
    return figure


def _own_past(control: Control, axes: Any) -> Figure:
    gains = control.details.assign(other=control.details["past"] != control.details["animal"])
    values = gains.pivot_table(ROUTE_GAIN.column, ["site", "animal"], "other").to_numpy()
    return _paired(values, ("Its own past", "Other animals'"), "Route gain (bits)", axes)[0]


def _shared_waypoints(control: Control, axes: Any) -> Figure:
    values = control.details[["observed", "chance"]].to_numpy()
    return _paired(values, ("Observed", "By chance"), "Waypoints shared (%)", axes)[0]


def _fidelity(control: Control, axes: Any) -> Figure:
    figure, (ax,) = panels(axes, (COLUMN, 2.5))
    sites = control.details.groupby("site")
    for i, (site, own) in enumerate(sites):
        spreads = own.pivot(index="t", columns="animal", values="spread_m")
        means = control.table.query("site == @site and unit == 'm'")
        along, colour = 100 * spreads.index, PALETTE[i % 6]
        if len(sites) == 1:
            ax.plot(along, spreads.to_numpy(), color=PALE, lw=0.5)
        ax.plot(along, means["estimate"], "o-", color=colour, ms=2.8, label=f" {literal(site)}")
        ax.fill_between(
            along, means["lower"], means["upper"], color=colour, alpha=0.2, lw=0, zorder=2
        )
    if len(sites) > 1:
        ax.legend()
    ax.set(xlabel="Share of the route (%)", ylabel="Distance between journeys (m)", xlim=(0, 100))
    _logarithmic(ax.yaxis)
    return figure


def _forest(ax: Axes, rows: pd.DataFrame, names: list[str], **look: Any) -> None:
    places = [names.index(name) for name in rows["comparison"]]
    ax.hlines(places, rows["lower"], rows["upper"], color=BLUE)
    look = {"marker": "o", "color": BLUE} | look
    ax.plot(rows["estimate"], places, ls="", **look)
    ax.set(yticks=range(len(names)), yticklabels=map(literal, names), ylim=(len(names) - 0.5, -0.5))


def _features(control: Control, axes: Any) -> Figure:
    figure, (ax,) = panels(axes, (COLUMN, 0.8 + 0.22 * len(control.table)))
    _forest(ax, control.table, list(control.table["comparison"]))
    ax.axvline(1, **DASHED)
    ax.set_xlabel("Distance from waypoints / chance")
    _logarithmic(ax.xaxis)
    return figure


def _shuffled_order(control: Control, axes: Any) -> Figure:
    figure, (ax,) = panels(axes, (COLUMN, 2.5))
    slopes = control.details.pivot(index=["site", "animal"], columns="order", values="slope")
    slopes, places = slopes.sort_values(by=0).to_numpy(), np.arange(len(slopes))
    shuffled = places.repeat(slopes.shape[1] - 1), slopes[:, 1:].ravel()
    ax.plot(*shuffled, "o", color=GREY, ms=2, mew=0, alpha=0.5, label="Shuffled")
    ax.plot(places, slopes[:, 0], "o", color=BLUE, label="True order")
    ax.axhline(0, **DASHED)
    ax.set(xticks=[], xlabel="Animals", ylabel="Trend in route gain (bits per release)")
    legend(ax)
    return figure


def _robustness(control: Control, axes: Any) -> Figure:
    figure, (left, right) = panels(axes, (PAGE, 2.3), 1, 2)
    names = list(control.table["comparison"].unique())
    _forest(left, _of(control.table, ROUTE_GAIN.column), names)
    left.axvline(0, **DASHED)
    left.set_xlabel("Trend in route gain (bits per release)")
    _forest(right, _of(control.table, "has_route"), names, label="Verdicts on routes")
    if len(found := _of(control.table, "waypoints")):
        _forest(right, found, names, label="Waypoints", color=RED, mfc="none", ms=6.5)
    right.set(xlabel="Unchanged (%)", xlim=(-3, 103), yticklabels=[])
    legend(right)
    letter([left, right])
    return figure


_MEAN = "with their mean and its 95% interval"
_FIGURES: dict[str, tuple[Callable[[Control, Any], Figure], str]] = {
    "learning": (_learning, f"Each animal's trend over releases (dots), {_MEAN}."),
    "groups": (
        _groups,
        "Learning by group: the median and quartiles at each release (top), and each animal's "
        f"trend (bottom), {_MEAN}. Distance is that from the previous journey.",
    ),
    "own_route": (
        _own_route,
        "The median distance from an animal's last journeys to its own and to other animals' at "
        "the site. Each line is an animal.",
    ),
    "fidelity": (
        _fidelity,
        "The spread of an animal's last journeys along its route: the geometric mean over animals, "
        "with its 95% interval. Journeys must converge at both ends.",
    ),
    "shared_waypoints": (
        _shared_waypoints,
        "The share of waypoints that an animal has in common with another, as observed and with "
        "waypoints slid along the same routes. Each line is an animal.",
    ),
    "features": (
        _features,
        "The distance from waypoints to the nearest feature, as a multiple of that from other "
        "places on the same routes, with 95% intervals.",
    ),
    "shuffled_order": (
        _shuffled_order,
        "Each animal's trend in route gain, in its journeys' true order and in shuffled ones.",
    ),
    "own_past": (
        _own_past,
        "Route gain after an animal's own two earlier journeys and after other animals'. Each line "
        "is an animal.",
    ),
    "robustness": (
        _robustness,
        "Under other priors, resolutions and indices: the mean trend in route gain with its 95% "
        "interval (a), and the share of verdicts and waypoints that stay (b).",
    ),
}
