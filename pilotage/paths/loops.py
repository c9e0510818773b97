"""Flights without their loops and GPS jitter, which is how the route models see them.

A loop puts the rest of a flight out of step with the others, and circling alike would pass for a
route. Lengths are shares of the beeline, as in `paths`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pilotage.jit import jit
from pilotage.paths.flights import Flights
from pilotage.paths.frame import SPACING, respace, to_frame, to_plane
from pilotage.settings.routes import RouteSettings

_DETOUR = 4.0  # a stretch is a loop if it is this many times longer than the gap between its ends
_MARGIN = 0.025  # from the start or goal, and from the ground circled over there
_VICINITY = 0.25  # of the start or goal, beyond which a loop is a detour and not circling there
_EXCURSION = 0.1  # the least reach of a loop that may be a habit, and how near others must pass


def as_fitted(flights: Flights, settings: RouteSettings, known: int | None = None) -> Flights:
    """Cleaned flights as every fit of the paper's model takes them.

    These are the `direct_paths`, joined to each flight's first and last fix and resampled. The
    loops stay only for those who ask for the time index or for every fix.
    """
    if settings.index == "distance" and settings.points != "all":
        pairs = zip(flights.xy, direct_paths(flights, known), strict=True)
        xy = tuple(np.vstack([own[0], to_plane(flights, path), own[-1]]) for own, path in pairs)
        flights = replace(flights, xy=xy)
    return flights.resample(settings.points, settings.index)


def direct_paths(flights: Flights, known: int | None = None) -> list[np.ndarray]:
    """Each flight without its loops, from where it leaves the start to where it nears the goal.

    A flight has left once it is clear of the start and of all the ground that it circled over
    there; likewise, backwards, for the goal. A detour to a place that most flights pass is part of
    the route, and stays. Only the first ``known`` flights have a say in that, so that a flight
    which is to be predicted cannot change those that predict it.
    """
    paths = [_even(to_frame(flights, xy)) for xy in flights.xy]
    direct = []
    for path in paths:
        kept = _kept(path, paths[:known])
        first = _departure(path, kept, 0)
        last = len(kept) - _departure(path[::-1], len(path) - 1 - kept[::-1], 1)
        direct.append(respace(path[kept[first:last] if last - first > 1 else kept]))
    return direct


def _even(fixes: np.ndarray) -> np.ndarray:
    """A path through the fixes, smoothed just enough that their noise adds no distance."""
    jitter = np.median(np.abs(np.diff(fixes, 2))) if len(fixes) > 2 else 0.0
    return respace(_thin(fixes, float(np.clip(1.5 * jitter, SPACING, 10 * SPACING))))


def _loops(kept: np.ndarray) -> list[np.ndarray]:
    return [np.arange(kept[i], kept[i + 1] + 1) for i in np.flatnonzero(np.diff(kept) > 1)]


def _kept(path: np.ndarray, voters: list[np.ndarray]) -> np.ndarray:
    """The points of a path outside its loops, but by way of any far place that most voters pass."""
    stops: list[int] = []
    while True:
        parts = np.split(np.arange(len(path)), sorted(stops))
        kept = np.concatenate([part[_shortcut(path[part], _DETOUR)] for part in parts])
        habitual = [
            tip
            for tip in _tips(path, kept)
            if np.mean([np.abs(other - path[tip]).min() < _EXCURSION for other in voters]) > 0.5
        ]
        if not habitual:
            return kept
        stops += habitual


def _tips(path: np.ndarray, kept: np.ndarray) -> Iterator[int]:
    """Each loop's farthest point from what is kept, if it is far from that and from both ends."""
    way = respace(path[kept])
    for loop in _loops(kept):
        away = np.abs(path[loop, None] - way).min(axis=1)
        tip = loop[away.argmax()]
        if away.max() > _EXCURSION and np.abs(path[tip] - [0, 1]).min() > _VICINITY:
            yield tip


def _departure(path: np.ndarray, kept: np.ndarray, end: complex) -> int:
    """How many of the kept points still belong to the manoeuvres about one end."""
    ground = np.array([end])
    for loop in (path[points] for points in _loops(kept)):
        size, apart = np.abs(loop - loop[0]).max(), np.abs(ground - loop[0]).min()
        if apart < size + _MARGIN and np.abs(loop - end).max() < _VICINITY:
            ground = np.concatenate([ground, loop])
    near = np.flatnonzero(np.abs(path[kept] - end) < _VICINITY)
    touching = np.abs(path[kept[near], None] - ground).min(axis=1) < _MARGIN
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
