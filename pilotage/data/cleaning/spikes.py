"""How fast an animal travels, and the fixes that it could not have reached."""

import numpy as np

from pilotage.data.geometry import distance, median, steps

_TOO_FAST = 4.0
_LONGEST_RUN = 30
_SPARSE = 10.0  # seconds between fixes


def pace_of(seconds: np.ndarray, points: np.ndarray) -> float:
    """The speed of travel, whatever share of the track is spent at rest.

    It is the median of the speeds held for three steps in one direction, as spikes are not, each
    weighted by its cube, so that hours of jitter count for less than minutes of flight.
    """
    moved, gaps = steps(points), np.diff(seconds)
    speeds = moved / gaps
    held = np.minimum(np.minimum(speeds[:-2], speeds[2:]), speeds[1:-1])
    onward = steps(points, 3) > 0.6 * (moved[:-2] + moved[1:-1] + moved[2:])
    moving = np.sort(held[onward & (held > 0)])
    if len(moving) < 3:
        moving = np.sort(speeds[speeds > 0])
    if not moving.size:
        return 0.0
    # A receiver may slide to its true place for some seconds; with sparse fixes, that is travel.
    if median(gaps) < _SPARSE:
        moving = np.minimum(moving, moving[-min(len(moving), 11, 3 + len(moving) // 30)])
    weights = (moving * moving * moving).cumsum()
    return float(moving[np.searchsorted(weights, weights[-1] / 2)])


def find_spikes(
    seconds: np.ndarray, points: np.ndarray, pace: float, max_speed: float | None
) -> np.ndarray:
    """Which fixes lie in a short or stationary run that impossible steps cut off."""
    count, gaps, moved = len(seconds), np.diff(seconds), steps(points)
    tick = median(gaps)
    limit = max_speed or _TOO_FAST * pace
    reach = limit * np.maximum(gaps, tick)
    spikes = np.zeros(count, bool)
    edges = np.concatenate([[0], np.flatnonzero(moved > reach) + 1, [count]])
    sizes = np.diff(edges)
    covered = np.add.reduceat(np.append(np.where(moved > reach, 0, moved), 0), edges[:-1])
    longest, trusted = int(covered.argmax()), min(_LONGEST_RUN, max(1, count // 10))
    for runs, forward in ((range(longest + 1, len(sizes)), True), (range(longest)[::-1], False)):
        last = edges[longest + 1] - 1 if forward else edges[longest]
        for run in runs:
            near, far = (edges[run], edges[run + 1] - 1)[:: 1 if forward else -1]
            # A longer run is believed after a longer jump: receivers do catch up suddenly.
            allowed = limit * max(
                abs(seconds[near] - seconds[last]), tick, tick * min(sizes[run], trusted) / 3
            )
            jump = distance(points[near], points[last])
            if jump <= allowed or (sizes[run] > trusted and jump < 10 * covered[run]):
                last = far
            else:
                spikes[edges[run] : edges[run + 1]] = True
    # A smaller spike shows itself by going out at twice the pace and coming straight back.
    for n in np.flatnonzero((moved[:-1] > reach[:-1] / 2) & (moved[1:] > reach[1:] / 2)):
        across = distance(points[n], points[n + 2])
        if not max_speed and not spikes[n] and across < 0.6 * min(moved[n], moved[n + 1]):
            spikes[n + 1] = True
    return spikes
