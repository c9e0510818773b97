"""The report of `pilotage routes`."""

from functools import cache, partial
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.errors import InputError
from pilotage.report.controls.figures import control_plots
from pilotage.report.fits.section import MOST_FITS, failure_table, fit_section
from pilotage.report.maps import figures as map_figures
from pilotage.report.origins import origin_lines
from pilotage.report.page import Block, Chapter, Heading, Plot, Table, Widget
from pilotage.report.prose import number, span
from pilotage.report.results import (
    LoadFits,
    RouteTables,
    case_study,
    keys,
    label,
    ranked,
    rows_of,
    spread,
)
from pilotage.report.routes import figures as route_figures
from pilotage.report.routes.cautions import cautions
from pilotage.report.routes.gallery import MOST_ROUTES, plot_route_gallery
from pilotage.report.routes.map_data import map_data
from pilotage.report.routes.methods import drawn_route, methods
from pilotage.report.routes.model_figures import plot_route_checks, plot_route_priors
from pilotage.report.routes.wording import findings, unit
from pilotage.report.tracks.chapter import data_section, far_sites


def route_chapter(results: RouteTables, load_fits: LoadFits, underlay: pd.DataFrame) -> Chapter:
    """Routes, learning, waypoints, controls, data and diagnostics."""
    judged = not ranked(results).empty
    sections: dict[str, list[Block]] = {
        "Learning": _learning(results) if len(results.learning) else [],
        "Map": [Widget("map")],
        "Routes": _routes(results) if judged else [],
        "Waypoints": _waypoints(results, underlay) if judged else [],
        "Controls": _controls(results),
        "Data": data_section(results.tracks, underlay),
        "Diagnostics": _diagnostics(results, load_fits),
    }
    return Chapter(
        "Routes",
        origin_lines(results.tracks),
        findings(results),
        cautions(results),
        sections,
        methods(results),
        map_data(results, underlay),
    )


def _learning(results: RouteTables) -> list[Block]:
    animals = span(results.summary["n_animals"])
    pooled = ", with all sites pooled" * (results.learning["site"].nunique() > 1)
    first = (
        "Figure 1. Marginal information gain (MIG) in predicting each journey from the two before "
        f"it: the median and quartiles over {animals} {unit(results)[animals != '1']}{pooled}."
    )
    others = (
        "Learning by three other measures. (a) Route gain is above zero where a journey is "
        "likelier to share the route of the two before it than to have its own. (b) The mean "
        "distance to the nearest point of the previous journey. (c) Efficiency is 1 on the "
        "beeline. The most extreme values of single animals may lie off the scale."
    )
    curves = partial(route_figures.plot_learning, results)
    return [
        "MIG is the measure of Mann et al. (2011). It rises as journeys become more predictable "
        "in any way, in their smoothness too, and can be positive without a shared route. Judge "
        "routes by route gain.",
        [Plot("figure1_learning", curves, first)],
        [
            Plot(
                "learning_measures",
                partial(curves, measure=list(route_figures.MEASURES)[1:]),
                others,
            )
        ],
        Table("Medians and quartiles from the third release on", results.summary, "summary.csv"),
    ]


def _routes(results: RouteTables) -> list[Block]:
    settings, judged = results.settings, len(ranked(results))
    bits = (
        f"The evidence that each animal's last {settings.last_flights} journeys share a route. "
        "Each bit doubles the odds."
    )
    some = f" These are {MOST_ROUTES} of {judged:,}, taken evenly from that order."
    each = (
        "Each animal's last journeys (blue) from start (triangle) to goal (square), with its route "
        "(black) and waypoints (red) if it has them, from the strongest evidence to the weakest"
        + " at each site" * (len(results.tracks.sites) > 1)
        + "."
        + some * (judged > MOST_ROUTES)
    )
    table = results.routes.drop(columns=["route_model", "waypoint_model"], errors="ignore")
    return [
        [
            Plot("route_gallery", partial(plot_route_gallery, results), each),
            Plot("route_evidence", partial(route_figures.plot_route_evidence, results), bits),
        ],
        Table("Each animal's route", table, "routes.csv"),
    ]


def _waypoints(results: RouteTables, underlay: pd.DataFrame) -> list[Block]:
    settings, key = results.settings, case_study(results)
    name, verdict = label(results.tracks, key), rows_of(results.routes, key).iloc[0]
    strongest = keys(ranked(results))[0] == key and len(results.routes) > 1
    why = ", which has the strongest evidence for a route" * strongest
    shown = (
        "The dark band is the route's 90% credible band, and the light one the 90% corridor of a "
        f"new journey. {drawn_route(settings)}"
        if verdict["has_route"]
        else "That is too little to count as a habitual route."
    )
    second = (
        f"Figure 2. The last {min(settings.last_flights, verdict['n_journeys'])} journeys of {name}"
        f"{why} ({number(verdict['route_bits'], 1)} bits). {shown} The dashed line is the beeline."
    )
    third = f"Figure 3. How many waypoints {name} has. " + (
        "The log Bayes factor of each turn (heavy line), first those kept and then (open) the "
        "best of the rest, and the information that they give together (light line)."
        if settings.waypoint_method == "turns"
        else "The log Bayes factor for each further point (heavy line), and the information gain "
        "so far (light line). The search stops when the log Bayes factor falls below zero."
        + " Clustered points are then merged."
        * settings.merge_waypoints
    )
    if settings.withhold_waypoints and not verdict["has_route"]:
        third += " Without a route, none is kept."
    fourth = (
        f"Figure 4. Every waypoint ({len(results.waypoints):,} in all), over the habitual routes."
        + " Open marks lie at the start or goal." * bool(results.waypoints["terminal"].any())
        + " n is the number of animals with waypoints." * (len(results.tracks.sites) > 1)
        + far_sites(results.tracks)
    )
    among = "those with a route" if settings.withhold_waypoints else "all"
    fifth = (
        f"Figure 5. The number of waypoints of each {unit(results)[0]}. The median is of {among}."
    )
    table = results.waypoints
    if not results.tracks.planar:
        degrees = {name: table[name].map("{:.5f}".format) for name in ("longitude", "latitude")}
        table = table.drop(columns=["x", "y"], errors="ignore").assign(**degrees)
    route, every = map_figures.plot_route, map_figures.plot_waypoints
    return [
        [
            Plot("figure2_route", partial(route, results, underlay=underlay), second),
            Plot(
                "figure3_waypoint_evidence",
                partial(route_figures.plot_waypoint_evidence, results),
                third,
            ),
        ],
        [
            Plot("figure4_waypoints", partial(every, results, underlay=underlay), fourth),
            Plot(
                "figure5_waypoint_counts",
                partial(route_figures.plot_waypoint_counts, results),
                fifth,
            ),
        ],
        Table("Every waypoint", table, "waypoints.csv"),
    ]


def _controls(results: RouteTables) -> list[Block]:
    blocks: list[Block] = []
    for name, control in results.controls.items():
        blocks += [
            Heading(control.question, control.verdict),
            control.answer,
            control_plots(control),
            Table("Estimates, with 95% intervals", control.table, f"controls/{name}.csv"),
        ]
    return blocks


def _diagnostics(results: RouteTables, load_fits: LoadFits) -> list[Block]:
    @cache
    def saved(site: str, animal: str) -> dict[str, xr.DataTree]:
        try:
            return load_fits(animal, site)
        except InputError:  # fits/ is large, and people delete it
            return {}

    def find(row: dict[str, Any]) -> xr.DataTree | None:
        return saved(row["site"], row["animal"]).get(row["fit"])

    chosen = {label(results.tracks, k): saved(*k) for k in spread(keys(ranked(results)), MOST_FITS)}
    fits = {name: next(iter(own.values())) for name, own in chosen.items() if own}
    which = "The animals span the range of evidence for a route, strongest first." * (len(fits) > 1)
    priors = (
        "Prior against posterior in the fit to each animal's last journeys. A posterior far in its "
        f"prior's tail, or no narrower than it, depends on that prior. {which}"
    )
    predictive = (
        "Predictive checks: the journeys as fitted (black) among those that the model draws "
        "before and after it has seen them. On the right, each journey's distances from the route "
        "at equal shares of the way, so that a lag counts too. A curve well outside the band is a "
        f"journey that the model describes badly. {which}"
    )
    checks = [
        Plot("route_priors", partial(plot_route_priors, fits), priors),
        Plot("route_checks", partial(plot_route_checks, fits), predictive),
    ]
    return [
        failure_table(results.failures),
        *fit_section("route_chains", results.diagnostics, find),
        checks if fits else "There are no saved draws to plot.",
    ]
