"""Do animals share waypoints more than chance?"""

from itertools import combinations

import numpy as np
import pandas as pd

from pilotage.analyses.controls import record
from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.own_route import COMPANY
from pilotage.analyses.controls.placement import PLACES, SLIDING, Course, courses
from pilotage.analyses.controls.record import Control, effects, estimate, number
from pilotage.analyses.controls.statistics import PERMUTATIONS, Pairs, companies, pair_effects
from pilotage.inference.seeds import stream
from pilotage.paths.frame import RESOLUTION
from pilotage.paths.vectors import norm
from pilotage.settings import Settings

NAME, QUESTION = "shared_waypoints", "Do animals share waypoints more than chance?"
_METHODS = (
    f"Sharing of waypoints was the share of one animal's waypoints within {RESOLUTION:.0%} of the "
    f"beeline's length of another's, averaged over pairs (each animal with up to {COMPANY - 1} "
    f"others at its site). It was compared with {PERMUTATIONS:,} random placements (one-sided), in "
    f"which {SLIDING}. Its interval is a jackknife over animals."
)


def shared_waypoints(findings: Findings, settings: Settings) -> Control:
    """Whether waypoints coincide more often than the overlap of the routes explains."""
    found = courses(findings, settings)
    parts = [_share(company, settings.seed) for company in companies(found, COMPANY, settings.seed)]
    if not parts:
        answer = "Too few animals to tell: no site has two with waypoints away from the ends."
        return Control(NAME, QUESTION, "too few", answer)
    labels = {"measure": "shared", "comparison": "against waypoints slid along routes", "unit": "%"}
    rows = pair_effects(parts, (0, 100), labels)
    animals = rows[0]["n_animals"]
    verdict = record.judge(rows[0]["p"], animals)
    answer = (
        f"{record.opening(verdict, animals)} Among the {animals} animals with waypoints, "
        f"{estimate(rows[0], p='p')} of one animal's lay within {RESOLUTION:.0%} of the beeline's "
        f"length of another's, against {number(rows[0]['chance'])}% for waypoints placed at random "
        "on the same routes."
    ) + record.reservation(verdict, rows[0])
    details = pd.concat([part.by_animal() for part in parts], ignore_index=True)
    return Control(NAME, QUESTION, verdict, answer, _METHODS, effects(rows), details)


def _share(company: list[Course], seed: int) -> Pairs:
    slid = []
    for course in company:
        shifts = stream(seed, NAME, course.site, course.animal).integers(PLACES, size=PERMUTATIONS)
        slid.append(course.places[course.slid(np.r_[0, shifts]).T])
    values = []
    for one, other in combinations(slid, 2):
        near = norm(one[:, None] - other) < RESOLUTION * company[0].beeline
        values.append(50 * (near.any(axis=0).mean(axis=0) + near.any(axis=1).mean(axis=0)))
    return Pairs(company[0].site, [course.animal for course in company], np.column_stack(values))
