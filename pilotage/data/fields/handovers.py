"""What the animal does where a column's value changes, which shows what the column is.

A state, such as the quality of a fix, changes while the animal moves on by an ordinary step.
The name of an animal changes where the track breaks, or leaps to another place and back.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilotage.data.geometry import median, steps
from pilotage.data.limits import FEWEST_FIXES

_ORDINARY = 3  # a step or a gap of up to so many times the usual


class _Steps(NamedTuple):
    """From each row to the next: metres, seconds, and the codes before and after."""

    moved: np.ndarray
    gaps: np.ndarray
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True, eq=False)
class Movement:
    """The points (coordinate, row) and times (row,) of a table; row numbers if it has no clock."""

    points: np.ndarray
    times: np.ndarray

    def is_seamless(self, codes: np.ndarray, within: np.ndarray) -> bool:
        """Whether most changes of a column come in the middle of a track."""
        own, across = self._own(codes, within), self._across(codes, within)
        if not (own.moved.size and across.moved.size):
            return not own.moved.size
        ordinary = across.moved <= _ORDINARY * np.quantile(own.moved, 0.9)
        ordinary &= (across.gaps > 0) & (across.gaps <= _ORDINARY * median(own.gaps))
        return bool(ordinary.mean() > 0.75)

    def are_concurrent(self, codes: np.ndarray, within: np.ndarray, named: bool) -> bool:
        """Whether the values of a column are tracks of their own that run at the same time.

        Numbers, unlike values that are `named`, may instead count the fixes within a second.
        """
        if np.count_nonzero(np.bincount(codes) >= len(codes) / 100) < 2:
            return False
        across = self._across(codes, within)
        if len(across.moved) < 2 * FEWEST_FIXES:
            return False
        own = self._own(codes, within)
        if not own.moved.size or np.mean(own.gaps == 0) > 0.25:
            return False
        usual = np.full(codes.max() + 1, np.inf)
        order = np.lexsort((own.moved, own.before))
        found, first, count = np.unique(own.before[order], return_index=True, return_counts=True)
        usual[found] = np.where(count >= FEWEST_FIXES, own.moved[order][first + count // 2], np.inf)
        step = np.maximum(usual[across.before], usual[across.after])
        leaps = across.moved > _ORDINARY * np.maximum(step, np.quantile(own.moved, 0.9))
        together = (across.gaps == 0) & (across.moved > 0) & np.isfinite(step)
        zigzag = named or across.moved.mean() > 1.2 * own.moved.mean() / len(found)
        return bool(leaps.mean() > 0.25 or (together.mean() > 0.4 and zigzag))

    def _own(self, codes: np.ndarray, within: np.ndarray) -> _Steps:
        """The steps between the rows that share a value."""
        return self._steps(codes, within.astype(int) * (int(codes.max()) + 1) + codes, False)

    def _across(self, codes: np.ndarray, within: np.ndarray) -> _Steps:
        """The steps, in order of time, at which the value changes."""
        return self._steps(codes, within, True)

    def _steps(self, codes: np.ndarray, key: np.ndarray, changing: bool) -> _Steps:
        rows = np.flatnonzero(np.isfinite(self.times + self.points[0]))
        rows = rows[np.lexsort((self.times[rows], key[rows]))]
        before, after = codes[rows[:-1]], codes[rows[1:]]
        chosen = (np.diff(key[rows]) == 0) & ((before != after) == changing)
        found = steps(self.points.take(rows, axis=1)), np.diff(self.times[rows]), before, after
        return _Steps(*(own[chosen] for own in found))
