"""Which column of a track holds what."""

import re

import numpy as np

from pilotage.data.fields.headers import AXES, SPELLINGS, TIME_ROLES, meanings
from pilotage.data.io.tables import Table
from pilotage.data.io.units import METRES
from pilotage.data.io.values import as_numbers, counts_rows
from pilotage.errors import InputError, Question, by_columns

_TECHNOSMART = re.compile(r"\d\d[-/]\d\d[-/]\d{4}[,\t]\d\d:\d\d:\d\d(\t-?\d+\.\d{4,}){2}(\t.*){5}")
_SAME_DEGREES = 1e-4

type Roles = dict[str, int]


class NotATrack(InputError):
    """A readable file without coordinates, such as notes lying beside the tracks."""


def mapped(table: Table, mapping: dict[str, str]) -> Roles:
    """The columns that the user named, of those that this table has."""
    given = {role: name for role, name in mapping.items() if name and role in SPELLINGS}
    # ``a+b`` and ``a#`` are worked out for each journey.
    found = {
        role: table.find(name)
        for role, name in given.items()
        if name in table.names or not set(name) & set("+#")
    }
    return {role: column for role, column in found.items() if column is not None}


def find_roles(table: Table, mapping: dict[str, str]) -> Roles:
    """The position of the column in each role: from the mapping, else from the header."""
    given = mapped(table, mapping)
    off = {role for role, name in mapping.items() if not name}
    if "time" in off:
        off |= set(TIME_ROLES)
    elif given.keys() & set(TIME_ROLES):
        off.add("timestamp")
    if given.keys() & {"x", "y"}:
        off |= {"latitude", "longitude"}
    roles = _recognised(table, set(given.values()), off | given.keys()) | given
    for pair, other in (AXES[:2], AXES[2:]), (AXES[2:], AXES[:2]):
        if set(pair) <= roles.keys():
            roles |= {axis: _one_axis(table, axis) for axis in pair if axis not in given}
            return {role: column for role, column in roles.items() if role not in other}
    found = f"among {', '.join(table.names[:12])[:200]}" if table.has_header else "and no header"
    if lacking := [role for role in AXES if mapping.get(role) and role not in given]:
        raise NotATrack(f"{table.name}: no column {mapping[lacking[0]]!r} {found}")
    raise NotATrack(
        f"{table.name}: no coordinates (latitude and longitude, or x and y) {found}; if it is "
        "a track, name or number its columns: --columns time=1,latitude=2,longitude=3"
    )


def rivals(table: Table, axis: str) -> list[int]:
    """The columns with the best claim to a coordinate, each with values of its own."""
    ranks = {
        n: meanings(name)[axis] for n, name in enumerate(table.names) if axis in meanings(name)
    }
    if len(ranks) < 2:
        return list(ranks)
    values = {n: as_numbers(table.cells(n)) for n in ranks}
    # R and pandas write row numbers under the header X.
    real = [n for n in ranks if not counts_rows(values[n]) and len(table.text(n).unique()) > 1]
    best = [n for n in real if ranks[n] == min(ranks[n] for n in real)] or [min(ranks)]
    best = [n for n in best if table.unit(n) in METRES] or best
    found: list[int] = []
    for n in best:
        own = values[n] = values[n] * METRES.get(table.unit(n), 1)
        if not any(np.allclose(own, values[m], 0, _SAME_DEGREES, equal_nan=True) for m in found):
            found.append(n)
    return found


def _one_axis(table: Table, axis: str) -> int:
    found = rivals(table, axis) or [_known_layout(table)[axis]]
    if len(found) > 1:
        answers = [
            by_columns(f"column {n + 1}, {table.names[n]!r}", **{axis: table.option(n)})
            for n in found
        ]
        doubt = f"columns {found[0] + 1} and {found[1] + 1} could both be the {axis}"
        raise Question(doubt, answers, table.name)
    return found[0]


def _recognised(table: Table, taken: set[int], settled: set[str]) -> Roles:
    if not table.has_header and (layout := _known_layout(table)):
        return {role: n for role, n in layout.items() if role not in settled and n not in taken}
    claims = sorted(
        (rank, position, role)
        for position, name in enumerate(table.names)
        for role, rank in meanings(name).items()
        if position not in taken and role not in settled
    )
    return {role: position for _, position, role in reversed(claims)}


def _known_layout(table: Table) -> Roles:
    """TechnoSmart loggers write no header: date and time, latitude, longitude, five more."""
    first = [str(column[0]).strip() for column in table.columns] if len(table) else []
    if not _TECHNOSMART.match("\t".join(first)):
        return {}
    roles = ["timestamp"] if "," in first[0] else ["date", "time"]
    return {role: position for position, role in enumerate([*roles, "latitude", "longitude"])}
