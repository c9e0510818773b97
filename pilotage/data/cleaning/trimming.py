"""Where on a track each journey from the start to the goal begins and ends."""

from typing import NamedTuple

import numpy as np

from pilotage.data.cleaning.rests import SLOW, find_rests, spells
from pilotage.data.geometry import distance, median, steps
from pilotage.settings.tracks import TrackSettings

# Distances as shares of the beeline.
ARRIVAL = 0.075  # near enough to the goal for a journey to count
AT = 0.015  # at the very place
_MARGIN = 0.005
_SILENT_TICKS = 5


class Leg(NamedTuple):
    """The fixes of a journey that are kept, and the seconds spent moving up to each."""

    kept: np.ndarray
    moving: np.ndarray


class Course:
    """A track, on a site's plane, against that site's start and goal."""

    def __init__(
        self,
        seconds: np.ndarray,
        xy: np.ndarray,
        pace: float,
        ends: tuple[np.ndarray, np.ndarray],
        settings: TrackSettings,
    ) -> None:
        self.seconds, self.xy, self.pace, self.settings = seconds, xy, pace, settings
        self.length = float(distance(*ends))
        self.to_start, self.to_goal = (distance(xy, end) for end in ends)
        # With few fixes, the nearest may lie a whole step away.
        self.stride = pace * (tick := median(np.diff(seconds)))
        self.silence = max(self.length / pace, _SILENT_TICKS * tick)
        radius = (
            settings.arrival_radius
            or np.clip(self.stride / self.length, ARRIVAL, 0.2) * self.length
        )
        self.radius = min(radius, 0.45 * self.length)
        # Loggers often find their first fix only after take-off, so the start is more lenient.
        self.start_radius = min(2 * max(radius, ARRIVAL * self.length), 0.45 * self.length)

    def passages(self) -> list[tuple[int, int, int]]:
        """For each trip: the first fix near the start, and the first and last near the goal."""
        at_goal = self.to_goal <= self.radius
        near = np.flatnonzero(at_goal | (self.to_start <= self.start_radius))
        visits = np.split(near, np.flatnonzero(np.diff(at_goal[near])) + 1)
        return [
            (visits[n - 1][0], visit[0], visit[-1])
            for n, visit in enumerate(visits)
            if n and at_goal[visit[0]]
        ]

    def legs(self) -> list[Leg]:
        """Every journey from the start to the goal, without waiting and rests."""
        passages = self.passages()
        return [self._leg(*passage, commuting=len(passages) > 1) for passage in passages]

    def why_none(self) -> str:
        """Why the track holds no journey."""
        left = np.flatnonzero(self.to_start <= self.start_radius)
        if not left.size:
            return f"never near the start: {metres(self.to_start.min())} away at the closest"
        if self.to_goal.min() <= self.radius:
            return "runs in the opposite direction, from the goal to the start"
        return (
            f"never arrives: {metres(self.to_goal.min())} from the goal at the closest, "
            f"and arrival is within {metres(self.radius)}"
        )

    def _leg(self, first: int, entered: int, last: int, commuting: bool) -> Leg:
        # A fix from before a long silence at the start, or after one at the goal, is another day's.
        resumed = first + 1 + np.flatnonzero(np.diff(self.seconds[first : last + 1]) > self.silence)
        at_start = (resumed < entered) & (self.to_start[resumed] <= self.start_radius)
        first = int(resumed[at_start].max(initial=first))
        end = self._approach(self.to_goal, np.arange(entered, last + 1))
        if end > entered and end in resumed:
            end = self._approach(self.to_goal, np.arange(entered, end))
        span = slice(first, end + 1)
        seconds, xy = self.seconds[span], self.xy[span]
        resting = find_rests(seconds, xy, self.pace, self.length, self.settings.rest_radius)
        begin = self._departure(first, entered, resting, commuting) - first
        gaps, travel = np.diff(seconds), steps(xy) / self.pace
        # A long gap in which little ground was covered hides a rest.
        hidden = (gaps > 5 * median(gaps)) & (travel < 0.5 * gaps) & (travel > 0)
        gaps = np.where(hidden & (self.settings.rest_radius != 0), travel, gaps)
        moves = begin + np.flatnonzero(~resting[begin:])
        return Leg(first + np.append(begin, moves + 1), np.append(0, gaps[moves].cumsum()))

    def _departure(self, first: int, entered: int, resting: np.ndarray, commuting: bool) -> int:
        """The end of the wait at the start. Circling after it is part of the journey."""
        before = np.arange(first, entered)
        home = max(self.radius / 2, self.to_start[before].min() + AT * self.length)
        if commuting:
            last_visit = before[self.to_start[before] <= home][-1]
            outside = before[: last_visit - first][self.to_start[first:last_visit] > home]
            before = np.arange(outside[-1] + 1 if outside.size else first, last_visit + 1)
            begin = self._approach(self.to_start, before[::-1])
        elif first == 0 and self.to_start[0] <= self.radius:
            begin = 0
        else:
            begin = self._approach(self.to_start, before)
        for arrived, left in spells(resting) + first:
            if begin < left < entered and self.to_start[left] <= home:
                stayed = self.to_start[begin:left].max() <= home
                at_once = self.seconds[arrived] - self.seconds[begin] < AT * self.length / self.pace
                long = self.seconds[left] - self.seconds[arrived] > self.length / self.pace
                if at_once or long or (stayed and self.to_start[left] <= AT * self.length):
                    begin = left
        return begin

    def _approach(self, away: np.ndarray, fixes: np.ndarray) -> int:
        """The first of these fixes that is about as close as any, and on while it closes in."""
        near = max(AT * self.length, away[fixes].min() + _MARGIN * self.length)
        fixes = fixes[np.argmax(away[fixes] <= near) :]
        closing = -np.diff(away[fixes]) > SLOW * self.pace * np.abs(np.diff(self.seconds[fixes]))
        return int(fixes[np.argmin(np.append(closing, False))])


def metres(length: float) -> str:
    """A distance for a message."""
    return f"{length:.3g} m" if length < 999.5 else f"{length / 1000:,.1f} km"
