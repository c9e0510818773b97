"""Journeys that stand in the input twice, as after a second download."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pilotage.data.fields.dates import DATE
from pilotage.data.geometry import distance, take
from pilotage.data.grouping import grouped
from pilotage.data.identity.sites import Site
from pilotage.data.io.files import natural, stem
from pilotage.data.io.values import folded
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem
from pilotage.data.recordings import Fate

_ANY_ZONE = 15 * 3600  # seconds by which two exports of one journey may differ


def find_copies(
    journeys: list[Journey], sites: list[Site]
) -> tuple[dict[Journey, Journey], list[Problem]]:
    """Each copy with the journey that stands for it, and notes on mere look-alikes."""
    ends = {site.name: site.ends for site in sites}
    placed = [journey for journey in journeys if journey.site in ends and len(journey.fate)]
    copies, notes = {}, []
    for alike in grouped(placed, lambda journey: _key(journey, *ends[journey.site])).values():
        first, *others = sorted(alike, key=_precedence) if len(alike) > 1 else alike
        for other in others:
            if abs(other.began - first.began) > _ANY_ZONE:
                cause = f"has the very positions of {first.where()}, on another date"
                notes += [other.problem(cause)] * (not other.reason)
            elif not (other.listed and (other.reason or first.reason)):
                copies[other] = first
    return copies, notes


def judge_copies(copies: dict[Journey, Journey], journeys: list[Journey]) -> Iterator[Problem]:
    """A copy is left out, unless it claims another animal or release than its original."""
    animals = {journey.animal for journey in journeys if journey not in copies}
    files = grouped(journeys, lambda journey: journey.source)
    for copy, first in copies.items():
        renamed = re.search(rf"{re.escape(_name(first))}(?!\d)", _name(copy))
        same = not copy.animal or folded(copy.animal) == folded(first.animal)
        if "animal" not in copy.labels | first.labels:
            # A name such as "anna_2 (1)" is no animal's, and another folder may be one's.
            same = (same and _beside(copy, first)) or bool(
                renamed and (same or copy.animal not in animals)
            )
        if copy.release is not None and first.release is not None:
            same &= copy.release == first.release
        elif not renamed and len(files[copy.source]) == len(files[first.source]) == 1:
            same &= not (_number(copy) and _number(first)) or _number(copy) == _number(first)
        if same:
            yield copy.problem(f"ignored: a copy of the journey in {first.where()}")
        elif not copy.reason:
            yield copy.problem(
                f"is the same journey as {first.where()}; remove one of the two", True
            )


def _key(journey: Journey, start: np.ndarray, goal: np.ndarray) -> tuple:
    """The same for journeys through the very same fixes, however much else each file holds."""
    if journey.reason:
        return journey.site, journey.xy.tobytes() if np.isfinite(journey.xy).any() else id(journey)
    xy = take(journey.xy, np.flatnonzero(journey.fate == Fate.KEPT))
    left, length = distance(xy, goal), distance(start, goal)
    marks = [np.argmax(left < share * length) for share in (0.8, 0.65, 0.5, 0.35, 0.2)]
    unit = 10 ** np.floor(np.log10(length) - 4)
    return journey.site, (np.round(xy[marks] / unit) + 0.0).tobytes()


def _precedence(journey: Journey) -> tuple:
    """The one that says most comes first, and of equals the one with the plainest path."""
    kept = np.count_nonzero(journey.fate == Fate.KEPT)
    return (
        "animal" not in journey.labels,
        np.isnan(journey.began),
        -kept,
        len(journey.source),
        natural(journey.source),
    )


def _name(journey: Journey) -> str:
    return folded(stem(journey.source)) if journey.from_file else ""


def _beside(copy: Journey, first: Journey) -> bool:
    return Path(copy.source).parent == Path(first.source).parent


def _number(journey: Journey) -> list[int]:
    """The last number in the name of a file, other than a date."""
    return [int(number) for number in re.findall(r"\d{1,15}", DATE.sub("", _name(journey)))[-1:]]
