"""Does route gain rise more than in shuffled orders of the same flights?

The true order and an animal's few shuffled ones are exchangeable if nothing is learnt. Drawing one
of them for each animal therefore gives an exact test with far more orders than were fitted. The
test is on each slope's rank among the animal's own, since one wild flight can make a huge slope.
"""

from functools import cache

import numpy as np
import pandas as pd

from pilotage.analyses.controls.findings import KEYS, Findings
from pilotage.analyses.controls.learning import SHUFFLED
from pilotage.analyses.controls.measures import ROUTE_GAIN, slope_weights
from pilotage.analyses.controls.record import ControlResult, judged
from pilotage.analyses.controls.refits import Refit, as_outcome, route_gain
from pilotage.analyses.controls.statistics import PERMUTATIONS, drawn_in, mean_effect, permutation_p
from pilotage.analyses.outcome import Outcome
from pilotage.inference.seeds import stream
from pilotage.paths.flights import Flights
from pilotage.settings import Settings

NAME = "shuffled_order"


def plan(findings: Findings, settings: Settings) -> list[Refit]:
    """The animals whose series of route gains is long enough for `measures.trends`."""
    enough = [flights for flights in findings.flights if len(flights) > 3]
    least = np.median([len(flights) - 2 for flights in enough] or [0]) / 2
    return [
        Refit(flights.site, flights.animal, "shuffles", shuffle, (flights, settings.shuffles))
        for flights in enough
        if len(flights) - 2 >= least
    ]


def shuffle(flights: Flights, count: int, settings: Settings) -> Outcome:
    """The slope of route gain in the true order (0) and in ``count`` random ones."""
    rng, rows = stream(settings.seed, NAME, flights.site, flights.animal), []
    gain = cache(lambda *window: route_gain(flights[list(window)], settings))
    for k in range(count + 1):
        order = rng.permutation(len(flights)) if k else np.arange(len(flights))
        scores = [gain(*sorted(order[i - 2 : i]), order[i]) for i in range(2, len(order))]
        bits, reliable = zip(*scores, strict=True)
        rows.append((k, slope_weights(flights.releases[2:]) @ bits, all(reliable)))
    return as_outcome(slopes=pd.DataFrame(rows, columns=["order", "slope", "reliable"]))


def conclude(
    findings: Findings, done: dict[str, pd.DataFrame], settings: Settings
) -> ControlResult:
    """Compare the mean slope with those of random combinations of the animals' orders."""
    if not done:
        return ControlResult("too few")
    slopes = done["slopes"]
    true, total = slopes[slopes["order"] == 0], np.zeros((PERMUTATIONS + 1, 2))
    sites = true["animal"].value_counts()
    for (site, animal), own in slopes.groupby(KEYS):
        rng = stream(settings.seed, NAME, "combinations", str(site), str(animal))
        chosen = np.r_[0, rng.integers(len(own), size=PERMUTATIONS)]
        values = np.column_stack([own["slope"], own["slope"].rank()])
        total += values[chosen] / sites[animal] / len(sites)
    row = ROUTE_GAIN.describe(mean_effect(drawn_in(true["slope"]), true["animal"]))
    row |= {"comparison": SHUFFLED, "chance": 0.0, "p": permutation_p(total[:, 1])}
    return judged([row], slopes, shuffled_range=np.quantile(total[1:, 0], [0.025, 0.975]))
