import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from pilotage.analyses.waypoints import straight_legs
from pilotage.analyses.waypoints.straight_legs import Legs, unroll
from pilotage.paths.frame import GOAL, START
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import heading, rotate
from tests import oracle

DEVIATION = (0.005, 0.1, 0.0005)


def path_of(*corners):
    return resample(np.array([START, *corners, GOAL]), 100)


def test_the_bayes_factor_is_a_dense_average_over_places_and_widths():
    path = path_of((0.4, 0.03))
    s, z = distance_along(path), unroll(path)
    plain = oracle.k(s, s, DEVIATION[0], DEVIATION[1] * s[-1]) + oracle.k(
        s, s, *straight_legs.MEANDER
    )
    plain += (DEVIATION[2] ** 2 + straight_legs.ROUGHNESS**2) * np.eye(100) + 1 + 4 * np.outer(s, s)

    def evidence(covariance):
        white = np.linalg.solve(factor := np.linalg.cholesky(covariance), z)
        return multivariate_normal.logpdf(white, np.zeros(100)) - np.log(factor.diagonal()).sum()

    terms = []
    for width, prior in zip(straight_legs.WIDTHS, straight_legs.WIDTH_PRIOR, strict=True):
        for place in s:
            u = (s - place) / width
            ramp = straight_legs.ANGLE * width * (u * norm.cdf(u) + norm.pdf(u))
            terms.append(np.log(prior / 100) + evidence(plain + np.outer(ramp, ramp)))
    (turn,), _ = Legs(path, DEVIATION).search()
    assert turn.log_bf == pytest.approx(np.logaddexp.reduce(terms) - evidence(plain), abs=1e-5)


def test_turns_have_their_places_and_signed_angles():
    corners = np.array([START, (0.2, 0.15), (0.5, -0.1), (0.6, -0.1), GOAL])
    turns, rejected = Legs(path_of(*corners[1:-1]), DEVIATION).search(more=2)
    angles = np.diff(heading(np.diff(corners, axis=0)))
    assert [turn.s for turn in turns] == pytest.approx(distance_along(corners)[1:-1], abs=0.015)
    assert [turn.angle for turn in turns] == pytest.approx(angles, abs=0.08)
    assert [turn.log_bf < 0 for turn in rejected] == [True, True]


def test_a_straight_path_has_no_turn():
    assert Legs(path_of(), DEVIATION).search() == ([], [])


def test_a_long_bend_is_one_turn_with_an_extent():
    s = np.linspace(0, 1, 100)
    path = np.cumsum(rotate(GOAL, -1.6 * np.clip((s - 0.5) / 0.3, -0.5, 0.5)), axis=0) / 100
    (turn,), _ = Legs(path, DEVIATION).search()
    assert (turn.s, turn.angle) == pytest.approx((0.5, -1.6), abs=0.05)
    assert 0.25 < turn.extent < 0.45
