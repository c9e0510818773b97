"""Tables as recordings: the rows of one animal, or of one release where the table says so."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa

from pilotage.data.fields.columns import NotATrack, Roles, find_roles
from pilotage.data.fields.dates import ORDERS, Clock
from pilotage.data.fields.labels import group_rows
from pilotage.data.fields.positions import read_points
from pilotage.data.fields.times import read_clock
from pilotage.data.io.cells import as_text, matches, plain
from pilotage.data.io.tables import Table
from pilotage.data.problems import Problem
from pilotage.errors import InputError

FEWEST_FIXES = 5
_TRUE = r"^(true|t|1|yes|y|wahr|vrai|verdadero|vero|waar)$"
_FALSE = r"^(false|f|0|no|n|no fix|invalid|falsch|faux|falso|onwaar)$"


class Fate(IntEnum):
    """What became of a fix."""

    KEPT = 0
    FLAGGED = 1
    NO_POSITION = 2
    NO_TIME = 3
    REPEATED = 4
    SPIKE = 5
    WAITING = 6
    REST = 7
    AFTER_ARRIVAL = 8
    EXCLUDED = 9


@dataclass(frozen=True, eq=False, slots=True)
class Recording:
    """Fixes as they stand in a file, with the labels that its name and columns give them.

    `part` tells the recordings of one file apart. One with a `fault` cannot be used.
    """

    source: str
    part: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    points: np.ndarray = field(default_factory=lambda: np.empty((2, 0)))
    fate: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    lines: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    clock: Clock | None = None
    orders: frozenset[str] = frozenset(ORDERS)
    fault: str = ""


def read_recordings(
    table: Table, mapping: dict[str, str], named: dict[str, str]
) -> tuple[list[Recording], list[Problem]]:
    """The recordings in a table whose file name gave the labels `named`, and what to report."""
    roles = find_roles(table, mapping)
    table, problems = _deployed(_without_cut_cell(table), roles)
    if not len(table):
        raise InputError(f"{table.name}: no rows under the header")
    points = read_points(table, roles, declared_planar="x" in mapping)
    if table.surplus and table.delimiter == ",":
        shifted = np.isin(table.lines, table.surplus)
        cause = "more cells than the header has names, so its columns cannot be trusted"
        if shifted.mean() > 0.5:
            raise InputError(f"{table.name}, line {table.surplus[0]}: {cause}; decimal commas?")
        problems.append(Problem(table.name, table.surplus[0], f"{shifted.sum()} dropped: {cause}"))
        points[:, shifted] = np.nan
    if np.isnan(points[0]).all():
        pair = [roles[role] for role in ("latitude", "longitude", "x", "y") if role in roles]
        first = ", ".join(repr(table.text(column)[0].as_py()[:30]) for column in pair)
        raise InputError(f"{table.name}, line {table.lines[0]}: no position in any row: {first}")
    fate = np.where(np.isnan(points[0]), Fate.NO_POSITION, Fate.KEPT).astype(np.int8)
    fate[_flagged(table, roles)] = Fate.FLAGGED
    clock = read_clock(table, roles)
    orders = clock.orders() if clock else frozenset(ORDERS)
    if len(table) < FEWEST_FIXES:
        raise NotATrack(f"{table.name}: only {len(table)} rows, too few for a track")
    remarks = np.isnan(points[0])
    if clock:
        remarks &= np.isnan(clock.seconds)
    recordings = []
    for rows, labels, varying in group_rows(table, roles, remarks):
        if len(lines := table.lines[rows].astype(np.int32)) == 1:
            cause = f"ignored: the only row of {' '.join(labels[role] for role in varying)!r}"
            problems.append(Problem(table.name, int(lines[0]), cause))
            continue
        # The pattern is the user's own word, unless the column tells rows of the file apart.
        labels = labels | named | {role: labels[role] for role in varying}
        part = " ".join(filter(None, [table.sheet, *(labels[role] for role in varying)]))
        if "tag" in varying:
            labels = {"animal": labels["tag"]} | labels
        own = points[:, rows], fate[rows], lines, clock and clock[rows]
        recordings.append(Recording(table.name, part, labels, *own, orders))
    if not recordings:
        raise NotATrack(f"{table.name}: one row for each {varying[-1]}, so not a track")
    return recordings, problems


def _flagged(table: Table, roles: Roles) -> np.ndarray:
    """The rows that are not `visible`, which Movebank works out from its outlier columns."""

    def marked(role: str, words: str = _TRUE) -> np.ndarray:
        if role not in roles:
            return np.zeros(len(table), bool)
        return matches(table.text(roles[role]), words)

    if "visible" in roles:
        return marked("visible", _FALSE)
    outlier = marked("outlier") | marked("algorithm_outlier") | marked("import_outlier")
    return outlier & ~marked("marked_valid")


def _without_cut_cell(table: Table) -> Table:
    """Empty the cell in which the file breaks off: part of a number is another number."""
    if table.cut is None or len(table) < 2:
        return table
    cells = table.cells(table.cut)
    *before, last = as_text(cells[-200:]).to_pylist()
    if any(column[-2].as_py() for column in table.columns[table.cut + 1 :]):
        broken = len(last) < len(before[-1])
    else:
        # In the last column, only a break with the fixed width of the others gives it away.
        widths = {_width(cell, before[-1]) for cell in before}
        broken = len(widths) == 1 and _width(last, before[-1]) < min(widths)
    if not broken:
        return table
    columns = list(table.columns)
    columns[table.cut] = pa.concat_arrays([cells[:-1], pa.array([""])])
    return replace(table, columns=columns)


def _width(cell: str, like: str) -> int:
    """The number of decimals if the column has them, else of characters."""
    mark = next((mark for mark in ".," if mark in like), "")
    return len(cell.partition(mark)[2] if mark else cell)


def _deployed(table: Table, roles: Roles) -> tuple[Table, list[Problem]]:
    """Leave out Movebank's rows from other sensors, and from tags that were on no animal."""
    unwanted = {}
    if (
        "sensor" in roles
        and (gps := matches(table.text(roles["sensor"]), "^(gps|gnss|653)$")).any()
    ):
        unwanted["from sensors other than GPS"] = ~gps
    if "animal" in roles:
        blank = matches(table.text(roles["animal"]), "^$")
        # In a table typed by hand, a name may stand once, at the head of its block of rows.
        on_each_row = (~blank[1:] & ~blank[:-1]).sum() > (~blank).sum() / 2
        movebank = plain(table.names[roles["animal"]]).endswith("local_identifier")
        if movebank or (on_each_row and blank.sum() >= FEWEST_FIXES):
            unwanted["from a tag on no animal"] = blank
    problems, keep = [], np.ones(len(table), bool)
    for cause, rows in unwanted.items():
        if (rows := rows & keep).any():
            line = int(table.lines[rows.argmax()])
            problems.append(Problem(table.name, line, f"left out {rows.sum()} rows {cause}"))
            keep &= ~rows
    return table.take(keep), problems
