"""Sites: the start and goal that a set of tracks share."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from pilotage.data.cleaning.track import Track
from pilotage.data.cleaning.trimming import ARRIVAL, metres
from pilotage.data.geometry import Place, Plane, distance, swapped, to_degrees, to_place, to_point
from pilotage.data.identity.clustering import ROUND_TRIP, group_tracks, nearest_site
from pilotage.data.identity.places import Given


@dataclass(eq=False)
class Site:
    """A start and a goal, each (latitude, longitude) or (x, y), and the tracks between them."""

    name: str
    start: Place
    goal: Place
    given: Given
    planar: bool
    tracks: list[Track]

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points on the site's plane, which is centred on the goal unless they are planar."""
        return points if self.planar else self._plane.project(*to_degrees(points))

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and the goal on the site's plane."""
        start, goal = (to_point(place, self.planar) for place in (self.start, self.goal))
        return self.project(start), goal if self.planar else np.zeros(2)

    @cached_property
    def _plane(self) -> Plane:
        return Plane(self.start, self.goal)


def find_sites(tracks: list[Track], places: dict[str, Given]) -> tuple[list[Site], list[Track]]:
    """The sites of usable tracks in order of age, and the tracks that have none, with a fault.

    Tracks with one site label share one site. The others go to the nearest of the given starts
    or, if there are none, are grouped by where they begin and end.
    """
    by_label, lost = defaultdict(list), []
    for track in _matched(tracks, places):
        name = track.labels.get("site", "")
        known = [place for place in places.get(name, places[""]) if place]
        # A swapped track must have no say in an end that is still to be inferred.
        if fault := track.fault or (len(known) == 1 and swapped_against(track, known[0])):
            lost.append(replace(track, fault=fault))
        else:
            by_label[name].append(track)
    sites, names = [], (f"site{n}" for n in count(1) if f"site{n}" not in by_label)
    for name, own in by_label.items():
        given, planar = places.get(name, places[""]), own[0].points.shape[1] == 2
        found = _infer(own, given, single=bool(name))
        sites += [Site(name or next(names), *ends, given, planar, kin) for ends, kin in found]
        lost += [] if found else [replace(track, fault=_why_no_site(track)) for track in own]
    return sites, lost


def swapped_against(track: Track, place: Place) -> str:
    """The cause, if the track passes this place only when its coordinates are exchanged."""
    points = track.points[track.good]
    point = to_point(place, points.shape[1] == 2)
    as_read, exchanged = (distance(own, point).min() for own in (points, swapped(points)))
    near = 2 * ARRIVAL * np.ptp(swapped(points), axis=0).max()
    if points.shape[1] == 2 or not exchanged <= near < as_read / 2:
        return ""
    return (
        f"latitude and longitude seem swapped: the track is {metres(as_read)} from "
        f"{place[0]:g},{place[1]:g} as read, and {metres(exchanged)} with the two exchanged; "
        "places are given as LAT,LON"
    )


def _matched(tracks: list[Track], places: dict[str, Given]) -> list[Track]:
    """The tracks, those without a site label matched to the given start from which they leave."""
    starts = {name: (start, goal or start) for name, (start, goal) in places.items() if start}
    named = {name: ends for name, ends in starts.items() if name} or starts
    if not (named and tracks):
        return tracks
    names, planar = list(named), tracks[0].points.shape[1] == 2
    ends = np.array([[to_point(place, planar) for place in own] for own in named.values()])

    def match(track: Track) -> Track:
        name = names[n := nearest_site(track, ends)]
        miss = distance(track.points[track.good], ends[n, 0]).min()
        away = miss > 3 * ARRIVAL * max(track.extent, float(distance(*ends[n])))
        cause = f"never near the start {name}".strip() + f": {metres(miss)} away at the closest"
        if away and _released_elsewhere(track, *ends[n]):
            fault = f"{cause}; it waits at another place, so it is not counted as a release"
            return replace(track, fault=fault, elsewhere=True)
        if away and name:
            return replace(track, fault=swapped_against(track, named[name][0]) or cause)
        return replace(track, labels=track.labels | {"site": name}) if name else track

    return [track if "site" in track.labels else match(track) for track in tracks]


def _released_elsewhere(track: Track, start: np.ndarray, goal: np.ndarray) -> bool:
    """Whether a track that misses the start begins at rest and then travels to the goal."""
    to_goal = distance(track.points[track.good], goal)
    arrives = to_goal.min() <= ARRIVAL * to_goal[0] and to_goal[0] > ARRIVAL * distance(start, goal)
    return bool(arrives and track.still()[0])


def _infer(
    tracks: list[Track], given: Given, single: bool
) -> list[tuple[tuple[Place, Place], list[Track]]]:
    """Each start and goal with its tracks, oldest first; at most one if `single`."""
    if given.start and given.goal:
        return [((given.start, given.goal), tracks)]
    # A second download has no vote.
    alike = defaultdict(list)
    for track in tracks:
        fixes = track.points[track.good[[0, len(track.good) // 2, -1]]]
        alike[fixes.tobytes(), len(track.good), str(track.origin)].append(track)
    copies = list(alike.values())
    tracks = [first for first, *_ in copies]
    ends = np.array([track.points[track.good[[0, -1]]] for track in tracks])
    for n, place in enumerate(given):
        if place:
            ends[:, n] = to_point(place, ends.shape[-1] == 2)
    return [
        (
            (given.start or to_place(start), given.goal or to_place(goal)),
            [track for n in own for track in copies[n]],
        )
        for (start, goal), own in group_tracks(tracks, ends, single)
    ]


def _why_no_site(track: Track) -> str:
    """Why no start and goal could be inferred, with the places that the user might give."""
    points = track.points[track.good]
    away = distance(points, points[0])
    first, far = (",".join(f"{n:.7g}" for n in to_place(points[k])) for k in (0, away.argmax()))
    cause = "the tracks do not agree on a start and a goal"
    if away[-1] <= 2 * ROUND_TRIP * away.max():
        cause = "ends where it began, so the start and the goal would be the same place"
    return (
        f"{cause}; give --start and --goal, or --sites, to cut journeys out of the track "
        f"(it begins at {first} and goes as far as {far})"
    )
