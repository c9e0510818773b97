"""Reading choices, one row for each trial or rows of counts, and picking among them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pilotage.data.cues import columns
from pilotage.data.cues.design import Design, Trials
from pilotage.data.cues.individuals import ANIMAL, animal_columns
from pilotage.data.cues.roles import COUNT, choice_column, count_column, test_column
from pilotage.data.cues.values import Values
from pilotage.data.cues.wide import lengthened
from pilotage.data.fields.conditions import parts_of, picked
from pilotage.data.fields.headers import check_mapping
from pilotage.data.fields.spellings import one_spelling
from pilotage.data.io.tables import Table
from pilotage.data.io.values import distinct, label, listing, plain
from pilotage.errors import InputError, keeping
from pilotage.settings.cues import CueSettings

MOST_GROUPS, MOST_ANIMALS, MOST_TRIALS = 20, 1000, 10**8


@dataclass(frozen=True)
class Choices:
    """The trials that were picked, doubts about them, and the file's counts (test, feeder).

    `origins` says in words where each thing was read from.
    """

    trials: Trials
    notes: tuple[str, ...]
    unpicked: np.ndarray
    source: str
    sha256: str
    origins: dict[str, str]


class _Roles(NamedTuple):
    """The headers of the choices' columns. Several together may name the animal."""

    test: str
    choice: str
    counts: str | None
    animal: tuple[str, ...]


def read_choices(
    source: str | Path | pd.DataFrame, design: Design, settings: CueSettings
) -> Choices:
    """Read the choices made in a design's layouts, and count those that ``where`` picks."""
    with keeping(check_mapping(settings.columns)):
        return _read(source, design, settings)


def _read(source: str | Path | pd.DataFrame, design: Design, settings: CueSettings) -> Choices:
    known = {*columns.TEST, *columns.FEEDER, *COUNT, *ANIMAL, *map(plain, design.layouts)}
    whole = columns.read(source, lambda head: plain(head) in known, "choices", settings)
    whole, reshaped = lengthened(whole, design)
    table = whole.take(picked(whole, settings.where if len(whole) else (), settings.date_order))
    chosen = f" with {' and '.join(settings.where)}" if settings.where else ""
    none = InputError(f"{table.name}: there are no trials{chosen}")
    if not len(table):
        raise none
    # The columns that a wide sheet was turned into need no finding.
    values, given = Values(table), settings.columns | {role: role for role in reshaped}
    test = test_column(values, design, given)
    feeder = choice_column(values, design, test, given)
    counted = count_column(values, design, test, feeder, given)
    counts = _counts(table, counted)
    if not counts.any():
        raise none
    layout, place = _locate(table, test, feeder, design)

    conditions = [(table.find(name), sign) for name, sign, _ in map(parts_of, settings.where)]
    picking = {table.names[n] for n, sign in conditions if n is not None}
    sorting = {table.names[n] for n, sign in conditions if n is not None and sign != "!="}
    free = [head for head in values.heads if head not in (test, feeder, counted, *sorting)]
    free = [head for head in free if plain(head) not in (*columns.FEEDER, *COUNT)]
    named = (
        animal_columns(values, free, counts, given, settings.by) if settings.pool_animals else ()
    )

    made = counts > 0
    table, counts, layout, place = table.take(made), counts[made], layout[made], place[made]
    animals, animal = _animals(table, named, counts, settings.similar_names)
    groups, group, notes = _groups(table, settings.by, (feeder, counted, *named[-1:]))
    tested, layout = np.unique(layout, return_inverse=True)
    shape = (len(tested), max(len(animals), 1), max(len(groups), 1))
    keys, block = np.unique(
        np.ravel_multi_index((layout, animal, group), shape), return_inverse=True
    )
    blocks = np.zeros((len(keys), design.support.shape[1]))
    np.add.at(blocks, (block, place), counts)
    layout, animal, group = np.unravel_index(keys, shape)
    trials = Trials(design.take(tested), blocks, layout, animal, group, animals, groups)
    picking |= {head for head in table.names if settings.by and plain(head) == plain(settings.by)}
    origins = _origins(whole, _Roles(test, feeder, counted, named), reshaped, picking, trials)
    unpicked = _tally(whole, test, feeder, counted)
    return Choices(trials, notes, unpicked, whole.name, whole.sha256, origins)


def _origins(
    table: Table, roles: _Roles, reshaped: dict[str, str], picking: set[str], trials: Trials
) -> dict[str, str]:
    def source(head: str) -> str:
        return reshaped.get(head, f"the column {head!r}")

    animal = " and ".join(map(source, roles.animal)) or "none, so all trials count as independent"
    if roles.animal and not trials.animals:
        animal += ", unused since it has one name, or one trial for each"
    used = {roles.test, roles.choice, roles.counts, *roles.animal, *picking, ""}
    counted = source(roles.counts) if roles.counts else "each row is one trial"
    return {
        "test": source(roles.test),
        "choice": source(roles.choice),
        "counts": f"{counted}, {trials.counts.sum():,.0f} trials in all",
        "animal": animal,
        "encoding": table.legacy_encoding,
        "not used": listing((head for head in table.names if head not in used), 20),
    }


def _tally(table: Table, test: str, feeder: str, counted: str | None) -> np.ndarray:
    (tests, layout), (feeders, place) = distinct(table.text(test)), distinct(table.text(feeder))
    if len(tests) * len(feeders) > 10**6:
        return np.zeros((0, 0))
    counts = np.nan_to_num(table.numbers(counted)) if counted else None
    cells = np.bincount(layout * len(feeders) + place, counts, len(tests) * len(feeders))
    return cells.reshape(len(tests), -1)


def _counts(table: Table, column: str | None) -> np.ndarray:
    if column is None:
        return np.ones(len(table))
    if columns.holds_flags(table, column) and np.isnan(table.numbers(column)).all():
        return columns.flags(table, column).astype(float)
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
    known = listing(design.layouts)
    table.refuse(test, layout < 0, f"is not in {design.source}, which has {known}")
    names, codes = distinct(table.text(feeder))
    if "" in names:
        advice = f"leave out trials without a choice with --where '{feeder}!='"
        columns.refuse_empty(table, feeder, codes == names.index(""), advice)
    pairs, pair = np.unique(layout * len(names) + codes, return_inverse=True)
    asked = zip(*np.divmod(pairs, len(names)), strict=True)
    place = np.array([columns.position(names[f], design.places[i]) for i, f in asked])[pair]
    first = layout[(place < 0).argmax()]
    known = listing(design.places[first])
    cause = f"is not a place of the layout {design.layouts[first]!r}, which has {known}"
    table.refuse(feeder, place < 0, cause)
    return layout, place


def _animals(
    table: Table, heads: tuple[str, ...], counts: np.ndarray, similar: str | None
) -> tuple[tuple[str, ...], np.ndarray]:
    """The animals, if there are several and some were tested more than once."""
    if heads:
        parts = (columns.labels(table, head, fold=False) for head in heads)
        cells = [pa.array([label(name) for name in names]).take(codes) for names, codes in parts]
        typed, codes = distinct(pc.binary_join_element_wise(*cells, "_"))
        spelled = one_spelling(typed, "animal", similar, table.name)
        names, merged = distinct(pa.array([spelled[name] for name in typed]))
        animal = merged[codes]
        if len(names) > 1 and np.bincount(animal, counts).max() > 1:
            if len(names) > MOST_ANIMALS:
                raise InputError(
                    f"{table.name}: more than the limit of {MOST_ANIMALS:,} animals; "
                    "turn pool_animals off to treat them as one"
                )
            return _in_order(names, animal)
    return (), np.zeros(len(table), int)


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
            f"which have {listing(names)}"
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
