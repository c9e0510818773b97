"""Conditions on the rows of a table, such as ``season=summer`` and ``session>=2``."""

import operator
import re

import numpy as np
import pyarrow as pa

from pilotage.data.fields.dates import DATE, order_question, read_dates
from pilotage.data.io.tables import Table
from pilotage.data.io.values import as_numbers, distinct, folded, listing
from pilotage.errors import InputError

_CONDITION = re.compile(r"\s*([^=]+?)\s*(!=|==?|<=?|>=?)\s*(.*?)\s*")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EMPTY = ("", "na", "n/a", "nan")


def parts_of(condition: str) -> tuple[str, str, str]:
    """The column, the sign and the value."""
    signed = re.sub("≤|=<", "<=", re.sub("≥|=>", ">=", condition))
    if not (found := _CONDITION.fullmatch(signed)):
        raise InputError(
            f"where {condition!r} should read COLUMN=VALUE, or have !=, <, <=, > or >= for the ="
        )
    return found[1], found[2], found[3]


def picked(table: Table, conditions: tuple[str, ...], date_order: str | None) -> np.ndarray:
    """The rows that meet every condition. An empty cell is neither less nor more than anything."""
    keep = np.ones(len(table), bool)
    for name, sign, wanted in map(parts_of, conditions):
        if (column := table.find(name)) is None:
            raise InputError(f"{table.name}: no column {name!r}, only {listing(table.names, 20)}")
        values, codes = distinct(table.text(column))
        if sign in _COMPARISONS:
            keep &= _compared(table, column, values, sign, wanted, date_order)[codes]
        else:
            keep &= _equal(table, column, values, wanted)[codes] != (sign == "!=")
    return keep


def _equal(table: Table, column: int, values: list[str], given: str) -> np.ndarray:
    spelled = [folded(value) for value in values]
    wanted = [given] if folded(given) in spelled else given.split(",")
    for value in wanted:
        if folded(value) not in spelled:
            raise InputError(
                f"{table.name}: no row has {table.names[column]} {value.strip()!r}; "
                f"its values are {listing(values)}"
            )
    return np.isin(spelled, [folded(value) for value in wanted])


def _compared(
    table: Table, column: int, values: list[str], sign: str, bound: str, date_order: str | None
) -> np.ndarray:
    """Which of the different values of a column pass, as numbers, times of day or dates."""
    filled = np.array([value.lower() not in _EMPTY for value in values])
    texts = [*np.array(values, object)[filled], bound]
    numbers = as_numbers(pa.array(texts))
    readings = {"": numbers}
    if not DATE.search(bound) and None not in (times := list(map(_seconds, texts))):
        readings = {"": np.array(times)}
    elif np.isnan(numbers).any():
        readings = {o: np.array(days) for o, days in read_dates(texts, date_order).items()}
        if _seconds(bound) is not None:  # without a time, the bound is the whole of its day
            readings = {o: days + [_seconds(t) or 0 for t in texts] for o, days in readings.items()}
    if not readings:
        odd = next(
            (t for t, n in zip(texts, numbers, strict=True) if np.isnan(n) and not read_dates([t])),
            bound,
        )
        raise InputError(
            f"{table.name}: {table.names[column]}{sign}{bound} needs numbers throughout, or whole "
            f"dates throughout, and {odd!r} does not fit"
        )
    first, *others = (_COMPARISONS[sign](own[:-1], own[-1]) for own in readings.values())
    if any((other != first).any() for other in others):
        example = next(
            t for n, t in enumerate(texts) if len({own[n] for own in readings.values()}) > 1
        )
        doubt = f"day and month cannot be told apart in {example!r}, which changes the rows picked"
        raise order_question(doubt, example, readings, table.name)
    passed = np.zeros(len(values), bool)
    passed[filled] = first
    return passed


def _seconds(text: str) -> float | None:
    """The time of day that follows a date."""
    if not (found := re.search(r"(?i)(\d\d?):(\d\d)(?::(\d\d))?[.\d]*\s*([ap]m)?", text)):
        return None
    hour = int(found[1]) % 12 + 12 * (found[4].lower() == "pm") if found[4] else int(found[1])
    return hour * 3600 + int(found[2]) * 60 + int(found[3] or 0)
