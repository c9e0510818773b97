"""The columns that label rows, whatever they are called, and the rows that belong together."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from pilotage.data import limits
from pilotage.data.fields.columns import Roles
from pilotage.data.fields.handovers import Movement
from pilotage.data.fields.headers import LABEL_ROLES, is_movebank
from pilotage.data.fields.spellings import one_spelling
from pilotage.data.io.tables import Table
from pilotage.data.io.values import as_numbers, as_text, distinct, label
from pilotage.data.limits import FEWEST_FIXES

_PLACEHOLDERS = {"", "-", "?", "nan", "NaN", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None"}
_MOST_IN_TURN = 100  # labels that change from row to row, as where animals are sorted by time
_FLAGS = ({"0", "1"}, {"true", "false"}, {"yes", "no"})


class Coded(NamedTuple):
    """The different values of a column, and which of them each row holds."""

    values: list[str]
    codes: np.ndarray

    def blank(self) -> np.ndarray:
        """Which rows hold nothing."""
        return self.codes == (self.values.index("") if "" in self.values else -1)


@dataclass(frozen=True, eq=False, slots=True)
class Marks:
    """The labels of some rows by header: those that all share, and those that change."""

    fixed: dict[str, str] = field(default_factory=dict)
    changing: dict[str, Coded] = field(default_factory=dict)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        if not self.changing:
            return self
        taken = {name: Coded(own.values, own.codes[rows]) for name, own in self.changing.items()}
        same = {name: _only(own) for name, own in taken.items()}
        fixed = {name: value for name, value in same.items() if value is not None}
        changing = {name: own for name, own in taken.items() if name not in fixed}
        return replace(self, fixed=self.fixed | fixed, changing=changing)

    def changes(self) -> np.ndarray:
        """The rows at which a label that stands in long blocks differs from the row before."""
        found = [np.flatnonzero(np.diff(own.codes)) + 1 for own in self.changing.values()]
        rows = max((len(own.codes) for own in self.changing.values()), default=0)
        return np.unique(
            np.concatenate([[], *(r for r in found if len(r) <= rows / FEWEST_FIXES)])
        ).astype(int)


class Group(NamedTuple):
    """Rows that share their labels. `varying` are the roles that tell them from other rows."""

    rows: np.ndarray | slice
    labels: dict[str, str]
    varying: list[str]
    part: list[str]
    marks: Marks


def is_placeholder(value: str, header: str = "") -> bool:
    """Whether a cell stands for no label. ``NA`` is a name, except in Movebank's columns."""
    return value in _PLACEHOLDERS or (value == "NA" and is_movebank(header))


def coded(table: Table, column: int, role: str | None = None) -> Coded:
    """A column of labels. In one with a role, placeholders are empty.

    One that changes too often to be labels has no values.
    """
    different = table.cells(column).dictionary_encode(null_encoding="encode")
    codes, count = different.indices.to_numpy(), len(different.dictionary)
    if role in (None, "tag", "track"):
        most = len(codes) / 2 if role else min(len(codes) / FEWEST_FIXES, _MOST_IN_TURN)
        if count > max(2, most) and _is_restless(codes):
            return Coded([], codes)
    values = as_text(different.dictionary).to_pylist()
    values = [label(value) for value in values]
    if role not in (None, "group"):
        header = table.names[column]
        unset = {"NA"} if role in ("release", "track") else set()
        values = ["" if is_placeholder(v, header) or v in unset else v for v in values]
    if len(set(values)) < len(values):
        values, merged = distinct(pa.array(values))
        codes = merged[codes]
    return Coded(values, codes.astype(np.min_scalar_type(-len(values))))


def _is_restless(codes: np.ndarray) -> bool:
    """Whether most runs of one value are too short for a journey."""
    runs = np.diff(np.flatnonzero(codes[1:] != codes[:-1]))
    return bool(2 * np.count_nonzero(runs < FEWEST_FIXES) > len(runs))


def is_sparse(column: Coded) -> bool:
    """Whether labels stand once, at the head of their blocks, as in a table typed by hand."""
    written = ~column.blank()
    return bool(np.count_nonzero(written[1:] & written[:-1]) <= written.sum() / 2)


class Labels:
    """The columns of a table that could label its journeys.

    Parameters
    ----------
    roles : of which those in `LABEL_ROLES` are checked against the values, unless `sure`.
    others : the columns without a role.
    remarks : (row,) array that marks the rows without a fix, whose cells are not labels.

    Attributes
    ----------
    measured : the headers of the columns that change too often to be labels.
    """

    def __init__(
        self,
        table: Table,
        roles: Roles,
        sure: set[str],
        others: list[int],
        movement: Movement,
        remarks: np.ndarray,
    ) -> None:
        self.table, self.movement = table, movement
        self.columns: dict[int, Coded] = {}
        self.roles: Roles = {}
        self.measured = {table.names[n] for n in table.skipped}
        animal, by_hand = np.zeros(len(table), np.int8), True
        for role in sorted(roles.keys() & set(LABEL_ROLES), key=lambda role: role != "animal"):
            own = _without(coded(table, roles[role], role), remarks)
            if not any(own.values):
                continue
            sparse = is_sparse(own)
            # A site at the head of a block holds for all its animals, whose tracks will check it.
            within = np.zeros_like(animal) if sparse and role == "site" else animal
            own = _filled(own, within, sparse or role not in ("site", "group"))
            if role == "animal":
                animal, by_hand = own.codes, sparse
            if role in sure or self._bears_out(own, role, animal):
                self.columns[roles[role]], self.roles[role] = own, roles[role]
        for column in others:
            own = coded(table, column)
            if not own.values:
                numbers = (
                    len(table) > _MOST_IN_TURN
                    and np.isfinite(as_numbers(table.cells(column)[:9])).any()
                )
                self.measured |= {table.names[column]} if numbers else set()
            elif any(own.values):
                heads = by_hand and _heads_blocks(own)
                self.columns[column] = _filled(own, animal, True) if heads else own

    def respell(self, similar: str | None) -> None:
        """Ask about names that differ as typing does, before one mistyped row becomes an animal."""
        for role in sorted(self.roles.keys() & {"animal", "site"}):
            values, codes = self.columns[self.roles[role]]
            uses = dict(
                zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True)
            )
            spelled = one_spelling(uses, role, similar, self.table.name)
            if len(set(spelled.values())) < len(values):
                names, merged = distinct(pa.array([spelled[value] for value in values]))
                self.columns[self.roles[role]] = Coded(names, merged[codes])

    def groups(self, splitting: list[int], find_animals: bool) -> Iterator[Group]:
        """The rows of each recording.

        They are parted by their roles, by the columns in `splitting` and, if `find_animals`, by
        any column without which the table would put one animal in two places.
        """
        varying = [
            role
            for role in LABEL_ROLES[:-1]
            if role in self.roles and _only(self.columns[self.roles[role]]) is None
            if not (role == "tag" and "animal" in self.roles)
        ]
        parting = [self.roles[role] for role in varying]
        parting += [n for n in splitting if n in self.columns and n not in parting]
        free = [n for n, own in self.columns.items() if n not in parting and len(own.values) > 1]
        for n in sorted(free if find_animals else [], key=lambda n: len(self.columns[n].values)):
            own = self.columns[n]
            named = not all(value.lstrip("-").replace(".", "").isdecimal() for value in own.values)
            if self.movement.are_concurrent(own.codes, self._key(parting), named):
                parting.append(n)
        names = self.table.names
        marks = Marks({}, {names[n] or f"column {n + 1}": own for n, own in self.columns.items()})
        for rows in self._blocks(parting):
            first = 0 if isinstance(rows, slice) else rows[0]
            value = {n: own.values[own.codes[first]] for n, own in self.columns.items()}
            labels = {role: value[n] for role, n in self.roles.items() if role != "group"}
            labels = {role: text for role, text in labels.items() if text}
            own_roles = [role for role in varying if role in labels]
            own_marks = marks[rows]
            if first == 0:
                self._note_states(own_marks, self.movement.times[rows])
            yield Group(rows, labels, own_roles, [value[n] for n in parting], own_marks)

    def _note_states(self, marks: Marks, times: np.ndarray) -> None:
        """A column that flickers within one animal's track labels no journey, here or elsewhere."""
        if len(times) > _MOST_IN_TURN and marks.changing and not (np.diff(times) < 0).any():
            for name, own in marks.changing.items():
                changes = np.count_nonzero(own.codes[1:] != own.codes[:-1])
                if changes > 2 * FEWEST_FIXES and _is_restless(own.codes):
                    self.measured.add(name)

    def _key(self, columns: list[int]) -> np.ndarray:
        key = np.zeros(len(self.table), np.int64)
        for n in columns:
            key = pd.factorize(key * len(self.columns[n].values) + self.columns[n].codes)[0]
        return key

    def _blocks(self, parting: list[int]) -> list[np.ndarray] | list[slice]:
        if not parting:
            return [slice(None)]
        key = self._key(parting)
        limits.check_count(f"journeys ({self.table.name})", key.max() + 1, limits.JOURNEYS)
        return np.split(np.argsort(key, kind="stable"), np.bincount(key).cumsum()[:-1])

    def _bears_out(self, own: Coded, role: str, animal: np.ndarray) -> bool:
        """Whether a column does what its header says, and is no state that changes on the way."""
        if role not in ("tag", "track", "release") or _only(own) is not None:
            return True
        changes = np.count_nonzero(np.diff(own.codes))
        if role == "release":
            return not (set(map(str.lower, own.values)) in _FLAGS and changes > 1)
        in_turn = role == "track" and changes < min(len(own.values), len(own.codes) / FEWEST_FIXES)
        return bool(in_turn) or not self.movement.is_seamless(own.codes, animal)


def _only(column: Coded) -> str | None:
    """The value of every row, if they all have one."""
    first = column.codes[0]
    return column.values[first] if (column.codes == first).all() else None


def _without(column: Coded, remarks: np.ndarray) -> Coded:
    if not (column.values and remarks.any()):
        return column
    values = column.values + [""] * ("" not in column.values)
    codes = np.where(remarks, values.index(""), column.codes.astype(np.int32))
    used, codes = np.unique(codes, return_inverse=True)
    return Coded([values[code] for code in used], codes)


def _heads_blocks(column: Coded) -> bool:
    """Whether a column begins with a label, and then holds one only now and then."""
    blank = column.blank()
    if blank[0] or not blank.any():
        return False
    return bool((np.diff(np.flatnonzero(~blank)) >= FEWEST_FIXES).all())


def _filled(column: Coded, animal: np.ndarray, whole: bool) -> Coded:
    """Fill empty cells from the same animal's rows: all of them, or only a few within a block."""
    if not (blank := column.blank()).any():
        return column
    codes = pd.Series(column.codes, dtype=float).mask(blank).groupby(animal)
    limit = None if whole else FEWEST_FIXES - 1
    above, below = codes.ffill(limit=limit), codes.bfill(limit=limit)
    filled = above.fillna(below) if whole else above.where(above == below)
    return Coded(column.values, filled.fillna(column.values.index("")).to_numpy(column.codes.dtype))
