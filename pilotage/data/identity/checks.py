"""Signs that the order of releases, the x axis of the main result, would be wrong."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pilotage.data.fields.dates import DAY, ROLLOVER, spelled_day
from pilotage.data.grouping import grouped
from pilotage.data.identity.places import Given
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem


def check_study(journeys: list[Journey], timed_order: set[Journey]) -> list[Problem]:
    """Clashes and impossible dates. `timed_order` had no release number given."""
    problems: list[Problem] = []
    numbered = (journey for journey in journeys if journey.release is not None)
    for group in grouped(numbered, lambda journey: (journey.site, journey.animal)).values():
        usable = [journey for journey in group if not journey.reason]
        dated = sorted((j for j in usable if not np.isnan(j.began)), key=lambda j: j.began)
        problems += [*_clashes(usable), *_against_time(dated, timed_order)]
    return [*problems, *_rollovers(journeys, timed_order), *_lone_sites(journeys)]


def check_places(
    places: dict[str, Given], journeys: list[Journey], table: str
) -> Iterator[Problem]:
    """Given places that fit no site, or that cannot have been meant for all."""
    sites = grouped((j for j in journeys if j.site), lambda journey: journey.site)
    for name in places:
        if name and name not in sites:
            yield Problem(table, None, f"no track belongs to the site {name!r}")
    lost = [
        name for name, own in sites.items() if name not in places and all(j.reason for j in own)
    ]
    if places[""].start and lost and len(sites) > 1:
        cause = (
            f"--start applies to every site, and leaves {lost[0]} no journey; give --goal alone, "
            "or each site's start with --sites"
        )
        yield Problem("", None, cause)


def _clashes(journeys: list[Journey]) -> Iterator[Problem]:
    for release, (first, *others) in grouped(journeys, lambda journey: journey.release).items():
        for other in others:
            yield other.problem(
                f"claims release {release} of {other.animal} at {other.site}, and so does "
                f"{first.where()}; renumber or remove one of the two",
                fatal=True,
            )


def _against_time(dated: list[Journey], timed_order: set[Journey]) -> Iterator[Problem]:
    for earlier, later in pairwise(dated):
        if earlier.began < later.began < earlier.ended:
            yield later.problem(
                f"overlaps {earlier.where()} in time, yet both are taken for {later.animal}: it is "
                "the same journey twice, or another animal's (see --pattern and --columns)",
                fatal=later in timed_order,
            )
        elif earlier.began < later.began and (later.release or 0) < (earlier.release or 0):
            yield later.problem(
                f"release {later.release} is dated after release {earlier.release} "
                f"({earlier.where()}); the numbers are followed, not the dates"
            )


def _rollovers(journeys: list[Journey], timed_order: set[Journey]) -> Iterator[Problem]:
    dated = sorted((j for j in journeys if not np.isnan(j.began)), key=lambda j: j.began)
    for n, (before, after) in enumerate(pairwise(dated), 1):
        if abs(after.began - before.began - ROLLOVER) > 730 * DAY:
            continue
        early, late = dated[:n], dated[n:]
        both = {j.animal for j in early} & {j.animal for j in late}
        odd, other = (early, after) if len(early) <= len(late) else (late, before)
        for journey in odd:
            yield journey.problem(
                f"dated {spelled_day(journey.began)}, about 1,024 weeks from {other.where()} "
                f"({spelled_day(other.began)}): a GPS week rollover; move the dates by 7,168 days, "
                "or number the releases with --pattern",
                fatal=journey in timed_order and journey.animal in both,
            )


def _lone_sites(journeys: list[Journey]) -> Iterator[Problem]:
    sites = grouped((j for j in journeys if j.site), lambda journey: journey.site)
    for name, (journey, *others) in sites.items():
        if len(sites) > 1 and not others and "site" not in journey.labels:
            yield journey.problem(
                f"no other track shares its start and goal, so it is a site of its own, {name}, "
                "and not a release at any other; if that is wrong, give --start or --sites"
            )
