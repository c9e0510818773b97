"""Do waypoints lie nearer than chance to features of the landscape?

Twenty animals that turn at one church are one coincidence, not twenty. So all the animals of a site
slide their waypoints by the same share of their routes, and whatever they share stays shared.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import shapely

from pilotage.analyses.controls.findings import KEYS, Findings
from pilotage.analyses.controls.placement import PLACES, Course, courses
from pilotage.analyses.controls.record import ControlResult, judged
from pilotage.analyses.controls.statistics import PERMUTATIONS, holm, permutation_p
from pilotage.data.features import read_features
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.inference.seeds import stream
from pilotage.settings import Settings

EVERY = "all features"
FLOOR = 0.01  # of the beeline: about the error of a waypoint, so nearer than this is no better
_RANGE = 2  # beelines from the beeline, beyond which a feature is not at that site
_MOST_KINDS = 50

type Landscape = dict[str, dict[str, shapely.STRtree]]


def landscape(tracks: Tracks, settings: Settings) -> Landscape:
    """The features about each site, on its plane: by kind, starting with `EVERY`, then by site."""
    if settings.features is None:
        if settings.features_by:
            raise InputError("features_by names a property of the features: give features too")
        return {}
    table = read_features(settings.features, planar=tracks.planar)
    shapes = table["geometry"].to_numpy()
    kinds = np.array(["points", "lines", "polygons"])[shapely.get_dimensions(shapes)]
    if (name := settings.features_by) is not None:
        if not any(name in own for own in table["properties"]):
            known = sorted({key for own in table["properties"] for key in own})[:30]
            raise InputError(f"no feature has the property {name!r}; they have {known}")
        values = [own.get(name) for own in table["properties"]]
        kinds = np.array(["" if value in (None, "") else f"{name} = {value}" for value in values])
    found: Landscape = defaultdict(dict)
    for site in tracks.sites[tracks.sites["beeline_m"] > 0].to_dict("records"):
        placed = shapely.transform(shapes, lambda xy, own=site: tracks.to_plane(own["site"], *xy.T))
        ends = [[site[f"{end}_x"], site[f"{end}_y"]] for end in ("start", "goal")]
        near = shapely.dwithin(placed, shapely.linestrings(ends), _RANGE * site["beeline_m"])
        # A polygon about the far side of the Earth would seem to ring the site.
        if not tracks.planar:
            near &= shapely.dwithin(shapely.extract_unique_points(placed), shapely.Point(0, 0), 1e7)
        for kind in [EVERY, *sorted(set(kinds[near]) - {""})] if near.any() else []:
            chosen = near & ((kinds == kind) | (kind == EVERY))
            found[str(kind)][site["site"]] = shapely.STRtree(placed[chosen])
    if not found:
        order = "x, y" if tracks.planar else "longitude, latitude"
        raise InputError(
            f"no feature in {settings.features} is near any site: are its coordinates {order}?"
        )
    if len(found) > _MOST_KINDS + 1:
        raise InputError(f"the property {name!r} has more than {_MOST_KINDS} values to test")
    return dict(found) if name or len(found) > 2 else {EVERY: found[EVERY]}


def features(findings: Findings, settings: Settings) -> ControlResult | None:
    """How far waypoints lie from the nearest feature, as a multiple of what chance would give."""
    kinds = landscape(findings.tracks, settings)
    if not kinds:
        return None
    found = courses(findings, settings)
    tests = [
        _test(kind, here, trees, settings.seed)
        for kind, trees in kinds.items()
        if (here := [course for course in found if course.site in trees])
    ]
    if not tests:
        return ControlResult("too few")
    rows, details = [row for row, _ in tests], pd.concat([d for _, d in tests], ignore_index=True)
    for row, adjusted in zip(rows[1:], holm([row["p"] for row in rows[1:]]), strict=True):
        row["p_adjusted"] = adjusted
    return judged(rows, details)


def _test(
    kind: str, here: list[Course], trees: dict[str, shapely.STRtree], seed: int
) -> tuple[dict[str, Any], pd.DataFrame]:
    total, details = np.zeros(PERMUTATIONS + 1), []
    for course in here:
        points = shapely.points(np.vstack([course.places, course.waypoints[["x", "y"]]]))
        _, metres = trees[course.site].query_nearest(points, None, True, all_matches=False)
        shifts = stream(seed, "features", course.site).integers(PLACES, size=PERMUTATIONS)
        logs = np.log(metres[:PLACES] + FLOOR * course.beeline)
        total += (logs[course.slid(np.r_[0, shifts])].mean(axis=1) - logs.mean()) / len(here)
        details.append(
            course.waypoints[[*KEYS, "rank"]].assign(
                features=kind, distance_m=metres[PLACES:], chance_m=np.median(metres[:PLACES])
            )
        )
    ratio, lower, upper = np.exp(total[0] + np.array([0, -1.96, 1.96]) * total[1:].std())
    row = {"measure": "distance", "comparison": kind, "unit": "times", "chance": 1}
    row |= {"estimate": ratio, "lower": lower, "upper": upper, "p": permutation_p(-total)}
    return row | {"n_animals": len({course.animal for course in here})}, pd.concat(details)
