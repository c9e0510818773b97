"""Which columns tell the time of a fix, where a table has several clocks or names none."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pilotage.data.fields.columns import Roles, mapped
from pilotage.data.fields.dates import DAY, Clock, is_date
from pilotage.data.fields.headers import TIME_ROLES, is_movebank, meanings
from pilotage.data.fields.numerals import Context, is_unix, unit_named
from pilotage.data.fields.times import read_clock
from pilotage.data.geometry import steps
from pilotage.data.io.tables import Table
from pilotage.data.io.values import as_numbers, words
from pilotage.errors import InputError, Question, by_columns

# The ranks of clocks that the user gave, that stand in parts, and that have no telling header.
_GIVEN, _IN_PARTS, _UNNAMED = -2, 4, 9
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_PARTS = ("year", "month", "day", "hour", "minute", "second")
_EXTRAS = ("millisecond", "utc_offset")


class Timing(NamedTuple):
    """A clock, the columns that make it, and how well their headers speak for it (0 is best)."""

    clock: Clock
    roles: Roles
    rank: int


def find_clock(
    table: Table, roles: Roles, mapping: dict[str, str], about: Context
) -> Timing | None:
    """The clock of the fixes; None for a track without times."""
    if mapping.get("time") == "":
        return None
    found, errors = [], []
    for rank, own in sorted(_candidates(table, roles, mapping), key=lambda candidate: candidate[0]):
        extras = {role: roles[role] for role in _EXTRAS if role in roles}
        extras = {role: column for role, column in extras.items() if column not in own.values()}
        try:
            clock = read_clock(table, own | extras, about)
        except InputError as error:
            errors += [error] * (rank < _UNNAMED or isinstance(error, Question))
            continue
        if clock and _is_credible(clock, rank, about.points):
            found.append(Timing(clock, own | extras, rank))
    if len(found) > 1 or errors:
        found = [_sharpened(timing, found) for timing in found]
        running = [timing for timing in found if timing.clock.runs]
        found = [timing for timing in running if timing.clock.dated] or running or found
        if errors and not running:
            raise errors[0]
    if found:
        return _choose(table, found) if len(found) > 1 else found[0]
    _ask_about_unix(table, roles)
    return None


def _candidates(table: Table, roles: Roles, mapping: dict[str, str]) -> list[tuple[int, Roles]]:
    """Each set of columns that could be a clock, after the rank of its headers."""
    named = {role: roles[role] for role in TIME_ROLES if role in roles}
    given = mapped(table, mapping).keys() & set(TIME_ROLES)
    other = {column for role, column in roles.items() if role not in (*TIME_ROLES, "millisecond")}
    other -= {roles.get(role) for role in ("tag", "track")}
    other |= set(table.skipped)
    cells = {n: _glance(table, n) for n in range(len(table.names)) if n not in other}
    dates = [n for n, cell in cells.items() if n == named.get("date") or is_date(cell, whole=True)]
    if given or not table.has_header:
        if "time" in named and "date" not in mapping:
            named |= _date_for(table, named["time"], dates, named)
        return [(_GIVEN, named)]
    found = []
    for n, cell in cells.items():
        meant = meanings(table.names[n])
        rank = meant.get("timestamp", meant.get("time", meant.get("date", _UNNAMED)))
        if {"utc", "gmt"} & set(words(table.names[n])):
            rank = 0 if rank < _UNNAMED else _IN_PARTS
        timed = _TIME_OF_DAY.search(cell)
        if "timestamp" in meant or (timed and is_date(cell)):
            date = {} if is_date(cell) else _date_for(table, n, dates, named)
            found.append((rank, date | {"time" if "time" in meant else "timestamp": n}))
        elif not meant.keys() & set(_PARTS) and (
            "time" in meant or timed or unit_named(table.unit(n))
        ):
            found.append((rank, {"time": n} | _date_for(table, n, dates, named)))
    parts = {role: n for role, n in named.items() if role in (*_PARTS, "date")}
    paired = any(
        rank < _UNNAMED and own.items() >= parts.items() and cells[own["time"]]
        for rank, own in found
        if "time" in own
    )
    return found if paired or not parts else [*found, (_IN_PARTS, parts)]


def _glance(table: Table, column: int) -> str:
    """A cell from the middle of a column, or else from an end."""
    cells = table.cells(column)
    texts = (str(cells[row].as_py() or "").strip() for row in (len(cells) // 2, 0, -1))
    return next(filter(None, texts), "")


def _date_for(table: Table, time: int, dates: list[int], named: Roles) -> Roles:
    """The date that goes with a time: the one named like it, or as a date, or next to it."""

    def prefix(column: int) -> set[str]:
        return {word for word in words(table.names[column]) if word not in ("date", "time")}

    others = [n for n in dates if n != time]
    alike = [n for n in others if prefix(n) == prefix(time)]
    called = [n for n in others if n == named.get("date")]
    if {"year", "month", "day"} <= named.keys() and not (alike or called):
        return {role: named[role] for role in ("year", "month", "day")}
    beside = [n for n in others if abs(n - time) == 1]
    found = alike or called or beside
    return {"date": found[0]} if found else {}


def _is_credible(clock: Clock, rank: int, points: np.ndarray) -> bool:
    """A column of numbers, or one that is not called a time, must show that it is one."""
    if rank == _GIVEN or not (rank >= _UNNAMED or clock.elapsed):
        return True
    times = clock.times
    gaps = np.diff(times)
    rising, falling = np.count_nonzero(gaps > 0), np.count_nonzero(gaps < 0)
    if min(rising, falling) <= max(rising, falling) / 4:
        return clock.runs and bool(rank != _IN_PARTS or rising + falling > len(gaps) / 2)
    in_order = points[np.argsort(times, kind="stable")]
    return clock.runs and np.nansum(steps(in_order)) <= np.nansum(steps(points)) * (
        1.2 if rank < _UNNAMED else 0.5
    )


def _sharpened(timing: Timing, found: list[Timing]) -> Timing:
    """A date and time that was cut to the minute, with the seconds of a time of day beside it."""
    clock = timing.clock
    for other in found if clock.dated and not (clock.seconds % 60).any() else ():
        extra = (other.clock.seconds - clock.seconds + 60) % DAY - 60
        if not (other.clock.dated or other.clock.elapsed or (np.abs(extra) >= 60).any()):
            roles = timing.roles | {"second": other.roles.get("time", 0)}
            return Timing(replace(clock, seconds=clock.seconds + extra), roles, timing.rank)
    return timing


def _choose(table: Table, found: list[Timing]) -> Timing:
    """The finest clock, and of those the best named, unless another would do as well."""
    times = [timing.clock.times for timing in found]
    ticks = [len(np.unique(own[np.isfinite(own)])) for own in times]
    fine = [n for n in range(len(found)) if ticks[n] >= 0.9 * max(ticks)]
    if not found[0].clock.dated:  # elapsed times may start again, and so have fewer values
        fine = list(range(len(found)))
    best, doubtful = fine[0], []
    for n in fine[1:]:
        ahead = times[n] - times[best]
        ahead = ahead[np.isfinite(ahead)]
        tick = np.nanmedian(np.abs(np.diff(times[best])))
        same = not ahead.size or np.abs(ahead).max() <= tick
        # A fix is not sent, stored or downloaded before it is taken.
        follows = ahead.size and (np.ptp(ahead % 900) <= tick or np.median(ahead) >= -tick)
        named_better = found[best].rank < found[n].rank
        if found[n].clock.dated and not (same or (named_better and follows)):
            doubtful.append(n)
    if not doubtful or any(map(is_movebank, table.names)):
        return found[best]
    answers = [
        by_columns(
            " ".join(f"{table.names[c]!r} ({table.text(c)[0]})" for c in found[n].roles.values()),
            **{role: table.option(column) for role, column in found[n].roles.items()},
        )
        for n in (best, *doubtful)
    ]
    raise Question("more than one clock could be that of the fixes", answers, table.name)


def _ask_about_unix(table: Table, roles: Roles) -> None:
    """Long rising numbers under an unknown header may be Unix times, or serial numbers."""
    for n in set(range(len(table.names))) - set(roles.values()):
        if re.fullmatch(r"\d{10,19}(\.\d*)?", cell := _glance(table, n)):
            values = as_numbers(table.cells(n))
            if is_unix(values) and (np.diff(values) > 0).mean() > 0.5:
                answers = [
                    by_columns(f"they are Unix times, such as {cell}", timestamp=table.option(n)),
                    by_columns("the track has no times", time=""),
                ]
                doubt = f"the numbers under {table.names[n]!r} could be times"
                raise Question(doubt, answers, table.name)
