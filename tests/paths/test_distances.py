import numpy as np
import pytest
import shapely

from pilotage.paths.distances import distances, nearest_neighbour


def test_nearest_neighbour_is_the_distance_to_the_path_not_to_its_fixes():
    flight, other = np.array([[0, 0], [1000.0, 100]]), np.array([[-5000, 0], [5000, 0]])
    assert nearest_neighbour([flight], [other]).item() == pytest.approx(50)


def test_distances_are_those_of_shapely():
    flights = list(np.random.default_rng(0).normal([15, 0], 3, (3, 300, 2)).cumsum(axis=1))
    lines, shares = shapely.linestrings(flights), (np.arange(200) + 0.5) / 200
    marks = shapely.line_interpolate_point(lines[:, None], shares, normalized=True)
    expected = shapely.distance(marks[:, None], lines[:, None]).mean(axis=-1)
    np.testing.assert_allclose(nearest_neighbour(flights, flights), expected, atol=1e-9)
    np.testing.assert_allclose(distances(flights, 4500), expected, atol=4500 / 1999)
