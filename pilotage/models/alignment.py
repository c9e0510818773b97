"""The shape of flights, free of their timing: loops cut out, and flights matched point by point.

A path is an array of complex numbers in the beeline's frame: the start is 0, the goal is 1 and
the imaginary part is the offset to the left. Nothing here depends on the size of the journey.
"""

from dataclasses import replace

import numpy as np

from pilotage.data.flights import Flights
from pilotage.models.jit import jit

SPACING = 0.005
"""The distance between the points of a path, as a share of the beeline."""
_DETOUR = 4.0  # a stretch is a loop if it is this many times longer than the gap between its ends
_VICINITY = 0.25  # of the start or goal, beyond which a loop is a detour and not circling there
_EXCURSION = 0.1  # the least reach of a loop that may be a habit, and how near its tips must lie
_MOST_POINTS = 4000


def to_frame(flights: Flights, xy: np.ndarray) -> np.ndarray:
    """Positions (..., 2) on the site's plane, in the beeline's frame."""
    return (xy - flights.start) @ [1, 1j] / ((flights.goal - flights.start) @ [1, 1j])


def to_plane(flights: Flights, path: np.ndarray) -> np.ndarray:
    """The inverse of `to_frame`."""
    offset = path * ((flights.goal - flights.start) @ [1, 1j])
    return flights.start + np.stack([offset.real, offset.imag], axis=-1)


def distance_along(path: np.ndarray) -> np.ndarray:
    """The distance flown up to each point."""
    return np.concatenate([[0], np.abs(np.diff(path)).cumsum()])


def respace(path: np.ndarray, points: int | None = None) -> np.ndarray:
    """The same path through evenly spaced points: this many, or about `SPACING` apart."""
    flown = distance_along(path)
    points = points or int(np.clip(flown[-1] / SPACING + 1, 2, _MOST_POINTS))
    return np.interp(np.linspace(0, flown[-1], points), flown, path)


def direct_paths(flights: Flights, margin: float = 0.025) -> list[np.ndarray]:
    """Each flight without its loops, from where it leaves the start to where it nears the goal.

    A flight has left once it is ``margin`` from the start and from all the ground that it circled
    over there; likewise, backwards, for the goal. An excursion that most flights make to the same
    place and back is part of the route, and stays.
    """
    paths = [_even(to_frame(flights, xy)) for xy in flights.xy]
    shortcuts = [_shortcut(path, _DETOUR) for path in paths]
    tips = [_tips(path, kept) for path, kept in zip(paths, shortcuts, strict=True)]
    visited = [path[own] for path, own in zip(paths, tips, strict=True)]
    direct = []
    for path, kept, own in zip(paths, shortcuts, tips, strict=True):
        visits = sum(
            (np.abs(path[own, None] - other) < _EXCURSION).any(axis=1) for other in visited
        )
        if len(habitual := own[visits > len(paths) / 2]):
            parts = np.split(np.arange(len(path)), habitual)
            kept = np.concatenate([part[_shortcut(path[part], _DETOUR)] for part in parts])
        first = _departure(path, kept, 0, margin)
        last = len(kept) - _departure(path[::-1], len(path) - 1 - kept[::-1], 1, margin)
        direct.append(respace(path[kept[first:last] if last - first > 1 else kept]))
    return direct


def without_loops(flights: Flights) -> Flights:
    """The `direct_paths`, joined to each flight's first and last fix and indexed by distance."""
    pairs = zip(flights.xy, direct_paths(flights), strict=True)
    xy = tuple(np.vstack([own[0], to_plane(flights, path), own[-1]]) for own, path in pairs)
    return replace(flights, xy=xy).resample("all", "distance")


def _even(fixes: np.ndarray) -> np.ndarray:
    """A path through the fixes, smoothed just enough that their noise adds no distance."""
    jitter = np.median(np.abs(np.diff(fixes, 2))) if len(fixes) > 2 else 0.0
    return respace(_thin(fixes, float(np.clip(1.5 * jitter, SPACING, 10 * SPACING))))


def _loops(kept: np.ndarray) -> list[np.ndarray]:
    return [np.arange(kept[i], kept[i + 1] + 1) for i in np.flatnonzero(np.diff(kept) > 1)]


def _tips(path: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The farthest point of each long loop that leads away from the start and the goal."""
    tips = []
    for loop in _loops(kept):
        away = np.abs(path[loop] - path[loop[0]]) + np.abs(path[loop] - path[loop[-1]])
        tip = loop[away.argmax()]
        if away.max() > 2 * _EXCURSION and np.abs(path[tip] - [0, 1]).min() > _VICINITY:
            tips.append(tip)
    return np.array(tips, int)


def _departure(path: np.ndarray, kept: np.ndarray, end: complex, margin: float) -> int:
    """How many of the kept points still belong to the manoeuvres about one end."""
    ground = np.array([end])
    for loop in (path[points] for points in _loops(kept)):
        size, apart = np.abs(loop - loop[0]).max(), np.abs(ground - loop[0]).min()
        if apart < size + margin and np.abs(loop - end).max() < _VICINITY:
            ground = np.concatenate([ground, loop])
    near = np.flatnonzero(np.abs(path[kept] - end) < _VICINITY)
    touching = np.abs(path[kept[near], None] - ground).min(axis=1) < margin
    return int(near[touching].max(initial=-1)) + 1


@jit
def _thin(path: np.ndarray, spacing: float) -> np.ndarray:
    """Average each run of fixes that stay within ``spacing`` of their mean."""
    thinned, size, total, count = np.empty(len(path) + 2, np.complex128), 1, 0j, 0
    thinned[0] = path[0]
    for point in path:
        if count and abs(point - total / count) > spacing:
            thinned[size], size, total, count = total / count, size + 1, 0j, 0
        total, count = total + point, count + 1
    thinned[size], thinned[size + 1] = total / count, path[-1]
    return thinned[: size + 2]


@jit
def _shortcut(path: np.ndarray, toll: float) -> np.ndarray:
    """The points on the cheapest way to the end, if a jump costs ``toll`` times its length."""
    cost, before = np.zeros(len(path)), np.arange(len(path)) - 1
    for j in range(1, len(path)):
        cost[j] = cost[j - 1] + abs(path[j] - path[j - 1])
        for i in range(j - 1):
            gap, saving = path[j] - path[i], (cost[j] - cost[i]) / toll
            if saving > 0 and gap.real**2 + gap.imag**2 < saving**2:
                cost[j], before[j] = cost[i] + toll * abs(gap), i
    kept = [len(path) - 1]
    while kept[-1]:
        kept.append(before[kept[-1]])
    return np.array(kept[::-1])


def align(paths: list[np.ndarray], points: int = 100) -> tuple[np.ndarray, np.ndarray]:
    """Match every path to their mean by dynamic time warping, and that mean to them in turn.

    Returns
    -------
    matched : (flight, points) where each flight passes evenly spaced points of the mean path.
    weights : (flight,) each flight's share in that mean, smaller for one that strays far.
    """
    matched = np.array([respace(path, points) for path in paths])
    weights = np.full(len(paths), 1 / len(paths))
    for _ in range(5):
        mean = respace(weights @ matched, 2 * points - 1)
        matched = np.array([_warp(mean, path)[::2] for path in paths])
        squares = np.mean(np.abs(matched - mean[::2]) ** 2, axis=1) + SPACING**2
        weights = 1 / np.maximum(squares, 2 * np.median(squares))
        weights /= weights.sum()
    return matched, weights


@jit
def _warp(reference: np.ndarray, path: np.ndarray) -> np.ndarray:
    """For each point of the reference, the mean of the path's points that are matched to it.

    The two may begin and end at different places: a path that is too short is continued parallel
    to the reference, and one that is too long is cut.
    """
    cost = np.full((len(reference) + 1, len(path) + 1), np.inf)
    cost[0, 0] = 0
    for i, anchor in enumerate(reference):
        for j, point in enumerate(path):
            gap = (point.real - anchor.real) ** 2 + (point.imag - anchor.imag) ** 2
            cost[i + 1, j + 1] = gap + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    low, high = np.zeros(len(reference), np.intp), np.zeros(len(reference), np.intp)
    i, j = len(reference) - 1, len(path) - 1
    while i >= 0:
        low[i], high[i] = j, max(high[i], j)
        best = min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
        i, j = (
            (i - 1, j - 1)
            if best == cost[i, j]
            else (i - 1, j)
            if best == cost[i, j + 1]
            else (i, j - 1)
        )
    low[0], high[-1] = high[0], low[-1]
    matched = np.array([path[low[i] : high[i] + 1].mean() for i in range(len(reference))])
    for i in range(len(reference) - 2, -1, -1):
        if low[i + 1] == 0:
            matched[i] = matched[i + 1] + reference[i] - reference[i + 1]
    for i in range(1, len(reference)):
        if high[i - 1] == len(path) - 1:
            matched[i] = matched[i - 1] + reference[i] - reference[i - 1]
    return matched
