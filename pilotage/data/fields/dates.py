"""Dates, and whether the day or the month comes first in them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Self

import dateutil.parser
import numpy as np

from pilotage.data.fields.zones import to_utc
from pilotage.errors import Answer, Question

ORDERS = ("dmy", "mdy", "ymd")
DAY = 86_400.0
ROLLOVER = 1024 * 7 * DAY  # GPS counts weeks in ten bits
# How each month's name begins in English, and in other languages of western Europe.
_MONTHS = [
    "jan|ene|gen",
    "feb|fév|fev",
    "mar|mär|mrz|mrt|maa",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|déc|dic",
]
MONTHS = "|".join(_MONTHS)
_YEAR, _MONTH = r"(?:19|20)\d\d", rf"(?:{MONTHS})[^\W\d_]{{0,7}}"
_SPELLED = (
    rf"{_YEAR}[-._/ ][01]?\d[-._/ ][0-3]?\d|[0-3]?\d[-._/ ][0-3]?\d[-._/ ]{_YEAR}"
    rf"|\d\d?/\d\d?/\d\d|\d\d-\d\d-\d\d|\d\d_\d\d_\d\d|\d\d\.\d\d\.\d\d"
    rf"|[0-3]?\d[-._ ]*{_MONTH}[-._ ,]*(?:{_YEAR}|\d\d)|{_YEAR}[-._ ]*{_MONTH}[-._ ]*[0-3]?\d"
    rf"|{_MONTH}[-._ ]*[0-3]?\d[-._ ,]+{_YEAR}"
)
_DIGITS = rf"{_YEAR}[01]\d[0-3]\d|[0-3]\d[0-3]\d{_YEAR}|\d\d[0-3]\d\d\d(?!\d)"
SPELLED_DATE = re.compile(rf"(?i)(?<!\d)(?:{_SPELLED})(?!\d)")
DATE = re.compile(
    rf"(?i)(?<!\d)(?P<date>{_SPELLED}|{_DIGITS})(?:\D?[0-2]\d\D?[0-5]\d(?:\D?[0-5]\d)?)?(?!\d)"
)
"""A date within a name or a label, with the time that may follow it."""
_YEARLESS = re.compile(
    rf"(?i)(?<!\d)(?:\d\d[-./]\d\d|\d\d?[-. ]*{_MONTH}|(?<![a-z]){_MONTH}[-. ]*\d\d?)(?!\d)"
)


@dataclass(frozen=True, eq=False)
class Clock:
    """The times of rows, with any date still as written.

    A row's time is its `seconds` after its date, ``dates[codes[row]]``, or after 1970 where there
    are no `dates`. The times of a clock that is not `dated` cannot be compared between files.

    Attributes
    ----------
    places : (row,) array, optional
        For local times, the name of each row's zone; empty for a row that is in UTC.
    in_utc : bool
        Whether the times say which zone they are in.
    elapsed : bool
        Whether they count from a zero of their own, not from midnight or 1970.
    note : str
        How numbers or zones were read, in words.
    """

    seconds: np.ndarray
    dated: bool
    dates: tuple[str, ...] = ()
    codes: np.ndarray | None = None
    places: np.ndarray | None = None
    in_utc: bool = False
    elapsed: bool = False
    note: str = ""

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        if isinstance(rows, slice) and rows == slice(None):
            return self
        places = None if self.places is None else self.places[rows]
        taken = replace(self, seconds=self.seconds[rows], places=places)
        if self.codes is None or len(self.dates) == 1:
            return taken if self.codes is None else replace(taken, codes=self.codes[rows])
        # A journey keeps its own dates alone, or reading them would cost each the whole table's.
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        dates = tuple(self.dates[code] for code in used)
        return replace(taken, dates=dates, codes=codes.astype(np.int32))

    def read(self, order: str) -> np.ndarray:
        """Each row's time in seconds, NaN where it cannot be read in this order."""
        times = self.seconds
        if self.codes is not None:
            times = np.array([midnight(text, order) for text in self.dates])[self.codes] + times
        for place in () if self.places is None else set(self.places) - {""}:
            times = np.where(self.places == place, to_utc(times, place), times)
        return times

    @cached_property
    def times(self) -> np.ndarray:
        """The times in one possible order, for questions to which the order does not matter."""
        return self.read(min(self.orders()))

    @cached_property
    def runs(self) -> bool:
        """Whether it keeps up with the fixes, as the date of a journey or a download does not."""
        if np.count_nonzero(self.times[1:] > self.times[:-1]) > 0.9 * len(self.times) > 2:
            return True
        gaps = np.diff(np.sort(self.times[np.isfinite(self.times)]))
        ticks = gaps[gaps > 0]
        return len(ticks) > 1 and bool(len(ticks) > len(gaps) / 4 or np.median(ticks) <= 60)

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


@lru_cache(maxsize=4096)
def is_date(text: str, whole: bool = False) -> bool:
    """Whether a text holds a date with separators or a month's name; if `whole`, little else."""
    found = SPELLED_DATE.search(text)
    rest = text.replace(found[0], "") if found else ""
    valid = found and any(not np.isnan(midnight(found[0], order)) for order in ORDERS)
    return bool(valid) and not (whole and rest.strip(" T0:.Z"))


def is_digit_date(text: str) -> bool:
    """Whether a label is a date in six or eight digits."""
    return len(text) in (6, 8) and text.isdecimal() and bool(read_dates([text]))


def with_year(text: str) -> str:
    """A text with a leap year after its day and month, such as ``16.05``, if it has no date."""
    return text if DATE.search(text) else _YEARLESS.sub(r"\g<0> 2000 ", text, count=1)


def read_dates(texts: Sequence[str], given: str | None = None) -> dict[str, list[float]]:
    """The first date in each text, in seconds, under every order that can read them all."""
    found = [DATE.search(text) for text in texts]
    dates = [date["date"] for date in found if date]
    if not dates or len(dates) < len(texts):
        return {}
    read = {order: [midnight(date, order) for date in dates] for order in ORDERS}
    possible = frozenset(order for order, times in read.items() if not np.isnan(times).any())
    orders = [given] if given in possible else study_orders(dates, [possible])
    return {order: read[order] for order in orders if order in possible}


def order_question(doubt: str, example: str, orders: Iterable[str], where: str) -> Question:
    """The question which of several orders a date is in."""
    found = DATE.search(example)
    days = {order: midnight(found["date"] if found else example, order) for order in orders}
    answers = [
        Answer(f"{example!r} is {spelled_day(day)}", {"date_order": order})
        for order, day in days.items()
        if not np.isnan(day)
    ]
    return Question(doubt, answers, where)


def spelled_day(seconds: float) -> str:
    """The day of a time, for a message."""
    return f"{datetime(1970, 1, 1) + timedelta(seconds=seconds):%Y-%m-%d}"


def study_orders(dates: Iterable[str], possible: Iterable[frozenset[str]]) -> list[str]:
    """The orders that remain once each file's `possible` orders have had their say."""
    shared = frozenset(ORDERS).intersection(*possible) or frozenset(ORDERS)
    if "ymd" in shared and len(shared) > 1:
        # Nearly any two-digit date can be read year first; it is a rival only if that
        # makes the study shorter.
        dates = set(dates)
        span = {order: span_of(dates, order) for order in shared}
        if span["ymd"] >= min(span[order] for order in shared - {"ymd"}):
            shared -= {"ymd"}
    return [order for order in ORDERS if order in shared]


def span_of(dates: Iterable[str], order: str) -> float:
    """The seconds from the first date to the last."""
    known = [time for text in dates if not np.isnan(time := midnight(text, order))]
    return max(known, default=0) - min(known, default=0)


def _in_english(month: re.Match[str]) -> str:
    return next(own[:3] for own in _MONTHS if re.match(own, month[0], re.IGNORECASE))


def _parse(text: str, order: str) -> date:
    if re.search(r"[^\W\d_]{3}", text):
        text = re.sub(rf"(?i)(?<![^\W\d_]){_MONTH}", _in_english, text).replace("_", " ")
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
