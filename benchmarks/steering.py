"""A second simulator for benchmarks/waypoints.py, built on other lines than the package's.

An animal steers second by second towards its next turning point, with a drifting compass error
and a limited rate of turn. Positions are complex, in metres, from the start at 0 to the goal.
"""

import numpy as np
import pandas as pd

GOAL = 5000.0


def plant(rng, count):
    """Turning points to either side of the beeline, each bending the route 20 degrees or more."""
    while True:
        along = np.sort(rng.uniform(0.12, 0.88, count))
        points = along + 1j * rng.uniform(0.04, 0.2, count) * rng.choice([-1, 1], count)
        legs = np.diff([0, *points, 1])
        if legs.real.min() > 0.1 and (np.abs(np.angle(legs[1:] / legs[:-1], True)) > 20).all():
            return GOAL * points


def steer(rng, targets, compass, opening, radius, bow):
    """One flight, which opens with this many turns to the left on a circle of this radius."""
    path, heading, error = [0j], np.pi / 2 if opening else rng.uniform(-np.pi, np.pi), 0.0
    for _ in range(int(opening * 2 * np.pi * radius / 17)):
        heading += 17 / radius
        path.append(path[-1] + 17 * np.exp(1j * heading))
    for target in [*targets, GOAL]:
        while abs(target - path[-1]) > 50:
            error = 0.9 * error + np.radians(compass) * np.sqrt(0.19) * rng.normal()
            wanted = (target - path[-1]) * np.exp(1j * (error + bow - heading))
            heading += np.clip(np.angle(wanted), -0.5, 0.5)
            path.append(path[-1] + rng.uniform(13, 20) * np.exp(1j * heading))
    return np.array([*path, GOAL]) + rng.normal(0, 4, (len(path) + 1, 2)) @ [1, 1j]


def simulate_steering(
    animals, seed, turns=(1, 5), miss=40, compass=10, opening=0, radius=120, bow=0, strays=0
):
    """Planar fixes of five flights an animal, and each animal's turning points.

    ``miss`` (metres) is the scatter at a turning point, ``compass`` (degrees) the drifting error
    and ``bow`` (degrees) one that lasts a whole flight. ``strays`` flights follow other points.
    """
    fixes, truth = [], {}
    for number in range(animals):
        rng = np.random.default_rng([seed, number])
        route = plant(rng, rng.integers(*turns, endpoint=True))
        truth[f"a{number}"] = route if strays < 5 else route[:0]
        for release, order in enumerate(rng.permutation(5), 1):
            targets = plant(rng, len(route)) if order < strays else route
            targets = targets + rng.normal(0, miss, (len(targets), 2)) @ [1, 1j]
            lasting = np.radians(np.clip(rng.normal(0, bow), -50, 50))
            path = steer(rng, targets, compass, opening, radius, lasting)
            columns = {"time": np.arange(len(path)), "x": path.real, "y": path.imag}
            fixes.append(pd.DataFrame({"animal": f"a{number}", "release": release} | columns))
    return pd.concat(fixes, ignore_index=True), truth
