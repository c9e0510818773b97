"""The time columns of a track, in any of their spellings, as one clock."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pilotage.data.fields.columns import Roles
from pilotage.data.fields.dates import DAY, MONTHS, ORDERS, Clock, midnight
from pilotage.data.fields.numerals import Context, is_unix, read_numbers, run_together, unit_named
from pilotage.data.fields.zones import possible_zones, spelled, zone_of
from pilotage.data.io.tables import Table
from pilotage.data.io.units import SECONDS
from pilotage.data.io.values import as_ascii, as_numbers, as_text, distinct, matches, plain
from pilotage.errors import Answer, Question

_STAMP = (
    r"(?i)^(?P<before>|.*?[^\d:])(?P<hour>\d{1,3}):(?P<minute>[0-5]?\d)"
    r"(?::(?P<second>[0-6]?\d)(?:[.,:](?P<fraction>\d+))?)?\s*(?P<half>[ap]\.? ?m\b\.?)?\s*[(\[]?"
    r"(?P<zone>[a-z]+(?:/[\w+-]+)+|[a-z]{0,5}\s*(?:[-+]\d\d?(?::?\d\d)?)?)[)\]]?"
    r"(?P<after>[\s,].*)?$"
)
_NO_ZONE = rf"^({MONTHS}|mon|tue|wed|thu|fri|sat|sun)"
_HOURS = "^(h|hrs?|uhr)$"
_ZONE_IN_HEADER = re.compile(
    r"(?<![A-Za-z])((?i:utc|gmt)(\s*[-+]\d[\d:]*)?|(?<=[(\[])[A-Z]{2,3}T(?=[)\]]))(?![a-z])"
)
_DATE_ALONE = r"\s*\d+[-/.]\d+[-/.]\d+\s*"
_NUMBER = r"[-+]?(\d{1,3}([.,\s]\d{3})+|\d*)[.,]?\d*([eE][-+]?\d+)?"
_PARTS = {"hour": 3600, "minute": 60, "second": 1}
_MOST_UNREAD = 0.2  # of the rows; with more, the spelling was not understood
_NEAR_ZERO = 600  # seconds
_ZONE_STEP = 900  # seconds; every zone is a whole number of these from UTC
_ABOUT_1900 = -2e9  # seconds from 1970
_DATE_DIGITS = (6e4, 1e8)  # above the days of a spreadsheet, and up to yyyymmdd
_WITHOUT = "or read it without times: --columns time="


def read_clock(table: Table, roles: Roles, about: Context) -> Clock | None:
    """The time of each row, from the columns in these roles; None if they hold none."""
    roles = {role: column for role, column in roles.items() if _sample(table, column)}
    try:
        clock = _read(table, roles, about)
        if clock is None:
            return None
        if "millisecond" in roles and not (clock.seconds % 1 > 0).any():
            extra = np.nan_to_num(as_numbers(table.cells(roles["millisecond"]))) / 1000
            clock = replace(clock, seconds=clock.seconds + extra)
        return clock if clock.in_utc or clock.elapsed else _zoned(clock, table, roles, about)
    except Question as question:
        raise Question(question.doubt, question.answers, table.name) from None


def _zoned(clock: Clock, table: Table, roles: Roles, about: Context) -> Clock:
    """Times that name no zone, in that of their header, of a column, or of the user."""
    headers = (table.names[roles[role]] for role in ("timestamp", "time", "date") if role in roles)
    if found := _ZONE_IN_HEADER.search(" ".join(headers)):
        return _in_zones(clock, [found[1]], np.zeros(len(table), int), about)
    if "utc_offset" in roles:
        names, codes = distinct(table.text(roles["utc_offset"]))
        # A column of seconds or minutes does not say whether they are still to be applied.
        names = [
            "UTC" if n.lstrip("+-").isdecimal() and not possible_zones(n) else n for n in names
        ]
        return _in_zones(clock, names, codes, about)
    return _in_zones(clock, [""], np.zeros(len(table), int), about) if about.zone else clock


def _in_zones(clock: Clock, names: list[str], codes: np.ndarray, about: Context) -> Clock:
    longitude = about.longitude() if any(name.isalpha() for name in set(names) - {"Z"}) else np.nan
    zones = [zone_of(name, longitude, about.zone) for name in names]
    offsets = np.array([0 if isinstance(zone, str) else zone for zone in zones])
    places = np.array([zone if isinstance(zone, str) else "" for zone in zones], object)
    others = sorted({spelled(zone) for zone in zones if zone})
    return replace(
        clock,
        seconds=clock.seconds - offsets[codes],
        places=places[codes] if any(places) else None,
        in_utc=True,
        note=f"converted from {' and '.join(others)}" if others else clock.note,
    )


def _read(table: Table, roles: Roles, about: Context) -> Clock | None:
    day = None
    for role in ("timestamp", "date"):
        if role in roles:
            day = _column(table, roles[role], about, is_date=True)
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
    elif (column := roles.get("time", roles.get("second", roles.get("minute")))) is not None:
        time = _column(table, column, about, is_date=False, beside_date=day is not None)
    else:
        return day
    # Beside a date, a count that starts near zero began with the journey, not at midnight.
    if day is None or time.dated or (time.elapsed and np.nanmin(time.seconds) < _NEAR_ZERO):
        return time
    seconds = day.seconds + time.seconds
    return replace(
        time, seconds=seconds, dated=True, dates=day.dates, codes=day.codes, elapsed=False
    )


def _column(
    table: Table, column: int, about: Context, is_date: bool, beside_date: bool = False
) -> Clock:
    cells, sample = table.cells(column), _sample(table, column)
    if pa.types.is_timestamp(cells.type):
        return _from_timestamps(cells)
    if is_date and re.fullmatch(_DATE_ALONE, sample) and (days := _from_dates(cells)):
        return days
    text = as_ascii(cells)
    for beside in table.columns[column + 1 : column + 2]:
        if str(beside[0]).strip().upper() in ("AM", "PM"):
            text = pc.binary_join_element_wise(text, as_ascii(beside), " ")
    if re.fullmatch(r"\d\d?:\d\d[.,]\d", sample):
        cause = (
            "has lost its date and hour, as happens when a spreadsheet saves a time with "
            f"fractional seconds; export the file again from the logger, {_WITHOUT}"
        )
        table.refuse(column, matches(text, r"^\d\d?:\d\d[.,]\d$"), cause)
    clock = None
    if re.fullmatch(_NUMBER, sample):
        clock = _from_numbers(table, column, about, is_date, beside_date)
    clock = clock or _from_iso(text, sample) or _from_text(text, is_date, about)
    unread = np.isnan(clock.times)
    wrong = unread & matches(text, r"\d") if unread.any() else unread
    if wrong.mean() > _MOST_UNREAD or unread.all():
        cause = f"cannot be read as a date or time; write it as 2011-05-15 13:18:00, {_WITHOUT}"
        table.refuse(column, wrong if wrong.any() else unread, cause)
    return clock


def _sample(table: Table, column: int) -> str:
    """A typical cell: the middle one of those that hold anything."""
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
    return bool(of_day.size) and bool((of_day % _ZONE_STEP).any() or len(np.unique(of_day)) > 2)


def _year_first(text: str) -> str:
    if not (found := re.fullmatch(r"(\d+) (\d+) (\d+)", text)):
        return text
    return f"{found[3] if len(found[3]) > 2 else 2000 + int(found[3])}-{found[2]}-{found[1]}"


def _from_timestamps(cells: pa.Array) -> Clock:
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
    seconds = cells.view(pa.int64()).to_numpy(zero_copy_only=False) / per_second
    # Spreadsheets put a time of day on a date about 1900.
    return Clock(seconds, not (seconds < _ABOUT_1900).any(), in_utc=bool(cells.type.tz))


def _from_numbers(
    table: Table, column: int, about: Context, is_date: bool, beside_date: bool
) -> Clock | None:
    """A column of numbers; None for the digits of a date alone."""
    values = as_numbers(table.cells(column))
    if not np.isfinite(values).any():
        return None
    calendar = is_date and not re.search("stamp|^(utc|gmt)$", plain(table.names[column]))
    if (
        calendar
        and _DATE_DIGITS[0] < np.nanmedian(values) < _DATE_DIGITS[1]
        and not (values % 1 > 0).any()
    ):
        return None
    unit = unit_named(table.unit(column)) or SECONDS.get(about.unit or "")
    if not unit and (texts := run_together(values)):
        if is_unix(values) and about.unit != "digits":
            answers = [
                Answer("they are a date and a time, run together", {"time_unit": "digits"}),
                Answer("they are Unix times", {"time_unit": "s" if values[0] < 1e10 else "ms"}),
            ]
            raise Question("the digits of the times can be read in two ways", answers)
        return _from_text(pa.array(texts), is_date, about)
    return read_numbers(values, unit, about, calendar, beside_date)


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


def _from_text(text: pa.Array, is_date: bool, about: Context) -> Clock:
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
    seconds += hours * 3600 + as_numbers(minute) * 60
    in_date = matches(zone, _NO_ZONE)
    after = pc.if_else(in_date, pc.binary_join_element_wise(zone, after, " "), after)
    zones, zone_codes = distinct(pc.if_else(in_date | matches(zone, _HOURS), "", zone))
    # A spreadsheet writes the stroke of midnight as the date alone.
    written = pc.if_else(timed, pc.binary_join_element_wise(before, after, " "), cells)
    dates, codes = distinct(pc.replace_substring_regex(written, r"^\s+|[\s,_T]+$", ""))
    if not any(dates[code] for code in np.unique(codes[timed])):
        clock = Clock(seconds[rows], False)
    else:
        if (~timed).sum() <= len(set(codes[timed])) and np.nanmax(seconds) > DAY - _PARTS["hour"]:
            seconds[~timed] = 0
        clock = Clock(seconds[rows], True, tuple(dates), codes[rows])
    return _in_zones(clock, zones, zone_codes[rows], about) if any(zones) else clock
