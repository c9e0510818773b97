"""Is the route the animal's own?

Take two journeys of each of two animals. They can be paired by animal, or crosswise. If the animals
share one route, each pairing is the closer one half the time, even where one animal is far more
precise than the other: the sign is that of (a1 - b1) . (a2 - b2), a product of two independent
symmetric vectors. That needs Euclidean distances. Nearest-neighbour distances, or merely comparing
distances within and between animals, mistake a difference in precision for a difference in route.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.record import ControlResult, judged
from pilotage.analyses.controls.statistics import (
    PERMUTATIONS,
    Pairs,
    companies,
    orders,
    pair_effects,
)
from pilotage.inference.seeds import stream
from pilotage.paths.distances import distances
from pilotage.paths.flights import Flights
from pilotage.paths.loops import direct_paths
from pilotage.paths.resampling import resample
from pilotage.settings import Settings

COMPANY = 32
_MOST_JOURNEYS = 8


def own_route(findings: Findings, settings: Settings) -> ControlResult:
    """How often an animal's last journeys match each other better than they match another's."""
    count = min(settings.last_flights, _MOST_JOURNEYS)
    latest = [flights[-count:] for flights in findings.flights if len(flights) > 1]
    parts = [
        _match(company, settings.seed) for company in companies(latest, COMPANY, settings.seed)
    ]
    if not parts:
        return ControlResult("too few")
    labels = {"measure": "matched", "comparison": "by animal against crosswise", "unit": "%"}
    rows = pair_effects([pairs for pairs, _ in parts], (0, 100), labels)
    details = pd.concat([each for _, each in parts], ignore_index=True)
    return judged(rows, details, journeys=count, others=COMPANY - 1)


def _match(company: list[Flights], seed: int) -> tuple[Pairs, pd.DataFrame]:
    site, names = company[0].site, [flights.animal for flights in company]
    paths = np.array([resample(path, 50) for flights in company for path in direct_paths(flights)])
    squares = squareform(pdist(paths.reshape(len(paths), -1), "sqeuclidean"))
    counts = np.array([len(flights) for flights in company])
    rng, slots = stream(seed, "own route", site, *names), []
    for back in range(counts.max()):  # which journey each animal holds, counted from its last
        present = np.flatnonzero(counts > back)
        slot = np.zeros((PERMUTATIONS + 1, len(company)), np.intp)
        slot[:, present] = (counts.cumsum() - 1 - back)[present][orders(rng, len(present))]
        slots.append(slot)
    a, b = np.triu_indices(len(company), 1)
    shared = np.minimum(counts[a], counts[b])
    wins = np.zeros((PERMUTATIONS + 1, len(a)))
    for (_, one), (back, other) in combinations(enumerate(slots), 2):
        own = squares[one, other]
        crosswise = squares[one[:, a], other[:, b]] + squares[one[:, b], other[:, a]]
        wins += np.sign(crosswise - (own[:, a] + own[:, b])) * (shared > back)
    pairs = Pairs(site, names, 50 + 100 * wins / (shared * (shared - 1)))
    owner = np.repeat(np.arange(len(company)), counts)
    apart = distances([xy for flights in company for xy in flights.xy], company[0].length)
    np.fill_diagonal(apart, np.nan)
    details = pairs.by_animal().assign(
        own_m=[np.nanmedian(apart[owner == i][:, owner == i]) for i in range(len(company))],
        others_m=[np.median(apart[owner == i][:, owner != i]) for i in range(len(company))],
    )
    return pairs, details
