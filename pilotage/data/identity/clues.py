"""Everything that could name the animals: columns, sheets, folder levels and parts of names."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, partial
from typing import Any

import numpy as np

from pilotage.data.fields.dates import is_date
from pilotage.data.fields.headers import (
    LABEL_ROLES,
    meanings,
    says_circumstance,
    says_identifier,
)
from pilotage.data.fields.labels import is_placeholder
from pilotage.data.identity.evidence import Division, Evidence, divide, joint, size
from pilotage.data.identity.names import Field, Scheme, unnumbered
from pilotage.data.identity.occasions import Occasions
from pilotage.data.io.files import stem
from pilotage.data.io.values import listing
from pilotage.data.journeys import Journey
from pilotage.data.problems import files_phrase
from pilotage.errors import Answer, Question


class Kind(IntEnum):
    """How much a clue's place or header speaks for it, from most to least."""

    FOLDER = 0
    TAG = 1
    ID = 2
    FILE = 3
    NAMING = 4  # a column whose header says that it names something
    OTHER = 5


IN_PATHS = (Kind.FOLDER, Kind.FILE)
SURE = (Kind.FOLDER, Kind.TAG, Kind.ID, Kind.FILE)  # enough, if no other clue disagrees
_CLASHING = 0.1  # of the journeys; fewer may share a number by mistake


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
    _counter: Field | None = None
    _patterned: dict[Field, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        journeys = self.evidence.journeys
        if all(journey.release is not None for journey in journeys):
            self.claims = divide(str(journey.release) for journey in journeys)
        if all(journey.from_file for journey in journeys):
            self.found += self._in_paths()
        self.found += self._in_columns()
        self.found.sort(key=lambda clue: clue.kind)

    @cached_property
    def distinct(self) -> list[Clue]:
        """Of the clues that divide the journeys alike, the one that speaks most."""
        first = {clue.division.tobytes(): clue for clue in reversed(self.found)}
        return [clue for clue in self.found if clue in first.values()]

    def rule_out(self, division: Division) -> bool:
        """Whether animals would be on two journeys at once, or have two with one number."""
        if self.evidence.overlaps(division):
            return True
        if self.claims is None:
            return False
        different = size(joint(division, self.evidence.sites, self.claims))
        return different < (1 - _CLASHING) * len(division)

    def is_possible(self, clue: Clue) -> bool:
        """Whether a clue is not ruled out. The files' number says nothing against itself."""
        if clue.path and clue.path == self._counter:
            return not self.evidence.overlaps(clue.division)
        return not self.rule_out(clue.division)

    def answer(self, clue: Clue) -> Answer:
        """The answer that makes a clue the animal."""
        names = dict.fromkeys(map(clue.name, self.evidence.journeys))
        return Answer(f"{clue.where}: {listing(names, 4)}", self.options(clue))

    def question(self, answers: list[Answer], or_one: bool = False) -> Question:
        """The question what names the animals; if `or_one`, they may also be a single one."""
        if or_one and (len(answers) == 1 or not self.evidence.crowded()):
            answers = [*answers, Answer("all journeys are one animal's", {"one_animal": True})]
        files = files_phrase(journey.source for journey in self.evidence.journeys)
        return Question("it is not clear what names the animals", answers, files)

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
        releases = {
            journey.headers["release"] for journey in journeys if "release" in journey.headers
        }
        for header in dict.fromkeys([*self.attributes, *sorted(fields | releases)]):
            name = partial(Journey.value, name=header)
            values = set(map(name, journeys))
            if any(map(is_placeholder, values)) or not _could_be_names(values):
                continue
            # Names such as "anna 3" hold the animal and the journey.
            heads = set(map(unnumbered, values))
            compound = 1 < len(heads) < len(values) == len(journeys) and "" not in heads
            if (
                compound
                and (header.lower() == "id" or header not in tags)
                and any(len(head) > 1 for head in heads)
            ):
                head = partial(Journey.value, name=f"{header}#")
                where = f"the column {header!r} without its numbers"
                yield self._clue(Kind.OTHER, where, head, column=f"{header}#")
            if "animal" in meanings(header) or header.lower() == "id":
                kind = Kind.ID
            elif header in tags or "tag" in meanings(header):
                kind = Kind.TAG
            elif says_circumstance(header) or header in releases:
                continue
            else:
                naming = says_identifier(header) and "track" not in meanings(header)
                kind = Kind.NAMING if naming else Kind.OTHER
            clue = self._clue(kind, f"the column {header!r}", name, column=header)
            if self.claims is None or not np.array_equal(clue.division, self.claims):
                yield clue

    def _in_paths(self) -> Iterator[Clue]:
        journeys = self.evidence.journeys
        files = Counter(journey.source for journey in journeys)
        one_each = 2 * sum(count > 1 for count in files.values()) <= len(files)
        self.scheme = scheme = Scheme(list(files), one_each)
        values = {path: [path.read(j.source) for j in journeys] for path in scheme.fields}
        for name in {name for j in journeys[:1] for name in j.labels if name not in j.headers}:
            given = [journey.labels.get(name) for journey in journeys]
            self._patterned |= {path: name for path, own in values.items() if own == given}
        occasions = Occasions(scheme, values, self.evidence.began)
        if self.claims is None and one_each:
            self.claims, self._counter = occasions.claims(), occasions.counter
        if not (one_each or self._patterned or any(not path.in_folder for path in occasions.when)):
            # A file of many journeys is commonly an animal's.
            yield self._clue(
                Kind.FILE, "the file names", partial(_from_path, stem), path=scheme.whole
            )
        for path in reversed(values):  # of two fields that agree, the later is the nearer name
            if path in occasions.when or path in self._patterned:
                continue
            if path == occasions.counter and not occasions.may_count_animals():
                continue
            uneven = path.in_folder and not scheme.even and path != scheme.fields[0]
            kind = Kind.FOLDER if path.in_folder else Kind.FILE
            if uneven or path == occasions.counter or occasions.is_doubtful(path):
                kind = Kind.OTHER
            if path == occasions.counter and occasions.is_contested():
                kind = Kind.NAMING
            where = "the folders" if path.in_folder else "the file names"
            yield self._clue(kind, where, partial(_from_path, path.read), path=path)


def _from_path(read: Callable[[str], str], journey: Journey) -> str:
    return read(journey.source) if journey.from_file else "animal"


def _could_be_names(values: set[str]) -> bool:
    """Measurements and dates are none."""
    sample = sorted(values)[:100]
    return not (
        any(re.fullmatch(r"-\d+|-?\d*[.,]\d+", v) for v in sample)
        or all(is_date(v, whole=True) for v in sample)
    )
