"""Journeys: the pieces of tracks that become the rows of journeys.csv."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from pilotage.data.cleaning.track import Track
from pilotage.data.cleaning.trimming import Course, Leg, metres
from pilotage.data.geometry import median, steps, take
from pilotage.data.identity.names import unnumbered
from pilotage.data.identity.sites import Site, swapped_against
from pilotage.data.io.values import plain
from pilotage.data.limits import FEWEST_FIXES
from pilotage.data.problems import Problem
from pilotage.data.recordings import Fate
from pilotage.paths.jitter import distance_flown
from pilotage.settings.tracks import TrackSettings

_SPARSE = 0.05  # of the beeline, in a step


@dataclass(eq=False, slots=True)
class Journey:
    """One journey with every fix that was read for it. One with a `reason` is excluded.

    `began` and `ended` are seconds from 1970, NaN without dates; `xy` has shape (fix, 2).
    `marks` has the columns that are constant over it, and None for those that change. `listed` are
    the labels that an edited journeys.csv gave it.
    """

    source: str
    part: str
    labels: dict[str, str]
    line: int | None
    seconds: np.ndarray
    xy: np.ndarray
    fate: np.ndarray
    t: np.ndarray
    marks: dict[str, str | None]
    headers: dict[str, str]
    listed: Container[str] = ()
    began: float = np.nan
    ended: float = np.nan
    site: str = ""
    animal: str = ""
    release: int | None = None
    reason: str = ""
    elsewhere: bool = False
    measures: dict[str, float] = field(default_factory=dict)

    @property
    def from_file(self) -> bool:
        """False for a journey from a DataFrame."""
        return not re.fullmatch(r"DataFrame \d+", self.source)

    def value(self, name: str) -> str:
        """A label or a column by name. ``a+b`` joins two, and ``a#`` drops a closing number."""
        if name in self.labels and name not in self.headers:
            return self.labels[name]
        header = self.headers.get(name, name) if name not in self.marks else name
        if header in self.marks:
            return self.marks[header] or ""
        if "+" in name:
            return "_".join(filter(None, map(self.value, name.split("+"))))
        if name.endswith("#"):
            return unnumbered(self.value(name[:-1]))
        return next(
            (text or "" for own, text in self.marks.items() if plain(own) == plain(name)), ""
        )

    def origin(self, role: str) -> str:
        """Where a label came from, in words."""
        if role in self.listed:
            return "the journeys table"
        return f"the column {self.headers[role]!r}" if role in self.headers else "the pattern"

    def exclude(self, reason: str) -> None:
        """Take the journey out of the analysis, unless it is out already."""
        self.reason = self.reason or reason
        self.fate[self.fate == Fate.KEPT] = Fate.EXCLUDED
        self.t[:], self.measures = np.nan, {}

    def problem(self, cause: str, fatal: bool = False) -> Problem:
        """A problem located at the journey's first fix."""
        return Problem(self.source, self.line, cause, fatal)

    def where(self) -> str:
        """The file, for a message about another journey."""
        return self.source + (f" ({self.part})" if self.part else "")


def unusable(track: Track, reason: str, xy: np.ndarray | None = None) -> Journey:
    """A whole track as one excluded journey."""
    xy = np.full((len(track.fate), 2), np.nan) if xy is None else xy
    journey = _piece(track, xy, slice(None), track.good if track.good.size else None)
    journey.exclude(reason)
    return journey


def cut_journeys(track: Track, site: Site, settings: TrackSettings) -> list[Journey]:
    """The journeys that a track makes at a site: at least one, if only to be excluded."""
    xy = site.project(track.points)
    good = track.good
    course = Course(track.seconds[good], take(xy, good), track.pace, site.ends, settings)
    legs = course.legs()
    if not legs:
        reason = swapped_against(track, site.start) or course.why_none()
        journeys = [unusable(track, reason, xy)]
    else:
        # The time between two journeys counts as the first one's time after arrival.
        edges = [0, *(good[leg.kept[0]] for leg in legs[1:]), len(track.fate)]
        journeys = [
            _journey(track, xy, slice(edges[n], edges[n + 1]), leg, course)
            for n, leg in enumerate(legs)
        ]
    for number, journey in enumerate(journeys, 1):
        journey.site = site.name
        journey.part = f"{track.part} #{number}".strip() if len(journeys) > 1 else track.part
    return journeys


def _piece(track: Track, xy: np.ndarray, rows: slice, kept: np.ndarray | None) -> Journey:
    first = None if kept is None else kept[0]
    zero = np.nan if first is None else track.seconds[first]
    blank = np.full(len(track.fate[rows]), np.nan)
    return Journey(
        source=track.source,
        part=track.part,
        labels=track.labels,
        line=None if first is None else int(track.lines[first]),
        seconds=(track.seconds[rows] - zero).round(6) if track.timed else blank,
        xy=xy[rows],
        fate=track.fate[rows].copy(),
        t=blank.copy(),
        marks={} if kept is None else _marks(track, kept),
        headers=track.headers,
        began=track.origin + (zero if track.timed else 0),
        site=track.labels.get("site", ""),
        release=track.release,
        elsewhere=track.elsewhere,
    )


def _marks(track: Track, rows: np.ndarray) -> dict[str, str | None]:
    marks = track.marks[rows]
    return marks.fixed | dict.fromkeys(marks.changing)


def _journey(track: Track, xy: np.ndarray, rows: slice, leg: Leg, course: Course) -> Journey:
    kept = track.good[leg.kept]
    journey = _piece(track, xy, rows, kept)
    kept = kept - rows.start
    first, last = kept[0], kept[-1]
    causes = np.repeat(
        np.array([Fate.WAITING, Fate.REST, Fate.AFTER_ARRIVAL], np.int8),
        [first, last - first, len(journey.fate) - last],
    )
    causes[kept] = Fate.KEPT
    journey.fate = np.where(journey.fate == Fate.KEPT, causes, journey.fate)
    path = take(journey.xy, kept)
    moved = steps(path)
    if len(kept) < FEWEST_FIXES:
        journey.exclude(f"only {len(kept)} fixes between the start and the goal")
    elif moved.max() > max(
        course.settings.cutting.longest_gap_share * course.length,
        5 * median(moved),
        3 * course.stride,
    ):
        journey.exclude(f"no fixes for {metres(moved.max())} of the way")
    else:
        journey.t[kept] = leg.moving / leg.moving[-1]
        journey.ended = journey.began + journey.seconds[last]
        # Steps that are long for the journey are the animal's own, however they zigzag.
        sparse = moved.mean() > _SPARSE * course.length
        length = float(moved.sum() if sparse else distance_flown(path)[-1])
        # What lies between the ends of the track and the start and goal had to be flown too.
        whole = length + course.to_start[leg.kept[0]] + course.to_goal[leg.kept[-1]]
        journey.measures = {
            "duration_s": journey.seconds[last],
            "moving_s": round(leg.moving[-1], 6) if track.timed else np.nan,
            "length_m": length,
            "efficiency": min(1.0, course.length / whole),
        }
    return journey
