"""What a header suggests. It is a hint, which the values under it must bear out."""

import re
from functools import lru_cache

from pilotage.data.io.units import METRES, PIXELS, SECONDS, unit_in
from pilotage.data.io.values import plain, words
from pilotage.errors import InputError

_DEGREES = "(location|gps|decimal|position|wgs84)?({})(decimal|dec)?(deg|degrees|dd|o)?(wgs84)?{}"
_LATITUDE = "lat|latitude|latitud|latitudine|breite|breitengrad|широта"
_LONGITUDE = "lon|long|lng|longitude|longitud|longitudine|lange|langengrad|долгота"
_LENGTH = f"((in)?({'|'.join([*METRES, *PIXELS])}))?"
_AXIS = (
    "(pos|position|utm|point|coords?|centroid)?{}(pos|position|coord|coordinate|utm|center|centre)?"
)
_ID = "(id|name|no|nr|number|code)?"
_UTC, _LOCAL = "(utc|gmt|gps)?", "(local|bst|cet|cest|lt)?"
_STAMP = "(timestamps?|date(and)?time|acquisitiontime)"
_DATE = "(date|datum|fecha)([dmy]{6,8})?"
_TIME = "(time|zeit|uhrzeit|heure|hora|tijd)(ofday|hhmmss|hms)?"
_UNIT = f"((in)?({'|'.join(SECONDS)}))?"

# For each role, the spellings of its header (without punctuation) from best to worst.
SPELLINGS = {
    "latitude": [_DEGREES.format(_LATITUDE, end) for end in ("", "(n|s|north|south|ns)")],
    "longitude": [_DEGREES.format(_LONGITUDE, end) for end in ("", "(e|w|east|west|ew)")],
    "north_south": ["ns|northsouth|(lat|latitude)(ns|dir|direction|hem|hemi|hemisphere|ref)"],
    "east_west": ["ew|eastwest|(lon|long|longitude)(ew|dir|direction|hem|hemi|hemisphere|ref)"],
    "x": [f"(utm)?easting{_LENGTH}", _AXIS.format("x") + _LENGTH, "geometryx"],
    "y": [f"(utm)?northing{_LENGTH}", _AXIS.format("y") + _LENGTH, "geometryy"],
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
        f"(t|{_TIME}|elapsed|elapsedtime|timeelapsed){_UNIT}",
    ],
    "year": ["year|yyyy|yr|jahr|annee|ano|anno"],
    "month": ["month|mon|monat|mois|mes|mese"],
    "day": ["day", "tag|jour|dia|giorno"],
    "hour": ["hours?|hr|hh|stunde"],
    "minute": ["minutes?|min|minuto"],
    "second": ["seconds?|secs?|ss|sekunde|seconde|segundo"],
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
AXES = ("latitude", "longitude", "x", "y")
TIME_ROLES = ("timestamp", "date", "time", "year", "month", "day", "hour", "minute", "second")
LABEL_ROLES = ("site", "animal", "tag", "release", "track", "group")
CUE_ROLES = (
    "test",
    "feeder",
    "choice",
    "count",
    "animal",
    "x",
    "y",
    "row",
    "col",
    "feature",
    "rewarded",
    "training",
)
_SHORT = {"lat": "latitude", "lon": "longitude", "long": "longitude", "datetime": "timestamp"}
_WHEN = "release flight journey trial trip run session block order day week month year date time"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday first second third fourth fifth"
_HOW = "experiment season phase stage treatment condition weather wind observer note comment"
_IDENTIFYING = {"id", "name", "no", "nr", "number", "code", "identifier"}


def check_mapping(mapping: dict[str, str]) -> dict[str, str]:
    """The user's column mapping, under the full names of its roles."""
    mapping = {_SHORT.get(role, role): name for role, name in mapping.items()}
    if unknown := [role for role in mapping if role not in (*SPELLINGS, *CUE_ROLES)]:
        raise InputError(
            f"setting columns: {unknown[0]!r} is not a role; write ROLE=COLUMN, where ROLE is "
            f"one of {', '.join(SPELLINGS)} for tracks, or of {', '.join(CUE_ROLES)} for cues"
        )
    return mapping


@lru_cache(maxsize=4096)
def meanings(name: str) -> dict[str, int]:
    """The roles that a header could have, each with its rank among that role's spellings."""
    letters = plain(name[:100]).replace("_", "")
    found = {
        role: rank
        for role, spellings in SPELLINGS.items()
        for rank, spelling in reversed(list(enumerate(spellings)))
        if re.fullmatch(spelling, letters.rstrip("0123456789") if role in AXES else letters)
        or re.fullmatch(spelling, letters)
    }
    # A time in a unit that is not known is still a time.
    bare = re.fullmatch(r"(.*?)[(\[].*[)\]]\s*", name)
    return found or ({"time": 3} if bare and "time" in meanings(bare[1]) else {})


def telling(cell: str, mapping: dict[str, str]) -> int:
    """How strongly a cell suggests that its row is the header of a track."""
    roles = [*meanings(cell)]
    roles += [
        r for r, name in mapping.items() if name.strip("0123456789") and plain(name) == plain(cell)
    ]
    if set(AXES).intersection(roles):
        return 10
    return int(bool(roles) or (unit_in(cell) in SECONDS and len(words(cell)) > 1))


def is_movebank(name: str) -> bool:
    """Whether a header is one of Movebank's, whose meaning is fixed."""
    return plain(name).endswith("local_identifier")


def says_when(name: str) -> bool:
    """Whether a header, or a part of a file's name, speaks of an occasion: ``Session no``."""
    return _has_word(name, _WHEN)


def is_occasion(name: str) -> bool:
    """Whether a name is an occasion and no more: ``week 2``, ``Monday``, but not ``anna day 2``."""
    own = re.findall(r"[^\W\d_]+", "_".join(words(name)))
    return bool(own) and all(_has_word(word, f"{_WHEN} {_DAYS}") for word in own)


def says_circumstance(name: str) -> bool:
    """Whether it speaks of an occasion or of its conditions, and so of no animal."""
    return _has_word(name, f"{_WHEN} {_HOW}")


def says_identifier(name: str) -> bool:
    """Whether a header says that it names something: ``name``, ``Bear ID``."""
    return "".join(words(name)[-1:]) in _IDENTIFYING


def _has_word(name: str, vocabulary: str) -> bool:
    own = {word.rstrip("0123456789").removesuffix("s") for word in words(name)}
    return not own.isdisjoint(vocabulary.split())
