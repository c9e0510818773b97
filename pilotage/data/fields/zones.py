"""Time zones, by offset, abbreviation or name, as the time zone database knows them."""

import re
import zoneinfo
from collections import Counter, defaultdict
from datetime import datetime
from functools import cache

import numpy as np
import pandas as pd

from pilotage.errors import Answer, InputError, Question

type Zone = float | str
"""Seconds ahead of UTC, or the name of a place whose offset depends on the date."""

_OFFSET = re.compile(r"(?i)(?:utc|gmt|z)?\s*(?:([-+]?)(\d\d?)(\.\d+)?:?(\d\d)?(?::00)?)?")
_HOUR = 3600.0
# Abbreviations in everyday use that the database does not list, with their hours ahead of UTC.
_CUSTOMARY = {"MEZ": 1, "MESZ": 2, "TRT": 3, "NPT": 5.75, "ICT": 7, "SGT": 8, "MYT": 8, "PHT": 8}
_CUSTOMARY |= {"ART": -3, "BRT": -3, "CLST": -3, "CLT": -4, "COT": -5, "ECT": -5, "PET": -5}
_NEAR_SOLAR = 4 * _HOUR  # no civil time is further from the sun's
_PREVAILING = 2 / 3  # of the places that use an abbreviation


def zone_of(name: str, longitude: float, given: str | None) -> Zone:
    """The zone of a time that ends in `name`; `given` stands in for an empty or unclear one."""
    if not name:
        return _given(given) if given else 0.0
    if len(found := possible_zones(name, longitude)) == 1:
        return found[0]
    if given:
        return _given(given)
    guess = [] if np.isnan(longitude) else [round(longitude / 15) * _HOUR]
    offsets = dict.fromkeys([*(_database()[1].get(name.upper()) or guess), 0.0])
    answers = [
        Answer(
            f"it is {spelled(o)}" if o else "take the times as written", {"timezone": spelled(o)}
        )
        for o in offsets
    ]
    cause = "has several meanings" if found else "is not known; any offset or place may be given"
    raise Question(f"the time zone {name!r} {cause}", answers)


def possible_zones(name: str, longitude: float = np.nan) -> list[Zone]:
    """What a name may mean at a longitude."""
    if found := _OFFSET.fullmatch(name):
        hours = float((found[2] or "0") + (found[3] or "")) + int(found[4] or 0) / 60
        return [hours * _HOUR * (-1 if found[1] == "-" else 1)] if hours <= 14 else []
    places, abbreviations = _database()
    if not (uses := abbreviations.get(name.upper())):
        return [places[name.lower()]] if name.lower() in places else []
    near = {o: n for o, n in uses.items() if abs(o - longitude / 15 * _HOUR) <= _NEAR_SOLAR} or uses
    prevailing = [o for o, n in near.items() if n > _PREVAILING * sum(near.values())]
    return [*(prevailing or sorted(near))]


def to_utc(seconds: np.ndarray, place: str) -> np.ndarray:
    """Local times at a place, from 1970, in UTC. An hour that occurs twice is the first."""
    local = pd.to_datetime(np.floor(seconds), unit="s", errors="coerce")
    summer = np.ones(len(local), bool)
    placed = local.tz_localize(place, ambiguous=summer, nonexistent="shift_forward")
    return seconds + (placed.tz_convert(None) - local).total_seconds().to_numpy()


def spelled(zone: Zone) -> str:
    """A zone as the setting takes it."""
    if isinstance(zone, str):
        return zone
    hours, minutes = divmod(round(abs(zone) / 60), 60)
    return f"UTC{'-' if zone < 0 else '+'}{hours:02}:{minutes:02}" if zone else "UTC"


def _given(name: str) -> Zone:
    if len(found := possible_zones(name)) != 1:
        raise InputError(f"setting timezone = {name!r}: give one such as Asia/Tokyo or UTC+9")
    return found[0]


@cache
def _database() -> tuple[dict[str, str], dict[str, Counter[float]]]:
    """The places by their names in lower case, and how many give each abbreviation each offset."""
    places = {name.lower(): name for name in zoneinfo.available_timezones()}
    abbreviations: dict[str, Counter[float]] = defaultdict(Counter)
    for letters, hours in _CUSTOMARY.items():
        abbreviations[letters][hours * _HOUR] = 1
    for name in places.values():
        seasons = (datetime(2020, month, 1, tzinfo=zoneinfo.ZoneInfo(name)) for month in (1, 7))
        for short, offset in {(time.tzname(), time.utcoffset()) for time in seasons}:
            if short and short.isalpha() and offset is not None:
                abbreviations[short.upper()][offset.total_seconds()] += 1
    return places, dict(abbreviations)
