import numpy as np
import pytest
from pyproj import Geod

from pilotage.data.geometry import Plane


@pytest.mark.parametrize("centre", [(-1.3, 51.8), (179.99, -17), (0, 0), (15, 78), (40, -89.99)])
@pytest.mark.parametrize(("metres", "error"), [(1, 1e-7), (1e4, 5e-6), (9e4, 5e-5), (5e6, 1e-9)])
def test_the_plane_keeps_bearings_and_distances_from_the_goal_and_inverts(centre, metres, error):
    bearing = np.linspace(0, 360, 24)
    degrees = Geod(ellps="WGS84").fwd(*np.tile(centre, (24, 1)).T, bearing, np.full(24, metres))[:2]
    plane = Plane((degrees[1][0], degrees[0][0]), centre[::-1])
    xy = metres * np.column_stack([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
    projected = plane.project(*degrees)
    np.testing.assert_allclose(projected, xy, atol=error * metres)
    np.testing.assert_allclose(plane.restore(projected), degrees, atol=1e-8)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 1)])
def test_the_plane_keeps_the_shape_of_its_input(shape):
    plane = Plane((1, 1), (1, 1.1))
    projected = plane.project(np.ones(shape), np.ones(shape))
    assert (projected.shape, plane.restore(projected)[0].shape) == ((*shape, 2), shape)
