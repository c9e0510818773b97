"""The time columns of a track, in any of their spellings, as one clock."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pilotage.data.fields.columns import Roles
from pilotage.data.fields.dates import DAY, ORDERS, Clock, midnight
from pilotage.data.io.cells import as_ascii, as_numbers, as_text, distinct, matches, plain
from pilotage.data.io.tables import Table

_STAMP = (
    r"(?i)^(?P<before>|.*?[^\d:])(?P<hour>\d{1,3}):(?P<minute>[0-5]?\d)"
    r"(?::(?P<second>[0-6]?\d)(?:[.,:](?P<fraction>\d+))?)?\s*(?P<half>[ap]\.?m\.?)?\s*"
    r"(?P<zone>(?:z|[a-z]{2,3}t|utc)?\s*(?:[-+]\d\d?(?::?\d\d)?)?)(?P<after>[\s,].*)?$"
)
_DATE_ALONE = r"\s*\d+[-/.]\d+[-/.]\d+\s*"
_ZONES = {"bst": 1, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "aest": 10, "aedt": 11}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"nzst": 12, "nzdt": 13}
_UNITS = {"ms": 1e-3, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}
_PARTS = {"hour": 3600, "minute": 60, "second": 1}
_SPREADSHEET_1970 = 25_569
_WITHOUT = "or read it without times: --columns time="


def read_clock(table: Table, roles: Roles) -> Clock | None:
    """The time of each row; None for a track without times."""
    roles = {role: column for role, column in roles.items() if _sample(table, column)}
    clock = _read(table, roles)
    if clock is None:
        return None
    if "millisecond" in roles and not (clock.seconds % 1 > 0).any():
        extra = np.nan_to_num(as_numbers(table.cells(roles["millisecond"]))) / 1000
        clock = replace(clock, seconds=clock.seconds + extra)
    if "utc_offset" in roles and not _has_zone(table, roles):
        clock = replace(clock, seconds=clock.seconds - _offsets(table.text(roles["utc_offset"])))
    return clock


def _read(table: Table, roles: Roles) -> Clock | None:
    day = None
    for role in ("timestamp", "date"):
        if role in roles:
            day = _column(table, roles[role], is_date=True)
            if not day.dated or _has_time_of_day(day):
                if day.dated or role == "date" or "date" not in roles:
                    return day
                roles, day = roles | {"time": roles[role]}, None
    if day is None and {"year", "month", "day"} <= roles.keys():
        parts = [table.text(roles[role]) for role in ("day", "month", "year")]
        dates, codes = distinct(pc.binary_join_element_wise(*parts, " "))
        day = Clock(np.zeros(len(table)), True, tuple(map(_year_first, dates)), codes)
    if {"hour", "minute"} <= roles.keys() and ("second" in roles or "time" not in roles):
        seconds = sum(
            as_numbers(table.cells(roles[p])) * n for p, n in _PARTS.items() if p in roles
        )
        time = Clock(np.asarray(seconds), False)
    elif (column := roles.get("time", roles.get("second"))) is not None:
        time = _column(table, column, is_date=False, beside_date=day is not None)
    else:
        return day
    if day is None or time.dated:
        return time
    return replace(day, seconds=day.seconds + time.seconds)


def _column(table: Table, column: int, is_date: bool, beside_date: bool = False) -> Clock:
    cells, sample = table.cells(column), _sample(table, column)
    if pa.types.is_timestamp(cells.type):
        return _from_timestamps(cells)
    if is_date and re.fullmatch(_DATE_ALONE, sample) and (days := _from_dates(cells)):
        return days
    text = as_ascii(cells)
    if re.fullmatch(r"\d\d?:\d\d[.,]\d", sample):
        cause = (
            "has lost its date and hour, as happens when a spreadsheet saves a time with "
            f"fractional seconds; export the file again from the logger, {_WITHOUT}"
        )
        table.refuse(column, matches(text, r"^\d\d?:\d\d[.,]\d$"), cause)
    clock = None
    if re.fullmatch(r"[-+]?(\d{1,3}([.,\s]\d{3})+|\d*)[.,]?\d*([eE][-+]?\d+)?", sample):
        clock = _from_numbers(as_numbers(cells), plain(table.names[column]), is_date, beside_date)
    clock = clock or _from_iso(text, sample) or _from_text(text, is_date)
    unread = np.isnan(clock.read(min(clock.orders())))
    wrong = unread & matches(text, r"\d") if unread.any() else unread
    if wrong.mean() > 0.2 or unread.all():
        cause = f"cannot be read as a date or time; write it as 2011-05-15 13:18:00, {_WITHOUT}"
        table.refuse(column, wrong if wrong.any() else unread, cause)
    return clock


def _sample(table: Table, column: int) -> str:
    """A typical cell: the middle one of those that hold anything."""
    if not len(table):
        return ""
    middle = str(table.cells(column)[(len(table) - 1) // 2]).strip()
    if re.search(r"\d", middle):
        return middle
    text = table.text(column)
    filled = text.filter(~matches(text, r"^(|na|nan|nat|n/a|null|-)$"))
    return str(filled[len(filled) // 2].as_py()) if len(filled) else ""


def _has_time_of_day(clock: Clock) -> bool:
    """False for dates alone, which may still be midnights in a zone other than UTC."""
    if not clock.seconds.any():
        return False
    of_day = clock.seconds[np.isfinite(clock.seconds)] % DAY
    return bool(of_day.size) and bool((of_day % 900).any() or len(np.unique(of_day)) > 2)


def _has_zone(table: Table, roles: Roles) -> bool:
    """Whether the times are in UTC, or name their zone, so that no offset column applies."""
    columns = [roles[role] for role in ("timestamp", "time") if role in roles]
    return any(
        re.search(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d)", _sample(table, column))
        or re.search("utc|gmt", plain(table.names[column]))
        for column in columns
    )


def _year_first(text: str) -> str:
    if not (found := re.fullmatch(r"(\d+) (\d+) (\d+)", text)):
        return text
    return f"{found[3] if len(found[3]) > 2 else 2000 + int(found[3])}-{found[2]}-{found[1]}"


def _from_timestamps(cells: pa.Array) -> Clock:
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
    seconds = cells.view(pa.int64()).to_numpy(zero_copy_only=False) / per_second
    # Spreadsheets put a time of day on a date about 1900.
    return Clock(seconds, not (seconds < -2e9).any())


def _from_numbers(values: np.ndarray, name: str, is_date: bool, beside_date: bool) -> Clock | None:
    """Seconds, Unix times, spreadsheet days or hhmmss; None for the digits of a date."""
    known = np.unique(values[np.isfinite(values)])
    if not known.size:
        return None
    middle, step = np.median(known), np.median(np.diff(known)) if len(known) > 1 else 0
    unit = _UNITS.get(name.rpartition("_")[2]) if "_" in name else None
    whole, calendar = not (known % 1).any(), is_date and "stamp" not in name
    if 1.97e13 < middle < 2.1e13 or (calendar and whole and 6e4 < middle < 1e8):
        return None
    if middle > 3e8:
        return Clock(values / 1000.0 ** int(np.log10(middle / 1e7) // 3), True)
    if 25_000 < middle < 60_000 and not unit and (calendar or 0 < step < 0.005):
        return Clock(np.round((values - _SPREADSHEET_1970) * DAY, 3), True)
    if beside_date and not unit:
        if known[-1] < 1 and step < 0.005:
            return Clock(np.round(values * DAY, 3), False)
        if (known % 100 < 60).all() and (known % 1e4 < 6e3).all():
            return Clock(values // 1e4 * 3600 + values % 1e4 // 100 * 60 + values % 100, False)
    return Clock(values * (unit or 1), False)


def _from_dates(cells: pa.Array) -> Clock | None:
    """The fast way, for columns that hold a valid date in digits and nothing else."""
    if cells.type != pa.string() or cells.null_count:
        return None
    dates, codes = distinct(cells)
    for text in dates:
        if not re.fullmatch(_DATE_ALONE, text) or all(np.isnan(midnight(text, o)) for o in ORDERS):
            return None
    return Clock(np.zeros(len(codes)), True, tuple(text.strip() for text in dates), codes)


def _from_iso(text: pa.Array, sample: str) -> Clock | None:
    """The fast way, for columns that are ISO 8601 throughout."""
    with suppress(pa.ArrowInvalid):
        if re.match(r"\d\d:\d\d", sample):
            stamps = pc.binary_replace_slice(text, 0, 0, "1970-01-01T").cast(pa.timestamp("us"))
            return replace(_from_timestamps(stamps), dated=False)
        if re.match(r"\d{4}-\d\d-\d\d", sample):
            zone = "UTC" if re.search(r":.*[-+Z]", sample) else None
            return _from_timestamps(text.cast(pa.timestamp("us", zone)))
    return None


def _from_text(text: pa.Array, is_date: bool) -> Clock:
    coded = text.dictionary_encode()
    cells, rows = coded.dictionary, coded.indices.to_numpy()
    cells = pc.replace_substring_regex(cells, r"^'|\p{Zs}+", " ")
    cells = pc.replace_substring_regex(cells, r"^(\d{8})[T_ ]?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    dotted = rf"({'' if is_date else '^|'}\d[ T])(\d\d?)[.-](\d\d)[.-](\d\d)$"
    cells = pc.replace_substring_regex(cells, dotted, r"\1\2:\3:\4")
    stamp = pc.extract_regex(cells, _STAMP)
    timed = stamp.is_valid().to_numpy(zero_copy_only=False)
    if not timed.any():
        return Clock(np.zeros(len(rows)), True, tuple(cells.to_pylist()), rows)
    before, hour, minute, second, fraction, half, zone, after = map(as_text, stamp.flatten())
    hours = as_numbers(hour)
    hours = np.where(matches(half, "m"), hours % 12 + 12 * matches(half, "p"), hours)
    seconds = as_numbers(pc.binary_join_element_wise("0", second, ".", fraction, "0", ""))
    seconds += hours * 3600 + as_numbers(minute) * 60 - _offsets(zone)
    # A spreadsheet writes the stroke of midnight as the date alone.
    written = pc.if_else(timed, pc.binary_join_element_wise(before, after, " "), cells)
    dates, codes = distinct(pc.replace_substring_regex(written, r"^\s+|[\s,_T]+$", ""))
    if not any(dates[code] for code in np.unique(codes[timed])):
        return Clock(seconds[rows], False)
    if (~timed).sum() <= len(set(codes[timed])) and np.nanmax(seconds) > DAY - 3600:
        seconds[~timed] = 0
    return Clock(seconds[rows], True, tuple(dates), codes[rows])


def _offsets(zones: pa.Array) -> np.ndarray:
    """Seconds ahead of UTC; zero for what is no zone."""
    names, codes = distinct(zones)
    offsets = []
    for name in names:
        hours: float = _ZONES.get(name.lower(), 0)
        if found := re.search(r"([-+]?)(\d\d?)(\.\d+)?:?(\d\d)?$", name):
            hours = float(found[2] + (found[3] or "")) + int(found[4] or 0) / 60
            hours *= -1 if found[1] == "-" else 1
        offsets.append(hours * 3600 if abs(hours) <= 14 else 0)
    return np.array(offsets)[codes]
