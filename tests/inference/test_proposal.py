import numpy as np

from pilotage.inference.proposal import Mixture


def test_a_weight_that_rounds_to_just_over_one_can_be_drawn_from():
    mixture = Mixture(np.array([1 + 2e-16]), np.zeros((1, 2)), np.eye(2)[None])
    assert mixture.draw(np.random.default_rng(0), 5).shape == (5, 2)
