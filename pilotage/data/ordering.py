"""Putting the fixes of a recording in order of time, one for each time."""

import numpy as np

from pilotage.data.dates import DAY, ROLLOVER
from pilotage.data.geometry import norm, steps
from pilotage.errors import InputError

_HOUR = 3600.0


def wild_times(times: np.ndarray) -> np.ndarray:
    """The few times, such as a cold receiver's 1980, that lie far from all the others."""
    if np.ptp(times) < 30 * DAY:
        return np.zeros(len(times), bool)
    low, middle, high = np.percentile(times, [10, 50, 90], method="nearest")
    wild = np.abs(times - middle) > max(30 * DAY, 100 * (high - low))
    return wild if wild.sum() <= 30 else np.zeros(len(times), bool)


def mend_clock(times: np.ndarray, points: np.ndarray, zero: float) -> np.ndarray:
    """Times after `zero`, in file order, without the jumps that only the clock made.

    Those are summer time, a midnight that changed no date, and a GPS week rollover.
    """
    gaps = np.diff(times)
    if len(gaps) < 3 or np.abs(gaps).max() < _HOUR / 2:
        return times
    if (gaps < 0).mean() > 0.9:
        return mend_clock(times[::-1], points[:, ::-1], zero)[::-1]
    if (gaps < 0).mean() > 0.1:
        return _join_at_midnight(times)
    tick, shifts = np.median(np.abs(gaps[gaps != 0])), np.zeros(len(gaps))
    for shift in (DAY, ROLLOVER, -ROLLOVER):
        shifts[(gaps + shift > 0) & (gaps + shift < np.clip(3 * tick, _HOUR, DAY / 2))] = shift
    if tick <= 600:
        # Clocks change on the hour, while the animal moves on by an ordinary step.
        moved = steps(points)
        ordinary = moved <= 5 * np.maximum(np.roll(moved, 1), np.roll(moved, -1))
        to_the_hour = -(zero + times[:-1]) % _HOUR
        for shift in (_HOUR, -_HOUR):
            mended = gaps + shift
            shifts[ordinary & (mended > 0) & (mended <= 3 * tick) & (to_the_hour <= mended)] = shift
    mended = times + np.concatenate([[0], shifts.cumsum()])
    # Rows that were merely out of order, or written twice, are left for sorting.
    if shifts.any() and _is_gapless(times, tick) and not _is_gapless(mended, tick):
        return times
    return mended


def spread_ties(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Times in file order, those of a clock coarser than the fixes shared out over its ticks."""
    tied = np.diff(times) == 0
    if not tied.any() or tied.all():
        return times
    moved = steps(points) > 0
    if (tied & moved).sum() < 0.4 * moved.sum():
        return times
    if len(times) > 4 and np.median(steps(points, 2)) < 0.3 * np.median(steps(points)):
        raise InputError(_MIXED)
    fresh = np.concatenate([[True], moved | ~tied])
    own = times[fresh]
    firsts = np.flatnonzero(np.concatenate([[True], np.diff(own) != 0]))
    counts = np.diff(firsts, append=len(own))
    slots = np.maximum(counts, np.median(counts[1:-1] if len(counts) > 2 else counts.max()))
    rank = np.arange(len(own)) - np.repeat(firsts, counts).astype(float)
    rank[: counts[0]] += slots[0] - counts[0]
    tick = np.median(np.abs(np.diff(own[firsts])))
    return (own + tick * rank / np.repeat(slots, counts))[fresh.cumsum() - 1]


def repeats(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of sorted fixes that share a time, all but the one that best fits its neighbours."""
    first = np.concatenate([[True], np.diff(times) > 0])
    if first.all():
        return ~first
    shared = np.flatnonzero(~(first & np.append(first[1:], True)))
    alone = np.flatnonzero(first & np.append(first[1:], True))
    # Sorting by place first makes the choice the same in whatever order the rows came.
    shared = shared[np.lexsort((*points[:, shared], times[shared]))]
    tied, places = times[shared], points[:, shared]
    leads = np.concatenate([[True], np.diff(tied) > 0])
    apart = steps(places)[~leads[1:]]
    if (apart > 0).sum() > max(10, 0.3 * first.sum()) and np.median(apart) > 5 * np.median(
        steps(points[:, first])
    ):
        raise InputError(_MIXED)
    guides = alone if len(alone) > 1 else shared[leads]
    expected = np.array([np.interp(tied, times[guides], axis[guides]) for axis in points])
    best = shared[np.lexsort((norm(places - expected).round(6), tied))][leads]
    dropped = np.zeros(len(times), bool)
    dropped[shared] = True
    dropped[best] = False
    return dropped


_MIXED = (
    "the same times occur at different places, so it holds more than one journey; "
    "name the column that tells them apart: --columns animal=NAME or release=NAME"
)


def _is_gapless(times: np.ndarray, tick: float) -> bool:
    return bool(np.diff(np.sort(times)).max() < max(_HOUR / 2, 3 * tick))


def _join_at_midnight(times: np.ndarray) -> np.ndarray:
    """For shuffled rows: times that end just before a midnight and begin just after it."""
    ordered = np.sort(times)
    gaps = np.diff(ordered)
    if gaps.max() > DAY / 2 and 0 < DAY - np.ptp(times) < 600:
        return times + DAY * (times <= ordered[gaps.argmax()])
    return times
