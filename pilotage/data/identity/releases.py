"""Each journey's place in its animal's order of releases."""

import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from pilotage.data.fields.dates import midnight
from pilotage.data.io.files import YEAR_LAST, natural, series, shape, stem
from pilotage.data.journeys import Journey, grouped
from pilotage.data.problems import Problem


def place_unread(journeys: list[Journey]) -> list[Problem]:
    """Give a file that could not be used the site of its neighbours, where they agree on one."""
    placed = [journey for journey in journeys if journey.site]
    by_animal = grouped(placed, lambda journey: journey.animal)
    by_series = grouped(placed, lambda journey: (journey.animal, series(journey.source)))
    problems = []
    for journey in journeys:
        if not (journey.site or journey.elsewhere) and journey.animal in by_animal:
            kin = by_series.get((journey.animal, series(journey.source)), [])
            if not kin and (journey.release is not None or not np.isnan(journey.began)):
                kin = by_animal[journey.animal]
            if len({other.site for other in kin}) > 1:
                row = sorted([journey, *kin], key=_by_name)
                at = row.index(journey)
                kin = row[max(at - 1, 0) : at] + row[at + 1 : at + 2]
            if len(sites := {other.site for other in kin}) == 1:
                journey.site = sites.pop()
            elif sites and journey.release is None:
                cause = (
                    f"could belong to {' or '.join(sorted(sites))}, and is counted as a release at "
                    "neither; number the releases with --pattern"
                )
                problems.append(journey.problem(cause))
    return problems


def number_releases(journeys: list[Journey], date_order: str | None) -> list[Problem]:
    """Number the journeys of each animal at each site: by time, else by file name."""
    problems = []
    placed = (journey for journey in journeys if journey.site)
    for found in grouped(placed, lambda journey: (journey.site, journey.animal)).values():
        group = _without_strays(found)
        unnumbered = [journey for journey in group if journey.release is None]
        if len(unnumbered) < len(group):
            cause = "has no release number, although the animal's other journeys have"
            problems += [j.problem(cause, fatal=True) for j in unnumbered if not j.reason]
            continue
        by_name, *rivals = _name_orders(group, date_order)
        dated = [journey for journey in by_name if not np.isnan(journey.began)]
        if not dated and (rival := next((own for own in rivals if own != by_name), None)):
            moved = next(a for a, b in zip(by_name, rival, strict=True) if a is not b)
            cause = (
                "day and month cannot be told apart in the file's name, which changes the order "
                "of releases; give --date-order dmy or mdy"
            )
            problems.append(moved.problem(cause, fatal=True))
        order = by_name
        if any(later.began < earlier.began for earlier, later in pairwise(dated)):
            order = sorted(dated, key=lambda journey: journey.began)
            cause = (
                "has no date, and the file names are not in order of time, so its release is "
                "unknown; number the releases with --pattern, or move the file away"
            )
            problems += [j.problem(cause, fatal=not j.reason) for j in by_name if np.isnan(j.began)]
        for release, journey in enumerate(order, 1):
            journey.release = release
    return problems


def _without_strays(journeys: list[Journey]) -> list[Journey]:
    """Leave out lists of places: they hold no journey or date, and are named unlike the rest."""
    dated = {shape(journey.source) for journey in journeys if not np.isnan(journey.began)}
    return [
        journey
        for journey in journeys
        if not (dated and journey.reason and len(journey.fate)) or shape(journey.source) in dated
    ]


def _name_orders(journeys: list[Journey], date_order: str | None) -> list[list[Journey]]:
    """The journeys by name, once for each way in which dates such as 03-04-2011 can be read."""
    dates = {date for journey in journeys for date in re.findall(YEAR_LAST, journey.source)}
    orders = [o for o in ("dmy", "mdy") if not any(np.isnan(midnight(d, o)) for d in dates)]
    orders = [date_order] if date_order in orders else orders if dates else []
    return [sorted(journeys, key=partial(_by_name, order=o)) for o in orders or [""]]


def _by_name(journey: Journey, order: str = "") -> tuple:
    name = str(Path(journey.source).with_name(stem(journey.source)))
    if order:
        name = re.sub(YEAR_LAST, lambda date: f"{midnight(date[0], order):.0f} ", name)
    given = journey.labels.get("release") or journey.labels.get("track", "")
    within = natural(given) if re.search(r"\d", given) else natural("")
    return natural(name), within, journey.line or 0
