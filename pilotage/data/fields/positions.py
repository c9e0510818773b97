"""The coordinates of a track as points, NaN where the logger had no fix."""

import re

import numpy as np
import pyarrow.compute as pc

from pilotage.data.fields.columns import Roles
from pilotage.data.geometry import to_points
from pilotage.data.io.cells import as_numbers, matches, plain
from pilotage.data.io.tables import Table
from pilotage.errors import InputError

_METRES = {"mm": 1e-3, "cm": 1e-2, "km": 1e3}
_NO_FIX = (0, 999, -999, 9999, -9999, 99999, -99999)
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = (
    rf"(?i)^(?P<before>[-+NSEW]?)\s*(?P<degrees>{_PART})(?:[°ºd:\s]+(?P<minutes>{_PART}))?"
    rf"(?:['\x{{2032}}\x{{2019}}:\s]+(?P<seconds>{_PART}))?[^\w-]*(?P<after>[NSEW]?)$"
)


def read_points(table: Table, roles: Roles, declared_planar: bool) -> np.ndarray:
    """Shape (3, row) for longitude and latitude, (2, row) for x and y."""
    if "x" in roles:
        return _planar(table, roles, declared_planar)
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
    cells, sides = table.cells(column), {*letters, "NORTH", "SOUTH", "EAST", "WEST"}
    sample = (cells[row].as_py() for row in range(0, len(table), len(table) // 9 + 1))
    return any(str(cell).strip().upper() in sides for cell in sample)


def _planar(table: Table, roles: Roles, declared: bool) -> np.ndarray:
    points = np.array(
        [table.numbers(roles[axis]) * _unit(table.names[roles[axis]]) for axis in "xy"]
    )
    points[:, np.isnan(points).any(axis=0) | (np.abs(points) > 1e12).any(axis=0)] = np.nan
    coded = (points[0] == points[1]) & np.isin(points[0], _NO_FIX)
    others = points[:, ~coded & ~np.isnan(points[0])]
    if not others.size:
        return points
    low, centre, high = np.percentile(others, [2, 50, 98], axis=1)
    extent = np.hypot(*(high - low))
    # On a plane 0,0 may be a real place, such as the nest; it is a code only far from the track.
    points[:, coded & (np.hypot(*(points.T - centre).T) > 3 * extent)] = np.nan
    in_range = (np.abs(centre) <= (180, 90)).all()
    named = [plain(table.names[roles[axis]]) for axis in "xy"]
    if not declared and named == ["x", "y"] and in_range and 50 * extent < np.hypot(*centre):
        raise InputError(
            f"{table.name}, line {table.lines[0]}: x and y look like degrees; say which they "
            "are with --columns longitude=x,latitude=y or, for metres, --columns x=x,y=y"
        )
    return points


def _unit(name: str) -> float:
    return _METRES.get(plain(name)[-2:], 1.0)
