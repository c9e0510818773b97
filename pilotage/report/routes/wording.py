"""A study of routes in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from pilotage.analyses.controls.measures import MEASURES
from pilotage.analyses.controls.record import Control
from pilotage.analyses.prose import count, figures, listing, metres, number, sentences, span
from pilotage.report.fits.wording import failure_cautions, fit_cautions
from pilotage.report.results import Routes, keys, label, ranked
from pilotage.report.tracks import wording as track_wording

_MOST_MCSE, _NEAR_BITS, _FEW, _STABLE = 0.5, 2.0, 5, 0.8
_CROWD, _FAR_SD = 8, 6


def findings(results: Routes) -> list[str]:
    """What was found, with its uncertainty."""
    settings = results.settings
    asked = {"groups": bool(settings.by), "features": bool(settings.features)}
    asked |= dict.fromkeys(settings.controls.split(","), True)
    answers = [
        _gist(c) for c in results.controls.values() if c.verdict != "too few" or asked.get(c.name)
    ]
    sites = results.tracks.sites.query("n_usable > 0")["site"]
    unnamed = len(sites) > 1 and sites.str.fullmatch(r"site\d+").any()
    return [
        f"The study has {track_wording.scope(results.tracks)}.",
        *(track_wording.ends(results.tracks) if unnamed else []),
        *_routes(results),
        *_waypoints(results),
        *_learning(results),
        *answers,
    ]


def cautions(results: Routes) -> list[str]:
    """Anything that should stop a reader from trusting the findings."""
    return [
        *_computation(results),
        *track_wording.cautions(results.tracks),
        *_evidence(results),
        *_outliers(results),
        *_choices(results),
    ]


def _gist(control: Control) -> str:
    """A question, and its answer as far as the first estimate.

    A yes keeps every caveat, and a comparison of groups every difference that is still possible.
    """
    if control.verdict == "yes" or control.name == "groups":
        return f"{control.question} {control.answer}"
    said = sentences(control.answer)
    last = next((i for i, sentence in enumerate(said) if "95%" in sentence), len(said))
    return " ".join([control.question, *said[: last + 1]])


def _names(results: Routes, table: pd.DataFrame) -> str:
    return listing(label(results.tracks, key) for key in keys(table))


def _animals(results: Routes, n: int) -> str:
    """A count of rows of routes.csv, where one animal may stand at several sites."""
    if results.routes["animal"].is_unique:
        return count(n, "animal")
    return count(n, "pair of animal and site", "pairs of animal and site")


def _bits(values: pd.Series) -> str:
    return f"{span(values, lambda bits: number(bits, 1))} bits"


def _routes(results: Routes) -> Iterator[str]:
    judged, settings = ranked(results), results.settings
    if judged.empty:
        return
    found, without = judged[judged["has_route"]], judged[~judged["has_route"]]
    last = span(judged["n_journeys"].clip(upper=settings.last_flights))
    if len(judged) == 1:
        verdict = (
            f"{'A' if len(found) else 'No'} habitual route was found for {_names(results, judged)}"
        )
    else:
        share = f"{len(found) or 'none'} of {_animals(results, len(judged))}"
        names = f" ({_names(results, found)})" * (0 < len(found) < min(len(judged), 7))
        verdict = f"A habitual route was found for {share}{names}"
    yield (
        f"{verdict}, judged on the last {last} journeys. The evidence is "
        f"{_bits((found if len(found) else judged)['route_bits'])}, against a threshold of "
        f"{settings.route_threshold:g} (Monte Carlo error at most "
        f"{figures(judged['route_bits_mcse'].max(), 1)})."
    )
    if len(without):
        who = f"None was found for {_names(results, without)} ({_bits(without['route_bits'])}). "
        yield who * bool(len(found)) + (
            "An animal without a route may vary from journey to journey, or keep to the straight "
            "line, where a habit leaves no trace."
        )


def _waypoints(results: Routes) -> Iterator[str]:
    judged, waypoints, published = ranked(results), results.waypoints, results.settings.published
    numbers = judged.loc[judged["has_route"] | published, "n_waypoints"]
    if numbers.empty:
        return
    if waypoints.empty:
        yield "No waypoint was found on any route."
        return
    who = "Animals have" if published else "Routes have"
    many = f"{who} a median of {numbers.median():g} waypoints (range {span(numbers)})"
    many = many if numbers.nunique() > 1 else f"{who} {count(int(numbers.max()), 'waypoint')} each"
    many = many if len(numbers) > 1 else f"The route has {count(len(waypoints), 'waypoint')}"
    terminal, stable = int(waypoints["terminal"].sum()), (waypoints["stability"] >= _STABLE).sum()
    what = "turn" if results.settings.waypoint_method == "turns" else "are best predicted"
    yield (
        f"{many}; {stable:,} of {len(waypoints):,} recurred in at least {_STABLE:.0%} of "
        f"resamples{f' and {terminal:,} lay at the start or goal' * bool(terminal)}. The median "
        f"uncertainty of position is {metres(waypoints['uncertainty_m'].median())}. They mark "
        f"where journeys {what}, which need not be where a landmark stands."
    )


def _learning(results: Routes) -> Iterator[str]:
    learning = results.learning
    if learning.empty:
        yield "There is no learning curve: it needs three usable journeys by one animal."
        return
    releases = sorted(learning["release"].unique())
    third = max(round(len(releases) / 3), 1)
    stages = [
        learning[learning["release"].isin(part)] for part in (releases[:third], releases[-third:])
    ]
    stages = stages[: len(releases)]

    def course(measure: str) -> str:
        return " and ".join(_stage(stage, measure) for stage in stages)

    units = "animals" if learning["animal"].nunique() > 1 else "sites"
    over = f"median and quartiles over {units}" if len(keys(learning)) > 1 else "median"
    yield (
        "Route gain, the evidence that a journey follows the route of the two before it, is "
        f"{course('route_gain_bits')} ({over})."
    )
    yield (
        f"The marginal information gain (MIG) of Mann et al. is {course('mig_bits')}. MIG above "
        "zero does not show a route, since earlier journeys also teach how variable the next will "
        "be."
    ) + (
        " MIG below zero means that they misled, as when a smooth journey follows two rough ones."
    ) * any(stage["mig_bits"].median() < 0 for stage in stages)


def _stage(rows: pd.DataFrame, measure: str) -> str:
    each = rows.groupby(["site", "animal"])[measure].median()
    low, median, high = (number(value, 1) for value in each.quantile([0.25, 0.5, 0.75]))
    quartiles = f" ({low} to {high})" if len(each) > 1 else ""
    plural = "s" * (rows["release"].nunique() > 1)
    return f"{median} bits{quartiles} at release{plural} {span(rows['release'])}"


def _computation(results: Routes) -> Iterator[str]:
    yield from failure_cautions(results.failures)
    yield from fit_cautions(results.diagnostics)
    judged, learning = ranked(results), results.learning
    if len(judged) and len(doubtful := judged[~judged["reliable"].astype(bool)]):
        yield f"A numerical check failed for the route or waypoints of {_names(results, doubtful)}."
    if len(learning):
        noisy = learning[["mig_mcse", "route_gain_mcse"]].max(axis=1) > _MOST_MCSE
        if doubted := int((noisy | ~learning["converged"].astype(bool)).sum()):
            yield (
                f"For {doubted:,} of {count(len(learning), 'journey')} on the learning curve, a "
                f"numerical check failed or the Monte Carlo error is above {_MOST_MCSE} bit (see "
                "learning.csv)."
            )


def _evidence(results: Routes) -> Iterator[str]:
    routes, judged, settings = results.routes, ranked(results), results.settings
    if len(unjudged := routes[routes["route_bits"].isna()]):
        yield f"Not judged, for want of two usable journeys: {_names(results, unjudged)}."
    if judged.empty:
        return
    if len(short := judged[judged["n_journeys"] < settings.last_flights]):
        yield (
            f"Judged on fewer than {settings.last_flights} journeys, so that a route is more "
            f"easily missed: {_names(results, short)}."
        )
    margin = (judged["route_bits"] - settings.route_threshold).abs() - 2 * judged["route_bits_mcse"]
    if len(close := judged[margin < _NEAR_BITS]):
        yield (
            f"The evidence for a route is within about {_NEAR_BITS:g} bits of the threshold, so "
            f"that the verdict could go either way, for {_names(results, close)}."
        )
    if len(pairs := judged[(judged["n_journeys"] == 2) & (judged["n_waypoints"] > 0)]):
        yield (
            "Two journeys leave little to resample, so stability says little about the waypoints "
            f"of {_names(results, pairs)}."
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


def _outliers(results: Routes) -> Iterator[str]:
    """Single animals that sway a mean trend, which the medians of the figures would hide."""
    if (control := results.controls.get("learning")) is None or control.details.empty:
        return
    swayed = defaultdict(list)
    for measure, own in control.details.groupby("measure", sort=False):
        odd = (own["slope"] - own["slope"].mean()).abs().idxmax()
        slope, rest = own["slope"][odd], own["slope"].drop(odd)
        if len(own) >= _CROWD and abs(slope - rest.mean()) > _FAR_SD * rest.std():
            swayed[_names(results, own.loc[[odd]])].append(MEASURES[str(measure)].label)
    for name, measures in swayed.items():
        yield (
            f"The trend of {name} in {listing(measures)} is over {_FAR_SD} standard deviations "
            "from the other animals'. It pulls the mean trends and widens their intervals: look at "
            "its journeys."
        )


def _choices(results: Routes) -> Iterator[str]:
    settings = results.settings
    if settings.published:
        yield (
            "This is the published method. It picks waypoints even for animals without a route, "
            "counts the start, the goal and each pick of a cluster, and can take a habit of speed "
            "for a route."
        )
    elif settings.index == "time":
        yield "Journeys are indexed by time, so a habit of speed can pass for route gain."
    if settings.points != 100 and len(results.learning):
        points = "every fix" if settings.points == "all" else f"{settings.points} points a journey"
        yield (
            f"MIG and route gain use {points}, and cannot be compared with those at the usual 100 "
            "points. At fine resolutions, roughness swamps them."
        )
