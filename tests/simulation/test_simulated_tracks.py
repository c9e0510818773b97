import numpy as np
import pandas as pd
import pytest

from pilotage.data.tracks import read_tracks
from pilotage.errors import InputError
from pilotage.paths.frame import to_frame
from pilotage.simulation.tracks import Behaviour, simulate_tracks


def test_a_seed_fixes_each_animal_however_many_there_are():
    few, more = (simulate_tracks(n, 2, seed=5).fixes for n in (1, 3))
    pd.testing.assert_frame_equal(few, more[: len(few)])
    assert not few.equals(simulate_tracks(1, 2, seed=6).fixes)


@pytest.mark.parametrize("goal", [(51.78, -1.32), (-40.0, 179.99)])
def test_flights_are_read_and_pass_the_planted_points(goal):
    how = Behaviour(waypoints=((0.3, 0.2), (0.7, -0.1)), scatter=0.002, wobble=0.002, rests=1)
    study = simulate_tracks(1, 3, how, goal=goal)
    tracks = read_tracks(study.fixes)
    (flights,) = tracks.all_flights()
    planted = tracks.to_plane(flights.site, study.waypoints.longitude, study.waypoints.latitude)
    assert flights.releases == (1, 2, 3)
    assert flights.length == pytest.approx(5000, rel=0.02)
    assert np.linalg.norm(to_frame(flights, planted) - how.waypoints, axis=1).max() < 0.02
    assert np.sign(study.waypoints.angle).tolist() == [-1, 1]
    for xy in flights.xy:
        assert np.linalg.norm(xy[:, None] - planted, axis=-1).min(axis=0).max() < 100


def test_learning_draws_flights_together():
    (flights,) = read_tracks(simulate_tracks(1, 16, Behaviour(learning=3)).fixes).all_flights()
    middle = flights.resample().at(np.linspace(0.2, 0.8, 20))
    assert middle[:4].std(axis=0).mean() > 2 * middle[-4:].std(axis=0).mean()


@pytest.mark.parametrize("how", [{"turns": 0}, {"habit": "erratic"}, {"habit": "wander"}])
def test_no_route_plants_no_waypoints(how):
    assert simulate_tracks(2, 1, Behaviour(**how)).waypoints.empty


def test_animals_can_share_a_route():
    planted = simulate_tracks(3, 1, Behaviour(turns=2, shared=1)).waypoints
    assert (len(planted), planted.latitude.nunique()) == (6, 2)


def test_an_impossible_route_is_refused():
    with pytest.raises(InputError, match="no route has 3 turns"):
        simulate_tracks(1, 1, Behaviour(turns=3, shortest_leg=5))
