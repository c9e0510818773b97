"""Cutting a recording where one outing ends and the next begins."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from pilotage.data.cleaning.track import Track
from pilotage.data.cleaning.trimming import ARRIVAL
from pilotage.data.fields.dates import DAY
from pilotage.data.geometry import distance, median, steps
from pilotage.data.limits import FEWEST_FIXES
from pilotage.data.recordings import Fate, Recording

_HOUR = 3600.0
_LONG_PAUSE, _OVERNIGHT = 1800.0, 6 * _HOUR  # seconds
_PAUSE = 50  # ticks of the clock
_LEAP = 5  # usual steps
_FAR = 0.25  # of the way that the animal travels, for it to have been carried
_ONWARD = 0.8  # of the way in stages, for an unrecorded stage to be part of one journey
_NEIGHBOURS = 200  # the outings on either side among which one that is alike is sought


def split_restarts(recording: Recording) -> list[Recording]:
    """Cut rows that no dates sort where the clock starts again, or label and place change."""
    clock = recording.clock
    if recording.fault or (clock and clock.dated and clock.runs):
        return [recording]
    usable = recording.fate == Fate.KEPT
    times = None if clock is None or clock.dated else clock.seconds
    good = np.flatnonzero(usable if times is None else usable & np.isfinite(times))
    if len(good) < 2 * FEWEST_FIXES:
        return [recording]
    points = recording.points.take(good, axis=1)
    cuts = _relabelled(points, good.searchsorted(recording.marks.changes()))
    if times is not None:
        cuts = np.union1d(cuts, _restarts(times[good], points))
    return [
        replace(
            recording,
            part=part,
            points=recording.points[:, rows],
            fate=recording.fate[rows],
            lines=recording.lines[rows],
            clock=clock and clock[rows],
            marks=recording.marks[rows],
        )
        for part, rows in _parts(recording.part, "#", good[cuts])
    ]


def split_outings(track: Track) -> list[Track]:
    """Cut a track where the logger was off while the animal was carried somewhere else."""
    if track.fault or not track.timed:
        return [track]
    long = _cut(track, "outing ", _after_long_pauses(track))
    return [piece for outing in long for piece in _cut(outing, "#", _after_short_pauses(outing))]


def _cut(track: Track, word: str, cuts: np.ndarray) -> list[Track]:
    if not cuts.size:
        return [track]
    return [track.take(rows, part) for part, rows in _parts(track.part, word, track.good[cuts])]


def _parts(part: str, word: str, cuts: np.ndarray) -> list[tuple[str, slice]]:
    if not cuts.size:
        return [(part, slice(None))]
    bounds = enumerate(pairwise([0, *cuts, None]), 1)
    return [(f"{part} {word}{number}".strip(), slice(*rows)) for number, rows in bounds]


def _restarts(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The fixes at which a clock that otherwise rises goes over the same times again."""
    gaps = np.diff(times)
    drops = np.flatnonzero(gaps < 0) + 1
    if not 0 < len(drops) <= len(times) / FEWEST_FIXES:
        return np.empty(0, int)
    tick, moved = median(np.abs(gaps)), steps(points)
    _, first_copy = np.unique(np.vstack([times, points]), axis=1, return_index=True)
    fresh = np.isin(np.arange(len(times)), first_copy)
    cuts = []
    for before, drop, end in zip([0, *drops], drops, [*drops[1:], len(times)], strict=False):
        if min(drop - before, end - drop) < FEWEST_FIXES or fresh[drop:end].mean() < 0.5:
            continue
        again = times[drop + FEWEST_FIXES - 1] <= times[drop - 1] and times[end - 1] > times[before]
        # At midnight, and when summer time ends, the animal moves on while the clock falls back.
        fall, travels_on = -gaps[drop - 1], moved[drop - 1] <= _LEAP * np.quantile(moved, 0.9)
        wraps = 0 < DAY - fall <= max(_HOUR, 3 * tick) or (
            travels_on and 0 < _HOUR - fall <= 3 * tick
        )
        cuts += [drop] * bool(again and not wraps)
    return np.array(cuts, int)


def _relabelled(points: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Of the fixes at which a label changes, those to which the animal was carried."""
    cuts = _leaps(points, changes, np.maximum)
    if not cuts.size:
        return cuts
    stages = _Stages(points, cuts)
    return cuts[stages.apart() & ~stages.onward()]


def _after_short_pauses(track: Track) -> np.ndarray:
    seconds = track.seconds.take(track.good)
    gaps = np.diff(seconds)
    if gaps.max() <= _LEAP * (tick := median(gaps)):
        return np.empty(0, int)
    changes = track.good.searchsorted(track.marks.changes())
    changes = np.intersect1d(changes, np.flatnonzero(gaps > _LEAP * tick) + 1)
    pauses = np.flatnonzero((gaps > _PAUSE * tick) & (gaps <= _LONG_PAUSE)) + 1
    if not (changes.size or pauses.size):
        return changes
    points = track.points.take(track.good, axis=1)
    return np.union1d(_relabelled(points, changes), _between_journeys(points, seconds, pauses))


def _after_long_pauses(track: Track) -> np.ndarray:
    seconds = track.seconds.take(track.good)
    gaps = np.diff(seconds)
    if gaps.max() <= _LONG_PAUSE:
        return np.empty(0, int)
    pauses = np.flatnonzero(gaps > max(_LONG_PAUSE, _PAUSE * median(gaps))) + 1
    points = track.points.take(track.good, axis=1)
    extent = distance(points, points[:, 0]).max()
    sure = set(_between_journeys(points, seconds, pauses).tolist())
    cuts = [0]
    for pause, following in pairwise([*pauses.tolist(), len(seconds)]):
        before, after = points[:, cuts[-1] : pause], points[:, pause:following]
        if min(before.shape[1], after.shape[1]) < 2 * FEWEST_FIXES:
            continue
        jump = distance(after[:, 0], before[:, -1])
        back_again = distance(after[:, 0], before[:, 0]) < 0.2 * jump
        ends = np.column_stack([before[:, [0, -1]], after[:, [0, -1]]])
        onward = distance(before[:, 0], after[:, -1]) > _ONWARD * steps(ends).sum()
        carried = gaps[pause - 1] > _OVERNIGHT and jump > _FAR * extent and not onward
        travelled = steps(ends)[::2] > 0.05 * extent
        # Under a release number, what follows a journey is a second only if it travels too.
        travelled = travelled.all() if track.release is not None else travelled[0]
        if pause in sure or (travelled and (back_again or carried)):
            cuts.append(pause)
    return np.array(cuts[1:], int)


def _between_journeys(points: np.ndarray, seconds: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """The pauses, longer than the travel on both sides, beside a stage whose start or goal recurs.

    These need no scale, so sites may lie at any distances from each other.
    """
    cuts = _leaps(points, pauses, np.minimum)
    if not cuts.size:
        return cuts
    stages = _Stages(points, cuts)
    lasts = seconds[stages.lasts] - seconds[stages.firsts]
    mostly_off = seconds[cuts] - seconds[cuts - 1] > np.maximum(lasts[:-1], lasts[1:])
    recurs = stages.recurs()
    return cuts[stages.apart() & mostly_off & (recurs[:-1] | recurs[1:])]


def _leaps(points: np.ndarray, fixes: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """The fixes reached by a step far beyond the larger, or smaller, of those on its two sides."""
    fixes = np.unique(fixes[(fixes >= FEWEST_FIXES) & (fixes <= points.shape[1] - FEWEST_FIXES)])
    if not fixes.size:
        return fixes
    moved = steps(points)
    before, after = (np.maximum(moved[fixes + a], moved[fixes + b]) for a, b in ((-3, -2), (0, 1)))
    return fixes[moved[fixes - 1] > _LEAP * combine(before, after)]


class _Stages:
    """The pieces of a track between some of its fixes, as a start and an end each."""

    def __init__(self, points: np.ndarray, cuts: np.ndarray) -> None:
        self.firsts, self.lasts = np.append(0, cuts), np.append(cuts, points.shape[1]) - 1
        self.starts, self.ends = points[:, self.firsts], points[:, self.lasts]
        self.spans = distance(self.starts, self.ends)
        self.jumps = distance(self.ends[:, :-1], self.starts[:, 1:])
        flown = np.append(0, steps(points).cumsum())
        step = (flown[self.lasts] - flown[self.firsts]) / np.maximum(self.lasts - self.firsts, 1)
        least = np.maximum(3 * step, 0.01 * np.ptp(points, axis=1).max())
        box = np.maximum.reduceat(points, self.firsts, 1) - np.minimum.reduceat(
            points, self.firsts, 1
        )
        one_way = self.spans > np.maximum(least, box.max(axis=0) / 3)
        self.travels = one_way & (self.lasts - self.firsts >= FEWEST_FIXES - 1)

    def apart(self) -> np.ndarray:
        """For each cut, whether the animal travels on both sides and is far removed between."""
        far = self.jumps > _FAR * np.minimum(self.spans[:-1], self.spans[1:])
        return far & self.travels[:-1] & self.travels[1:]

    def onward(self) -> np.ndarray:
        """For each cut, whether the stages and the jump between them lead one way."""
        whole = distance(self.starts[:, :-1], self.ends[:, 1:])
        return whole > _ONWARD * (self.spans[:-1] + self.jumps + self.spans[1:])

    def recurs(self) -> np.ndarray:
        """For each stage, whether another begins where it begins, or ends where it ends."""
        found = np.zeros(len(self.spans), bool)
        for lag in range(1, min(len(found), _NEIGHBOURS)):
            near = np.minimum(steps(self.starts, lag), steps(self.ends, lag))
            alike = near <= ARRIVAL * np.minimum(self.spans[lag:], self.spans[:-lag])
            alike &= self.travels[lag:] & self.travels[:-lag]
            found[lag:] |= alike
            found[:-lag] |= alike
        return found
