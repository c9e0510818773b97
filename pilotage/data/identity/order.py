"""The order of one animal's journeys where their rows have no dates."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from pilotage.data.fields.dates import DATE, is_date, order_question, read_dates, with_year
from pilotage.data.fields.headers import says_when
from pilotage.data.io.files import natural, stem
from pilotage.data.journeys import Journey
from pilotage.data.problems import files_phrase
from pilotage.errors import Question, by_columns
from pilotage.settings.tracks import TrackSettings

_PERIODS = ("week", "day", "session")  # each counts for more than what follows, wherever it stands


class Order(NamedTuple):
    """Journeys from first to last, what says so, and the column if it is one."""

    journeys: list[Journey]
    where: str
    column: str = ""


def by_name(journey: Journey) -> tuple:
    """A sorting key: any week or day in the path, the path, any number in a label, the line."""
    given = journey.labels.get("release") or journey.labels.get("track") or journey.value("sheet")
    within = natural(given) if re.search(r"\d", given) else natural("")
    path = _path(journey)
    periods = [
        int(n) for word in _PERIODS for n in re.findall(rf"(?i){word}[ _-]?(\d{{1,9}})", path)
    ]
    return periods, natural(path), within, journey.line or 0


def by_columns_given(journeys: list[Journey], columns: list[str], given: str | None) -> Order:
    """The order of some columns together, the first counting most."""
    for column in reversed(columns):
        values = [journey.value(column) for journey in journeys]
        keys = dict(zip(journeys, map(natural, values), strict=True))
        journeys = _by_dates(journeys, values, given) or sorted(journeys, key=keys.__getitem__)
    return Order(journeys, f"the columns {' and '.join(map(repr, columns))}")


def undated_order(journeys: list[Journey], attributes: list[str], settings: TrackSettings) -> Order:
    """By dates in labels, else in paths, else by numbers in names and the order of the rows."""
    named = sorted(journeys, key=by_name)
    plain = Order(named, "the order of file names and rows")
    if len(named) < 2:
        return plain
    read = [journey for journey in named if len(journey.fate)]
    given, labels = settings.date_order, [journey.labels.get("release", "") for journey in named]
    if dated := _by_dates(named, labels, given):
        return Order(dated, f"the dates in {named[0].origin('release')}")
    columns = [] if settings.columns.get("release") == "" else attributes
    rivals = list(_dated_columns(named, columns, given))
    if not rivals and (dated := _by_dates(named, _own_paths(named), given)):
        return Order(dated, "the dates in file names")
    if not rivals:
        rivals = list(_counting_columns(named, columns))
        if not _alphabetical(read):
            rivals.append(plain)
        elif (numbered := _by_last_number(named)) is not None:
            rivals.append(Order(numbered, "the numbers in file names"))
        elif not rivals and settings.columns.get("release") != "":
            raise _alphabetical_question(read)
    if all(rival.journeys == rivals[0].journeys for rival in rivals):
        return rivals[0] if rivals else plain
    answers = [by_columns(rival.where, release=rival.column) for rival in rivals]
    doubt = f"the journeys of {named[0].animal!r} have no times, and more than one possible order"
    raise Question(doubt, answers, files_phrase(journey.source for journey in named))


def _by_dates(journeys: list[Journey], texts: list[str], given: str | None) -> list[Journey] | None:
    """The journeys by the date in each one's text, if all have one and they differ."""
    texts = list(map(with_year, texts))
    readings = {o: days for o, days in read_dates(texts, given).items() if len(set(days)) > 1}
    ranks = [sorted(range(len(texts)), key=days.__getitem__) for days in readings.values()]
    if any(rank != ranks[0] for rank in ranks):
        odd = next(
            n for n, days in enumerate(zip(*readings.values(), strict=True)) if len(set(days)) > 1
        )
        place = (
            "a label"
            if texts[odd] in map(with_year, filter(None, journeys[odd].marks.values()))
            else "the file's name"
        )
        doubt = f"day and month cannot be told apart in {place}, which changes the order"
        raise order_question(doubt, texts[odd], readings, files_phrase(j.source for j in journeys))
    return [journeys[n] for n in ranks[0]] if ranks else None


def _dated_columns(
    journeys: list[Journey], columns: list[str], given: str | None
) -> Iterator[Order]:
    for column in columns:
        values = [journey.value(column) for journey in journeys]
        written = all(map(is_date, values)) or (
            says_when(column) and all(map(DATE.fullmatch, values))
        )
        if written and (dated := _by_dates(journeys, values, given)):
            yield Order(dated, f"the dates in the column {column!r}", column)


def _counting_columns(journeys: list[Journey], columns: list[str]) -> Iterator[Order]:
    """Columns that number the journeys from 1, or whose header says that they count days."""
    for column in columns:
        values = [journey.value(column) for journey in journeys]
        if not all(value.isdecimal() and len(value) < 15 for value in values):
            continue
        numbers = dict(zip(journeys, map(int, values), strict=True))
        different = set(numbers.values())
        counts = min(different) <= 1 and max(different) <= 2 * len(values) == 2 * len(different)
        if counts or (says_when(column) and len(different) == len(values)):
            yield Order(sorted(journeys, key=numbers.__getitem__), f"the column {column!r}", column)


def _path(journey: Journey) -> str:
    return str(Path(journey.source).with_name(stem(journey.source)))


def _own_paths(journeys: list[Journey]) -> list[str]:
    """The paths without the folders and words that all begin with, such as a ring number."""
    paths = [_path(journey) for journey in journeys]
    words = [re.split(r"(?<=[/\\_ ])", path) for path in paths]
    shared = [*takewhile(lambda same: len(set(same)) == 1, zip(*words, strict=False))]
    # The parts of a date, as in 2021_05_14, stay together.
    while shared and len(shared[-1][0]) <= 5 and shared[-1][0][:-1].isdecimal():
        shared.pop()
    return ["".join(own[len(shared) :]) for own in words]


def _alphabetical(journeys: list[Journey]) -> bool:
    """Whether the order of some names rests on words, as ``autumn`` before ``spring`` does."""
    for pair in pairwise(journeys):
        first, second = (re.findall(r"\d+|[^\W\d_]+", _path(j).casefold()) for j in pair)
        a, b = next(((a, b) for a, b in zip(first, second, strict=False) if a != b), ("", ""))
        if a.isalpha() and b.isalpha() and len(a + b) > 2:
            return True
    return False


def _by_last_number(journeys: list[Journey]) -> list[Journey] | None:
    """The journeys by the number of their files, if each file has one of its own."""
    found = {j.source: re.findall(r"\d{1,15}", stem(j.source))[-1:] for j in journeys}
    numbers = {source: int(own[0]) for source, own in found.items() if own}
    if len(set(numbers.values())) < len(found):
        return None
    return sorted(journeys, key=lambda journey: numbers[journey.source])


def _alphabetical_question(journeys: list[Journey]) -> Question:
    names = ", ".join(list(dict.fromkeys(_own_paths(journeys)))[:6])
    doubt = (
        f"the journeys of {journeys[0].animal!r} have no dates, and their names give no order; "
        "number the files, unless the alphabet's order is right"
    )
    answer = by_columns(f"the order is {names}", release="")
    return Question(doubt, [answer], files_phrase(journey.source for journey in journeys))
