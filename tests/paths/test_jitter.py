import numpy as np
import pytest

from pilotage.paths.jitter import distance_flown, jitter


@pytest.mark.parametrize("speed", [0.5, 15])
def test_the_jitter_and_length_of_a_noisy_line_are_found_at_any_speed(speed):
    line = np.outer(np.arange(4000), [0.6, 0.8]) * speed
    xy = np.random.default_rng(0).normal(line, 2)
    assert jitter(xy) == pytest.approx(2, rel=0.05)
    assert distance_flown(xy)[-1] == pytest.approx(4000 * speed, rel=0.06)


def test_two_fixes_show_no_jitter():
    xy = np.array([[0.0, 0.0], [3.0, 4.0]])
    assert jitter(xy) == 0
    assert distance_flown(xy).tolist() == [0, 5]
