"""Whose journey each one is, and its place in that animal's order of releases."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from pilotage.data.cells import label
from pilotage.data.files import natural, stem
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem

_DATE = r"(?<!\d)(\d{4}\D?\d\d\D?\d\d|\d\d\D\d\d\D\d{4})(\D?\d\d\D?\d\d(\D?\d\d)?)?(?!\d)"
_RELEASE_FOLDER = re.compile(rf"(?i)(release|flight|trial|run|day|session)[ _-]*\d+|{_DATE}")


def grouped[K: Hashable](
    journeys: Iterable[Journey], key: Callable[[Journey], K]
) -> dict[K, list[Journey]]:
    """The journeys that share each value of a key."""
    groups = defaultdict(list)
    for journey in journeys:
        groups[key(journey)].append(journey)
    return groups


def name_animals(journeys: list[Journey]) -> list[Problem]:
    """Give each journey its animal: the label, else what its folder, tag or file name says."""
    unnamed = [journey for journey in journeys if "animal" not in journey.labels]
    for journey in journeys:
        journey.animal = journey.labels.get("animal", "")
    read = [journey for journey in unnamed if journey.site] or unnamed
    if not read:
        return []
    plain = _by_folder(read) or _by_tag(read)
    name_of = plain or _by_file_name(read) or _one_animal(read)
    for journey in unnamed:
        journey.animal = label(name_of(journey))
    if plain or len({_series(journey) for journey in read}) == len({j.animal for j in read}) == 1:
        return []
    names = list(dict.fromkeys(journey.animal for journey in read))
    cause = (
        f"no column or folder names the animals, so they are taken to be {', '.join(names[:5])}"
        f"{', ...' * (len(names) > 5)}; if that is wrong, give --pattern"
    )
    return [Problem("", None, cause)]


def place_unread(journeys: list[Journey]) -> None:
    """Give a file that could not be used the site of its neighbours, where they agree on one."""
    placed = [journey for journey in journeys if journey.site]
    by_animal = grouped(placed, lambda journey: journey.animal)
    series = {animal: grouped(own, _series) for animal, own in by_animal.items()}
    for journey in journeys:
        if not journey.site and journey.animal in by_animal:
            kin = series[journey.animal].get(_series(journey), [])
            if not kin and (journey.release is not None or not np.isnan(journey.began)):
                kin = by_animal[journey.animal]
            if len(sites := {other.site for other in kin}) == 1:
                journey.site = sites.pop()


def number_releases(journeys: list[Journey]) -> list[Problem]:
    """Number the journeys of each animal at each site: by time, else by file name."""
    problems = []
    placed = (journey for journey in journeys if journey.site)
    for group in grouped(placed, lambda journey: (journey.site, journey.animal)).values():
        unnumbered = [journey for journey in group if journey.release is None]
        if len(unnumbered) < len(group):
            cause = "has no release number, although the animal's other journeys have"
            problems += [j.problem(cause, fatal=True) for j in unnumbered if not j.reason]
            continue
        by_name = sorted(group, key=_by_name)
        dated = [journey for journey in by_name if not np.isnan(journey.began)]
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


def _by_name(journey: Journey) -> tuple:
    given = journey.labels.get("release") or journey.labels.get("track", "")
    within = natural(given) if re.search(r"\d", given) else natural("")
    return (
        natural(str(Path(journey.source).with_name(stem(journey.source)))),
        within,
        journey.line or 0,
    )


def _series(journey: Journey) -> str:
    return re.sub(r"\d+(?=\D*$)", "#", re.sub(_DATE, "0", stem(journey.source).casefold()))


def _telling(journeys: list[Journey], levels: Callable[[Journey], Sequence[str]]) -> list[int]:
    """The levels of a name that vary, and are not merely another name for the site."""
    rows = [(levels(journey), journey.site) for journey in journeys]
    telling = []
    for level in range(max(len(row) for row, _ in rows)):
        pairs = {("".join(row[level : level + 1]), site) for row, site in rows}
        values = {value for value, _ in pairs}
        sited = {pair for pair in pairs if pair[1]}
        names_site = len(sited) == len({v for v, _ in sited}) == len({s for _, s in sited})
        if len(values) > 1 and not (names_site and sited):
            telling.append(level)
    # A last level that gives every journey a name of its own counts releases.
    alone = len({tuple(row) for row, _ in rows}) == len(rows)
    return telling[:-1] if alone and len(telling) > 1 else telling


def _folders(journey: Journey) -> list[str]:
    parts = Path(os.path.normpath(Path(journey.source).absolute())).parent.parts
    return [part for part in parts if journey.from_file and not _RELEASE_FOLDER.fullmatch(part)]


def _joined(
    journeys: list[Journey], levels: Callable[[Journey], Sequence[str]], glue: str
) -> Callable[[Journey], str] | None:
    if not (telling := _telling(journeys, levels)):
        return None

    def name(journey: Journey) -> str:
        own = levels(journey)
        return glue.join(own[level] for level in telling if level < len(own)) or "".join(own[-1:])

    return name


def _by_folder(journeys: list[Journey]) -> Callable[[Journey], str] | None:
    return _joined(journeys, _folders, "/")


def _by_tag(journeys: list[Journey]) -> Callable[[Journey], str] | None:
    if not all("tag" in journey.labels for journey in journeys):
        return None
    return lambda journey: journey.labels.get("tag", "")


def _words(journey: Journey) -> list[str]:
    """The words of a file name before its date or its last number."""
    return re.findall(r"[^\W_]+", _series_name(stem(journey.source)))


def _series_name(name: str) -> str:
    undated = re.sub(_DATE, " ", name)
    return undated if undated != name else re.sub(r"\d+\W*$", "", name)


def _by_file_name(journeys: list[Journey]) -> Callable[[Journey], str] | None:
    """In one folder: a file of many journeys is an animal, and so is each series of files."""
    files = Counter(journey.source for journey in journeys)
    if len(files) > 1 and 2 * sum(count > 1 for count in files.values()) > len(files):
        return lambda journey: stem(journey.source)
    series = Counter(" ".join(_words(journey)).casefold() for journey in journeys)
    if sum(count > 1 for count in series.values()) < 2:
        return None
    return _joined(journeys, _words, "_")


def _one_animal(journeys: list[Journey]) -> Callable[[Journey], str]:
    first = journeys[0]
    if not first.from_file:
        return lambda journey: "animal"
    if len({journey.source for journey in journeys}) == 1:
        return lambda journey: stem(first.source)
    if len({tuple(_folders(journey)) for journey in journeys}) > 1:
        # Folders that match sites one to one may be animals as well, so they stay apart.
        return lambda journey: (_folders(journey) or ["animal"])[-1]
    return lambda journey: _folders(first)[-1]
