"""Cleaning that needs no start or goal: order, repeats and spikes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pilotage.data.cleaning.ordering import (
    check_one_place_at_a_time,
    mend_clock,
    repeats,
    spread_ties,
    wild_times,
)
from pilotage.data.cleaning.spikes import find_spikes, pace_of
from pilotage.data.fields.dates import is_digit_date
from pilotage.data.fields.labels import Marks
from pilotage.data.geometry import distance, steps, take
from pilotage.data.io.files import natural, stem
from pilotage.data.io.values import whole_number
from pilotage.data.limits import FEWEST_FIXES
from pilotage.data.recordings import Fate, Recording
from pilotage.errors import InputError

_END_SHARE, _END_FIXES = 1 / 30, 10  # the most that counts as an end of a track
_STILL = 0.2  # of the pace


@dataclass(eq=False)
class Track:
    """A recording in order of time. One with a `fault` cannot be used.

    Attributes
    ----------
    seconds : (fix,) array
        Time after `origin`, or the number of the fix where the track is not `timed`.
    origin : float
        Seconds from 1970; NaN without dates.
    pace : float
        The speed of travel, in metres per unit of `seconds`.
    elsewhere : bool
        Whether the animal was released at none of the study's sites.
    """

    source: str
    part: str
    labels: dict[str, str]
    points: np.ndarray
    fate: np.ndarray
    lines: np.ndarray
    seconds: np.ndarray
    marks: Marks
    headers: dict[str, str]
    timed: bool = False
    origin: float = np.nan
    pace: float = np.nan
    fault: str = ""
    elsewhere: bool = False

    @cached_property
    def good(self) -> np.ndarray:
        """The positions of the fixes that are still kept."""
        return np.flatnonzero(self.fate == Fate.KEPT)

    @cached_property
    def extent(self) -> float:
        """The longest side of the box round the good fixes, in metres."""
        return float(np.ptp(take(self.points, self.good), axis=0).max())

    @property
    def release(self) -> int | None:
        """The release number that the user gave. A date is none."""
        given = self.labels.get("release", "")
        return None if is_digit_date(given) else whole_number(given)

    def take(self, rows: slice | np.ndarray, part: str) -> Self:
        """Some of the fixes, or all in another order."""
        return replace(
            self,
            part=part,
            points=take(self.points, rows),
            fate=self.fate[rows],
            lines=self.lines[rows],
            seconds=self.seconds[rows],
            marks=self.marks[rows],
        )

    def still(self) -> np.ndarray:
        """Whether the track begins, and ends, at rest."""
        reach = np.clip(int(_END_SHARE * len(self.good)), 1, _END_FIXES)
        outer, inner = self.good[[0, -1]], self.good[[reach, -1 - reach]]
        moved = distance(self.points[outer], self.points[inner])
        return moved < _STILL * self.pace * np.abs(self.seconds[outer] - self.seconds[inner])

    def age(self, by_date: bool) -> tuple:
        """A sorting key that puts later additions to a study last."""
        dated = by_date and not np.isnan(self.origin)
        began = float(self.origin + self.seconds[self.good[0]]) if dated else np.inf
        number = self.release or int(re.findall("[0-9]{1,15}", "0 " + stem(self.source))[-1])
        return began, number, natural(self.source), natural(self.part)


def clean(recording: Recording, order: str, max_speed: float | None) -> Track:
    """Sort a recording, with dates read in this order, and mark the fixes that cannot be used."""
    about = recording.source, recording.part, recording.labels
    fate, clock = recording.fate.copy(), recording.clock
    fixes = recording.points, fate, recording.lines, np.zeros(len(fate))
    track = Track(*about, *fixes, recording.marks, recording.headers)
    first = np.nan
    if clock is not None and np.isfinite(times := clock.read(order)).any():
        first = np.nanmin(times)
        track.seconds, track.timed = (times - first).round(6), bool(np.nanmax(times) > first)
        track.origin = first if clock.dated else np.nan
    try:
        if track.timed:
            _put_in_order(track, first)
        else:
            _count_steps(track)
        _mark_spikes(track, max_speed if track.timed else None)
    except InputError as error:
        track.fault = str(error)
    track.fault = recording.fault or track.fault
    return track


def _kept(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the points of the fixes that are kept so far, if they are enough."""
    good = np.flatnonzero(track.fate == Fate.KEPT)
    if len(good) < FEWEST_FIXES:
        raise InputError(f"only {len(good)} usable fixes")
    return good, take(track.points, good)


def _put_in_order(track: Track, zero: float) -> None:
    track.fate[(track.fate == Fate.KEPT) & np.isnan(track.seconds)] = Fate.NO_TIME
    good, points = _kept(track)
    times = mend_clock(track.seconds[good], points, zero)
    check_one_place_at_a_time(times, points)
    track.seconds[good] = times = spread_ties(times, points)
    wild = good[wild_times(times)]
    track.seconds[wild], track.fate[wild] = np.nan, Fate.NO_TIME
    if not (track.seconds[1:] >= track.seconds[:-1]).all():
        rows = np.argsort(track.seconds, kind="stable")
        vars(track).update(vars(track.take(rows, track.part)))
        good, points = _kept(track)
    track.fate[good[repeats(track.seconds[good], points)]] = Fate.REPEATED


def _count_steps(track: Track) -> None:
    good, points = _kept(track)
    track.fate[good[1:][steps(points) == 0]] = Fate.REPEATED
    track.seconds = (track.fate == Fate.KEPT).cumsum() - 1.0


def _mark_spikes(track: Track, max_speed: float | None) -> None:
    good, points = _kept(track)
    seconds = track.seconds[good]
    track.pace = pace_of(seconds, points)
    if not track.pace > 0:
        raise InputError("never moves")
    spikes = find_spikes(seconds, points, track.pace, max_speed)
    # Where hardly anything would be left, the track is too sparse to show its pace.
    if (~spikes).sum() >= FEWEST_FIXES:
        track.fate[good[spikes]] = Fate.SPIKE
