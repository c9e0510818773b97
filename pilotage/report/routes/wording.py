"""What a study of routes found, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from pilotage.report.controls.record import Control
from pilotage.report.prose import count, figures, metres, number, sentences, span
from pilotage.report.results import RouteTables, keys, labels, ranked
from pilotage.report.tracks import wording as track_wording

_STABLE = 0.8


def findings(results: RouteTables) -> list[str]:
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


def _gist(control: Control) -> str:
    """A question, and its answer as far as the first estimate.

    A yes keeps every caveat, and a comparison of groups every difference that is still possible.
    """
    if control.verdict == "yes" or control.name == "groups":
        return f"{control.question} {control.answer}"
    said = sentences(control.answer)
    last = next((i for i, sentence in enumerate(said) if "95%" in sentence), len(said))
    return " ".join([control.question, *said[: last + 1]])


def unit(results: RouteTables) -> tuple[str, str]:
    """What has one route and one learning curve, in the singular and the plural."""
    if results.routes["animal"].is_unique:
        return "animal", "animals"
    return "pair of animal and site", "pairs of animal and site"


def _bits(values: pd.Series) -> str:
    return f"{span(values, lambda bits: number(bits, 1))} bits"


def _routes(results: RouteTables) -> Iterator[str]:
    judged, settings = ranked(results), results.settings
    if judged.empty:
        return
    found, without = judged[judged["has_route"]], judged[~judged["has_route"]]
    last = span(judged["n_journeys"].clip(upper=settings.last_flights))
    if len(judged) == 1:
        name = labels(results.tracks, judged)
        verdict = f"{'A' if len(found) else 'No'} habitual route was found for {name}"
    else:
        share = f"{len(found) or 'none'} of {count(len(judged), *unit(results))}"
        names = f" ({labels(results.tracks, found)})" * (0 < len(found) < min(len(judged), 7))
        verdict = f"A habitual route was found for {share}{names}"
    yield (
        f"{verdict}, judged on the last {last} journeys. The evidence is "
        f"{_bits((found if len(found) else judged)['route_bits'])}, against a threshold of "
        f"{settings.route_threshold:g} (Monte Carlo error at most "
        f"{figures(judged['route_bits_mcse'].max(), 1)})."
    )
    if len(without):
        names = labels(results.tracks, without)
        who = f"None was found for {names} ({_bits(without['route_bits'])}). "
        yield who * bool(len(found)) + (
            "An animal without a route may vary from journey to journey, or keep to the straight "
            "line, where a habit leaves no trace."
        )


def _waypoints(results: RouteTables) -> Iterator[str]:
    judged, waypoints = ranked(results), results.waypoints
    everyone = not results.settings.withhold_waypoints
    numbers = judged.loc[judged["has_route"] | everyone, "n_waypoints"]
    if numbers.empty:
        return
    if waypoints.empty:
        yield "No waypoint was found on any route."
        return
    who = "Animals have" if everyone else "Routes have"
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


def _learning(results: RouteTables) -> Iterator[str]:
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

    units = unit(results)[1] if learning["animal"].nunique() > 1 else "sites"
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
