"""The words of the controls that ask about places along the route."""

from typing import Any

from pilotage.analyses.controls.features import FLOOR
from pilotage.analyses.controls.fidelity import STRETCHES
from pilotage.analyses.controls.own_route import COMPANY
from pilotage.analyses.controls.record import ALPHA, ControlResult
from pilotage.analyses.controls.statistics import PERMUTATIONS
from pilotage.paths.frame import RESOLUTION
from pilotage.report.controls.phrases import estimate, number, opening, reservation
from pilotage.report.controls.record import Words
from pilotage.settings import Settings

_MOST_LISTED = 4
_SLIDING = (
    "each animal's waypoints were slid together along its own mean route, wrapping round at the "
    "ends to keep their spacing. Terminal waypoints, and the route within "
    f"{RESOLUTION:.0%} of the beeline's length from the start or goal, were left out"
)


def fidelity(found: ControlResult, settings: Settings) -> Words:
    """Where journeys lay closest together, at the sites with the clearest patterns."""
    question = "Is fidelity higher in some part of the route?"
    if not found.rows:
        return Words(question, "No animal has two usable journeys.")
    sentences = [opening(found.verdict, found.table["n_animals"].max())]
    sites = found.table.groupby("site")["p"].min().sort_values().index
    for site in sites[:_MOST_LISTED]:
        words = _spread([row for row in found.rows if row["site"] == site])
        sentences.append(f"At {site}, away {words}" if len(sites) > 1 else f"Away {words}")
    if len(sites) > _MOST_LISTED:
        sentences.append("The other sites are in the table.")
    methods = (
        f"Each animal's last {settings.last_flights} journeys were freed of loops and aligned by "
        "dynamic time warping, and their spread (the median distance between two of them) was "
        "averaged in each tenth of the route. Because journeys must converge at both ends, the "
        "first and last tenths were not tested, and the others only for two patterns that this "
        "cannot produce: a difference between the halves of the route, and a tenth narrower than "
        "both an earlier and a later one (paired t tests on logarithms, with the animal as the "
        "unit and Holm's adjustment over tenths, patterns and sites)."
    )
    return Words(question, " ".join(sentences), methods)


def _spread(rows: list[Any]) -> str:
    inner, halves = sorted(rows[1 : STRETCHES - 1], key=lambda r: r["estimate"]), rows[STRETCHES]
    words = (
        f"from the ends, journeys lay closest together at {inner[0]['comparison']} of the route, "
        f"{estimate(inner[0])}, and furthest apart at {inner[-1]['comparison']}, "
        f"{estimate(inner[-1])}. The second half was {estimate(halves, p='p_adjusted')} as wide as "
        "the first."
    )
    if rows[-1] is halves:
        return words
    if rows[-1]["p_adjusted"] < ALPHA:
        narrow, flanks = rows[-1]["comparison"].split(" against ")
        ratio = estimate(rows[-1], p="p_adjusted")
        return f"{words} The route narrowed at {narrow}, to {ratio} its width at {flanks}."
    return f"{words} No stretch was clearly narrower than both an earlier and a later one."


def shared_waypoints(found: ControlResult, settings: Settings) -> Words:
    """The share of waypoints that animals had in common, beside that by chance."""
    question = "Do animals share waypoints more than chance?"
    if not found.rows:
        answer = "Too few animals to tell: no site has two with waypoints away from the ends."
        return Words(question, answer)
    row = found.rows[0]
    answer = (
        f"{opening(found.verdict, row['n_animals'])} Among the {row['n_animals']} animals with "
        f"waypoints, {estimate(row, p='p')} of one animal's lay within {RESOLUTION:.0%} of the "
        f"beeline's length of another's, against {number(row['chance'])}% for waypoints placed at "
        "random on the same routes."
    )
    methods = (
        f"Sharing of waypoints was the share of one animal's waypoints within {RESOLUTION:.0%} of "
        "the beeline's length of another's, averaged over pairs (each animal with up to "
        f"{COMPANY - 1} others at its site). It was compared with {PERMUTATIONS:,} random "
        f"placements (one-sided), in which {_SLIDING}. Its interval is a jackknife over animals."
    )
    return Words(question, answer + reservation(found.verdict, row), methods)


def features(found: ControlResult, settings: Settings) -> Words:
    """How near waypoints lay to all the features, and to each kind."""
    question = "Do waypoints lie nearer than chance to the features?"
    if not found.rows:
        answer = "Too few animals to tell: none has waypoints away from the ends, near features."
        return Words(question, answer)
    overall, *kinds = found.rows
    every = found.details[found.details["features"] == overall["comparison"]]
    answer = (
        f"{opening(found.verdict, overall['n_animals'])} Waypoints ({len(every)}) lay "
        f"{estimate(overall, p='p')} as far from the nearest feature as other places on the same "
        f"routes: a median of {number(every['distance_m'].median())} m against "
        f"{number(every['chance_m'].median())} m."
    )
    if clear := [row for row in kinds if row["p_adjusted"] < ALPHA]:
        parts = (f"{row['comparison']}, {estimate(row, p='p_adjusted')}" for row in clear)
        answer += f" By kind, they lay nearer than chance to {'; '.join(parts)}."
    elif kinds:
        answer += " No one kind of feature was clearly nearer than chance."
    methods = (
        "The distance from each waypoint's place on the mean route to the nearest feature (zero "
        f"within a polygon), plus {FLOOR:.0%} of the beeline's length, was averaged geometrically "
        f"within and then over animals. It was compared with {PERMUTATIONS:,} random placements "
        f"(one-sided), in which {_SLIDING}. All animals at a site were given the same shift, so "
        "that shared waypoints did not count as independent. The interval of the ratio spans 1.96 "
        "standard deviations of the placements on either side, on the log scale."
    )
    return Words(question, answer, methods)
