"""Reading choices, one row for each trial or rows of counts, and picking among them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pilotage.data.cues import columns
from pilotage.data.cues.design import Design, Trials
from pilotage.data.io.cells import distinct, plain
from pilotage.data.io.tables import Table
from pilotage.errors import InputError
from pilotage.settings.cues import CueSettings

MOST_GROUPS, MOST_ANIMALS, MOST_TRIALS = 20, 1000, 10**8
COUNT = ("count", "counts", "n", "frequency", "freq", "choices", "chosen")
_WHO = ("animal", "subject", "individual", "participant", "squirrel", "bird", "rat", "mouse", "bee")
ANIMAL = tuple(name + ending for name in _WHO for ending in ("", "_id", "_name"))
_WHEN, _FEWEST_NAMES = re.compile("trial|session|day|date|time|order|note|comment"), 4


@dataclass(frozen=True)
class Choices:
    """The trials that were picked, doubts about them, and the file's counts (test, feeder)."""

    trials: Trials
    notes: tuple[str, ...]
    unpicked: np.ndarray
    source: str
    sha256: str


def read_choices(
    source: str | Path | pd.DataFrame, design: Design, settings: CueSettings
) -> Choices:
    """Read the choices made in a design's layouts, and count those that ``where`` picks."""
    known = (*columns.TEST, *columns.FEEDER, *COUNT, *ANIMAL)
    whole = columns.read(source, lambda head: plain(head) in known, "choices")
    test, feeder = columns.require(whole, columns.TEST), columns.require(whole, columns.FEEDER)
    counted = columns.find(whole, COUNT, feeder)
    # An id may number the rows. That is harmless for single trials, which are then not pooled.
    named = columns.find(whole, ANIMAL if counted else (*ANIMAL, "id", "name"))
    table = whole.take(_picked(whole, settings.where if len(whole) else ()))
    counts = _counts(table, counted)
    if not counts.any():
        picked = f" with {' and '.join(settings.where)}" if settings.where else ""
        raise InputError(f"{table.name}: there are no trials{picked}")
    layout, place = _locate(table, test, feeder, design)
    if not counted:
        _refuse_lost_counts(table, design, layout, place, (test, feeder, named))

    made = counts > 0
    table, counts, layout, place = table.take(made), counts[made], layout[made], place[made]
    animals, animal = _animals(table, named if settings.pool_animals else None, counts)
    groups, group, notes = _groups(table, settings.by, (feeder, counted, named))
    spellings = pd.Series(animals, dtype=object)
    if twins := spellings[spellings.map(columns.folded).duplicated(keep=False)].tolist():
        notes += (f"These names were taken for different animals: {columns.listing(twins)}.",)
    if named is None and settings.pool_animals:
        notes += _unnamed(table, (test, feeder, counted), settings.by, counts)
    tested, layout = np.unique(layout, return_inverse=True)
    shape = (len(tested), max(len(animals), 1), max(len(groups), 1))
    keys, block = np.unique(
        np.ravel_multi_index((layout, animal, group), shape), return_inverse=True
    )
    blocks = np.zeros((len(keys), design.support.shape[1]))
    np.add.at(blocks, (block, place), counts)
    layout, animal, group = np.unravel_index(keys, shape)
    trials = Trials(design.take(tested), blocks, layout, animal, group, animals, groups)
    return Choices(trials, notes, _tally(whole, test, feeder, counted), whole.name, whole.sha256)


def _tally(table: Table, test: str, feeder: str, counted: str | None) -> np.ndarray:
    (tests, layout), (feeders, place) = distinct(table.text(test)), distinct(table.text(feeder))
    if len(tests) * len(feeders) > 10**6:
        return np.zeros((0, 0))
    counts = np.nan_to_num(table.numbers(counted)) if counted else None
    cells = np.bincount(layout * len(feeders) + place, counts, len(tests) * len(feeders))
    return cells.reshape(len(tests), -1)


def _picked(table: Table, conditions: tuple[str, ...]) -> np.ndarray:
    keep = np.ones(len(table), bool)
    for condition in conditions:
        if not (match := re.fullmatch(r"\s*([^=]+?)\s*(!=|==?)\s*(.*?)\s*", condition)):
            raise InputError(f"where {condition!r} should read COLUMN=VALUE or COLUMN!=VALUE")
        column = columns.require(table, [plain(match[1])])
        values, codes = distinct(table.text(column))
        spelled = [columns.folded(value) for value in values]
        wanted = [match[3]] if columns.folded(match[3]) in spelled else match[3].split(",")
        for value in wanted:
            if columns.folded(value) not in spelled:
                raise InputError(
                    f"{table.name}: no row has {column} {value.strip()!r}; "
                    f"its values are {columns.listing(values)}"
                )
        equal = np.isin(spelled, [columns.folded(value) for value in wanted])[codes]
        keep &= equal != (match[2] == "!=")
    return keep


def _counts(table: Table, column: str | None) -> np.ndarray:
    if column is None:
        return np.ones(len(table))
    counts = table.numbers(column, strict=True)
    columns.refuse_empty(table, column, np.isnan(counts), "write 0 for a place that was not chosen")
    table.refuse(column, counts < 0, "is negative")
    table.refuse(column, counts % 1 != 0, "is not a whole number")
    table.refuse(
        column, counts.cumsum() > MOST_TRIALS, f"passes the limit of {MOST_TRIALS:,} trials"
    )
    return counts


def _locate(table: Table, test: str, feeder: str, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The layout and the place of every row."""
    names, codes = columns.labels(table, test)
    layout = np.array([columns.position(name, design.layouts) for name in names])[codes]
    known = columns.listing(design.layouts)
    table.refuse(test, layout < 0, f"is not in {design.source}, which has {known}")
    names, codes = distinct(table.text(feeder))
    if "" in names:
        advice = f"leave out trials without a choice with --where '{feeder}!='"
        columns.refuse_empty(table, feeder, codes == names.index(""), advice)
    pairs, pair = np.unique(layout * len(names) + codes, return_inverse=True)
    asked = zip(*np.divmod(pairs, len(names)), strict=True)
    place = np.array([columns.position(names[f], design.places[i]) for i, f in asked])[pair]
    first = layout[(place < 0).argmax()]
    known = columns.listing(design.places[first])
    cause = f"is not a place of the layout {design.layouts[first]!r}, which has {known}"
    table.refuse(feeder, place < 0, cause)
    return layout, place


def _refuse_lost_counts(
    table: Table,
    design: Design,
    layout: np.ndarray,
    place: np.ndarray,
    read: tuple[str | None, ...],
) -> None:
    """Rows of counts without their column would pass for one trial at every place."""
    rows = np.zeros(design.present.shape)
    np.add.at(rows, (layout, place), 1)
    even = (rows == rows[:, :1])[design.present].all()
    others = (head for head in table.names if head not in read and "trial" not in plain(head))
    once = rows.max() == 1 and len(table) > 2 * rows.any(axis=1).sum()
    if even or (once and any(np.isfinite(table.numbers(head)).all() for head in others)):
        advice = (
            "; the rows list the places evenly, as rows of counts do. If each row really is one "
            "trial, add a column 'count' of ones"
        )
        raise columns.missing(table, "count", advice)


def _animals(
    table: Table, column: str | None, counts: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    """The animals, if there are several and some were tested more than once."""
    if column is not None:
        names, animal = columns.labels(table, column, fold=False)  # in ring codes, case matters
        if len(names) > 1 and np.bincount(animal, counts).max() > 1:
            if len(names) > MOST_ANIMALS:
                raise InputError(
                    f"{table.name}: more than the limit of {MOST_ANIMALS:,} animals; "
                    "turn pool_animals off to treat them as one"
                )
            return _in_order(names, animal)
    return (), np.zeros(len(table), int)


def _unnamed(
    table: Table, read: tuple[str | None, ...], by: str | None, counts: np.ndarray
) -> tuple[str, ...]:
    """A note on columns that may name the animals, under a header that was not recognised."""
    likely = []
    for head in table.names:
        if (
            head not in ("", *read)
            and plain(head) != plain(by or "")
            and not _WHEN.search(plain(head))
        ):
            names, _ = distinct(table.text(head))
            likely += [head] * (_FEWEST_NAMES <= len(names) <= int(counts.sum()) // 2)
    note = (
        "No column was taken to name the animals, so every trial counts as independent, which "
        f"overstates the evidence if animals differ. If {columns.listing(likely)} names them, call "
        "it 'animal'."
    )
    return (note,) * bool(likely)


def _groups(
    table: Table, by: str | None, reserved: tuple[str | None, ...]
) -> tuple[tuple[str, ...], np.ndarray, tuple[str, ...]]:
    """The groups, each row's group, and notes on columns that the groups are confounded with."""
    if by is None:
        return (), np.zeros(len(table), int), ()
    column = columns.require(table, [plain(by)])
    if column in reserved:
        raise InputError(f"by cannot be {column!r}; named animals get weights of their own anyway")
    names, group = _in_order(*columns.labels(table, column))
    if not 2 <= len(names) <= MOST_GROUPS:
        raise InputError(
            f"{table.name}: by needs from 2 to {MOST_GROUPS} values of {column} among the trials, "
            f"which have {columns.listing(names)}"
        )
    notes = []
    for other in set(table.names) - {column, "", *reserved}:
        values, codes = distinct(table.text(other))
        nested = len(np.unique(codes * len(names) + group)) == len(values)
        if nested and len(names) < len(values) <= 3 * len(names):
            notes.append(
                f"Each {other} occurs in only one {column}, and a {column} pools several of them, "
                f"so a difference may be due to {other}. Use where to compare like with like."
            )
    return names, group, tuple(sorted(notes))


def _in_order(names: list[str], codes: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """Sorted with 2 before 10, so that results do not depend on the order of the rows."""
    keys = [(re.sub(r"\d+", lambda number: number[0].zfill(20), name), name) for name in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return tuple(names[i] for i in order), np.argsort(order)[codes]
