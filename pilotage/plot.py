"""Every figure of the reports, as a function.

Each takes what it draws, then ``axes``, then keywords, and returns the figure. Without axes it
makes a figure of journal size, outside pyplot: save it with ``savefig``, or ``display`` it in a
notebook. Names that begin with ``cue_`` take `CueResults`.
"""

from pilotage.report.controls.figures import plot_control as control
from pilotage.report.cues.arrays import plot_cue_choices as cue_choices
from pilotage.report.cues.arrays import plot_cue_predictions as cue_predictions
from pilotage.report.cues.figures import plot_cue_checks as cue_checks
from pilotage.report.cues.figures import plot_cue_comparison as cue_comparison
from pilotage.report.cues.figures import plot_cue_majority as cue_majority
from pilotage.report.cues.weights import plot_cue_animals as cue_animals
from pilotage.report.cues.weights import plot_cue_differences as cue_differences
from pilotage.report.cues.weights import plot_cue_weights as cue_weights
from pilotage.report.fits.figures import plot_chains as chains
from pilotage.report.forecasts.figures import plot_forecast_scores as forecast_scores
from pilotage.report.forecasts.figures import plot_forecasts as forecasts
from pilotage.report.maps.figures import plot_journeys as journeys
from pilotage.report.maps.figures import plot_route as route
from pilotage.report.maps.figures import plot_waypoints as waypoints
from pilotage.report.routes.figures import plot_learning as learning
from pilotage.report.routes.figures import plot_route_evidence as route_evidence
from pilotage.report.routes.figures import plot_waypoint_counts as waypoint_counts
from pilotage.report.routes.figures import plot_waypoint_evidence as waypoint_evidence
from pilotage.report.routes.gallery import plot_route_gallery as route_gallery
from pilotage.report.routes.model_figures import plot_route_checks as route_checks
from pilotage.report.routes.model_figures import plot_route_priors as route_priors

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
