"""Everything that could name the animals: columns, sheets, folder levels and parts of names."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np

from pilotage.data.fields.dates import DAY, is_date, read_dates
from pilotage.data.fields.headers import (
    LABEL_ROLES,
    meanings,
    says_circumstance,
    says_identifier,
    says_when,
)
from pilotage.data.fields.labels import is_placeholder
from pilotage.data.identity.evidence import Division, Evidence, divide, joint
from pilotage.data.identity.names import Field, Scheme, unnumbered
from pilotage.data.io.cells import whole_number
from pilotage.data.io.files import stem
from pilotage.data.journeys import Journey

_YEAR = 365.25 * DAY
_MOST_RELEASES = 100  # a series of files that begins at a higher number counts something else


class Kind(IntEnum):
    """How much a clue's place or header speaks for it, from most to least."""

    FOLDER = 0
    TAG = 1
    ID = 2
    FILE = 3
    NAMING = 4  # a column whose header says that it names something
    OTHER = 5


@dataclass(frozen=True, eq=False)
class Clue:
    """One possible source of the animals' names: a `column`, or a field of the paths."""

    kind: Kind
    where: str
    name: Callable[[Journey], str]
    division: Division
    column: str = ""
    path: Field | None = None


@dataclass
class Clues:
    """The clues that the journeys offer.

    Attributes
    ----------
    claims : division, optional
        Journeys that have one place in the order, by their release or their file's number.
    """

    evidence: Evidence
    attributes: list[str]
    found: list[Clue] = field(default_factory=list)
    claims: Division | None = None
    scheme: Scheme | None = None
    _patterned: dict[Field, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        journeys = self.evidence.journeys
        if all(journey.release is not None for journey in journeys):
            self.claims = divide(str(journey.release) for journey in journeys)
        if all(journey.from_file for journey in journeys):
            self.found += self._in_paths()
        self.found += self._in_columns()
        self.found.sort(key=lambda clue: clue.kind)

    def options(self, *chosen: Clue | str) -> dict[str, Any]:
        """The settings that make a clue or a column the animal, or several of them together."""
        in_paths = [clue.path for clue in self.found if clue.path]
        names = {path: f"group{n if n > 1 else ''}" for n, path in enumerate(in_paths, 1)}
        paths = [clue.path for clue in chosen if isinstance(clue, Clue) and clue.path]
        if self.scheme and len(chosen) == len(paths) == 1:
            others = zip((p for p in in_paths if p != paths[0]), names.values(), strict=False)
            names = {p: name for p, name in others if p != self.scheme.whole} | {paths[0]: "animal"}
            return {"pattern": self.scheme.pattern(names | self._patterned)}
        parts = [c if isinstance(c, str) else names[c.path] if c.path else c.column for c in chosen]
        options: dict[str, Any] = {"columns": {"animal": "+".join(parts)}}
        if self.scheme and paths:
            options = {"pattern": self.scheme.pattern(names | self._patterned)} | options
        return options

    def _clue(self, kind: Kind, where: str, name: Callable[[Journey], str], **source: Any) -> Clue:
        return Clue(kind, where, name, divide(map(name, self.evidence.journeys)), **source)

    def _in_columns(self) -> Iterator[Clue]:
        journeys = self.evidence.journeys
        tags = {journey.headers.get("tag") for journey in journeys}
        fields = {name for journey in journeys for name in journey.labels} - set(LABEL_ROLES[:-1])
        for header in dict.fromkeys([*self.attributes, *sorted(fields)]):
            name = partial(Journey.value, name=header)
            values = set(map(name, journeys))
            if any(map(is_placeholder, values)) or not _could_be_names(values):
                continue
            if header in tags:
                kind = Kind.ID if header.lower() == "id" else Kind.TAG
            elif "animal" in meanings(header):
                kind = Kind.ID
            elif says_circumstance(header):
                continue
            else:
                naming = says_identifier(header) and "track" not in meanings(header)
                kind = Kind.NAMING if naming else Kind.OTHER
            clue = self._clue(kind, f"the column {header!r}", name, column=header)
            if self.claims is None or not np.array_equal(clue.division, self.claims):
                yield clue
            # Names such as "anna 3" hold the animal and the journey.
            heads = set(map(unnumbered, values))
            if kind > Kind.TAG and len(values) == len(journeys) and "" not in heads:
                head = partial(Journey.value, name=f"{header}#")
                where = f"the column {header!r} without its numbers"
                yield self._clue(Kind.OTHER, where, head, column=f"{header}#")

    def _in_paths(self) -> Iterator[Clue]:
        journeys = self.evidence.journeys
        files = Counter(journey.source for journey in journeys)
        one_each = 2 * sum(count > 1 for count in files.values()) <= len(files)
        self.scheme = scheme = Scheme(list(files), one_each)
        values = {path: [path.read(j.source) for j in journeys] for path in scheme.fields}
        for name in {name for j in journeys[:1] for name in j.labels if name not in j.headers}:
            given = [journey.labels.get(name) for journey in journeys]
            self._patterned |= {path: name for path, own in values.items() if own == given}
        when = [path for path, own in values.items() if self._says_when(own)]
        counter = _counter(scheme, values, when)
        order = [divide(values[path]) for path in [*when, counter] if path]
        numbered = counter or any(_is_number(values[p]) and not p.in_folder for p in when)
        if self.claims is None and one_each and numbered:
            self.claims = joint(*order)
        if not (one_each or self._patterned or any(not path.in_folder for path in when)):
            yield self._whole_name(scheme)
        for path, own in values.items():
            if path in when or path in self._patterned:
                continue
            undated = np.isnan(self.evidence.began).all()
            doubtful = (undated and _as_dates(list(set(own)))) or _mostly(says_circumstance, own)
            kind = Kind.FOLDER if path.in_folder else Kind.FILE
            if path == counter:
                # Beside a date or another number, it may as well number the animals.
                rivalled = when or sum(map(_is_number, values.values())) > 1
                if says_when(scheme.before(path)) or not rivalled:
                    continue
                kind = Kind.OTHER
            elif doubtful or (path.in_folder and not scheme.even and path != scheme.fields[0]):
                kind = Kind.OTHER
            where = "the folders" if path.in_folder else "the file names"
            yield self._clue(kind, where, partial(_from_path, path.read), path=path)

    def _whole_name(self, scheme: Scheme) -> Clue:
        """A file of many journeys is commonly an animal's."""
        return self._clue(Kind.FILE, "the file names", partial(_from_path, stem), path=scheme.whole)

    def _says_when(self, values: list[str]) -> bool:
        """Whether a field holds occasions. Bare digits are dates only if the journeys' are near."""
        different = list(set(values))
        if _mostly(says_when, different) or _mostly(is_date, different):
            return True
        for times in _as_dates(different):
            of = dict(zip(different, times, strict=True))
            apart = np.abs([of[value] for value in values] - self.evidence.began)
            if np.mean(apart < _YEAR) > 0.9:
                return True
        return False


def _as_dates(values: list[str]) -> list[list[float]]:
    """The times that bare digits would be as years or as dates, in each possible order."""
    if all(re.fullmatch(r"(19|20)\d\d", value) for value in values):
        return [[(int(value) - 1969.5) * _YEAR for value in values]]
    return list(read_dates(values).values()) if all(map(str.isdecimal, values)) else []


def _from_path(read: Callable[[str], str], journey: Journey) -> str:
    return read(journey.source) if journey.from_file else "animal"


def _mostly(test: Callable[[str], bool], values: list[str]) -> bool:
    different = list(dict.fromkeys(values))[:100]
    return 2 * sum(map(test, different)) >= len(different)


def _is_number(values: list[str]) -> bool:
    """Whether nearly all are numbers, alone or after one and the same word."""
    uses = Counter(values)
    numbers = [value for value in uses if whole_number(value) is not None]
    prefixes = {value.rstrip("0123456789").casefold() for value in numbers}
    return len(prefixes) == 1 and sum(map(uses.__getitem__, numbers)) > len(values) / 2


def _could_be_names(values: set[str]) -> bool:
    """Measurements and dates are none."""
    sample = sorted(values)[:100]
    return not (
        any(re.fullmatch(r"-\d+|-?\d*[.,]\d+", v) for v in sample) or all(map(is_date, sample))
    )


def _counter(scheme: Scheme, values: dict[Field, list[str]], when: list[Field]) -> Field | None:
    """The part of the file names that counts journeys: by its word, its start, or as the last."""
    ranks = {}
    for path, own in values.items():
        if not (path.in_folder or path in when) and _is_number(own):
            word = own[0].rstrip("0123456789") or scheme.before(path)
            first = min(n for n in map(whole_number, set(own)) if n is not None)
            # ``bird_2`` is a bird if something else tells its files apart, and else its second file.
            counts_animals = meanings(word).keys() & {"animal", "tag"} and len(values) > 1
            if says_when(word) or (first < _MOST_RELEASES and not counts_animals):
                ranks[path] = says_when(word), first <= 1, path.position
    return max(ranks, key=ranks.__getitem__, default=None)
