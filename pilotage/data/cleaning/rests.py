"""Rests: stretches in which an animal stays put while its fixes jitter."""

import numpy as np

from pilotage.data.geometry import distance, median, norm, steps
from pilotage.paths.jitter import jitter

RADIUS = 0.0025  # of the beeline
SLOW = 0.1  # of the pace


def find_rests(
    seconds: np.ndarray, xy: np.ndarray, pace: float, length: float, radius: float | None
) -> np.ndarray:
    """Which steps between fixes are spent at rest, shape (fix - 1,).

    An animal rests when it stays within a small circle for as long as it would take to cross it
    at a tenth of its pace. Speeds alone would not do: jitter can look fast, and circling slow.
    """
    gaps, moved = np.diff(seconds), steps(xy)
    if radius == 0 or len(gaps) < 3:
        return np.zeros(len(gaps), bool)
    tick, crawl = median(gaps), SLOW * pace
    if radius is None:
        radius = min(max(RADIUS * length, 4 * jitter(xy), crawl * tick), 10 * RADIUS * length)
    duration = 2 * radius / crawl
    window = max(2, round(duration / tick))
    resting = (moved <= 2 * radius) & (gaps >= duration)
    if pace * tick > 10 * RADIUS * length:
        # Between sparse fixes, one short step is enough to tell.
        resting |= moved <= np.minimum(2 * radius, crawl * gaps)
    if window <= len(gaps):
        extent = norm(_running(np.maximum, xy, window + 1) - _running(np.minimum, xy, window + 1))
        still = (extent <= 2 * radius) & (seconds[window:] - seconds[:-window] >= duration / 2)
        resting |= _running(np.logical_or, _padded(still, window - 1), window)
    for first, last in spells(resting):
        # The last of the landing and the first of the take-off lie inside the circle too.
        own = xy[first : last + 1]
        from_centre = distance(own, np.array([median(axis) for axis in own.T]))
        outward = np.diff(from_centre) / gaps[first:last]
        resting[first : first + np.argmax(np.append(outward > -2 * crawl, True))] = False
        resting[last - np.argmax(np.append(outward[::-1] < 2 * crawl, True)) : last] = False
    return resting


def spells(resting: np.ndarray) -> np.ndarray:
    """The first and last fix of each rest, shape (rest, 2)."""
    padded = _padded(resting, 1)
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def _padded(flags: np.ndarray, width: int) -> np.ndarray:
    margin = np.zeros(width, bool)
    return np.concatenate([margin, flags, margin])


def _running(combine: np.ufunc, values: np.ndarray, window: int) -> np.ndarray:
    """A maximum or minimum over each full window along the first axis, by doubling.

    SciPy's filters are as fast, but importing them takes as long as reading sixty flights.
    """
    covered = 1
    while covered < window:
        shift = min(covered, window - covered)
        values, covered = combine(values[shift:], values[:-shift]), covered + shift
    return values
