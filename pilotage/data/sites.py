"""Sites: the start and goal that a set of tracks share."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from pilotage.data.cleaning import Track
from pilotage.data.geometry import Plane, distance, to_degrees, to_points
from pilotage.data.trimming import ARRIVAL, Course
from pilotage.errors import InputError
from pilotage.settings.tracks import TrackSettings

# A site is placed by its earliest tracks alone, so that a later release does not move it.
_FOUNDERS = 3
_ROUND_TRIP = 0.15

type Place = tuple[float, float]


@dataclass(eq=False)
class Site:
    """A start and a goal, each (latitude, longitude) or (x, y), and the tracks between them."""

    start: Place
    goal: Place
    planar: bool
    name: str = ""
    tracks: list[Track] = field(default_factory=list)

    @classmethod
    def between(cls, ends: np.ndarray, settings: TrackSettings) -> Self:
        """The site at the median of the earliest of these ends, shape (track, 2, coordinate)."""
        start, goal = map(_to_place, np.median(ends[:_FOUNDERS], axis=0))
        return cls(settings.start or start, settings.goal or goal, ends.shape[-1] == 2)

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and the goal as points."""
        return to_point(self.start, self.planar), to_point(self.goal, self.planar)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points on the site's plane, which is centred on the goal unless they are planar."""
        return points if self.planar else Plane(*self.goal[::-1]).project(points)

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and the goal on the site's plane."""
        start, goal = self.points()
        return self.project(start), goal if self.planar else np.zeros(2)

    def course(self, track: Track, xy: np.ndarray, settings: TrackSettings) -> Course:
        """The good fixes of a track, projected to `xy`, against this start and goal."""
        good = track.good
        return Course(track.seconds[good], xy.take(good, axis=1), track.pace, self.ends(), settings)


def to_point(place: Place, planar: bool) -> np.ndarray:
    """A place as the user gives it, as a point."""
    return np.array(place, float) if planar else to_points(place[1], place[0])


def swapped(points: np.ndarray) -> np.ndarray:
    """Points as they would be with the two coordinates exchanged."""
    return points[::-1] if len(points) == 2 else to_points(*to_degrees(points)[::-1])


def find_sites(tracks: list[Track], settings: TrackSettings) -> tuple[list[Site], list[Track]]:
    """The sites of usable tracks, and the tracks that lead from nowhere to nowhere.

    Tracks with one site label share one site. The others are grouped by where they begin and end.
    """
    by_label = defaultdict(list)
    for track in sorted(tracks, key=Track.age):
        by_label[track.labels.get("site", "")].append(track)
    planar = len(tracks[0].points) == 2
    _check_places(settings, planar)
    sites, lost = [], []
    for label, group in by_label.items():
        if settings.start and settings.goal:
            found = [Site(settings.start, settings.goal, planar, tracks=group)]
        else:
            found = _infer(group, settings, single=bool(label))
        for site in found:
            site.name = label
            site.tracks.sort(key=Track.age)
        sites += found
        lost += [] if found else group
    taken = {site.name for site in sites}
    names = (f"site{n}" for n in range(1, len(sites) + 1) if f"site{n}" not in taken)
    for site in sorted(sites, key=lambda site: site.tracks[0].age()):
        site.name = site.name or next(names)
    return sites, lost


def why_no_site(track: Track) -> str:
    """Why no start and goal could be inferred, with the places that the user might give."""
    points = track.points[:, track.good]
    away = distance(points, points[:, 0])
    first, far = (",".join(f"{n:.7g}" for n in _to_place(points[:, k])) for k in (0, away.argmax()))
    cause = "the tracks do not agree on a start and a goal"
    if away[-1] <= 2 * _ROUND_TRIP * away.max():
        cause = "ends where it began, so the start and the goal would be the same place"
    return (
        f"{cause}; give --start and --goal to cut journeys out of the track "
        f"(it begins at {first} and goes as far as {far})"
    )


def _check_places(settings: TrackSettings, planar: bool) -> None:
    for name, place in (("start", settings.start), ("goal", settings.goal)):
        if place and not planar and (abs(place[0]) > 90 or abs(place[1]) > 360):
            raise InputError(f"the {name} {place[0]:g},{place[1]:g} is out of range; give LAT,LON")
    if settings.start and settings.goal:
        apart = distance(to_point(settings.start, planar), to_point(settings.goal, planar))
        if apart < (1e-9 if planar else 0.01):
            raise InputError("the start and the goal are the same place; a journey needs two")


def _to_place(point: np.ndarray) -> Place:
    first, second = point if len(point) == 2 else np.round(to_degrees(point)[::-1], 8)
    return float(first), float(second)


def _ends(track: Track, settings: TrackSettings) -> np.ndarray:
    """Where a track begins and ends, or the places that were given instead."""
    ends = track.points[:, track.good[[0, -1]]].T.copy()
    for n, place in enumerate((settings.start, settings.goal)):
        if place:
            ends[n] = to_point(place, len(track.points) == 2)
    return ends


def _infer(tracks: list[Track], settings: TrackSettings, single: bool) -> list[Site]:
    ends = np.array([_ends(track, settings) for track in tracks])
    lengths = distance(ends[:, 0].T, ends[:, 1].T)
    extents = [np.ptp(track.points.take(track.good, axis=1), axis=1).max() for track in tracks]
    one_way = lengths > _ROUND_TRIP * np.array(extents)
    clusters = _clusters(ends, lengths, np.flatnonzero(one_way))
    if not clusters or (one_way.mean() <= 0.5 and len(clusters[0]) < max(2, (~one_way).sum() / 4)):
        return []
    from_goal = distance(ends[:, 1].T, np.median(ends[:, 1], axis=0))
    if (
        len(tracks) > 2
        and len(clusters[0]) == 1
        and (from_goal > 2 * ARRIVAL * lengths).mean() > 0.5
    ):
        return []
    sites: list[Site] = []
    known = np.empty((len(clusters), *ends.shape[1:]))
    sizes: list[int] = []
    for members in [*clusters, *np.flatnonzero(~one_way)[:, None]]:
        own, host = np.median(ends[members[:_FOUNDERS]], axis=0), None
        if sites:
            host = 0 if single else _host(own, len(members), known[: len(sites)], np.array(sizes))
        if host is None and not one_way[members[0]]:
            host = _visited(tracks[members[0]], known[: len(sites)])
        if host is None:
            host, known[len(sites)] = len(sites), own
            sites.append(Site.between(ends[members], settings))
            sizes.append(len(members))
        sites[host].tracks += [tracks[n] for n in members]
    return sites


def _clusters(ends: np.ndarray, lengths: np.ndarray, chosen: np.ndarray) -> list[np.ndarray]:
    """Tracks that agree at both ends with the earliest among them; the largest set first."""
    clusters = []
    while chosen.size:
        apart = np.linalg.norm(ends[chosen] - ends[chosen[0]], axis=-1).max(axis=1)
        agree = apart <= ARRIVAL * lengths[chosen[0]]
        clusters.append(chosen[agree])
        chosen = chosen[~agree]
    # Of lone tracks, the longest is the likeliest to be whole, unless it is far from all others.
    centre = np.median(ends[:, 0], axis=0)
    central = np.linalg.norm(ends[:, 0] - centre, axis=-1) <= 2 * np.median(lengths)
    return sorted(clusters, key=lambda c: (-len(c), -lengths[c[0]] * central[c[0]] * (len(c) == 1)))


def _host(own: np.ndarray, count: int, known: np.ndarray, sizes: np.ndarray) -> int | None:
    """The site to which tracks with these ends belong although they did not found it."""
    starts, goals = known[:, 0].T, known[:, 1].T
    lengths = distance(starts, goals)
    from_start, from_goal = distance(starts, own[0]) / lengths, distance(goals, own[1]) / lengths
    same_start, same_goal = from_start <= 2 * ARRIVAL, from_goal <= 2 * ARRIVAL
    few = (count < _FOUNDERS) | (3 * count < sizes)
    on_the_way = from_start + distance(goals, own[0]) / lengths < 1.2
    belongs = same_start & (same_goal | few)  # a few that end elsewhere were lost
    belongs |= same_goal & on_the_way & few & (count < sizes)  # the logger started late
    if len(own[0]) == 3:
        belongs |= (
            (distance(starts, swapped(own[0])) <= ARRIVAL * lengths) & ~same_start & (count < sizes)
        )
    if not belongs.any():
        return None
    return int(np.argmin(np.where(belongs, np.minimum(from_start, 1) + from_goal / 10, np.inf)))


def _visited(track: Track, known: np.ndarray) -> int:
    """The site whose start and goal a round trip comes closest to."""
    points = track.points[:, track.good[:: len(track.good) // 1000 + 1]]
    return int(np.argmin([sum(distance(points, end).min() for end in ends) for ends in known]))
