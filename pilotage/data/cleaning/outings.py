"""Cutting a recording where one outing ends and the next begins."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from pilotage.data.cleaning.track import Track
from pilotage.data.cleaning.trimming import ARRIVAL
from pilotage.data.fields.dates import DAY
from pilotage.data.geometry import distance, median, steps, take
from pilotage.data.limits import FEWEST_FIXES
from pilotage.data.recordings import Fate, Recording
from pilotage.settings.tracks import Cutting

_HOUR = 3600.0
_LEAP = 5  # usual steps
_BACK_AGAIN = 0.2  # of the jump, within which the animal is where it began before
_TRAVELLED = 0.05  # of the track's extent, for an outing to be more than a wait
_LEAST_STAGE = 0.01  # the same, for a stage whose start or goal recurs
_ONE_WAY = 1 / 3  # of a stage's own extent, that its ends must be apart
_ONWARD = 0.8  # of the way in stages, for an unrecorded stage to be part of one journey
_NEIGHBOURS = 200  # the outings on either side among which one that is alike is sought


def split_restarts(recording: Recording, cutting: Cutting) -> list[Recording]:
    """Cut rows that no dates sort where the clock starts again, or label and place change."""
    clock = recording.clock
    if recording.fault or (clock and clock.dated and clock.runs):
        return [recording]
    usable = recording.fate == Fate.KEPT
    times = None if clock is None or clock.dated else clock.seconds
    good = np.flatnonzero(usable if times is None else usable & np.isfinite(times))
    if len(good) < 2 * FEWEST_FIXES:
        return [recording]
    points = take(recording.points, good)
    cuts = _relabelled(points, good.searchsorted(recording.marks.changes()), cutting)
    if times is not None:
        cuts = np.union1d(cuts, _restarts(times[good], points))
    return [
        replace(
            recording,
            part=part,
            points=recording.points[rows],
            fate=recording.fate[rows],
            lines=recording.lines[rows],
            clock=clock and clock[rows],
            marks=recording.marks[rows],
        )
        for part, rows in _parts(recording.part, "#", good[cuts])
    ]


def split_outings(track: Track, cutting: Cutting) -> list[Track]:
    """Cut a track where the logger was off while the animal was carried somewhere else."""
    if track.fault or not track.timed:
        return [track]
    long = _cut(track, "outing ", _after_long_pauses(track, cutting))
    return [
        piece
        for outing in long
        for piece in _cut(outing, "#", _after_short_pauses(outing, cutting))
    ]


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
    _, first_copy = np.unique(np.column_stack([times, points]), axis=0, return_index=True)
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


def _relabelled(points: np.ndarray, changes: np.ndarray, cutting: Cutting) -> np.ndarray:
    """Of the fixes at which a label changes, those to which the animal was carried."""
    cuts = _leaps(points, changes, np.maximum)
    if not cuts.size:
        return cuts
    stages = _Stages(points, cuts)
    return cuts[stages.apart(cutting.far_share) & ~stages.onward()]


def _after_short_pauses(track: Track, cutting: Cutting) -> np.ndarray:
    seconds = track.seconds.take(track.good)
    gaps = np.diff(seconds)
    if gaps.max() <= _LEAP * (tick := median(gaps)):
        return np.empty(0, int)
    changes = track.good.searchsorted(track.marks.changes())
    changes = np.intersect1d(changes, np.flatnonzero(gaps > _LEAP * tick) + 1)
    pauses = (
        np.flatnonzero((gaps > cutting.pause_ticks * tick) & (gaps <= cutting.long_pause_s)) + 1
    )
    if not (changes.size or pauses.size):
        return changes
    points = take(track.points, track.good)
    return np.union1d(
        _relabelled(points, changes, cutting), _between_journeys(points, seconds, pauses, cutting)
    )


def _after_long_pauses(track: Track, cutting: Cutting) -> np.ndarray:
    seconds = track.seconds.take(track.good)
    gaps = np.diff(seconds)
    if gaps.max() <= cutting.long_pause_s:
        return np.empty(0, int)
    pauses = (
        np.flatnonzero(gaps > max(cutting.long_pause_s, cutting.pause_ticks * median(gaps))) + 1
    )
    points = take(track.points, track.good)
    extent = distance(points, points[0]).max()
    sure = set(_between_journeys(points, seconds, pauses, cutting).tolist())
    cuts = [0]
    for pause, following in pairwise([*pauses.tolist(), len(seconds)]):
        before, after = points[cuts[-1] : pause], points[pause:following]
        if min(len(before), len(after)) < 2 * FEWEST_FIXES:
            continue
        jump = distance(after[0], before[-1])
        back_again = distance(after[0], before[0]) < _BACK_AGAIN * jump
        ends = np.vstack([before[[0, -1]], after[[0, -1]]])
        onward = distance(before[0], after[-1]) > _ONWARD * steps(ends).sum()
        carried = (
            gaps[pause - 1] > cutting.overnight_s
            and jump > cutting.far_share * extent
            and not onward
        )
        travelled = steps(ends)[::2] > _TRAVELLED * extent
        # Under a release number, what follows a journey is a second only if it travels too.
        travelled = travelled.all() if track.release is not None else travelled[0]
        if pause in sure or (travelled and (back_again or carried)):
            cuts.append(pause)
    return np.array(cuts[1:], int)


def _between_journeys(
    points: np.ndarray, seconds: np.ndarray, pauses: np.ndarray, cutting: Cutting
) -> np.ndarray:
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
    return cuts[stages.apart(cutting.far_share) & mostly_off & (recurs[:-1] | recurs[1:])]


def _leaps(points: np.ndarray, fixes: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """The fixes reached by a step far beyond the larger, or smaller, of those on its two sides."""
    fixes = np.unique(fixes[(fixes >= FEWEST_FIXES) & (fixes <= len(points) - FEWEST_FIXES)])
    if not fixes.size:
        return fixes
    moved = steps(points)
    before, after = (np.maximum(moved[fixes + a], moved[fixes + b]) for a, b in ((-3, -2), (0, 1)))
    return fixes[moved[fixes - 1] > _LEAP * combine(before, after)]


class _Stages:
    """The pieces of a track between some of its fixes, as a start and an end each."""

    def __init__(self, points: np.ndarray, cuts: np.ndarray) -> None:
        self.firsts, self.lasts = np.append(0, cuts), np.append(cuts, len(points)) - 1
        self.starts, self.ends = points[self.firsts], points[self.lasts]
        self.spans = distance(self.starts, self.ends)
        self.jumps = distance(self.ends[:-1], self.starts[1:])
        flown = np.append(0, steps(points).cumsum())
        step = (flown[self.lasts] - flown[self.firsts]) / np.maximum(self.lasts - self.firsts, 1)
        least = np.maximum(3 * step, _LEAST_STAGE * np.ptp(points, axis=0).max())
        box = np.maximum.reduceat(points, self.firsts) - np.minimum.reduceat(points, self.firsts)
        one_way = self.spans > np.maximum(least, _ONE_WAY * box.max(axis=1))
        self.travels = one_way & (self.lasts - self.firsts >= FEWEST_FIXES - 1)

    def apart(self, share: float) -> np.ndarray:
        """For each cut, whether the animal travels on both sides and is far removed between."""
        far = self.jumps > share * np.minimum(self.spans[:-1], self.spans[1:])
        return far & self.travels[:-1] & self.travels[1:]

    def onward(self) -> np.ndarray:
        """For each cut, whether the stages and the jump between them lead one way."""
        whole = distance(self.starts[:-1], self.ends[1:])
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
