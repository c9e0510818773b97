"""Flights without their loops and GPS jitter, which is how the route models see them.

A loop puts the rest of a flight out of step with the others, and circling alike would pass for a
route. Lengths are shares of the beeline, as in `frame`.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from pilotage.jit import jit
from pilotage.paths.flights import Flights
from pilotage.paths.frame import GOAL, SPACING, START, evenly_spaced, from_ends, to_frame, to_plane
from pilotage.paths.jitter import jitter
from pilotage.paths.vectors import norm
from pilotage.settings.routes import RouteSettings

_DETOUR = 4.0  # a stretch is a loop if it is this many times longer than the gap between its ends
_MARGIN = 0.025  # from the start or goal, and from the ground circled over there
_VICINITY = 0.25  # of the start or goal, beyond which a loop is a detour and not circling there
_EXCURSION = 0.1  # the least reach of a loop that may be a habit, and how near others must pass
_SMOOTHING = 4.35  # fixes within this many times their jitter are averaged
_MOST_SMOOTHING = 10 * SPACING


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

    Only that vote is taken at each call. A flight's loops are found once and left in
    ``flights.shortcuts``, which every selection from these flights shares.
    """
    found = [_shortcuts(flights, xy) for xy in flights.xy]
    voters = [shortcuts.path for shortcuts in found[:known]]
    return [shortcuts.direct(voters) for shortcuts in found]


class _Shortcuts:
    """One flight's smoothed path, and the ways to cut out its loops that have been asked for."""

    def __init__(self, fixes: np.ndarray) -> None:
        smoothing = np.clip(_SMOOTHING * jitter(fixes), SPACING, _MOST_SMOOTHING)
        self.path = evenly_spaced(_thin(fixes, smoothing))
        self._by_stops: dict[tuple[int, ...], tuple[np.ndarray, list[int]]] = {}

    def direct(self, voters: list[np.ndarray]) -> np.ndarray:
        """The path without its loops, but by way of any far place that most voters pass."""
        stops: tuple[int, ...] = ()
        while True:
            if stops not in self._by_stops:
                self._by_stops[stops] = _cut(self.path, stops)
            direct, tips = self._by_stops[stops]
            habitual = [tip for tip in tips if _most_pass(voters, self.path[tip])]
            if not habitual:
                return direct.copy()
            stops = tuple(sorted([*stops, *habitual]))


def _shortcuts(flights: Flights, xy: np.ndarray) -> _Shortcuts:
    """They are kept under a digest of the fixes, so that an altered flight is cut anew."""
    fixes = to_frame(flights, xy)
    key = hashlib.sha256(fixes.tobytes()).digest()
    if key not in flights.shortcuts:
        flights.shortcuts[key] = _Shortcuts(fixes)
    return flights.shortcuts[key]


def _most_pass(paths: list[np.ndarray], place: np.ndarray) -> bool:
    return sum(norm(path - place).min() < _EXCURSION for path in paths) > len(paths) / 2


def _cut(path: np.ndarray, stops: tuple[int, ...]) -> tuple[np.ndarray, list[int]]:
    """The direct path by way of some of a path's points, and the `_tips` of what it leaves out."""
    parts = np.split(np.arange(len(path)), stops)
    kept = np.concatenate([part[_cheapest_way(path[part], _DETOUR)] for part in parts])
    first = _departure(path, kept, START)
    last = len(kept) - _departure(path[::-1], len(path) - 1 - kept[::-1], GOAL)
    under_way = kept[first:last] if last - first > 1 else kept
    return evenly_spaced(path[under_way]), list(_tips(path, kept))


def _loops(kept: np.ndarray) -> list[np.ndarray]:
    return [np.arange(kept[i], kept[i + 1] + 1) for i in np.flatnonzero(np.diff(kept) > 1)]


def _tips(path: np.ndarray, kept: np.ndarray) -> Iterator[int]:
    """Each loop's farthest point from what is kept, if it is far from that and from both ends."""
    way = evenly_spaced(path[kept])
    for loop in _loops(kept):
        away = cdist(path[loop], way).min(axis=1)
        tip = loop[away.argmax()]
        if away.max() > _EXCURSION and from_ends(path[tip]) > _VICINITY:
            yield tip


def _departure(path: np.ndarray, kept: np.ndarray, end: np.ndarray) -> int:
    """How many of the kept points still belong to the manoeuvres about one end."""
    ground = np.array([end])
    for loop in (path[points] for points in _loops(kept)):
        size, apart = norm(loop - loop[0]).max(), norm(ground - loop[0]).min()
        if apart < size + _MARGIN and norm(loop - end).max() < _VICINITY:
            ground = np.concatenate([ground, loop])
    near = np.flatnonzero(norm(path[kept] - end) < _VICINITY)
    touching = cdist(path[kept[near]], ground).min(axis=1) < _MARGIN
    return int(near[touching].max(initial=-1)) + 1


@jit
def _thin(path: np.ndarray, spacing: float) -> np.ndarray:
    """Average each run of fixes that stay within ``spacing`` of their mean. Both ends stay."""
    thinned, run, count = np.zeros((len(path) + 2, 2)), 1, 0
    for x, y in path:
        if count and (x - thinned[run, 0]) ** 2 + (y - thinned[run, 1]) ** 2 > spacing**2:
            run, count = run + 1, 0
        count += 1
        thinned[run, 0] += (x - thinned[run, 0]) / count
        thinned[run, 1] += (y - thinned[run, 1]) / count
    for axis in range(2):
        thinned[0, axis], thinned[run + 1, axis] = path[0, axis], path[-1, axis]
    return thinned[: run + 2]


@jit
def _cheapest_way(path: np.ndarray, toll: float) -> np.ndarray:
    """The points on the cheapest way to the end, if a jump costs ``toll`` times its length."""
    x, y = path[:, 0], path[:, 1]
    cost, before = np.zeros(len(path)), np.arange(len(path)) - 1
    for j in range(1, len(path)):
        cost[j] = cost[j - 1] + np.hypot(x[j] - x[j - 1], y[j] - y[j - 1])
        for i in range(j - 1):
            squared_gap = (x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2
            saving = (cost[j] - cost[i]) / toll
            if saving > 0 and squared_gap < saving**2:
                cost[j], before[j] = cost[i] + toll * np.sqrt(squared_gap), i
    kept = [len(path) - 1]
    while kept[-1]:
        kept.append(before[kept[-1]])
    return np.array(kept[::-1])
