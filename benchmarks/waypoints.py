"""False routes, and the recall and precision of waypoints, on simulated logger data.

    python benchmarks/waypoints.py [--animals 100] [--seed 1] [--method METHOD] [CASE ...]

Every case goes through `read_tracks`. A waypoint is right if it lies within 5% of the beeline's
length of a planted turning point, each of which counts once. Terminal picks are set aside, and an
animal that is denied its route loses all its waypoints.
"""

import argparse
import zlib
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from steering import simulate_steering

from pilotage.analyses.habit import find_habit
from pilotage.analyses.route_bits import route_bits
from pilotage.analyses.waypoints.turns import find_turns
from pilotage.data.tracks import read_tracks
from pilotage.settings import resolve
from pilotage.simulation.tracks import Behaviour, simulate_tracks

METHODS = {
    "default": {},  # the verdict and the places alone, which takes a fifth of the time
    "full": {},  # the same through find_habit, with stability
    "information": {"waypoint_method": "information"},
    "published": {"published": True},
}


def legs(animals, seed, releases=5, judged=5, **behaviour):
    study = simulate_tracks(animals, releases, Behaviour(**behaviour), seed=seed)
    tracks = read_tracks(study.fixes)
    for flights in tracks.all_flights():
        planted = study.waypoints[study.waypoints.animal == flights.animal]
        truth = tracks.to_plane(flights.site, planted.longitude, planted.latitude)
        yield flights[-judged:], truth @ [1, 1j]


def steering(animals, seed, **options):
    fixes, truth = simulate_steering(animals, seed, **options)
    for flights in read_tracks(fixes).all_flights():
        yield flights, truth[flights.animal]


STILL = {"circling": 0, "rests": 0, "profile": 0, "scatter": 0.002, "wobble": 0.001}
WALK = {"beeline_m": 200, "speed_m_s": 1.2, "noise_m": 1.5, "rests": 0.5}
NO_ROUTE = {
    "straight": partial(legs, turns=0),
    "speed-profile": partial(legs, turns=0, profile=0.5, uneven=0.05, circling=0),
    "straight-exact": partial(legs, turns=0, **STILL),
    "circling-habit": partial(legs, turns=0, circling=2, habitual_circling=True, rests=1),
    "straight-walk": partial(legs, turns=0, **WALK),
    "straight-20": partial(legs, turns=0, releases=20, judged=20),
    "erratic": partial(legs, habit="erratic"),
    "erratic-one-turn": partial(legs, habit="erratic", turns=1),
    "erratic-20": partial(legs, habit="erratic", releases=20, judged=20),
    "wander": partial(legs, habit="wander"),
    "wander-learning": partial(legs, habit="wander", learning=3),
    "straight-sparse": partial(legs, turns=0, beeline_m=20_000, interval_s=30, noise_m=20),
    "steer-straight": partial(steering, turns=(0, 0)),
    "steer-hook": partial(steering, turns=(0, 0), opening=0.5, radius=150),
    "steer-circles": partial(steering, turns=(0, 0), opening=2.6, radius=250, compass=3),
    "steer-bow": partial(steering, turns=(0, 0), bow=15, compass=2),
    "steer-erratic": partial(steering, strays=5),
}
PLANTED = {
    "typical": legs,
    "one-turn": partial(legs, turns=1),
    "six-turns": partial(legs, turns=6, shortest_leg=0.12),
    "close": partial(legs, turns=(4, 6), shortest_leg=0.08, angles=(45, 90)),
    "gentle": partial(legs, angles=(20, 35)),
    "sharp": partial(legs, turns=(1, 3), angles=(80, 125)),
    "near-ends": partial(legs, waypoints=((0.1, 0.06), (0.5, -0.05), (0.9, 0.06)), circling=2),
    "exact": partial(legs, **STILL),
    "wide-scatter": partial(legs, scatter=0.025),
    "wobbly": partial(legs, wobble=0.018),
    "restless": partial(legs, circling=4, rests=2, profile=0.4, uneven=0.3),
    "learning": partial(legs, releases=20, learning=4),
    "walk": partial(legs, **WALK),
    "sparse-100km": partial(legs, beeline_m=100_000, interval_s=120),
    "three-flights": partial(legs, releases=3),
    "twenty-flights": partial(legs, releases=20, judged=20),
    "steer": steering,
    "steer-circling": partial(steering, opening=2.3, radius=180),
    "steer-sloppy": partial(steering, miss=80, compass=25),
    "steer-bowed": partial(steering, bow=6, opening=1, radius=100),
    "steer-six": partial(steering, turns=(6, 6), miss=60),
    "steer-one-stray": partial(steering, strays=1),
}


def judge(flights, method):
    """Whether the animal has a route, and its interior waypoints."""
    settings = resolve(**METHODS[method])
    if method == "default":
        has_route = route_bits(flights, settings).bits > settings.route_threshold
        found = find_turns(flights, settings).table if has_route else None
    else:
        results = find_habit(flights, settings).results
        has_route = results["summary"].has_route.item()
        found = results["waypoints"].to_dataframe()
    if found is None:
        return False, pd.DataFrame(columns=["x", "y", "uncertainty_m", "stability"], dtype=float)
    return has_route, found[~found.terminal]


def score(animals, method):
    rows, picks = [], []
    for flights, truth in animals:
        has_route, found = judge(flights, method)
        misses = np.abs((found.x + 1j * found.y).to_numpy()[:, None] - truth) / flights.length
        ours, theirs = linear_sum_assignment(np.where(misses < 0.05, misses, 1))
        miss = np.full(len(found), np.inf)
        miss[ours] = misses[ours, theirs]
        picks.append(found.assign(right=miss < 0.05, z=miss * flights.length / found.uncertainty_m))
        rows.append((has_route, len(found), len(truth)))
    (has_route, found, planted), picks = np.array(rows).T, pd.concat(picks)
    text = f"{len(rows):4} animals  has_route {has_route.mean():4.0%}"
    if not planted.any():
        return text + f"  with interior waypoints {np.mean(found > 0):4.0%}"
    right = picks[picks.right]
    text += f"  recall {len(right) / planted.sum():6.1%}  precision {picks.right.mean():6.1%}"
    text += f"  median count {np.median(found):g} of {np.median(planted):g}"
    text += f"  within 2 uncertainties {np.mean(right.z < 2):4.0%}"
    if method != "default":
        wrong = picks.stability[~picks.right].mean()
        text += f"  stability {right.stability.mean():.2f} if right, {wrong:.2f} if wrong"
    return text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--animals", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--method", choices=METHODS, default="default")
    given, cases = parser.parse_args(), NO_ROUTE | PLANTED
    for name in given.cases or cases:
        animals = cases[name](given.animals, zlib.crc32(f"{name} {given.seed}".encode()))
        print(f"{name:17}", score(animals, given.method), flush=True)
