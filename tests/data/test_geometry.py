import numpy as np
import pytest
from pyproj import Proj

from pilotage.data.geometry import Plane, to_degrees, to_points


@pytest.mark.parametrize("centre", [(-1.3, 51.8), (179.99, -17), (0, 0), (15, 78), (40, -89.99)])
@pytest.mark.parametrize(("metres", "error"), [(1e4, 2e-5), (1e6, 2e-3)])
def test_the_plane_agrees_with_the_geodesic_projection_and_inverts(centre, metres, error):
    angle = np.linspace(0, 2 * np.pi, 24)
    xy = metres * np.array([np.cos(angle), np.sin(angle)])
    degrees = Proj(proj="aeqd", lon_0=centre[0], lat_0=centre[1], ellps="WGS84")(*xy, inverse=True)
    plane = Plane(*centre)
    projected = plane.project(to_points(*degrees))
    np.testing.assert_allclose(projected, xy, atol=error * metres)
    np.testing.assert_allclose(to_degrees(plane.restore(projected)), degrees, atol=1e-8)
