"""Which column of the choices holds what, going by the values as well as the headers."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pilotage.data.cues import columns
from pilotage.data.cues.design import Design
from pilotage.data.fields.conditions import parts_of
from pilotage.data.fields.dates import is_date
from pilotage.data.fields.headers import says_circumstance, says_identifier
from pilotage.data.fields.labels import is_placeholder
from pilotage.data.identity.evidence import joint, refines, size
from pilotage.data.io.cells import as_numbers, counts_rows, distinct, listing, plain
from pilotage.data.io.tables import Table
from pilotage.errors import Answer, Question, by_columns
from pilotage.settings.cues import CueSettings

COUNT = ("count", "counts", "n", "frequency", "freq", "choices", "chosen")
_WHO = ("animal", "subject", "individual", "participant", "squirrel", "bird", "rat", "mouse", "bee")
ANIMAL = tuple(name + ending for name in _WHO for ending in ("", "_id", "_name"))
_CHOSEN = ("choice", "chosen", "chosen_feeder", "feeder_chosen")
_FEWEST_NAMES = 4  # fewer values under an unknown header are conditions, such as two seasons
_MOST_KEYS = 12


class Roles(NamedTuple):
    """The headers of the choices' columns. Several together may name the animal."""

    test: str
    choice: str
    counts: str | None
    animal: tuple[str, ...]


class Finder:
    """Finds the roles in a table of choices, and asks where two readings are credible."""

    def __init__(self, table: Table, design: Design, settings: CueSettings) -> None:
        self.table, self.design, self.settings = table, design, settings
        self.given = settings.columns
        self.coded = {head: distinct(table.text(head)) for head in table.names if head}
        picking = [settings.by or "", *(parts_of(condition)[0] for condition in settings.where)]
        self.picking = {head for head in self.coded if plain(head) in map(plain, picking)}

    def roles(self) -> Roles:
        """The columns of the test, the choice, the count and the animal."""
        test = self._test()
        choice = self._choice(test)
        count = self._count(test, choice)
        animal = (
            self._animal({test, choice, count or ""}, count) if self.settings.pool_animals else ()
        )
        return Roles(test, choice, count, animal)

    def _test(self) -> str:
        if head := columns.given(self.table, self.given, "test") or columns.find(
            self.table, columns.TEST
        ):
            return head
        found = [
            h for h in self.coded if columns.share_among(self.table, h, self.design.layouts) > 0.5
        ]
        if len(found) > 1:
            raise self._which("test", found, "more than one column names layouts")
        return found[0] if found else columns.require(self.table, columns.TEST)

    def _choice(self, test: str) -> str:
        if head := columns.given(self.table, self.given, "choice", needed=True):
            return head
        places = [place for own in self.design.places for place in own]
        called = [h for name in columns.FEEDER for h in self.coded if plain(h) == name]
        called = [*filter(None, [columns.given(self.table, self.given, "feeder")]), *called]
        found = [
            head
            for head in dict.fromkeys([*called, *self.coded])
            if head != test and columns.share_among(self.table, head, places) > 0.8
            if head in called or self._could_be_chosen(head, places)
        ]
        if not set(found) & set(called):
            found = called[:1] or found or [columns.require(self.table, columns.FEEDER)]
        # The baited place, or the start, is commonly the same throughout a test.
        varied = [h for h in found if not refines(self._codes(test), self._codes(h))]
        said = [h for h in found if plain(h) in _CHOSEN]
        rivals = list(
            {tuple(self.table.text(h).to_pylist()): h for h in (varied or found)[::-1]}.values()
        )[::-1]
        if len(said) == 1 and said[0] in rivals and not set(rivals) & (set(called) - set(said)):
            return said[0]
        if rivals[0] not in called and set(found) & set(called):
            rivals = [*rivals, found[0]]
        if len(rivals) > 1:
            raise self._which("choice", rivals, "more than one column could hold the place chosen")
        return rivals[0]

    def _could_be_chosen(self, head: str, places: list[str]) -> bool:
        """Where places are numbered, so is much else."""
        if plain(head) in (*COUNT, *ANIMAL) or head in self.picking or head in self.given.values():
            return False
        return not (all(map(str.isdecimal, places)) and says_circumstance(head))

    def _count(self, test: str, choice: str) -> str | None:
        if "count" in self.given:
            return columns.given(self.table, self.given, "count", needed=True)
        called = columns.find(self.table, COUNT, choice)
        numbers = {
            h: as_numbers(self.table.cells(h)) for h in self.coded if h not in (test, choice)
        }
        if called and counts_rows(numbers[called]):
            if plain(called) == "n" and len(self.table) > 10:
                called = None
            else:
                raise self._counted(
                    [called], f"the numbers under {called!r} run 1, 2, 3 as row numbers do"
                )
        if called and (plain(called) in COUNT[:2] or self._is_tally(called, test, choice)):
            return called
        if called and (numbers[called] == 1).all():
            return called
        found = [
            head
            for head, values in numbers.items()
            if head not in self.picking and plain(head) not in ANIMAL and not counts_rows(values)
            if np.isfinite(values).mean() > 0.5 and not ((values < 0) | (values % 1 > 0)).any()
            if head == called or self._is_tally(head, test, choice)
        ]
        if found or self._lists_places_evenly(test, choice):
            doubt = "no column 'count', yet the rows could be counts of choices rather than trials"
            raise self._counted(found, doubt)
        return None

    def _is_tally(self, head: str, test: str, choice: str) -> bool:
        """Whether the rows are blocks that list places once each, with numbers that differ."""
        others = [h for h in self.coded if h not in (head, test, choice)]
        others = [h for h in others if 1 < len(self.coded[h][0]) <= len(self.table) / 1.5][
            :_MOST_KEYS
        ]
        keys = [own for n in (0, 1, 2) for own in combinations(others, n)] + [tuple(others)]
        for key in keys:
            blocks = joint(*map(self._codes, (test, *key)))
            once = size(joint(blocks, self._codes(choice))) == len(blocks)
            if (
                once
                and len(blocks) >= 1.5 * size(blocks)
                and not refines(blocks, self._codes(head))
            ):
                return True
        return False

    def _lists_places_evenly(self, test: str, choice: str) -> bool:
        """Rows of counts without their column would pass for one trial at every place."""
        tests, pairs = self._codes(test), joint(self._codes(test), self._codes(choice))
        rows = np.bincount(pairs)[pairs]
        layouts = [columns.position(name, self.design.layouts) for name in self.coded[test][0]]
        places = sum(len(self.design.places[layout]) for layout in layouts)
        return size(pairs) == places and refines(tests, rows)

    def _animal(self, taken: set[str], count: str | None) -> tuple[str, ...]:
        if "animal" in self.given:
            whole = self.table.find(self.given["animal"]) is not None
            parts = [self.given["animal"]] if whole else self.given["animal"].split("+")
            heads = (
                columns.given(self.table, {"animal": part}, "animal", needed=True) for part in parts
            )
            return tuple(filter(None, heads))
        called = columns.find(self.table, ANIMAL if count else (*ANIMAL, "id", "name"))
        if called and all(map(is_placeholder, self.coded[called][0])):
            called = None
        answers = [
            by_columns(f"the column {head!r}: {listing(self.coded[head][0], 4)}", animal=head)
            for head in self._names(taken | {called or ""}, called, count)
        ]
        answers += self._numbered_in_groups(called) if called else []
        if answers:
            own = by_columns("no column does, so all trials count as independent", animal="")
            if called:
                own = by_columns(
                    f"the column {called!r}: {listing(self.coded[called][0], 4)}", animal=called
                )
            raise Question(
                "it is not clear what names the animals", [*answers, own], self.table.name
            )
        return (called,) if called else ()

    def _names(self, taken: set[str], called: str | None, count: str | None) -> Iterator[str]:
        """Other columns that could name animals which make several choices each."""
        trials = np.nansum(as_numbers(self.table.cells(count))) if count else len(self.table)
        # A column headed as the animal may instead hold its species, or number the rows.
        species = self.coded[called][0] if called else []
        numbers_rows = len(species) == len(self.table) and not count
        for head, (values, codes) in self.coded.items():
            if (
                head in taken | self.picking
                or says_circumstance(head)
                or not 1 < len(values) <= trials / 2
            ):
                continue
            if any(
                is_date(v) or (v.count(".") == 1 and v.replace(".", "").isdecimal()) for v in values
            ):
                continue
            places = [place for own in self.design.places for place in own]
            if columns.share_among(self.table, head, places) == 1 and not values[0].isdecimal():
                continue
            naming = says_identifier(head) or plain(head) in ANIMAL
            if called and not numbers_rows:
                finer = refines(codes, self._codes(called)) and len(values) > len(species)
                if finer and (
                    naming
                    or (len(species) == 1 and len(values) >= _FEWEST_NAMES and species[0].isalpha())
                ):
                    yield head
            elif naming or len(values) >= _FEWEST_NAMES:
                yield head

    def _numbered_in_groups(self, called: str) -> list[Answer]:
        """Animals 1, 2, 3 in each of two groups may be three animals, or six."""
        names, animals = self.coded[called]
        if not all(map(str.isdecimal, names)) or "1" not in [name.lstrip("0") for name in names]:
            return []
        ones = np.isin(animals, [n for n, name in enumerate(names) if int(name) == 1])
        return [
            by_columns(f"each value of {head!r} has animals of its own", animal=f"{head}+{called}")
            for head, (values, codes) in self.coded.items()
            if plain(head) in ("group", plain(self.settings.by or "group")) and head != called
            if not says_circumstance(head) and 1 < len(values) == len(set(codes[ones]))
        ]

    def _codes(self, head: str) -> np.ndarray:
        return self.coded[head][1].astype(np.int64)

    def _which(self, role: str, heads: list[str], doubt: str) -> Question:
        answers = [
            by_columns(f"the column {head!r}: {listing(self.coded[head][0], 4)}", **{role: head})
            for head in heads
        ]
        return Question(doubt, answers, self.table.name)

    def _counted(self, heads: list[str], doubt: str) -> Question:
        totals = {head: np.nansum(as_numbers(self.table.cells(head))) for head in heads}
        answers = [
            by_columns(f"{h!r} counts choices: {n:,.0f} trials", count=h) for h, n in totals.items()
        ]
        answers.append(by_columns(f"each row is one trial: {len(self.table):,} trials", count=""))
        return Question(doubt, answers, self.table.name)
