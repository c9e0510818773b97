"""Which tracks share a start and a goal, although some were lost or are incomplete."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pilotage.data.cleaning.track import Track
from pilotage.data.cleaning.trimming import ARRIVAL, AT
from pilotage.data.geometry import distance, norm, swapped

ROUND_TRIP = 0.15  # a track's ends are closer than this share of its extent
# A site is placed by its earliest tracks alone, so that a later release does not move it.
_FOUNDERS = 3
_VOTERS = 60


class Cluster(NamedTuple):
    """Tracks that agree at both ends.

    Attributes
    ----------
    ends : (2, coordinate) array
        Its start and goal.
    still : (2,) array
        Whether most begin, and end, at rest. A logger that starts late or dies does so on the move.
    scatter : float
        Metres by which a typical track begins away from the others.
    """

    members: np.ndarray
    ends: np.ndarray
    still: np.ndarray
    scatter: float

    @property
    def length(self) -> float:
        """The beeline, in metres."""
        return float(distance(*self.ends))


def group_tracks(
    tracks: list[Track], ends: np.ndarray, single: bool
) -> list[tuple[np.ndarray, list[int]]]:
    """Each site's ends and tracks, oldest first; no site if nothing agrees.

    `ends` has shape (track, 2, coordinate). If `single`, the tracks are known to share one site.
    """
    lengths = distance(ends[:, 0], ends[:, 1])
    one_way = lengths > ROUND_TRIP * np.array([track.extent for track in tracks])
    clusters = _clusters(tracks, ends, lengths, one_way)
    largest = max((len(cluster.members) for cluster in clusters), default=0)
    if not largest or (one_way.mean() <= 0.5 and largest < max(2, (~one_way).sum() / 4)):
        return []
    from_goal = distance(ends[:, 1], np.median(ends[:, 1], axis=0))
    if len(tracks) > 2 and largest == 1 and (from_goal > 2 * ARRIVAL * lengths).mean() > 0.5:
        return []
    founders: list[Cluster] = []
    members: list[list[int]] = []
    known = np.empty((len(clusters), *ends.shape[1:]))
    for cluster in clusters:
        host = 0 if single and founders else _host(cluster, founders, known[: len(founders)])
        if host is None:
            host, known[len(founders)] = len(founders), cluster.ends
            founders.append(cluster)
            members.append([])
        members[host] += cluster.members.tolist()
    for n in np.flatnonzero(~one_way).tolist():
        members[nearest_site(tracks[n], known[: len(founders)])].append(n)
    sites = [(founder.ends, sorted(own)) for founder, own in zip(founders, members, strict=True)]
    return sorted(sites, key=lambda site: site[1][0])


def nearest_site(track: Track, ends: np.ndarray) -> int:
    """Which of the `ends`, shape (site, 2, coordinate), a track comes closest to.

    To begin at a start counts for more than to pass over one. A goal that is not known
    is given as the start.
    """
    points = track.points[track.good[:: len(track.good) // 1000 + 1]]
    outside = ends[:, 0] - np.clip(ends[:, 0], points.min(axis=0), points.max(axis=0))
    near = np.argsort(norm(outside), kind="stable")[:30]
    to_start, to_goal = distance(ends[near].swapaxes(0, 1)[:, :, None], points)
    scores = np.minimum(to_start[:, 0], to_start.min(axis=1) + ARRIVAL * track.extent)
    scores += np.where((ends[near, 0] == ends[near, 1]).all(axis=1), 0, to_goal.min(axis=1))
    return int(near[scores.argmin()])


def _clusters(
    tracks: list[Track], ends: np.ndarray, lengths: np.ndarray, chosen: np.ndarray
) -> list[Cluster]:
    """The chosen tracks in clusters, the likeliest site first."""
    clusters = []
    for own in _agreeing(ends, ARRIVAL * lengths, chosen):
        voters = own[:_VOTERS]
        still = np.array([tracks[n].still() for n in voters])
        place = np.array([_place(ends[voters], still, end) for end in (0, 1)])
        starts = ends[own, 0]
        scatter = float(np.median(distance(starts, np.median(starts, axis=0))))
        clusters.append(Cluster(own, place, still[: 3 * _FOUNDERS].mean(axis=0) > 0.5, scatter))
    centre, usual = np.median(ends[:, 0], axis=0), np.median(lengths)

    def standing(cluster: Cluster) -> tuple[float, float]:
        if (count := len(cluster.members)) > 1:
            return count * 2 ** cluster.still.sum(), 0
        # Of lone tracks, the longest is the likeliest to be whole, unless it is far from the rest.
        return 1, cluster.length * (distance(cluster.ends[0], centre) <= 2 * usual)

    return sorted(clusters, key=standing, reverse=True)


def _agreeing(ends: np.ndarray, reach: np.ndarray, chosen: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of the chosen tracks that are within `reach` of the earliest among them at both ends."""
    # Sorting on one coordinate spares comparing every set with every track.
    flat = ends.reshape(len(ends), -1)
    key = flat[:, flat.std(axis=0).argmax()]
    order, free = np.argsort(key), chosen.copy()
    ranked = key[order]
    for n in np.flatnonzero(chosen):
        if free[n]:
            near = order[slice(*np.searchsorted(ranked, key[n] + reach[n] * np.array([-2, 2])))]
            near = near[free[near]]
            own = np.sort(near[distance(ends[near], ends[n]).max(axis=1) <= reach[n]])
            free[own] = False
            yield own


def _place(ends: np.ndarray, still: np.ndarray, end: int) -> np.ndarray:
    """Where a cluster's earliest tracks begin (`end` 0) or end (1), unless they fall short.

    They do if more tracks agree on a place further out, one that is at rest there counting for
    over two that are not. The earliest of those tracks then give the place.
    """
    own, (place, other) = ends[:, end], np.median(ends[:_FOUNDERS], axis=0)[[end, 1 - end]]
    length = distance(place, other)
    weights = np.where(still[:, end], 2.5, 1)
    agree = distance(own[:, None], own) <= AT * length
    votes = agree @ weights * (distance(own, other) > (1 + AT) * length)
    if votes.max() <= max(1, weights[distance(own, place) <= AT * length].sum()):
        return place
    return np.median(own[agree[votes.argmax()]][:_FOUNDERS], axis=0)


def _host(own: Cluster, founders: list[Cluster], known: np.ndarray) -> int | None:
    """The site to which a cluster belongs although it did not found it."""
    starts, goals = known[:, 0], known[:, 1]
    lengths = distance(starts, goals)
    from_start = distance(starts, own.ends[0]) / lengths
    from_goal = distance(goals, own.ends[1]) / lengths
    detour = from_start + distance(goals, own.ends[0]) / lengths
    nearness = np.minimum(from_start, 1) + from_goal / 10
    if len(own.ends[0]) == 3:
        mirrored = distance(starts, swapped(own.ends[0])) <= ARRIVAL * lengths
    else:
        mirrored = np.zeros(len(known), bool)
    near = np.flatnonzero((detour < 3) | (from_goal <= 2 * ARRIVAL) | mirrored)
    for n in near[np.argsort(nearness[near], kind="stable")].tolist():
        if mirrored[n] and from_start[n] > 2 * ARRIVAL:
            if len(own.members) < len(founders[n].members):
                return n
        elif _belongs(own, founders[n], from_start[n], from_goal[n], detour[n]):
            return n
    return None


def _belongs(
    own: Cluster, site: Cluster, from_start: float, from_goal: float, detour: float
) -> bool:
    """Whether a cluster is a site's strays. Distances are shares of the site's beeline.

    `detour` is the way from the site's start to its goal through the place where `own` begins.
    """
    count, size = len(own.members), len(site.members)
    few = count < _FOUNDERS or 3 * count < size
    late, died = site.still & ~own.still
    tight = 10 * max(own.scatter, site.scatter) < from_start * site.length
    if count >= _FOUNDERS and own.still[0] and tight and from_start > ARRIVAL:
        return False  # animals wait again and again at one other place: a release site
    if from_start <= 2 * ARRIVAL:
        return from_goal <= 2 * ARRIVAL or few or died  # those that end elsewhere were lost
    if from_goal <= 2 * ARRIVAL:
        on_the_way = detour < 1.2 and not (count > 1 and own.still[0] and tight)
        return few and ((on_the_way and (count < size or count == 1)) or (late and detour < 3))
    return late and died and count == 1 and detour < 3
