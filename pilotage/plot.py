"""Every figure of the reports, as a function.

Each takes what it draws, then ``axes``, then keywords, and returns the figure. Without axes it
makes a figure of journal size, outside pyplot: save it with ``savefig``, or ``display`` it in a
notebook. Names that begin with ``cue_`` take `CueResults`.
"""

import functools
import inspect
from collections.abc import Callable, Mapping

import xarray as xr
from matplotlib.figure import Figure

from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.report.controls.figures import plot_control
from pilotage.report.controls.record import Control
from pilotage.report.cues.arrays import plot_cue_choices, plot_cue_predictions
from pilotage.report.cues.figures import plot_cue_checks, plot_cue_comparison, plot_cue_majority
from pilotage.report.cues.weights import plot_cue_animals, plot_cue_differences, plot_cue_weights
from pilotage.report.fits.figures import plot_chains
from pilotage.report.forecasts.figures import plot_forecast_scores, plot_forecasts
from pilotage.report.maps.figures import plot_journeys, plot_route, plot_waypoints
from pilotage.report.routes.figures import (
    plot_learning,
    plot_route_evidence,
    plot_waypoint_counts,
    plot_waypoint_evidence,
)
from pilotage.report.routes.gallery import plot_route_gallery
from pilotage.report.routes.model_figures import plot_route_checks, plot_route_priors
from pilotage.study.cue_results import CueResults
from pilotage.study.forecast_results import ForecastResults
from pilotage.study.route_results import RouteResults

__all__ = [
    "chains",
    "control",
    "cue_animals",
    "cue_checks",
    "cue_choices",
    "cue_comparison",
    "cue_differences",
    "cue_majority",
    "cue_predictions",
    "cue_weights",
    "forecast_scores",
    "forecasts",
    "journeys",
    "learning",
    "route",
    "route_checks",
    "route_evidence",
    "route_gallery",
    "route_priors",
    "waypoint_counts",
    "waypoint_evidence",
    "waypoints",
]

_WANTED = {
    Tracks: "Tracks, from read_tracks or results.tracks",
    RouteResults: "the results of analyse_routes",
    ForecastResults: "the results of forecast_routes",
    CueResults: "the results of analyse_cues",
    Control: "a Control, from results.controls or results.control(name)",
    Mapping: "fits, from results.fits()",
}


def _is_of(kind: type, given: object) -> bool:
    if kind is Mapping and isinstance(given, Mapping) and not isinstance(given, xr.DataTree):
        return bool(given) and all(isinstance(fit, xr.DataTree) for fit in given.values())
    return isinstance(given, kind)


def _taking[**P](kind: type, draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """A figure's function, which first checks that it was given what it draws."""
    name = draw.__name__.removeprefix("plot_")
    first = next(iter(inspect.signature(draw).parameters))

    @functools.wraps(draw)
    def checked(*args: P.args, **kwargs: P.kwargs) -> Figure:
        given = args[0] if args else kwargs.get(first)
        if not _is_of(kind, given):
            raise InputError(f"plot.{name} draws {_WANTED[kind]}, not {type(given).__name__}")
        return draw(*args, **kwargs)

    return checked


journeys = _taking(Tracks, plot_journeys)

learning = _taking(RouteResults, plot_learning)
route = _taking(RouteResults, plot_route)
route_evidence = _taking(RouteResults, plot_route_evidence)
route_gallery = _taking(RouteResults, plot_route_gallery)
waypoint_counts = _taking(RouteResults, plot_waypoint_counts)
waypoint_evidence = _taking(RouteResults, plot_waypoint_evidence)
waypoints = _taking(RouteResults, plot_waypoints)

forecast_scores = _taking(ForecastResults, plot_forecast_scores)
forecasts = _taking(ForecastResults, plot_forecasts)

cue_animals = _taking(CueResults, plot_cue_animals)
cue_checks = _taking(CueResults, plot_cue_checks)
cue_choices = _taking(CueResults, plot_cue_choices)
cue_comparison = _taking(CueResults, plot_cue_comparison)
cue_differences = _taking(CueResults, plot_cue_differences)
cue_majority = _taking(CueResults, plot_cue_majority)
cue_predictions = _taking(CueResults, plot_cue_predictions)
cue_weights = _taking(CueResults, plot_cue_weights)

control = _taking(Control, plot_control)

chains = _taking(Mapping, plot_chains)
route_checks = _taking(Mapping, plot_route_checks)
route_priors = _taking(Mapping, plot_route_priors)
