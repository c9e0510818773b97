"""The starts and goals that the user gave: one for all sites, or a table of them."""

import re
from typing import NamedTuple

import numpy as np

from pilotage.data.geometry import Place, distance, to_point
from pilotage.data.io.tables import Table, read_table
from pilotage.data.io.values import label, plain, unescaped
from pilotage.errors import InputError
from pilotage.settings.tracks import TrackSettings

_SITE = "(release_)?site(_name|_id)?|name"
_ENDS = ("(start_|release_)?", "(goal_|loft_|home_)")
_DEGREES, _METRES = ("lat(itude)?", "(lon|long|lng|longitude)"), ("(x|easting)", "(y|northing)")


class Given(NamedTuple):
    """What is known of a site beforehand."""

    start: Place | None
    goal: Place | None


def read_places(settings: TrackSettings, planar: bool) -> dict[str, Given]:
    """The places of each site in the table `sites`, and under ``""`` those of any other."""
    default = _checked(Given(settings.start, settings.goal), planar, "")
    places = {"": default}
    if not settings.sites:
        return places
    table = read_table(settings.sites, _is_known, settings.encoding)
    axes = _METRES if planar else _DEGREES
    starts, goals = (_pairs(table, [end + axis for axis in axes]) for end in _ENDS)
    if (column := _column(table, _SITE)) is None or not any(starts + goals):
        wanted = "x and y" if planar else "latitude and longitude"
        raise InputError(f"{table.name}: a table of sites needs the columns site, {wanted}")
    names = table.text(column).to_pylist()
    for line, text, start, goal in zip(table.lines, names, starts, goals, strict=True):
        name, where = label(unescaped(text)), f"{table.name}, line {line}: "
        if name in places:
            raise InputError(where + (f"{name!r} is listed twice" if name else "no site is named"))
        places[name] = _checked(Given(start or default.start, goal or default.goal), planar, where)
    return places


def _is_known(name: str) -> bool:
    patterns = [_SITE, *(end + axis for end in _ENDS for axis in _DEGREES + _METRES)]
    return any(re.fullmatch(pattern, plain(name)) for pattern in patterns)


def _column(table: Table, pattern: str) -> str | None:
    return next((name for name in table.names if re.fullmatch(pattern, plain(name))), None)


def _pairs(table: Table, patterns: list[str]) -> list[Place | None]:
    """Each row's place in two columns, or None where both are empty or absent."""
    if not (names := [name for pattern in patterns if (name := _column(table, pattern))]):
        return [None] * len(table)
    if len(names) == 1:
        raise InputError(f"{table.name}: {names[0]} lacks the column of its other coordinate")
    first, second = (table.numbers(name, strict=True) for name in names)
    table.refuse(names[0], np.isnan(first) != np.isnan(second), f"and {names[1]} go together")
    return [
        None if np.isnan(a) else (float(a), float(b)) for a, b in zip(first, second, strict=True)
    ]


def _checked(given: Given, planar: bool, where: str) -> Given:
    for name, place in given._asdict().items():
        if place and not planar and (abs(place[0]) > 90 or abs(place[1]) > 360):
            raise InputError(
                f"{where}the {name} {place[0]:g},{place[1]:g} is out of range; give LAT,LON"
            )
    if given.start and given.goal:
        apart = distance(to_point(given.start, planar), to_point(given.goal, planar))
        if apart < (1e-9 if planar else 0.01):
            raise InputError(
                f"{where}the start and the goal are the same place; a journey needs two"
            )
    return given
