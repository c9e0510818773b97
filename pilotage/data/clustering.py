"""Which tracks share a start and a goal, although some were lost or are incomplete."""

from typing import NamedTuple

import numpy as np

from pilotage.data.cleaning import Track
from pilotage.data.geometry import distance, swapped
from pilotage.data.trimming import ARRIVAL

ROUND_TRIP = 0.15  # a track's ends are closer than this share of its extent
# A site is placed by its earliest tracks alone, so that a later release does not move it.
_FOUNDERS = 3


class Cluster(NamedTuple):
    """Tracks that agree at both ends.

    Attributes
    ----------
    ends : (2, coordinate) array
        Where its earliest tracks begin and end.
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
) -> list[tuple[Cluster, list[int]]]:
    """For each site, the cluster that founds it and all its tracks; none if nothing agrees.

    `ends` has shape (track, 2, coordinate). If `single`, the tracks are known to share one site.
    """
    lengths = distance(ends[:, 0].T, ends[:, 1].T)
    extents = [np.ptp(track.points.take(track.good, axis=1), axis=1).max() for track in tracks]
    one_way = lengths > ROUND_TRIP * np.array(extents)
    clusters = _clusters(tracks, ends, lengths, np.flatnonzero(one_way))
    largest = max((len(cluster.members) for cluster in clusters), default=0)
    if not largest or (one_way.mean() <= 0.5 and largest < max(2, (~one_way).sum() / 4)):
        return []
    from_goal = distance(ends[:, 1].T, np.median(ends[:, 1], axis=0))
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
        members[_visited(tracks[n], known[: len(founders)])].append(n)
    return list(zip(founders, members, strict=True))


def _clusters(
    tracks: list[Track], ends: np.ndarray, lengths: np.ndarray, chosen: np.ndarray
) -> list[Cluster]:
    """Tracks that agree at both ends with the earliest among them; the likeliest site first."""
    clusters = []
    while chosen.size:
        apart = np.linalg.norm(ends[chosen] - ends[chosen[0]], axis=-1).max(axis=1)
        agree = apart <= ARRIVAL * lengths[chosen[0]]
        own, chosen = chosen[agree], chosen[~agree]
        place = np.median(ends[own[:_FOUNDERS]], axis=0)
        still = np.mean([_still(tracks[n]) for n in own[: 3 * _FOUNDERS]], axis=0) > 0.5
        starts = ends[own, 0].T
        scatter = np.median(distance(starts, np.median(starts, axis=1)))
        clusters.append(Cluster(own, place, still, float(scatter)))
    centre, usual = np.median(ends[:, 0], axis=0), np.median(lengths)

    def standing(cluster: Cluster) -> tuple[float, float]:
        if (count := len(cluster.members)) > 1:
            return count * 2 ** cluster.still.sum(), 0
        # Of lone tracks, the longest is the likeliest to be whole, unless it is far from the rest.
        return 1, cluster.length * (distance(cluster.ends[0], centre) <= 2 * usual)

    return sorted(clusters, key=standing, reverse=True)


def _still(track: Track) -> np.ndarray:
    """Whether a track begins, and ends, at rest."""
    reach = min(10, max(1, len(track.good) // 30))
    outer, inner = track.good[[0, -1]], track.good[[reach, -1 - reach]]
    moved = distance(track.points[:, outer], track.points[:, inner])
    return moved < 0.2 * track.pace * np.abs(track.seconds[outer] - track.seconds[inner])


def _host(own: Cluster, founders: list[Cluster], known: np.ndarray) -> int | None:
    """The site to which a cluster belongs although it did not found it."""
    starts, goals = known[:, 0].T, known[:, 1].T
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


def _visited(track: Track, known: np.ndarray) -> int:
    """The site whose start and goal a round trip comes closest to."""
    points = track.points[:, track.good[:: len(track.good) // 1000 + 1]]
    return int(np.argmin([sum(distance(points, end).min() for end in ends) for ends in known]))
