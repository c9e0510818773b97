"""Dates, and whether the day or the month comes first in them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import lru_cache
from typing import Self

import dateutil.parser
import numpy as np

ORDERS = ("dmy", "mdy", "ymd")
DAY = 86_400.0
ROLLOVER = 1024 * 7 * DAY  # GPS counts weeks in ten bits


@dataclass(frozen=True, eq=False)
class Clock:
    """The times of rows, with any date still as written.

    A row's time is its `seconds` after its date, ``dates[codes[row]]``, or after 1970 where there
    are no `dates`. The times of a clock that is not `dated` cannot be compared between files.
    """

    seconds: np.ndarray
    dated: bool
    dates: tuple[str, ...] = ()
    codes: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        if self.codes is None or len(self.dates) == 1:
            codes = None if self.codes is None else self.codes[rows]
            return replace(self, seconds=self.seconds[rows], codes=codes)
        # A journey keeps its own dates alone, or reading them would cost each the whole table's.
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        dates = tuple(self.dates[code] for code in used)
        return replace(self, seconds=self.seconds[rows], dates=dates, codes=codes.astype(np.int32))

    def read(self, order: str) -> np.ndarray:
        """Each row's time in seconds, NaN where it cannot be read in this order."""
        if self.codes is None:
            return self.seconds
        return np.array([midnight(text, order) for text in self.dates])[self.codes] + self.seconds

    def orders(self) -> frozenset[str]:
        """The orders in which the most rows can be read and the most midnights pass unbroken."""
        if self.codes is None:
            return frozenset(ORDERS)
        if len(self.dates) == 1:
            valid = frozenset(o for o in ORDERS if not np.isnan(midnight(self.dates[0], o)))
            return valid or frozenset(ORDERS)
        scores = {}
        for order in ORDERS:
            times = self.read(order)
            unbroken = (np.diff(np.sort(times)) < 3600).sum()
            scores[order] = np.isfinite(times).sum(), unbroken
        return frozenset(order for order in ORDERS if scores[order] == max(scores.values()))


@lru_cache(maxsize=65_536)
def midnight(text: str, order: str) -> float:
    """Seconds from 1970 to the start of a date; NaN if it is not one in this order."""
    try:
        return (_parse(text, order) - date(1970, 1, 1)).days * DAY
    except (ValueError, OverflowError):
        return np.nan


def study_orders(clocks: Iterable[Clock], possible: Iterable[frozenset[str]]) -> list[str]:
    """The orders that remain once each file's `possible` orders have had their say."""
    shared = frozenset(ORDERS).intersection(*possible) or frozenset(ORDERS)
    if "ymd" in shared and len(shared) > 1:
        # Nearly any two-digit date can be read year first; it is a rival only if that
        # makes the study shorter.
        dates = {text for clock in clocks for text in clock.dates}
        span = {order: _span([midnight(text, order) for text in dates]) for order in shared}
        if span["ymd"] >= min(span[order] for order in shared - {"ymd"}):
            shared -= {"ymd"}
    return [order for order in ORDERS if order in shared]


def _span(times: list[float]) -> float:
    known = [time for time in times if not np.isnan(time)]
    return max(known, default=0) - min(known, default=0)


def _parse(text: str, order: str) -> date:
    if re.search("[A-Za-z]{3}", text):
        # A date is complete if the default that would fill its gaps makes no difference.
        first, second = (
            dateutil.parser.parse(text, default=datetime(year, n, n), dayfirst=True).date()
            for year, n in ((2000, 1), (2004, 3))
        )
        if first != second:
            raise ValueError(text)
        return first
    parts = re.findall("[0-9]+", text)
    if len(parts) == 1 and len(digits := parts[0].zfill(6)) in (6, 8):
        year_first = len(digits) == 8 and re.match("(19|20)..(0|1[0-2])", digits)
        cut = 4 if year_first else 2
        parts = [digits[:cut], digits[cut : cut + 2], digits[cut + 2 :]]
    if len(parts) != 3:
        raise ValueError(text)
    if len(parts[0]) == 4:
        order = "ymd"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4):
        raise ValueError(text)
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    return date(century + int(year), int(month), int(day))
