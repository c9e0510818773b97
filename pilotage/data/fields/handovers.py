"""What the animal does where a column's value changes, which shows what the column is.

A state, such as the quality of a fix, changes while the animal moves on by an ordinary step.
The name of an animal changes where the track breaks, or leaps to another place and back.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilotage.data.geometry import distance, median, steps, take
from pilotage.data.limits import FEWEST_FIXES

_ORDINARY = 3  # a step or a gap of up to so many times the usual
_OFTEN = 0.25  # of the changes; jitter makes a few look like leaps


class _Handovers(NamedTuple):
    """For each change of value, in order of time: the step across it, and those beside it.

    The steps `beside` lead on to the next row with the old value, and back to the last row with
    the new one. Each has shape (2, change), and is NaN where there is no such row.
    """

    moved: np.ndarray
    gaps: np.ndarray
    moved_beside: np.ndarray
    gaps_beside: np.ndarray


@dataclass(frozen=True, eq=False)
class Movement:
    """The points (row, coordinate) and times (row,) of a table; row numbers if it has no clock."""

    points: np.ndarray
    times: np.ndarray

    def is_seamless(self, codes: np.ndarray, within: np.ndarray) -> bool:
        """Whether most changes of a column come in the middle of a track."""
        rows = self._in_order(within)
        moved, gaps = steps(take(self.points, rows)), np.diff(self.times[rows])
        change, same = np.diff(codes[rows]) != 0, np.diff(within[rows]) == 0
        if not (change & same).any() or self.are_concurrent(codes, within, True):
            return False
        around = np.maximum(np.roll(moved, 1), np.roll(moved, -1))
        ordinary = (moved <= _ORDINARY * np.maximum(around, median(moved))) & (
            gaps <= _ORDINARY * median(gaps)
        )
        return bool(ordinary[change & same].mean() > 0.75)

    def are_concurrent(self, codes: np.ndarray, within: np.ndarray, named: bool) -> bool:
        """Whether the values of a column are tracks of their own that run at the same time.

        Numbers, unlike values that are `named`, may instead count the fixes within a second.
        """
        rows = self._in_order(within)
        changes = np.flatnonzero((np.diff(codes[rows]) != 0) & (np.diff(within[rows]) == 0))
        if len(changes) < 2 * FEWEST_FIXES:
            return False
        own = self._handovers(
            rows, codes[rows] + (int(codes.max()) + 1) * within[rows].astype(int), changes
        )
        if np.mean(own.moved > _ORDINARY * own.moved_beside.max(axis=0)) > _OFTEN:
            return True
        # Animals that travel together make no leaps, but each has a fix at every tick.
        tick = median(np.diff(np.unique(self.times[rows]))) if own.gaps.any() else np.inf
        steady = ((own.gaps_beside > 0) & (own.gaps_beside <= 1.5 * tick)).all(axis=0)
        if np.mean(steady & (own.gaps == 0) & (own.moved > 0)) <= 0.4:
            return False
        abreast = named or own.moved.mean() * len(np.unique(codes)) > 1.2 * np.nanmean(
            own.moved_beside
        )
        return bool(abreast)

    def _in_order(self, within: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(np.isfinite(self.times + self.points[:, 0]))
        return rows[np.lexsort((self.times[rows], within[rows]))]

    def _handovers(self, rows: np.ndarray, key: np.ndarray, changes: np.ndarray) -> _Handovers:
        points, times = take(self.points, rows), self.times[rows]
        order = np.argsort(key, kind="stable")
        own = np.array([steps(take(points, order)), np.diff(times[order])])
        own[:, np.diff(key[order]) != 0] = np.nan
        onward, back = np.full((2, 2, len(rows)), np.nan)
        onward[:, order[:-1]], back[:, order[1:]] = own, own
        beside = np.stack([onward[:, changes], back[:, changes + 1]], axis=1)
        moved = distance(points[changes], points[changes + 1])
        return _Handovers(moved, times[changes + 1] - times[changes], *beside)
