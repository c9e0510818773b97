"""Times that are bare numbers. Their unit and zero are those that the values leave possible."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilotage.data.fields.dates import DAY, Clock
from pilotage.data.geometry import steps, to_degrees
from pilotage.data.io.units import SECONDS
from pilotage.errors import Answer, Question

FASTEST_ANIMAL = 60.0  # metres a second, held over a tenth of a track
_IMPOSSIBLE = 340.0  # so fast that even noisy fixes cannot explain it
_SHORTEST_TRACK = 2.0  # seconds
_SHORTEST_TICK = 0.005  # seconds; finer steps far from zero are days
_TRACKING_ERA = (4.7e8, 2.9e9)  # 1985 to 2061, in seconds from 1970
_DAY_COUNTS = {"spreadsheet days": 25_569, "MATLAB days": 719_529, "Julian days": 2_440_587.5}
_DAY_COUNTS |= {"modified Julian days": 40_587, "days from 1970": 0}
_TICKS_TO_1970 = 621_355_968e9  # .NET counts 100 ns from the year 1
_RUN_TOGETHER = {
    10: ["%y%m%d%H%M"],
    12: ["%Y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%y%H%M%S", "%m%d%y%H%M%S"],
    14: ["%Y%m%d%H%M%S", "%d%m%Y%H%M%S", "%m%d%Y%H%M%S"],
}
_NAMES = {1e-9: "ns", 1e-6: "us", 1e-3: "ms", 1: "s", 60: "min", 3600: "h", DAY: "d"}


@dataclass(frozen=True, eq=False)
class Context:
    """What helps to read a time.

    Attributes
    ----------
    points : (row, coordinate) array of the fixes.
    in_metres : whether their unit is known, and not merely supposed.
    unit, zone : the user's settings.
    """

    points: np.ndarray
    in_metres: bool
    unit: str | None
    zone: str | None

    def longitude(self) -> float:
        """Where on Earth the track lies; NaN on a plane."""
        return (
            float(np.nanmedian(to_degrees(self.points)[0])) if self.points.shape[1] == 3 else np.nan
        )


def unit_named(word: str) -> float | None:
    """The seconds in the unit with which a header ends, also where it is run on: ``timems``."""
    return SECONDS.get(re.sub(r"^(elapsedtime|timestamp|time|elapsed|t(?=ms|sec))(?=.)", "", word))


def run_together(values: np.ndarray) -> list[str] | None:
    """Whole numbers as a date and a time of day, ``210614 09:00:07``, if every one is that."""
    known = values[np.isfinite(values)]
    if (known % 1).any() or known.min() < 1e9:
        return None
    width = (len(f"{known.max():.0f}") + 1) // 2 * 2
    sample = [f"{value:0{width}.0f}" for value in known[:: len(known) // 200 + 1]]
    for form in _RUN_TOGETHER.get(width, []):
        years = pd.to_datetime(sample, format=form, errors="coerce").year
        if ((years >= 1985) & (years <= 2060)).all():
            cut = width - (6 if "%S" in form else 4)
            texts = (f"{value:0{width}.0f}" for value in values)
            return [f"{t[:cut]} {':'.join(re.findall('..', t[cut:]))}" for t in texts]
    return None


def is_unix(values: np.ndarray) -> bool:
    """Whether numbers could count seconds, or a fraction of them, from 1970."""
    return any(_counts_from_1970(values, None))


def read_numbers(
    values: np.ndarray, unit: float | None, about: Context, is_date: bool, beside_date: bool
) -> Clock:
    """Numbers as a clock.

    Parameters
    ----------
    unit : the seconds in one, if the file or the user says.
    about : the fixes, whose speed rules units out.
    is_date, beside_date : whether the header speaks of dates, or another column holds them.
    """
    speed = speed_of(values, about.points, 0.9)
    if not unit and speed * 1e9 > _IMPOSSIBLE and _in_era(ticks := (values - _TICKS_TO_1970) / 1e7):
        return Clock(ticks, True, note=".NET ticks")
    if clock := next(_counts_from_1970(values, unit), None):
        return clock
    known = np.unique(values[np.isfinite(values)])
    tick = np.median(np.diff(known)) if len(known) > 1 else 1
    too_fast = speed > _IMPOSSIBLE and (about.in_metres or tick < _SHORTEST_TICK / 5)
    if unit == DAY or (not unit and (is_date or too_fast or tick < _SHORTEST_TICK)):
        for name, zero in _DAY_COUNTS.items():
            if _in_era(seconds := np.round((values - zero) * DAY, 3)):
                return Clock(seconds, True, note=name)
    if not unit and known[-1] < 1 and beside_date and tick < _SHORTEST_TICK:
        return Clock(np.round(values * DAY, 3), False, note="shares of a day")
    # Seconds would not skip from 59 to 100.
    skips = tick < 40 and known[-1] // 100 > known[0] // 100
    if not unit and (skips or (beside_date and known[-1] >= 100)) and _is_time_of_day(known):
        seconds = values // 1e4 * 3600 + values % 1e4 // 100 * 60 + values % 100
        return Clock(seconds, False, note="hhmmss")
    unit = unit or _only_unit(known, tick, speed, too_fast)
    return Clock(values * unit, False, note=f"elapsed {_NAMES[unit]}", elapsed=True)


def _only_unit(known: np.ndarray, tick: float, speed: float, too_fast: bool) -> float:
    """Seconds, unless the animal's speed denies them or allows milliseconds too."""
    if too_fast:
        units = [size for size in (60, 3600, DAY) if speed / size <= _IMPOSSIBLE]
        if units == [DAY]:
            return DAY
    elif not (known % 1).any():
        slow = [size for size in (1e-3, 1e-6) if 0 < speed / size <= FASTEST_ANIMAL]
        long = [size for size in slow if np.ptp(known) * size >= _SHORTEST_TRACK]
        units = [size for size in long if tick * size >= _SHORTEST_TICK]
    else:
        units = []
    if not units:
        return 1
    answers = [
        Answer(
            f"in {_NAMES[size]}, the animal reaches {speed / size:.2g} m/s",
            {"time_unit": _NAMES[size]},
        )
        for size in [*units, 1]
    ]
    answers.append(Answer("they are not times", {"columns": {"time": ""}}))
    raise Question("the times are numbers without a unit", answers)


def _counts_from_1970(values: np.ndarray, unit: float | None) -> Iterator[Clock]:
    for size in [unit] if unit else (1, 1e-3, 1e-6, 1e-9):
        if size <= 1 and _in_era(seconds := values / round(1 / size)):
            yield Clock(seconds, True, note=f"Unix time in {_NAMES[size]}", in_utc=True)


def _in_era(seconds: np.ndarray) -> bool:
    return bool(_TRACKING_ERA[0] < np.nanmedian(seconds) < _TRACKING_ERA[1])


def _is_time_of_day(known: np.ndarray) -> bool:
    return bool((known % 100 < 60).all() and (known % 1e4 < 6e3).all() and known[-1] <= 24e4)


def speed_of(values: np.ndarray, points: np.ndarray, quantile: float) -> float:
    """Metres for each unit of the clock while the animal travels; NaN if it cannot be told."""
    moved, gaps = steps(points), np.abs(np.diff(values))
    sound = (gaps > 0) & (moved > 0)
    return float(np.quantile(moved[sound] / gaps[sound], quantile)) if sound.any() else np.nan
