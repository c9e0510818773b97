"""What should stop a reader from trusting a study of routes, in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator

from pilotage.analyses.controls.statistics import drawn_in
from pilotage.report.controls.phrases import LABELS
from pilotage.report.fits.wording import failure_cautions, fit_cautions
from pilotage.report.prose import count, listing, span
from pilotage.report.results import RouteTables, keys, label, labels, ranked
from pilotage.report.tracks import wording as track_wording

_MOST_MCSE, _NEAR_BITS, _FEW = 0.5, 2.0, 5


def cautions(results: RouteTables) -> list[str]:
    """Anything that should stop a reader from trusting the findings."""
    return [
        *_computation(results),
        *track_wording.cautions(results.tracks),
        *_evidence(results),
        *_outliers(results),
        *_choices(results),
    ]


def _computation(results: RouteTables) -> Iterator[str]:
    yield from failure_cautions(results.failures)
    yield from fit_cautions(results.diagnostics)
    judged, learning = ranked(results), results.learning
    if len(judged) and len(doubtful := judged[~judged["reliable"].astype(bool)]):
        names = labels(results.tracks, doubtful)
        yield f"A numerical check failed for the route or waypoints of {names}."
    if len(learning):
        noisy = learning[["mig_mcse", "route_gain_mcse"]].max(axis=1) > _MOST_MCSE
        if doubted := int((noisy | ~learning["converged"].astype(bool)).sum()):
            yield (
                f"For {doubted:,} of {count(len(learning), 'journey')} on the learning curve, a "
                f"numerical check failed or the Monte Carlo error is above {_MOST_MCSE} bit (see "
                "learning.csv)."
            )


def _evidence(results: RouteTables) -> Iterator[str]:
    routes, judged, settings = results.routes, ranked(results), results.settings
    if len(unjudged := routes[routes["route_bits"].isna()]):
        yield f"Not judged, for want of two usable journeys: {labels(results.tracks, unjudged)}."
    if judged.empty:
        return
    if len(short := judged[judged["n_journeys"] < settings.last_flights]):
        yield (
            f"Judged on fewer than {settings.last_flights} journeys, so that a route is more "
            f"easily missed: {labels(results.tracks, short)}."
        )
    margin = (judged["route_bits"] - settings.route_threshold).abs() - 2 * judged["route_bits_mcse"]
    if len(close := judged[margin < _NEAR_BITS]):
        yield (
            f"The evidence for a route is within about {_NEAR_BITS:g} bits of the threshold, so "
            f"that the verdict could go either way, for {labels(results.tracks, close)}."
        )
    if len(pairs := judged[(judged["n_journeys"] == 2) & (judged["n_waypoints"] > 0)]):
        yield (
            "Two journeys leave little to resample, so stability says little about the waypoints "
            f"of {labels(results.tracks, pairs)}."
        )
    if shaky := int((results.waypoints["stability"] < 0.5).sum()):
        yield (
            f"{shaky:,} of {count(len(results.waypoints), 'waypoint')} recur{'s' * (shaky == 1)} "
            "in fewer than half of the resamples: do not match those to landmarks."
        )
    if (animals := judged["animal"].nunique()) < _FEW:
        yield f"With {count(animals, 'animal')}, the results may not hold for others."
    elif len(behind := results.summary["n_animals"]) and behind.min() < behind.max() / 2:
        yield (
            f"The learning curve rests on {span(behind)} animals, depending on the release. Part "
            "of its shape may come from which animals were released."
        )


def _outliers(results: RouteTables) -> Iterator[str]:
    """Single animals with an extreme trend, which the medians of the figures would hide."""
    if (control := results.controls.get("learning")) is None or control.details.empty:
        return
    extreme = defaultdict(list)
    for measure, own in control.details.groupby("measure", sort=False):
        for key in keys(own[drawn_in(own["slope"]) != own["slope"]]):
            extreme[label(results.tracks, key)].append(LABELS[str(measure)])
    for name, measures in extreme.items():
        yield (
            f"The trend of {name} in {listing(measures)} lies far from the other animals', and "
            "was drawn in towards them for the mean trends and tests. Look at its journeys."
        )


def _choices(results: RouteTables) -> Iterator[str]:
    settings = results.settings
    timed = settings.index == "time"
    timed_verdict = timed and settings.route_model == "published"
    unmerged = settings.waypoint_method == "information" and not settings.merge_waypoints
    faults = {
        "picks waypoints even for animals without a route": not settings.withhold_waypoints,
        "counts the start, the goal and each pick of a cluster": unmerged,
        "can take a habit of speed for a route": timed_verdict,
    }
    if all(faults.values()):
        yield "This is the published method. It {}, {}, and {}.".format(*faults)
    else:
        yield from (f"This method {fault}." for fault, applies in faults.items() if applies)
    if timed and not timed_verdict:
        yield "Journeys are indexed by time, so a habit of speed can pass for route gain."
    if settings.points != 100 and len(results.learning):
        points = "every fix" if settings.points == "all" else f"{settings.points} points a journey"
        yield (
            f"MIG and route gain use {points}, and cannot be compared with those at the usual 100 "
            "points. At fine resolutions, roughness swamps them."
        )
