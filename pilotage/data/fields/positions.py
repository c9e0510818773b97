"""The coordinates of a track as points, NaN where the logger had no fix."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from pilotage.data.fields.columns import Roles
from pilotage.data.fields.dates import Clock
from pilotage.data.fields.numerals import FASTEST_ANIMAL, speed_of
from pilotage.data.geometry import distance, from_axes, to_points
from pilotage.data.io.geometries import UNREFERENCED
from pilotage.data.io.tables import Table
from pilotage.data.io.units import METRES, PIXELS
from pilotage.data.io.values import as_numbers, matches, plain, words
from pilotage.errors import Answer, Question, by_columns

_NO_FIX = (0, 999, -999, 9999, -9999, 99999, -99999)
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = (
    rf"(?i)^(?P<before>[-+NSEW]?)\s*(?P<degrees>{_PART})(?:[°ºd:\s]+(?P<minutes>{_PART}))?"
    rf"(?:['\x{{2032}}\x{{2019}}:\s]+(?P<seconds>{_PART}))?[^\w-]*(?P<after>[NSEW]?)$"
)


def read_points(table: Table, roles: Roles, length_unit: str | float | None) -> np.ndarray:
    """Shape (row, 3) for longitude and latitude, (row, 2) for x and y."""
    if "x" in roles:
        return _planar(table, roles, length_unit)
    latitude = _degrees(table, roles["latitude"], roles.get("north_south"), "NS")
    longitude = _degrees(table, roles["longitude"], roles.get("east_west"), "EW")
    absent = np.isnan(latitude + longitude) | ((latitude == 0) & (longitude == 0))
    absent |= (np.abs(latitude) >= 999) & (np.abs(latitude) == np.abs(longitude))
    wild = ~absent & ((np.abs(latitude) > 90) | (np.abs(longitude) > 360))
    if wild.sum() > 0.9 * (~absent).sum():
        swapped = np.median(np.abs(longitude[wild])) <= 90 < np.median(np.abs(latitude[wild])) < 180
        hint = "latitude and longitude seem swapped" if swapped else "give decimal degrees"
        role = "latitude" if abs(latitude[wild][0]) > 90 else "longitude"
        table.refuse(roles[role], wild, f"is out of range; {hint}")
    latitude[absent | wild] = np.nan
    return to_points(longitude, latitude)


def _degrees(table: Table, column: int, sides: int | None, letters: str) -> np.ndarray:
    """Signed degrees from decimals, or from degrees and minutes, with a hemisphere or not."""
    values = as_numbers(table.cells(column))
    negative = np.zeros(len(values), bool)
    if np.isnan(values).any():
        parts = pc.extract_regex(table.text(column), _ANGLE)
        degrees, minutes, seconds = (as_numbers(parts.field(n)) for n in (1, 2, 3))
        angle = degrees + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
        negative = matches(parts.field(0), "[-SW]") | matches(parts.field(4), "[SW]")
        values = np.where(np.isnan(values), angle, values)
    if re.search(r"_(s|w|south|west)$", name := plain(table.names[column])):
        negative |= not name.endswith(("n_s", "e_w"))
    # An unnamed hemisphere column follows its coordinate.
    beside = column + 1 if sides is None or sides == column else sides
    if beside < len(table.columns) and (beside == sides or _holds_sides(table, beside, letters)):
        negative |= matches(table.text(beside), f"^[-{letters[1]}]")
    return np.where(negative, -np.abs(values), values)


def _holds_sides(table: Table, column: int, letters: str) -> bool:
    if column in table.skipped:
        return False
    cells, sides = table.cells(column), {*letters, "NORTH", "SOUTH", "EAST", "WEST"}
    for row in range(0, len(table), len(table) // 9 + 1):
        if (cell := str(cells[row].as_py()).strip().upper()) in sides or "." in cell:
            return cell in sides
    return False


def metres_in(table: Table, column: int, given: str | float | None) -> float | None:
    """The metres in a column's unit, from the file or else the user; None if neither says."""
    unit = re.sub(r"^\w*(x|y|ing|pos|coord)(?=(mm|cm|km|m)$)", "", table.unit(column))
    size = (
        METRES.get(unit)
        or _stated_unit(table)
        or (METRES[given] if isinstance(given, str) else given)
    )
    name = table.names[column]
    if not size and (unit in PIXELS or name in table.units or name.endswith((")", "]"))):
        raise unit_question(table, f"x and y are in {unit!r}, which is no known length")
    return size


def _stated_unit(table: Table) -> float | None:
    """The length that a column of units holds, or a line over the header."""
    stated = table.preamble() | {
        name: str(column[0]) for name, column in zip(table.names, table.columns, strict=True)
    }
    units = (plain(text) for name, text in stated.items() if {"unit", "units"} & set(words(name)))
    return next(filter(None, map(METRES.get, units)), None)


def unit_question(table: Table, doubt: str) -> Question:
    """The question what unit the positions are in."""
    answers = [
        Answer(f"they are in {unit}", {"length_unit": unit}) for unit in ("m", "cm", "mm", "in")
    ]
    own = Answer("each is so many metres, such as a pixel of 0.4 mm", {"length_unit": "0.0004"})
    return Question(doubt, [*answers, own], table.name)


def are_degrees(
    table: Table, roles: Roles, points: np.ndarray, find_clock: Callable[[], Clock | None]
) -> bool:
    """Whether x and y that name no unit are longitude and latitude. If they may be, it asks."""
    xy = points[~np.isnan(points[:, 0])]
    low, centre, high = np.percentile(xy, [2, 50, 98], axis=0)
    if (np.maximum(-low, high) > (360, 90)).any():
        return False
    # The origin of a plane is by the tracks; that of degrees is far away, and they are fine.
    remote = np.hypot(*centre) / max(np.hypot(*(high - low)), 1e-12)
    likely = remote > 50 or (remote > 2 and not np.allclose(xy, xy.round(3), 0, 1e-9))
    if (clock := find_clock()) and clock.runs:
        likely = speed_of(clock.times, to_points(*points.T), 0.75) <= FASTEST_ANIMAL
        # A clock that counts frames says nothing of speed.
        if not (likely := likely or (clock.elapsed and remote > 50)):
            return False
    from_gis = table.names[roles["x"]] in UNREFERENCED
    if from_gis == likely:
        return from_gis
    x, y = (table.option(roles[axis]) for axis in "xy")
    answers = [
        by_columns("they are degrees, x the longitude", longitude=x, latitude=y),
        by_columns("they are degrees, x the latitude", longitude=y, latitude=x),
        by_columns("they are metres", x=x, y=y),
    ]
    raise Question("x and y look like degrees", answers, table.name)


def in_degrees(roles: Roles) -> Roles:
    """The roles, with x and y as longitude and latitude."""
    return {{"x": "longitude", "y": "latitude"}.get(role, role): n for role, n in roles.items()}


def _planar(table: Table, roles: Roles, given: str | float | None) -> np.ndarray:
    points = from_axes(*(table.numbers(roles[axis]) for axis in "xy"))
    points[np.isnan(points).any(axis=1) | (np.abs(points) > 1e12).any(axis=1)] = np.nan
    coded = (points[:, 0] == points[:, 1]) & np.isin(points[:, 0], _NO_FIX)
    points *= [metres_in(table, roles[axis], given) or 1.0 for axis in "xy"]
    others = points[~coded & ~np.isnan(points[:, 0])]
    if not others.size:
        return points
    low, centre, high = np.percentile(others, [2, 50, 98], axis=0)
    extent = np.hypot(*(high - low))
    # On a plane 0,0 may be a real place, such as the nest; it is a code only far from the track.
    points[coded & (distance(points, centre) > 3 * extent)] = np.nan
    return points
