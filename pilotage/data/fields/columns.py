"""Which column of a track holds what."""

import re
from functools import lru_cache

from pilotage.data.io.cells import plain
from pilotage.data.io.tables import Table
from pilotage.errors import InputError

_DEGREES = "(location|gps|decimal|position|wgs84)?({})(decimal|dec)?(deg|degrees|dd|o)?(wgs84)?{}"
_LATITUDE = "lat|latitude|latitud|latitudine|breite|breitengrad"
_LONGITUDE = "lon|long|lng|longitude|longitud|longitudine|lange|langengrad"
_LENGTH = "(m|metres|meters|cm|mm|km)?"
_ID = "(id|name|no|nr|number|code)?"
_UTC, _LOCAL = "(utc|gmt|gps)?", "(local|bst|cet|cest|lt)?"
_STAMP = "(timestamps?|date(and)?time|acquisitiontime)"
_DATE = "(date|datum|fecha)([dmy]{6,8})?"
_TIME = "(time|zeit|uhrzeit|heure|hora|tijd)(ofday|hhmmss|hms)?"
_UNIT = "(s|secs?|seconds|ms|min|minutes|h|hours)?"

# For each role, the spellings of its header (without punctuation) from best to worst.
SPELLINGS = {
    "latitude": [_DEGREES.format(_LATITUDE, end) for end in ("", "(n|s|north|south|ns)")],
    "longitude": [_DEGREES.format(_LONGITUDE, end) for end in ("", "(e|w|east|west|ew)")],
    "north_south": ["ns|northsouth|(lat|latitude)(ns|dir|direction|hem|hemi|hemisphere|ref)"],
    "east_west": ["ew|eastwest|(lon|long|longitude)(ew|dir|direction|hem|hemi|hemisphere|ref)"],
    "x": [f"(utm)?easting{_LENGTH}", f"(pos|position|utm)?x(pos|coord|utm)?{_LENGTH}"],
    "y": [f"(utm)?northing{_LENGTH}", f"(pos|position|utm)?y(pos|coord|utm)?{_LENGTH}"],
    "timestamp": [
        "timestamp",
        _UTC + _STAMP + _UTC + _UNIT,
        f"utc|gmt|(unix|epoch)(time|timestamp)?{_UNIT}",
        f"(study)?{_LOCAL}{_STAMP}{_LOCAL}",
    ],
    "date": [f"(utc|gmt){_DATE}|{_DATE}(utc|gmt)", f"(gps|fix)?{_DATE}", _LOCAL + _DATE + _LOCAL],
    "time": [
        f"(utc|gmt){_TIME}|{_TIME}(utc|gmt)",
        f"(gps|fix)?{_TIME}",
        _LOCAL + _TIME + _LOCAL,
        f"(t|time|elapsed|elapsedtime|timeelapsed){_UNIT}",
    ],
    "year": ["year|yyyy|yr"],
    "month": ["month|mon"],
    "day": ["day"],
    "hour": ["hours?|hr|hh"],
    "minute": ["minutes?|min"],
    "second": ["seconds?|secs?|ss"],
    "millisecond": ["milliseconds?|ms|msec"],
    "utc_offset": ["(utc|gmt)offset|timezone|tz"],
    "animal": [
        "animal",
        "individuallocalidentifier",
        f"(animal|individual|bird|pigeon|subject|ant|bee|bat){_ID}",
        f"(ring|band|indiv|ind){_ID}",
    ],
    "tag": ["taglocalidentifier", f"(tag|logger|device|collar){_ID}", "id"],
    "site": ["site", f"(release)?site{_ID}"],
    "release": ["release", f"release{_ID}", f"(flight|journey|trial|trip|run){_ID}"],
    "track": [f"track{_ID}"],
    "group": ["group"],
    "visible": ["visible", "valid"],
    "outlier": ["(manuallymarked)?outlier"],
    "algorithm_outlier": ["algorithmmarkedoutlier"],
    "import_outlier": ["importmarkedoutlier"],
    "marked_valid": ["manuallymarkedvalid"],
    "sensor": ["sensortype", "sensortypeid"],
}
TIME_ROLES = ("timestamp", "date", "time", "year", "month", "day", "hour", "minute", "second")
_SHORT = {"lat": "latitude", "lon": "longitude", "long": "longitude", "datetime": "timestamp"}
_TECHNOSMART = re.compile(r"\d\d[-/]\d\d[-/]\d{4}[,\t]\d\d:\d\d:\d\d(\t-?\d+\.\d{4,}){2}(\t.*){5}")

type Roles = dict[str, int]


class NotATrack(InputError):
    """A readable file without coordinates, such as notes lying beside the tracks."""


def check_mapping(mapping: dict[str, str]) -> dict[str, str]:
    """The user's column mapping, under the full names of its roles."""
    mapping = {_SHORT.get(role, role): name for role, name in mapping.items()}
    if unknown := [role for role in mapping if role not in SPELLINGS]:
        raise InputError(
            f"setting columns: {unknown[0]!r} is not a role; write ROLE=COLUMN, "
            f"where ROLE is one of {', '.join(SPELLINGS)}"
        )
    return mapping


def telling(cell: str, mapping: dict[str, str]) -> int:
    """How strongly a cell suggests that its row is the header of a track."""
    roles = [role for role, _ in _meanings(cell)]
    roles += [
        r for r, name in mapping.items() if name.strip("0123456789") and plain(name) == plain(cell)
    ]
    return 10 if {"latitude", "longitude", "x", "y"}.intersection(roles) else len(roles[:1])


def find_roles(table: Table, mapping: dict[str, str]) -> Roles:
    """The position of the column in each role: from the mapping, else from the header."""
    given = _mapped(table, mapping)
    roles = _recognised(table, set(given.values()), set(mapping))
    if mapping.get("time") == "":
        roles = _without(roles, *TIME_ROLES)
    elif given.keys() & set(TIME_ROLES):
        roles = _without(roles, "timestamp")
    if given.keys() & {"x", "y"}:
        roles = _without(roles, "latitude", "longitude")
    roles |= given
    if {"latitude", "longitude"} <= roles.keys():
        return _without(roles, "x", "y")
    if {"x", "y"} <= roles.keys():
        return _without(roles, "latitude", "longitude")
    found = f"among {', '.join(table.names[:12])[:200]}" if table.has_header else "and no header"
    raise NotATrack(
        f"{table.name}: no coordinates (latitude and longitude, or x and y) {found}; if it is "
        "a track, name or number its columns: --columns time=1,latitude=2,longitude=3"
    )


@lru_cache(maxsize=4096)
def _meanings(name: str) -> tuple[tuple[str, int], ...]:
    """The roles that a header could have, each with its rank among that role's spellings."""
    letters = plain(name[:100]).replace("_", "")
    return tuple(
        (role, rank)
        for role, spellings in SPELLINGS.items()
        for rank, spelling in enumerate(spellings)
        if re.fullmatch(spelling, letters)
    )


def _recognised(table: Table, taken: set[int], settled: set[str]) -> Roles:
    if not table.has_header:
        return {} if settled else _known_layout(table)
    claims = sorted(
        (rank, position, role)
        for position, name in enumerate(table.names)
        for role, rank in _meanings(name)
        if position not in taken and role not in settled
    )
    roles: Roles = {}
    ranks = {}
    for rank, position, role in claims:
        if role not in roles:
            roles[role], ranks[role] = position, rank
        rival = (
            roles[role] != position and rank == ranks[role] and role in ("latitude", "longitude")
        )
        if rival and not table.text(position).equals(table.text(roles[role])):
            raise InputError(
                f"{table.name}: columns {roles[role] + 1} and {position + 1} could both be "
                f"the {role}; choose one with --columns {role}={position + 1}"
            )
    # R and pandas write row numbers under the header X.
    rivals = [position for _, position, role in claims if role == "x"]
    if len(rivals) > 1 and rivals[0] == 0:
        roles["x"] = rivals[1]
    return roles


def _known_layout(table: Table) -> Roles:
    """TechnoSmart loggers write no header: date and time, latitude, longitude, five more."""
    first = [column[0].as_py().strip() for column in table.columns] if len(table) else []
    if not _TECHNOSMART.match("\t".join(first)):
        return {}
    roles = ["timestamp"] if "," in first[0] else ["date", "time"]
    return {role: position for position, role in enumerate([*roles, "latitude", "longitude"])}


def _mapped(table: Table, mapping: dict[str, str]) -> Roles:
    names, roles = [plain(name) for name in table.names], {}
    for role, name in mapping.items():
        if name and name in table.names:
            roles[role] = table.names.index(name)
        elif name and plain(name) in names:
            roles[role] = names.index(plain(name))
        elif name.isdecimal() and 0 < int(name) <= len(names):
            roles[role] = int(name) - 1
        elif name:
            found = ", ".join(table.names[:12])[:200]
            raise NotATrack(f"{table.name}: no column {name!r} for the {role}, only {found}")
    return roles


def _without(roles: Roles, *unwanted: str) -> Roles:
    return {role: position for role, position in roles.items() if role not in unwanted}
