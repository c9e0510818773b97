"""Cleaning that needs no start or goal: order, repeats, spikes, and breaks between outings."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from pilotage.data.files import natural, stem, whole_number
from pilotage.data.geometry import distance, steps
from pilotage.data.ordering import (
    check_one_place_at_a_time,
    mend_clock,
    repeats,
    spread_ties,
    wild_times,
)
from pilotage.data.recordings import FEWEST_FIXES, Fate, Recording
from pilotage.data.spikes import find_spikes, pace_of
from pilotage.errors import InputError


@dataclass(frozen=True, eq=False)
class Track:
    """A recording in order of time.

    Attributes
    ----------
    seconds : (fix,) array
        Time after `origin`, or the number of the fix where the track is not `timed`.
    origin : float
        Seconds from 1970; NaN without dates.
    pace : float
        The speed of travel, in metres per unit of `seconds`.
    """

    source: str
    part: str
    labels: dict[str, str]
    points: np.ndarray
    fate: np.ndarray
    lines: np.ndarray
    seconds: np.ndarray
    timed: bool = False
    origin: float = np.nan
    pace: float = np.nan
    fault: str = ""
    dates_in_doubt: bool = False

    @cached_property
    def good(self) -> np.ndarray:
        """The positions of the fixes that are still kept."""
        return np.flatnonzero(self.fate == Fate.KEPT)

    @property
    def release(self) -> int | None:
        """The release number that the user gave."""
        return whole_number(self.labels.get("release", ""))

    @property
    def began(self) -> float:
        """The time of the first good fix, in seconds from 1970."""
        return float(self.origin + self.seconds[self.good[0]]) if self.good.size else np.nan

    def age(self) -> tuple:
        """A sorting key that puts later additions to a study last."""
        began = np.inf if np.isnan(self.began) or self.dates_in_doubt else self.began
        number = self.release or int(re.findall("[0-9]{1,15}", "0 " + stem(self.source))[-1])
        return began, number, natural(self.source), natural(self.part)


def clean(recording: Recording, order: str, max_speed: float | None) -> Track:
    """Sort a recording, with dates read in this order, and mark the fixes that cannot be used."""
    points, fate, lines = recording.points, recording.fate.copy(), recording.lines
    seconds, origin, timed, pace, fault = (
        np.zeros(len(fate)),
        np.nan,
        False,
        np.nan,
        recording.fault,
    )
    if recording.clock is not None and np.isfinite(times := recording.clock.read(order)).any():
        first = np.nanmin(times)
        seconds, timed = (times - first).round(6), bool(np.nanmax(times) > first)
        origin = first if recording.clock.dated else np.nan
    if timed:
        fate[(fate == Fate.KEPT) & np.isnan(seconds)] = Fate.NO_TIME
    good = np.flatnonzero(fate == Fate.KEPT)
    if len(good) >= FEWEST_FIXES and timed:
        try:
            own = points.take(good, axis=1)
            mended = mend_clock(seconds[good], own, first)
            check_one_place_at_a_time(mended, own)
            seconds[good] = spread_ties(mended, own)
            seconds[good[wild_times(seconds[good])]] = np.nan
            fate[good[np.isnan(seconds[good])]] = Fate.NO_TIME
            if not (np.diff(seconds) >= 0).all():
                rows = np.argsort(seconds, kind="stable")
                points, fate, lines, seconds = (
                    points[:, rows],
                    fate[rows],
                    lines[rows],
                    seconds[rows],
                )
                good = np.flatnonzero(fate == Fate.KEPT)
                own = points.take(good, axis=1)
            fate[good[repeats(seconds[good], own)]] = Fate.REPEATED
        except InputError as error:
            fault = fault or str(error)
    elif len(good) >= FEWEST_FIXES:
        fate[good[1:][steps(points[:, good]) == 0]] = Fate.REPEATED
        seconds = (fate == Fate.KEPT).cumsum() - 1.0
    good = np.flatnonzero(fate == Fate.KEPT)
    if len(good) >= FEWEST_FIXES and not fault:
        own = points.take(good, axis=1)
        pace = pace_of(seconds[good], own)
        spikes = find_spikes(seconds[good], own, pace, max_speed if timed else None)
        # Where hardly anything would be left, the track is too sparse to show its pace.
        if (~spikes).sum() >= FEWEST_FIXES:
            fate[good[spikes]] = Fate.SPIKE
    if (left := int((fate == Fate.KEPT).sum())) < FEWEST_FIXES or not pace > 0:
        fault = fault or (f"only {left} usable fixes" if left < FEWEST_FIXES else "never moves")
    about = recording.source, recording.part, recording.labels
    return Track(*about, points, fate, lines, seconds, timed, origin, pace, fault)


def split_outings(track: Track) -> list[Track]:
    """Cut a track where the logger was off while the animal was carried somewhere else."""
    if track.fault or not track.timed or track.release is not None:
        return [track]
    gaps = np.diff(track.seconds.take(track.good))
    if gaps.max() <= 1800:
        return [track]
    pauses = (np.flatnonzero(gaps > max(1800, 50 * np.median(gaps))) + 1).tolist()
    points = track.points[:, track.good]
    extent = distance(points, points[:, 0]).max()
    cuts = [0]
    for pause, following in pairwise([*pauses, len(track.good)]):
        before, after = points[:, cuts[-1] : pause], points[:, pause:following]
        if min(before.shape[1], after.shape[1]) < 2 * FEWEST_FIXES:
            continue
        jump = distance(after[:, 0], before[:, -1])
        back_again = distance(after[:, 0], before[:, 0]) < 0.2 * jump
        stages = np.column_stack([before[:, [0, -1]], after[:, [0, -1]]])
        onward = distance(before[:, 0], after[:, -1]) > 0.8 * steps(stages).sum()
        carried = gaps[pause - 1] > 6 * 3600 and jump > 0.25 * extent and not onward
        travelled = distance(before[:, 0], before[:, -1]) > 0.05 * extent
        if travelled and (back_again or carried):
            cuts.append(pause)
    if len(cuts) == 1:
        return [track]
    bounds = pairwise([0, *track.good[cuts[1:]], len(track.fate)])
    return [
        replace(
            track,
            part=f"{track.part} outing {number}".strip(),
            points=track.points[:, first:stop],
            fate=track.fate[first:stop],
            lines=track.lines[first:stop],
            seconds=track.seconds[first:stop],
        )
        for number, (first, stop) in enumerate(bounds, 1)
    ]
