"""The words of the controls that ask whether animals learn."""

from pilotage.analyses.controls.learning import SHUFFLED, TREND, improvements
from pilotage.analyses.controls.record import FEW_ANIMALS, ControlResult
from pilotage.analyses.controls.statistics import PERMUTATIONS
from pilotage.report.controls.phrases import (
    LABELS,
    REFITTING,
    doubts,
    estimate,
    number,
    opening,
    reservation,
)
from pilotage.report.controls.record import Words
from pilotage.report.prose import listing, p_value
from pilotage.settings import Settings

SLOPES = (
    "For each animal, route gain, marginal information gain (MIG), the logarithm of the mean "
    "nearest-neighbour distance from its previous journey, and efficiency (beeline over distance "
    "travelled) were regressed on release number; series under half the median length were "
    "left out. Route gain and MIG begin at the third journey, and distance at the second. Distance "
    "and efficiency are those of whole journeys, loops included. Among six animals or more, all "
    "taken together, the most extreme value on either side was winsorised if it lay beyond "
    "Tukey's outer fence (3 interquartile ranges outside the quartiles)."
)


def learning(found: ControlResult, settings: Settings) -> Words:
    """Which measures changed clearly, and every mean trend."""
    question = "Is there learning?"
    if not found.rows:
        return Words(question, "No animal has two usable journeys.")
    trends = [row for row in found.rows if row["comparison"] == TREND]
    shuffled = [row for row in found.rows if row["comparison"] == SHUFFLED]
    animals, clear = max(row["n_animals"] for row in trends), improvements(trends)
    sentences = [opening(found.verdict, animals)]
    for improved, words in ((True, "improved"), (False, "got worse")):
        if names := [LABELS[name] for name, better in clear.items() if better == improved]:
            sentences.append(f"Over {animals} animals, {listing(names)} {words}.")
    changes = (f"{LABELS[row['measure']]} {estimate(row, True, 'p_adjusted')}" for row in trends)
    sentences.append(f"Mean trends: {'; '.join(changes)}.")
    against = (f"{p_value(row['p'])} for {LABELS[row['measure']]}" for row in shuffled)
    sentences.append(f"Against shuffled orders of the same journeys, {listing(against)}.")
    if clear and animals < FEW_ANIMALS:
        sentences.append("With so few animals, the intervals lean on normally distributed slopes.")
    methods = (
        f"{SLOPES} The mean slope was tested against zero with the animal as the unit (two-sided t "
        "tests, with Holm's adjustment over the measures). The trends in distance and efficiency "
        f"were also compared with those of {PERMUTATIONS:,} random orders of each animal's "
        "journeys, with the distances measured anew for each order (one-sided)."
    )
    return Words(question, " ".join(sentences), methods)


def shuffled_order(found: ControlResult, settings: Settings) -> Words:
    """The trend in route gain, beside those of shuffled orders."""
    question = "Does route gain rise more than in shuffled orders?"
    if not found.rows:
        return Words(question, "No animal has four usable journeys.")
    row = found.rows[0]
    low, high = (number(value, True) for value in found.about["shuffled_range"])
    answer = (
        f"{opening(found.verdict, row['n_animals'])} Route gain changed by {estimate(row, True)}, "
        f"where 95% of shuffled orders gave {low} to {high} (by ranks, {p_value(row['p'])})."
    )
    answer += reservation(found.verdict, row) + doubts(found.details["reliable"])
    methods = (
        f"Route gain was computed anew, by {REFITTING}, for {settings.shuffles} random orders of "
        "each animal's journeys, so that the null distribution kept the overlap of successive "
        "windows. Each animal's slope was ranked among its shuffled ones, and the mean rank was "
        f"compared with {PERMUTATIONS:,} random combinations of the animals' orders (one-sided)."
    )
    return Words(question, answer, methods)
