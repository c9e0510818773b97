"""Tables as recordings: the rows of one animal, or of one release where the table says so."""

import re
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa

from pilotage.data.fields.blocks import stacked
from pilotage.data.fields.clocks import Timing, find_clock
from pilotage.data.fields.columns import NotATrack, Roles, find_roles, mapped
from pilotage.data.fields.dates import ORDERS, Clock
from pilotage.data.fields.handovers import Movement
from pilotage.data.fields.headers import (
    AXES,
    LABEL_ROLES,
    TIME_ROLES,
    is_movebank,
    meanings,
    says_identifier,
)
from pilotage.data.fields.labels import Labels, Marks, coded, is_sparse
from pilotage.data.fields.numerals import Context
from pilotage.data.fields.positions import are_degrees, in_degrees, metres_in, read_points
from pilotage.data.geometry import take
from pilotage.data.io.tables import Table
from pilotage.data.io.units import DEGREES
from pilotage.data.io.values import as_text, matches
from pilotage.data.limits import FEWEST_FIXES
from pilotage.data.origins import Origins
from pilotage.data.problems import Problem
from pilotage.errors import InputError
from pilotage.settings.tracks import TrackSettings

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
    `labels` are by role, and `headers` names the column of those that came from one; `marks`
    holds every column that could be a label, by its header.
    """

    source: str
    part: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    fate: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    lines: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    clock: Clock | None = None
    orders: frozenset[str] = frozenset(ORDERS)
    marks: Marks = field(default_factory=Marks)
    headers: dict[str, str] = field(default_factory=dict)
    fault: str = ""


def read_recordings(
    table: Table, settings: TrackSettings, named: dict[str, str], origins: Origins
) -> tuple[list[Recording], list[Problem]]:
    """The recordings in a table whose file name gave the labels `named`, and what to report."""
    mapping = settings.columns
    table = stacked(table, mapping)
    for key, value in table.preamble().items():
        if meanings(key).keys() & {"animal", "tag"} or says_identifier(key):
            table = table.with_column(f"{key} (above)", value)
    roles = find_roles(table, mapping)
    table, problems = _deployed(_without_cut_cell(table), roles)
    if not len(table):
        raise InputError(f"{table.name}: no rows under the header")
    roles, points = _positions(table, roles, settings, problems)
    fate = np.where(np.isnan(points[:, 0]), Fate.NO_POSITION, Fate.KEPT).astype(np.int8)
    fate[_flagged(table, roles)] = Fate.FLAGGED
    bare = "x" in roles and not metres_in(table, roles["x"], settings.length_unit)
    in_metres = not bare or meanings(table.names[roles["x"]]).get("x") == 0  # an easting
    about = Context(points, in_metres, settings.time_unit, settings.timezone)
    timing = find_clock(table, roles, mapping, about)
    if len(table) < FEWEST_FIXES:
        raise NotATrack(f"{table.name}: only {len(table)} rows, too few for a track")
    clock = timing.clock if timing else None
    orders = clock.orders() if clock else frozenset(ORDERS)
    labels = _labels(table, roles, mapping, points, timing)
    labels.respell(settings.similar_names)
    headers = {role: table.names[column] for role, column in labels.roles.items()}
    composed = [mapping[role] for role in ("animal", "release") if role in mapping]
    splitting = [table.find(name) for given in composed for name in given.split("+")]
    told = "animal" in mapping or "animal" in named or settings.one_animal
    told = told or is_movebank(headers.get("animal", ""))
    recordings = []
    for group in labels.groups([n for n in splitting if n is not None], not told):
        rows, part = group.rows, " ".join(filter(None, [table.sheet, *group.part]))
        if len(lines := table.lines[rows].astype(np.int32)) == 1:
            problems.append(
                Problem(table.name, int(lines[0]), f"ignored: the only row of {part!r}")
            )
            continue
        # The pattern is the user's own word, unless the column tells rows of the file apart.
        own = {r: text for r, text in group.labels.items() if r not in named or r in group.varying}
        if table.sheet_number and not re.search(r"\d", table.sheet):
            own = {"track": str(table.sheet_number)} | own
        sources = {r: header for r, header in headers.items() if r in own or r == "group"}
        fixes = take(points, rows), fate[rows], lines, clock and clock[rows], orders, group.marks
        recordings.append(Recording(table.name, part, named | own, *fixes, sources))
    if not recordings:
        raise NotATrack(f"{table.name}: one row for each {group.varying[-1]}, so not a track")
    origins.add(table, roles, timing, labels, settings)
    return recordings, problems


def _positions(
    table: Table, roles: Roles, settings: TrackSettings, problems: list[Problem]
) -> tuple[Roles, np.ndarray]:
    """The points, and the roles once it is known whether x and y are degrees."""
    if "x" in roles and table.unit(roles["x"]) in DEGREES:
        roles = in_degrees(roles)
    points = read_points(table, roles, settings.length_unit)
    if table.surplus and table.delimiter == ",":
        shifted = np.isin(table.lines, table.surplus)
        cause = "more cells than the header has names, so its columns cannot be trusted"
        if shifted.mean() > 0.5:
            raise InputError(f"{table.name}, line {table.surplus[0]}: {cause}; decimal commas?")
        problems.append(Problem(table.name, table.surplus[0], f"{shifted.sum()} dropped: {cause}"))
        points[shifted] = np.nan
    if np.isnan(points[:, 0]).all():
        pair = [roles[role] for role in AXES if role in roles]
        first = ", ".join(repr(table.text(column)[0].as_py()[:30]) for column in pair)
        raise InputError(f"{table.name}, line {table.lines[0]}: no position in any row: {first}")
    if "x" not in roles or "x" in settings.columns or len(table) < FEWEST_FIXES:
        return roles, points

    def clock() -> Clock | None:
        blind = Context(np.full_like(points, np.nan), False, settings.time_unit, settings.timezone)
        timing = find_clock(table, roles, settings.columns, blind)
        return timing and timing.clock

    if metres_in(table, roles["x"], settings.length_unit) or not are_degrees(
        table, roles, points, clock
    ):
        return roles, points
    return _positions(table, in_degrees(roles), settings, [])


def _labels(
    table: Table, roles: Roles, mapping: dict[str, str], points: np.ndarray, timing: Timing | None
) -> Labels:
    """The columns that could be labels: all that hold neither the fix nor a running clock."""
    clocks = set(timing.roles.values()) if timing else set()
    times = timing.clock.times if timing else None
    remarks = np.isnan(points[:, 0]) if times is None else np.isnan(points[:, 0]) & np.isnan(times)
    roles = {role: n for role, n in roles.items() if n not in clocks}
    taken = {n for role, n in roles.items() if role not in (*TIME_ROLES, "millisecond")}
    if times is None or not (timing and timing.clock.runs):
        times, clocks = np.arange(len(table), dtype=float), set()
    off = {role for role in LABEL_ROLES if mapping.get(role) == ""}
    others = [
        n
        for n, name in enumerate(table.names)
        if n not in taken | clocks and n not in table.skipped and not off & meanings(name).keys()
    ]
    sure = set(mapped(table, mapping))
    return Labels(table, roles, sure, others, Movement(points, times), remarks)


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
        names = coded(table, roles["animal"], "animal")
        blank = names.blank()
        if is_movebank(table.names[roles["animal"]]) or (
            not is_sparse(names) and blank.sum() >= FEWEST_FIXES
        ):
            unwanted["from a tag on no animal"] = blank
    problems, keep = [], np.ones(len(table), bool)
    for cause, rows in unwanted.items():
        if (rows := rows & keep).any():
            line = int(table.lines[rows.argmax()])
            problems.append(Problem(table.name, line, f"left out {rows.sum()} rows {cause}"))
            keep &= ~rows
    return table.take(keep), problems
