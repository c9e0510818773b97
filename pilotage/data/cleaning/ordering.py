"""Putting the fixes of a recording in order of time, one for each time."""

import numpy as np

from pilotage.data.fields.dates import DAY, ROLLOVER
from pilotage.data.geometry import median, norm, steps, take
from pilotage.errors import InputError
from pilotage.paths.resampling import resample

_HOUR = 3600.0
_MIXED = (
    "the same times occur at different places, so it holds more than one journey; "
    "name the column that tells them apart: --columns animal=NAME or release=NAME. If the clock "
    "was put back an hour, give the rows in the logger's order, or the times in UTC"
)


def wild_times(times: np.ndarray) -> np.ndarray:
    """The few times, such as a cold receiver's 1980, that lie far from all the others."""
    if np.ptp(times) < 30 * DAY:
        return np.zeros(len(times), bool)
    low, middle, high = np.percentile(times, [10, 50, 90], method="nearest")
    wild = np.abs(times - middle) > max(30 * DAY, 100 * (high - low))
    return wild if wild.sum() <= 30 else np.zeros(len(times), bool)


def mend_clock(times: np.ndarray, points: np.ndarray, zero: float) -> np.ndarray:
    """Times after `zero`, with rows in any order, without the jumps that only the clock made.

    Those are summer time, a midnight that changed no date, and a GPS week rollover.
    """
    if len(times) < 4 or np.ptp(times) < _HOUR / 2:
        return times
    gaps = np.diff(times)
    if gaps.min() >= 0 and gaps.max() < _HOUR / 2 and not _fills_an_hour(times, zero):
        return times
    # A row that is written twice would hide the step across a jump, or seem to be one.
    rows, copies = _distinct_rows(times, points)
    if len(rows) < 4:
        return times
    order = np.argsort(rows)
    backward = (np.diff(times[rows[order]]) < 0).mean()
    if backward > 0.9:
        order = order[::-1]
    elif backward > 0.1 or backward == 0:
        joined = _join_ends(times[rows], points[rows], zero, shuffled=backward > 0)
        times, order = joined[copies], np.argsort(joined, kind="stable")
    mended = np.empty(len(rows))
    mended[order] = _without_jumps(times[rows[order]], points[rows[order]], zero)
    return mended[copies]


def _distinct_rows(times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row with each time and place, in order of time, and which of them each row is."""
    rows = np.lexsort((points[:, 0], times))
    fresh = np.append(True, (np.diff(times[rows]) > 0) | (steps(points[rows]) > 0))
    copies = np.empty(len(rows), int)
    copies[rows] = fresh.cumsum() - 1
    return rows[fresh], copies


def _without_jumps(times: np.ndarray, points: np.ndarray, zero: float) -> np.ndarray:
    gaps = np.diff(times)
    if np.abs(gaps).max() < _HOUR / 2:
        return times
    tick, shifts = np.median(np.abs(gaps[gaps != 0])), np.zeros(len(gaps))
    moved = steps(points)
    ordinary = moved <= 5 * np.maximum(np.roll(moved, 1), np.roll(moved, -1))
    for shift in (DAY, ROLLOVER, -ROLLOVER):
        shifts[(gaps + shift > 0) & (gaps + shift < np.clip(3 * tick, _HOUR, DAY / 2))] = shift
    # A track that is elsewhere, and not at midnight, is another journey from the day before.
    at_midnight = -(zero + times[:-1]) % DAY <= gaps + DAY
    shifts[(shifts == DAY) & ~ordinary & ~at_midnight] = 0
    if tick <= 600:
        # Clocks change on the hour, while the animal moves on by an ordinary step.
        to_the_hour = -(zero + times[:-1]) % _HOUR
        for shift in (_HOUR, -_HOUR):
            mended = gaps + shift
            shifts[ordinary & (mended > 0) & (mended <= 3 * tick) & (to_the_hour <= mended)] = shift
    mended = times + np.concatenate([[0], shifts.cumsum()])
    # Rows that were merely out of order, or written twice, are left for sorting.
    if shifts.any() and _is_gapless(times, tick) and not _is_gapless(mended, tick):
        return times
    return mended


def check_one_place_at_a_time(times: np.ndarray, points: np.ndarray) -> None:
    """Refuse a recording that is in two distant places at each of ten times in a row."""
    rows = np.argsort(times, kind="stable")
    later = np.diff(times.take(rows)) > 0
    if len(tied := np.flatnonzero(~later)) < 10:
        return
    apart = norm(take(points, rows[tied + 1]) - take(points, rows[tied]))
    far = apart > 0.1 * np.ptp(points, axis=0).max()
    if np.count_nonzero(far) < 10:
        return
    ticks = np.unique(later.cumsum()[tied[far]])
    if (ticks[9:] - ticks[:-9] == 9).any():
        raise InputError(_MIXED)


def spread_ties(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Times in file order, those of a clock coarser than the fixes shared out over its ticks."""
    tied = np.diff(times) == 0
    if not tied.any() or tied.all():
        return times
    moved = (points[1:] != points[:-1]).any(axis=1)
    if np.count_nonzero(tied & moved) < 0.4 * np.count_nonzero(moved):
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
    single = first & np.append(first[1:], True)
    shared, alone = np.flatnonzero(~single), np.flatnonzero(single)
    # Sorting by place first makes the choice the same in whatever order the rows came.
    shared = shared[np.lexsort((*points[shared].T, times[shared]))]
    tied, places = times[shared], points[shared]
    leads = np.concatenate([[True], np.diff(tied) > 0])
    apart = steps(places)[~leads[1:]]
    often = np.count_nonzero(apart) > max(10, 0.3 * np.count_nonzero(first))
    if often and median(apart) > 5 * median(steps(take(points, np.flatnonzero(first)))):
        raise InputError(_MIXED)
    guides = alone if len(alone) > 1 else shared[leads]
    known = times[guides]
    expected = resample(points[guides], tied, known)
    best = shared[np.lexsort((norm(places - expected).round(6), tied))][leads]
    dropped = np.zeros(len(times), bool)
    dropped[shared] = True
    dropped[best] = False
    return dropped


def _is_gapless(times: np.ndarray, tick: float) -> bool:
    return bool(np.diff(np.sort(times)).max() < max(_HOUR / 2, 3 * tick))


def _fills_an_hour(times: np.ndarray, zero: float) -> bool:
    """Whether the times run from the start of an hour on the clock to its end."""
    first, last = zero + times.min(), zero + times.max()
    return bool(first // _HOUR == last // _HOUR and last - first > _HOUR - 600)


def _join_ends(times: np.ndarray, points: np.ndarray, zero: float, shuffled: bool) -> np.ndarray:
    """Sorted times whose first part belongs after the last: past midnight, or a clock put back."""
    gaps = np.diff(times)
    early = times <= times[gaps.argmax()]
    if shuffled and gaps.max() > DAY / 2 and 0 < DAY - np.ptp(times) < 600:
        return times + DAY * early
    if _fills_an_hour(times, zero) and _HOUR - np.ptp(times) <= 3 * np.median(gaps) < gaps.max():
        moved, seam = steps(points), norm(points[-1] - points[0])
        if seam <= 5 * max(moved[0], moved[-1]) and 3 * seam < moved[gaps.argmax()]:
            return times + _HOUR * early
    return times
