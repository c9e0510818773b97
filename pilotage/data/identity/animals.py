"""Whose journey each one is, where no column or pattern says so."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from pilotage.data.io.cells import label
from pilotage.data.io.files import DATE, series, stem
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem

type Namer = Callable[[Journey], str]
type Levels = Callable[[Journey], Sequence[str]]

_RELEASE_FOLDER = re.compile(rf"(?i)(release|flight|trial|run|day|session)[ _-]*\d+|{DATE}")


def name_animals(journeys: list[Journey]) -> list[Problem]:
    """Give each journey its animal: the label, else what its folder, tag or file name says."""
    unnamed = [journey for journey in journeys if "animal" not in journey.labels]
    for journey in journeys:
        journey.animal = journey.labels.get("animal", "")
    read = [journey for journey in unnamed if journey.site] or unnamed
    if not read:
        return []
    by_folder = _joined(read, _folders, "/")
    by_tag, by_name = (None, None) if by_folder else (_by_tag(read), _by_file_name(read))
    name_of = by_folder or by_tag or by_name or _one_animal(read)
    for journey in unnamed:
        journey.animal = label(name_of(journey))
    names = list(dict.fromkeys(journey.animal for journey in read))
    # A logger may have been moved from one animal to another.
    tags_agree = by_tag and (
        not by_name or len({(by_name(j), j.animal) for j in read}) == len(names)
    )
    if (
        by_folder
        or tags_agree
        or len({series(journey.source) for journey in read}) == len(names) == 1
    ):
        return []
    cause = (
        f"no column or folder names the animals, so they are taken to be {', '.join(names[:5])}"
        f"{', ...' * (len(names) > 5)}; if that is wrong, give --pattern"
    )
    return [Problem("", None, cause)]


def _telling(journeys: list[Journey], levels: Levels) -> list[int]:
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


def _joined(journeys: list[Journey], levels: Levels, glue: str) -> Namer | None:
    if not (telling := _telling(journeys, levels)):
        return None

    def name(journey: Journey) -> str:
        own = levels(journey)
        return glue.join(own[level] for level in telling if level < len(own)) or "".join(own[-1:])

    return name


def _by_tag(journeys: list[Journey]) -> Namer | None:
    if not all("tag" in journey.labels for journey in journeys):
        return None
    return lambda journey: journey.labels.get("tag", "")


def _words(journey: Journey) -> list[str]:
    """The words of a file name before its date or its last number."""
    name = stem(journey.source)
    undated = re.sub(DATE, " ", name)
    return re.findall(r"[^\W_]+", undated if undated != name else re.sub(r"\d+\W*$", "", name))


def _by_file_name(journeys: list[Journey]) -> Namer | None:
    """In one folder: a file of many journeys is an animal, and so is each series of files."""
    files = Counter(journey.source for journey in journeys)
    if len(files) > 1 and 2 * sum(count > 1 for count in files.values()) > len(files):
        if any(re.search(DATE, stem(source)) for source in files):
            return _joined(journeys, _words, "_")
        return lambda journey: stem(journey.source)
    shared = Counter(" ".join(_words(journey)).casefold() for journey in journeys)
    if sum(count > 1 for count in shared.values()) < 2:
        return None
    return _joined(journeys, _words, "_")


def _one_animal(journeys: list[Journey]) -> Namer:
    first = journeys[0]
    if not first.from_file:
        return lambda journey: "animal"
    if len({journey.source for journey in journeys}) == 1:
        return lambda journey: stem(first.source)
    if len({tuple(_folders(journey)) for journey in journeys}) > 1:
        # Folders that match sites one to one may be animals as well, so they stay apart.
        return lambda journey: (_folders(journey) or ["animal"])[-1]
    return lambda journey: _folders(first)[-1]
