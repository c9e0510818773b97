"""Logger data with a known truth, from a recipe that shares nothing with the route model.

An animal flies straight legs between turning points. Each flight misses every turning point a
little, wobbles along the legs, rounds the corners and changes speed, and may circle at the start
and rest on the way. Lengths are shares of the beeline unless their name ends in ``_m``.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pyproj import Geod

from pilotage.errors import InputError
from pilotage.paths.frame import GOAL, START
from pilotage.paths.jitter import running_mean
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import heading, norm, rotate

_STEP = 0.001  # between the points of a path
_EARTH = Geod(a=6_371_000, f=0)


@dataclass(frozen=True)
class Behaviour:
    """How simulated animals travel. The defaults resemble pigeons that know their way.

    Lengths are shares of the beeline, unless their name ends in ``_m``.

    Attributes
    ----------
    habit : ``"route"`` keeps its turning points (with none, it flies straight); ``"erratic"``
        draws new ones for every flight; ``"wander"`` follows a new smooth curve every flight.
    turns : the number of turning points, or the least and the most.
    angles : the least and the greatest change of heading at a turning point, in degrees.
    shortest_leg : the least distance between turning points, the start and the goal.
    waypoints : turning points (along the beeline, to its left) to use instead of drawing them.
    shared : the chance that an animal takes the site's route rather than one of its own.
    scatter : the standard deviation of a flight's miss at a turning point, on each axis.
    wobble, wobble_length : the standard deviation of the drift along the legs, and its reach.
    uneven : the standard deviation of the log speed within a flight.
    profile : the same for an animal's habitual speeds, which include a slow start.
    circling : the mean number of loops at the start.
    habitual_circling : whether an animal always circles alike.
    rests : the mean number of rests in a flight, each of 1 to 5 minutes.
    learning : the releases over which the wildness of first flights falls by a factor of e.
        With 0, the first flight is as good as the last.
    beeline_m : the distance from the start to the goal, in metres.
    speed_m_s : the typical speed, in metres a second.
    interval_s : the seconds between fixes.
    noise_m : the standard deviation of a fix's error on each axis, in metres.
    """

    habit: Literal["route", "erratic", "wander"] = "route"
    turns: int | tuple[int, int] = (2, 4)
    angles: tuple[float, float] = (35.0, 80.0)
    shortest_leg: float = 0.15
    waypoints: tuple[tuple[float, float], ...] | None = None
    shared: float = 0.0
    scatter: float = 0.01
    wobble: float = 0.008
    wobble_length: float = 0.06
    uneven: float = 0.15
    profile: float = 0.15
    circling: float = 1.0
    habitual_circling: bool = False
    rests: float = 0.1
    learning: float = 0.0
    beeline_m: float = 5000.0
    speed_m_s: float = 17.0
    interval_s: float = 1.0
    noise_m: float = 3.0


class Simulation(NamedTuple):
    """Simulated fixes and the truth behind them.

    Attributes
    ----------
    fixes : site, animal, release, time, latitude, longitude; `read_tracks` reads it as it is.
    waypoints : site, animal, order, latitude, longitude and angle (degrees to the left) of each
        habitual turning point. An animal with no route has no rows.
    start, goal : (latitude, longitude).
    """

    fixes: pd.DataFrame
    waypoints: pd.DataFrame
    start: tuple[float, float]
    goal: tuple[float, float]


def simulate_tracks(
    animals: int = 4,
    releases: int = 20,
    behaviour: Behaviour | None = None,
    *,
    seed: int = 0,
    site: str = "heath",
    goal: tuple[float, float] = (51.78, -1.32),
    bearing: float = 150.0,
    prefix: str = "bird",
) -> Simulation:
    """Release each animal repeatedly from one site, once a day.

    For several sites, call it for each with its own ``site``, ``bearing`` and ``seed``.

    Parameters
    ----------
    animals, releases : int
        How many animals there are, and how many journeys each makes.
    behaviour : Behaviour, optional
        How they travel, and how far. By default they are pigeons that know a route of 5 km.
    seed : int
        The seed of all randomness. More animals or releases leave the earlier ones as they were.
    site : str
        The site's name.
    goal : (float, float)
        The latitude and longitude of home, in degrees.
    bearing : float
        The direction from the start to the goal, in degrees clockwise from north.
    prefix : str
        Animals are called ``bird01``, ``bird02`` and so on.

    Returns
    -------
    fixes : DataFrame
        A row a fix: site, animal, release, time, latitude and longitude, for `read_tracks`.
    waypoints : DataFrame
        A row a habitual turn: site, animal, order, latitude, longitude and angle (degrees left).
    start, goal : (float, float)
        Latitude and longitude. The four come as a named tuple.

    Examples
    --------
    >>> study = simulate_tracks(2, 5, Behaviour(turns=3, learning=4), seed=1)
    >>> len(study.waypoints)
    6
    """
    how = behaviour or Behaviour()
    if animals < 1 or releases < 1:
        raise InputError("a simulation needs at least one animal and one release")

    def place(path: np.ndarray) -> dict[str, np.ndarray]:
        return _degrees((path - GOAL) * how.beeline_m, goal, bearing)

    common = _turning_points(np.random.default_rng([seed, 0]), how)
    fixes, truth = [], []
    for number in range(1, animals + 1):
        rng = np.random.default_rng([seed, number])
        names = {"site": site, "animal": f"{prefix}{number:02d}"}
        route = common if rng.random() < how.shared else _turning_points(rng, how)
        habits = int(rng.integers(2**62))
        for release in range(1, releases + 1):
            wild = np.exp((1 - release) / how.learning) if how.learning else 0.0
            seconds, path = _log(rng, _fly(rng, route, how, wild, habits), how, habits)
            day = np.datetime64("2024-05-01T09:00", "ms") + np.timedelta64(release - 1, "D")
            time = day + np.round(1000 * (600 * number + seconds)).astype("timedelta64[ms]")
            fixes.append(pd.DataFrame(names | {"release": release, "time": time} | place(path)))
        route = route if how.habit == "route" else route[[0, -1]]
        legs = np.diff(route, axis=0)
        angles = np.degrees(heading(rotate(legs[1:], -heading(legs[:-1]))))
        turns = {"order": np.arange(1, len(legs)), **place(route[1:-1])}
        truth.append(pd.DataFrame(names | turns | {"angle": angles}))
    latitude, longitude = (float(value[0]) for value in place(START[None]).values())
    tables = (pd.concat(rows, ignore_index=True) for rows in (fixes, truth))
    return Simulation(next(tables), next(tables), (latitude, longitude), goal)


def _turning_points(rng: np.random.Generator, how: Behaviour) -> np.ndarray:
    """The corners of a route (corner, 2) in the beeline's frame, with the start and the goal."""
    if how.waypoints is not None:
        return np.vstack([START, *how.waypoints, GOAL])
    count = how.turns if isinstance(how.turns, int) else rng.integers(*how.turns, endpoint=True)
    for _ in range(10_000):
        angles = np.radians(rng.uniform(*how.angles, count)) * rng.choice([-1, 1], count)
        legs = rotate(np.outer(rng.uniform(1, 3, count + 1), GOAL), np.cumsum([0, *angles]))
        beeline = legs.sum(axis=0)
        legs = rotate(legs, -heading(beeline)) / norm(beeline)
        if norm(legs).min() >= how.shortest_leg and legs[:, 0].min() > 0:
            return np.cumsum([START, *legs], axis=0)
    raise InputError(f"no route has {count} turns of {how.angles} degrees with legs that long")


def _fly(
    rng: np.random.Generator, route: np.ndarray, how: Behaviour, wild: float, habits: int
) -> np.ndarray:
    """One flight's path. ``wild`` falls from 1 on a first flight to 0 once the route is known."""
    if how.habit != "route":
        route = _turning_points(rng, how) if how.habit == "erratic" else route[[0, -1]]
    mood = np.exp(rng.normal(0, 0.25))
    corners = route.copy()
    corners[1:-1] += mood * how.scatter * _normal(rng, len(route) - 2)
    path = _finely_spaced(corners)
    along = np.linspace(0, 1, len(path))
    beeline = np.outer(along, GOAL)
    path += wild * rng.random() * (beeline - path)  # a novice has no detours by heart
    pinned = np.tanh(along / 0.05) * np.tanh((1 - along) / 0.05)
    path += mood * how.wobble * pinned[:, None] * _waves(rng, along, how.wobble_length)
    roaming = 0.1 * (how.habit == "wander") + 0.2 * wild
    roam = _waves(rng, along, 0.25) + 0.3 * _waves(rng, along, 0.06)
    path += mood * roaming * np.sin(np.pi * along)[:, None] * roam
    path = _round_corners(_finely_spaced(path))
    if how.habitual_circling:
        return np.concatenate([_circle(np.random.default_rng(habits), how.circling), path])
    return np.concatenate([_circle(rng, rng.poisson(how.circling * (1 + 3 * wild))), path])


def _circle(rng: np.random.Generator, loops: float) -> np.ndarray:
    """Loops that swell, drift and come back to the start."""
    along = np.linspace(0, 1, 200 * round(loops), endpoint=False)
    radius = rng.uniform(0.01, 0.03) * np.exp(0.3 * _waves(rng, along, 0.2)[:, 0])
    turning = rotate(GOAL, 2 * np.pi * rng.choice([-1, 1]) * round(loops) * along)
    drift = 0.015 * _normal(rng, 1) * np.sin(np.pi * along)[:, None]
    return radius[:, None] * rotate(turning - GOAL, 2 * np.pi * rng.random()) + drift


def _log(
    rng: np.random.Generator, path: np.ndarray, how: Behaviour, habits: int
) -> tuple[np.ndarray, np.ndarray]:
    """What a logger records: seconds and noisy positions, with a short wait at each end."""
    along = np.linspace(0, 1, len(path) - 1)
    habit = _waves(np.random.default_rng(habits), along, 0.25)[:, 0] - 3 * np.exp(-along / 0.15)
    pace = how.uneven * (_waves(rng, along, 0.08)[:, 0] + rng.normal(0, 0.5)) + how.profile * habit
    speed = how.speed_m_s * np.exp(np.minimum(pace, 0.6))
    steps = norm(np.diff(path, axis=0)) * how.beeline_m / speed
    rests = rng.poisson(how.rests)
    np.add.at(steps, rng.integers(len(steps), size=rests), rng.uniform(60, 300, rests))
    clock = np.cumsum([10 * how.interval_s, *steps])
    seconds = np.arange(0, clock[-1] + 10 * how.interval_s, how.interval_s)
    noise = how.noise_m / how.beeline_m * _normal(rng, len(seconds))
    return seconds, resample(path, seconds, clock) + noise


def _normal(rng: np.random.Generator, count: int) -> np.ndarray:
    return np.column_stack([rng.normal(size=count), rng.normal(size=count)])


def _waves(rng: np.random.Generator, along: np.ndarray, reach: float) -> np.ndarray:
    """A smooth random curve, with unit variance on each axis, as a sum of twelve waves."""
    phases = np.outer(along, rng.normal(0, 1 / reach, 12))
    return rotate(_normal(rng, 12), phases).sum(axis=1) / np.sqrt(12)


def _finely_spaced(path: np.ndarray) -> np.ndarray:
    return resample(path, int(distance_along(path)[-1] / _STEP) + 1)


def _round_corners(path: np.ndarray, reach: int = 15) -> np.ndarray:
    padded = np.pad(path, [(reach, reach), (0, 0)], "reflect", reflect_type="odd")
    return running_mean(padded, 2 * reach + 1)


def _degrees(
    metres: np.ndarray, goal: tuple[float, float], bearing: float
) -> dict[str, np.ndarray]:
    """Offsets from the goal (forwards, leftwards) as latitude and longitude on a sphere."""
    home = np.full(len(metres), goal[1]), np.full(len(metres), goal[0])
    longitude, latitude, _ = _EARTH.fwd(*home, bearing - np.degrees(heading(metres)), norm(metres))
    return {"latitude": latitude, "longitude": longitude}
