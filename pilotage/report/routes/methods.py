"""The methods of a study of routes, written from its settings."""

from pilotage.report.controls import record
from pilotage.report.fits.wording import sampling_methods
from pilotage.report.prose import figures, listing, metres
from pilotage.report.results import RouteTables
from pilotage.report.tracks import wording as track_wording
from pilotage.settings import Settings

PARAMETERS = {
    "route_scale": ("route scale", "m"),
    "route_length": ("route correlation length", "share"),
    "flight_scale": ("deviation scale", "m"),
    "flight_length": ("deviation correlation length", "share"),
    "noise": ("noise", "m"),
}
"""The words for, and unit of, each hyperparameter."""
_MEASURES = (
    "Each journey was scored against its two usable predecessors by the marginal information "
    "gain of Mann et al. and by route gain, the log2 Bayes factor for its sharing their route "
    "against its having one of its own."
)


def methods(results: RouteTables) -> list[str]:
    """Paragraphs for a paper."""
    settings = results.settings
    controls = record.methods(results.controls.values())
    return [
        f"{track_wording.methods(results.tracks, settings)} {_model(results)}",
        f"{_MEASURES} {_verdict(settings)} {_waypoints(settings)} {drawn_route(settings)}",
        f"{sampling_methods(settings, results.diagnostics)} Evidence came from bridge sampling "
        "(Meng and Wong 1996) or importance sampling checked by Pareto k (Vehtari et al. 2024).",
        *controls,
    ]


def drawn_route(settings: Settings) -> str:
    """What the line of a route is, in figures and exports."""
    if settings.waypoint_method == "turns":
        return (
            "A route was drawn as the weighted mean of the aligned journeys, with bands as wide as "
            "those of the Gaussian-process model."
        )
    return "A route was drawn as the posterior mean of the Gaussian-process model."


def _model(results: RouteTables) -> str:
    settings, sites = results.settings, results.tracks.sites.query("n_usable > 0")
    index = "distance travelled" if settings.index == "distance" else "moving time"
    points = (
        "kept at every fix"
        if settings.points == "all"
        else f"resampled to {settings.points} points"
    )
    direct = "freed of loops and GPS jitter, " * (
        settings.index == "distance" and settings.points != "all"
    )
    priors, beeline = [], sites["beeline_m"].iloc[0]
    for name, prior in settings.route_priors.resolved(beeline):
        words, unit = PARAMETERS[name]
        given = getattr(settings.route_priors, name).median
        median = (metres if unit == "m" else figures)(prior.median, 6 if given else 3)
        if unit == "m" and len(sites) > 1 and not given:
            median = f"{figures(100 * prior.median / beeline, 3)}% of the beeline"
        priors.append(f"{words} {median} ({prior.sd:g})")
    return (
        f"For fitting, each journey was {direct}indexed by its share of {index} and {points}. "
        "Following Mann et al. (2011), a journey was modelled as the beeline plus a habitual "
        "route, a deviation of its own (both Gaussian processes with Matérn 3/2 covariance) and "
        "independent noise. "
        "The hyperparameters had log-normal priors, with these medians (and standard deviations "
        f"of the logarithm): {listing(priors)}. Correlation lengths are shares of the journey."
    )


def _verdict(settings: Settings) -> str:
    against = (
        "a route for each journey."
        if settings.route_model == "published"
        else "none. For this, loops and manoeuvres at the ends were cut out, and journeys were "
        "reduced to their sideways offsets from the line between their own ends. Among five or "
        "more, one of another shape could be set aside as a stray, at prior odds of 1 to 20. "
        "Journeys that all had the shape of one bow also had to keep to one side (t test of their "
        "sizes, p < 0.01)."
    )
    return (
        f"An animal counted as having a habitual route if its last {settings.last_flights} "
        f"journeys gave more than {settings.route_threshold:g} bits of evidence for one shared "
        f"route against {against}"
    )


def _waypoints(settings: Settings) -> str:
    if settings.waypoint_method == "turns":
        whom = "animals with a route" if settings.withhold_waypoints else "every animal"
        return (
            f"For {whom}, those journeys were aligned by time warping, and their mean "
            "path was modelled as straight legs between turns. Turns that a Bayes factor favoured "
            "were taken as waypoints. A waypoint's stability is the share of bootstrap samples of "
            "the journeys in which it recurred."
        )
    steps = {
        "clustered picks were merged": settings.merge_waypoints,
        "animals without a route were given none": settings.withhold_waypoints,
    }
    afterwards = ", and ".join(step for step, taken in steps.items() if taken)
    return (
        "Waypoints were picked one by one as the points that best predicted each of those journeys "
        f"from the others, averaging over the {settings.averaging} of the hyperparameters, until "
        "the log Bayes factor for one more fell below zero (Mann et al. 2011)."
    ) + (f" {afterwards.capitalize()}." if afterwards else "")
