"""Each journey's place in its animal's order of releases."""

from collections import Counter
from itertools import pairwise

import numpy as np

from pilotage.data.grouping import grouped
from pilotage.data.identity.names import series, shape
from pilotage.data.identity.order import by_columns_given, by_name, undated_order
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem, files_phrase
from pilotage.errors import Answer, Question, by_columns
from pilotage.settings.tracks import TrackSettings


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
                row = sorted([journey, *kin], key=by_name)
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


def number_releases(
    journeys: list[Journey], attributes: list[str], settings: TrackSettings
) -> tuple[list[str], list[Problem]]:
    """Number the journeys of each animal at each site, and say what the orders came from."""
    sources = []
    problems: list[Problem] = []
    given = settings.columns.get("release", "")
    placed = (journey for journey in journeys if journey.site)
    for found in grouped(placed, lambda journey: (journey.site, journey.animal)).values():
        group = without_strays(found)
        if "+" in given and given not in group[0].marks and not group[0].listed:
            order = by_columns_given(
                sorted(group, key=by_name), given.split("+"), settings.date_order
            )
            where = _renumber(order.journeys, order.where)
        elif all(journey.release is None for journey in group):
            where = _by_time(group, attributes, settings, problems)
        elif _numbers_start_again(group):
            where = _beyond_numbers(group, attributes, settings, problems)
        else:
            where = next(j for j in group if j.release is not None).origin("release")
            _exclude_seconds(group)
            cause = "has no release number, although the animal's other journeys have"
            problems += [
                j.problem(cause, True) for j in group if j.release is None and not j.reason
            ]
        sources.append(where)
    return list(dict.fromkeys(sources)), problems


def without_strays(journeys: list[Journey]) -> list[Journey]:
    """Leave out lists of places: they hold no journey or date, and are named unlike the rest."""
    if not any(journey.reason for journey in journeys):
        return journeys
    dated = {shape(journey.source) for journey in journeys if not np.isnan(journey.began)}
    return [
        journey
        for journey in journeys
        if not (dated and journey.reason and len(journey.fate)) or shape(journey.source) in dated
    ]


def _renumber(order: list[Journey], where: str) -> str:
    for release, journey in enumerate(order, 1):
        journey.release = release
        journey.headers = {role: h for role, h in journey.headers.items() if role != "release"}
    return where


def _by_time(
    group: list[Journey], attributes: list[str], settings: TrackSettings, problems: list[Problem]
) -> str:
    """Number journeys by their times or, where some have none, by whatever else they have."""
    began = [journey.began for journey in group]
    if np.isnan(began).all():
        order = undated_order(group, attributes, settings)
        return _renumber(order.journeys, order.where)
    named = sorted(group, key=by_name)
    dated = [journey for journey in named if not np.isnan(journey.began)]
    if all(earlier.began <= later.began for earlier, later in pairwise(dated)):
        partly = ", and file names for journeys without dates" * (len(dated) < len(named))
        return _renumber(named, f"the times{partly}")
    cause = (
        "has no date, and the file names are not in order of time, so its release is "
        "unknown; number the releases with --pattern, or move the file away"
    )
    problems += [j.problem(cause, fatal=not j.reason) for j in named if np.isnan(j.began)]
    return _renumber(sorted(dated, key=lambda journey: journey.began), "the times")


def _numbers_start_again(group: list[Journey]) -> bool:
    """Whether most release numbers occur twice: in a column, or within the files that bear them."""
    usable = [journey for journey in group if not (journey.reason or journey.listed)]
    uses = Counter((j.release, "release" in j.headers or j.source) for j in usable)
    return 2 * sum(count > 1 for count in uses.values()) > len(uses)


def _beyond_numbers(
    group: list[Journey], attributes: list[str], settings: TrackSettings, problems: list[Problem]
) -> str:
    """Numbers that start again, as trials do each day, give way to the times. Else it asks."""
    first = next(journey for journey in group if journey.release is not None)
    header = first.headers.get("release")
    read = [journey for journey in group if not journey.reason]
    began = [journey.began for journey in read]
    if header and not np.isnan(began).any() and len(set(began)) == len(began):
        _by_time(group, attributes, settings, problems)
        return f"the times, since the numbers under {header!r} start again"
    answers = []
    for column in attributes if header else ():
        if len({(j.value(column), j.release) for j in read}) == len(read):
            reading = f"they start again for each value of {column!r}"
            answers.append(by_columns(reading, release=f"{column}+{header}"))
    reading = "ignore them, and go by times or else by the order of files and rows"
    renamed = {"pattern": (settings.pattern or "").replace("{release", "{session")}
    answers.append(by_columns(reading, release="") if header else Answer(reading, renamed))
    doubt = f"{first.animal!r} has several journeys under each release number"
    raise Question(doubt, answers, files_phrase(journey.source for journey in group))


def _exclude_seconds(group: list[Journey]) -> None:
    """Of the odd two journeys under one number in one file, the first is the release."""
    usable = (j for j in group if not (j.reason or j.listed) and j.release is not None)
    for _, *others in grouped(
        usable, lambda j: (j.source, j.release, j.part.rstrip("0123456789"))
    ).values():
        for other in others:
            other.exclude(f"a second journey under release {other.release}; the first is used")
