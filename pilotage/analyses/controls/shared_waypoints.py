"""Do animals share waypoints more than chance?"""

from itertools import combinations

import numpy as np
import pandas as pd

from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.own_route import COMPANY
from pilotage.analyses.controls.placement import PLACES, Course, courses
from pilotage.analyses.controls.record import ControlResult, judged
from pilotage.analyses.controls.statistics import PERMUTATIONS, Pairs, companies, pair_effects
from pilotage.inference.seeds import stream
from pilotage.paths.frame import RESOLUTION
from pilotage.paths.vectors import norm
from pilotage.settings import Settings

NAME = "shared_waypoints"


def shared_waypoints(findings: Findings, settings: Settings) -> ControlResult:
    """Whether waypoints coincide more often than the overlap of the routes explains."""
    found = courses(findings, settings)
    parts = [_share(company, settings.seed) for company in companies(found, COMPANY, settings.seed)]
    if not parts:
        return ControlResult("too few")
    labels = {"measure": "shared", "comparison": "against waypoints slid along routes", "unit": "%"}
    rows = pair_effects(parts, (0, 100), labels)
    details = pd.concat([part.by_animal() for part in parts], ignore_index=True)
    return judged(rows, details)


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
