"""The words of the controls that ask whether each animal has a way of its own."""

from pilotage.analyses.controls.record import ControlResult
from pilotage.analyses.controls.statistics import PERMUTATIONS
from pilotage.report.controls.phrases import (
    REFITTING,
    doubts,
    estimate,
    number,
    opening,
    reservation,
)
from pilotage.report.controls.record import Words
from pilotage.settings import Settings


def own_route(found: ControlResult, settings: Settings) -> Words:
    """How often an animal's journeys matched each other better than another's."""
    question = "Is the route the animal's own?"
    if not found.rows:
        return Words(question, "Too few animals to tell: no site has two with repeated journeys.")
    row, details, about = found.rows[0], found.details, found.about
    answer = (
        f"{opening(found.verdict, row['n_animals'])} Of two animals' last journeys, those of "
        f"the same animal were the closer match in {estimate(row, p='p')} of comparisons, "
        f"against 50% by chance. Journeys typically lay {number(details['own_m'].median())} m from "
        f"the same animal's and {number(details['others_m'].median())} m from other animals'."
    )
    methods = (
        f"To test whether routes were individual, each animal's last {about['journeys']} journeys "
        f"were set beside those of up to {about['others']} others at its site, freed of loops and "
        "matched by the share of the distance travelled. For every two journeys of each of two "
        "animals, we asked whether pairing them by animal gave a smaller sum of squared distances "
        f"than pairing them crosswise. The share of such matches was compared with {PERMUTATIONS:,}"
        " permutations of journeys among animals, within their place in the order of release "
        "(one-sided); its interval is a jackknife over animals."
    )
    return Words(question, answer + reservation(found.verdict, row), methods)


def own_past(found: ControlResult, settings: Settings) -> Words:
    """The route gain that an animal's own past gave beyond another's."""
    question = "Does an animal's own past foretell its journeys better than another's?"
    if not found.rows:
        answer = "Too few animals to tell: no site has two with three usable journeys."
        return Words(question, answer)
    row, about = found.rows[0], found.about
    answer = (
        f"{opening(found.verdict, row['n_animals'])} Route gain changed by "
        f"{estimate(row, True, 'p')} when the two earlier journeys were the animal's own "
        "rather than another's."
    )
    answer += reservation(found.verdict, row) + doubts(found.details["reliable"])
    methods = (
        f"Within each animal's last {about['journeys']} journeys, route gain was computed again "
        f"with the two earlier journeys taken from each of up to {about['others']} other animals "
        f"at the site, by {REFITTING}. The advantage of its own was compared with "
        f"{PERMUTATIONS:,} random matchings of animals to pasts (one-sided); its interval is a "
        "jackknife over animals."
    )
    return Words(question, answer, methods)
