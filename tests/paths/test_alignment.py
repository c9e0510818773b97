import numpy as np
from scipy.spatial.distance import cdist

from pilotage.paths.alignment import align
from pilotage.paths.frame import GOAL, START, evenly_spaced
from pilotage.paths.resampling import resample
from pilotage.paths.vectors import norm

DOG_LEG = np.array([START, (0.4, 0.2), GOAL])


def test_the_mean_keeps_its_corner_though_flights_begin_apart_and_one_strays():
    route = evenly_spaced(DOG_LEG)
    stray = evenly_spaced(np.array([START, (0.5, -0.3), GOAL]))
    aligned = align([route, route[10:], route[25:], route[:-15], stray])
    assert aligned.weights[-1] < 0.02
    assert cdist(aligned.mean, resample(DOG_LEG, 2000)).min(axis=1).max() < 0.015
    assert norm(aligned.mean - DOG_LEG[1]).min() < 0.02
