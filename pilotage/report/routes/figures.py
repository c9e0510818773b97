"""Charts of a study of routes, with figures 1, 3 and 5 of Mann et al. (2011)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, ScalarFormatter

from pilotage.errors import InputError
from pilotage.report.maps.cartography import lines
from pilotage.report.results import RouteTables, by_animal, case_study, keys, label, ranked, rows_of
from pilotage.report.style import (
    BLUE,
    COLUMN,
    DASHED,
    GREY,
    INK,
    PAGE,
    PALE,
    RED,
    Look,
    legend,
    letter,
    literal,
    panels,
    styled,
    whole,
)

MEASURES = {
    "mig_bits": "Marginal information gain (bits)",
    "route_gain_bits": "Route gain (bits)",
    "nearest_neighbour_m": "Distance from previous journey (m)",
    "efficiency": "Efficiency (beeline / path length)",
}
_MOST_LINES, _MOST_NAMES, _MOST_LINEAR = 40, 45, 40


@styled
def plot_learning(
    results: RouteTables, axes: Any = None, *, measure: str | Sequence[str] = "mig_bits"
) -> Figure:
    """The median and quartiles over animals of a measure at each release (figure 1).

    Parameters
    ----------
    results : RouteResults
    axes : one a measure.
    measure : ``mig_bits``, ``route_gain_bits``, ``nearest_neighbour_m`` or ``efficiency``. A list
        of them also draws each animal's own curve, for up to 40 animals.

    Returns
    -------
    matplotlib.figure.Figure
    """
    several = not isinstance(measure, str)
    measures = [measure] if isinstance(measure, str) else list(measure)
    if not measures or set(measures) - set(MEASURES):
        raise InputError(f"no measure {measure!r}: choose from {', '.join(MEASURES)}")
    figure, row = panels(axes, (PAGE if len(measures) > 1 else COLUMN, 2.6), 1, len(measures))
    for ax, name in zip(row, measures, strict=True):
        _curve(ax, results, name, animals=several)
    letter(row)
    if several:
        legend(row[-1])
    else:
        row[0].legend()
    return figure


def _curve(ax: Axes, results: RouteTables, measure: str, animals: bool) -> None:
    control = results.controls.get("learning")  # its series has the first two releases too
    table = results.learning if control is None or control.series.empty else control.series
    table = table.dropna(subset=measure).astype({measure: float})
    each = table.groupby("release")[measure]
    low, median, high = (each.quantile(share) for share in (0.25, 0.5, 0.75))
    release = median.index.to_series()
    if measure.endswith("bits"):
        ax.axhline(0, **DASHED)
    ax.plot(release, median, "o-", color=BLUE, ms=2.8, zorder=4, label="Median")
    quartiles: Look = {"color": BLUE, "alpha": 0.22, "label": "Interquartile range"}
    if len(release) == 1:  # a band needs some width
        ax.set_xlim(release.iloc[0] - 1, release.iloc[0] + 1)
    if each.size().max() > 1:
        across = release if len(release) > 1 else release.iloc[0] + np.array([-0.1, 0.1])
        low, high = (np.broadcast_to(edge, len(across)) for edge in (low, high))
        ax.fill_between(across, low, high, lw=0, zorder=3, **quartiles)
    curves = [rows[["release", measure]].to_numpy(float) for rows in by_animal(table).values()]
    if animals and 1 < len(curves) <= _MOST_LINES:
        lines(
            ax, curves, color=PALE, lw=0.5 if len(curves) < 12 else 0.3, zorder=1, label="Animals"
        )
        reach = table[measure].quantile([0.02, 0.98])
        ax.update_datalim([(release.iloc[0], value) for value in reach])
        ax.autoscale_view()
    if not measure.endswith("bits"):
        ax.set_ylim(0, 1.02 if measure == "efficiency" and ax.get_ylim()[1] < 1.1 else None)
    ax.set(xlabel="Release", ylabel=MEASURES[measure])
    ax.xaxis.set_major_locator(whole(6))
    ax.locator_params("y", nbins=6)


@styled
def plot_waypoint_evidence(
    results: RouteTables, axes: Any = None, *, animal: str | None = None, site: str | None = None
) -> Figure:
    """Each candidate waypoint's log Bayes factor (3.4) and the gain so far (3.2): figure 3.

    Parameters
    ----------
    results : RouteResults
    axes : one.
    animal, site : whose; by default the setting ``case_study``, or else the strongest route.
        A site alone gives its strongest.

    Returns
    -------
    matplotlib.figure.Figure
    """
    key = case_study(results, animal, site)
    trace = rows_of(results.trace, key)
    figure, (ax,) = panels(axes, (COLUMN, 2.6))
    gain = ax.twinx()
    kept = trace["kept"].to_numpy(bool)
    ax.axhline(0, color=INK, lw=0.5)
    ax.plot(trace["step"], trace["log_bf"], "o-", color=BLUE, lw=1.8, ms=4)
    ax.plot(trace["step"][~kept], trace["log_bf"][~kept], "o", color=BLUE, mfc="white", ms=4)
    gain.plot(trace["step"], trace["mig_bits"], "s-", color=GREY, lw=0.8, ms=2.5)
    ax.axvline(kept.sum() + 0.5, **DASHED)
    place: Look = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    ax.annotate(f"{kept.sum()} kept", (kept.sum() + 0.5, 1), (0, 3), size=7, ha="center", **place)
    ax.locator_params("y", nbins=6)
    if trace["log_bf"].max() > _MOST_LINEAR:  # or else the signs near zero could not be seen
        ax.set_yscale("asinh", linear_width=3)
        ax.yaxis.set_major_locator(FixedLocator([-30, -10, -3, 0, 3, 10, 30, 100, 300, 1000]))
        ax.yaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
    ax.set_ylim(ax.get_ylim())
    zero, (low, high) = (ax.transScale + ax.transLimits).transform((1, 0))[1], gain.get_ylim()
    if 0 <= zero < 0.5 and low > -high * zero / (1 - zero):  # one line serves as both zeros
        gain.set_ylim(-high * zero / (1 - zero), high)
    ax.set_xlabel("Candidate waypoint")
    ax.set_ylabel("Log Bayes factor (nats)", color=BLUE)
    gain.set_ylabel("Information gain (bits)", color="#555555")
    gain.spines["right"].set_visible(True)
    gain.locator_params("y", nbins=6)
    ax.xaxis.set_major_locator(whole(10))
    return figure


@styled
def plot_waypoint_counts(results: RouteTables, axes: Any = None) -> Figure:
    """How many waypoints each animal has (figure 5).

    Parameters
    ----------
    results : RouteResults
    axes : one.

    Returns
    -------
    matplotlib.figure.Figure
    """
    figure, (ax,) = panels(axes, (COLUMN, 2.4))
    judged = ranked(results)
    counted = judged["has_route"].to_numpy(bool) | (not results.settings.withhold_waypoints)
    numbers = judged["n_waypoints"].to_numpy(int)[counted]
    heights = np.bincount(numbers, minlength=1)
    used = np.flatnonzero(heights)
    without = int((~counted).sum())
    if without:
        ax.bar(0, without, 0.86, heights[0], color=PALE, label="No habitual route")
    if len(numbers):
        name = "Habitual route" if without else None
        ax.bar(used, heights[used], 0.86, color=BLUE, label=name)
        median = float(np.median(numbers))
        ax.axvline(median, 0, 0.8, **DASHED, label=f"Median {median:g}")
    tallest = max(heights.max(), heights[0] + without, 1)
    ax.set(xlabel="Number of waypoints", ylabel="Animals", ylim=(0, 1.3 * tallest))
    ax.set_xlim(-0.7, max(len(heights), 5) - 0.3)
    ax.xaxis.set_major_locator(whole(12))
    ax.yaxis.set_major_locator(whole(6))
    ax.legend(loc="upper center", ncols=3, columnspacing=1, handletextpad=0.5, borderaxespad=0)
    return figure


@styled
def plot_route_evidence(results: RouteTables, axes: Any = None) -> Figure:
    """The evidence for each animal's route, in bits, against the threshold.

    Parameters
    ----------
    results : RouteResults
    axes : one.

    Returns
    -------
    matplotlib.figure.Figure
    """
    judged = ranked(results)
    named = len(judged) <= _MOST_NAMES
    figure, (ax,) = panels(axes, (COLUMN, max(1.7, 0.7 + 0.115 * len(judged)) if named else 2.8))
    bits, place = judged["route_bits"].to_numpy(), np.arange(len(judged)) + 1
    found = judged["has_route"].to_numpy(bool)
    threshold = results.settings.route_threshold
    size = 4 if named else 2
    if named:
        ax.hlines(place, 0, bits, color=PALE, lw=0.6)
        ax.set_yticks(place, [literal(label(results.tracks, key), 22) for key in keys(judged)])
        ax.tick_params("y", length=0)
    else:
        ax.set_ylabel("Animals, in order of evidence")
    ax.plot(bits[found], place[found], "o", color=BLUE, ms=size, label="Habitual route")
    ax.plot(bits[~found], place[~found], "o", color=GREY, mfc="white", ms=size, label="None found")
    ax.axvline(threshold, color=RED, lw=0.7, ls=DASHED["ls"], label=f"{threshold:g} bits")
    ax.set(xlabel="Evidence for one shared route (bits)", ylim=(len(judged) + 0.7, 0.3))
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        columnspacing=1,
        borderaxespad=0,
        handletextpad=0.3,
    )
    return figure
