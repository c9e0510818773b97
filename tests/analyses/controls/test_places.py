"""The controls that ask where: own route, fidelity, shared waypoints and features."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely

from benchmarks.controls import TURNS, pinch
from pilotage.analyses.controls.features import features, landscape
from pilotage.analyses.controls.fidelity import fidelity
from pilotage.analyses.controls.own_route import own_route
from pilotage.analyses.controls.placement import courses
from pilotage.analyses.controls.shared_waypoints import shared_waypoints
from pilotage.errors import InputError
from pilotage.paths.frame import to_plane
from pilotage.settings import Settings
from pilotage.study.control_registry import worded

SETTINGS = Settings()


@pytest.fixture(scope="module")
def individuals(simulated):
    return simulated((8, {}))


@pytest.fixture(scope="module")
def followers(simulated):
    sloppy = {"waypoints": TURNS, "scatter": 0.04, "wobble": 0.03}
    return simulated((16, {"waypoints": TURNS}), (16, sloppy))


@pytest.fixture
def mapped(tmp_path):
    def write(findings, shapes, **options):
        def degrees(xy):
            return np.column_stack(list(findings.tracks.coordinates("heath", xy).values()))

        members = [
            {"type": "Feature", "properties": {"kind": kind}}
            | {"geometry": shapely.transform(shape, degrees).__geo_interface__}
            for kind, shape in shapes.items()
        ]
        path = tmp_path / "map.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": members}))
        return Settings(features=path, **options)

    return write


def test_own_routes_are_recognised_even_with_unequal_numbers_of_journeys(individuals):
    ragged = [flights[i % 4 :] for i, flights in enumerate(individuals.flights)]
    control = own_route(replace(individuals, flights=ragged), SETTINGS)
    found = control.table.iloc[0]
    assert control.verdict == "yes"
    assert 50 < found["lower"] < 95 < found["estimate"]
    assert found["chance"] == pytest.approx(50, abs=1)


def test_a_difference_in_precision_is_no_route_of_ones_own(followers):
    control = own_route(followers, SETTINGS)
    assert control.verdict == "unclear"
    assert control.table["lower"][0] < 50 < control.table["upper"][0]


def test_one_animal_is_too_few_for_anything(individuals):
    alone = replace(individuals, flights=individuals.flights[:1])
    for control in (own_route, fidelity, shared_waypoints):
        found = control(alone, SETTINGS)
        assert found.verdict == "too few"
        assert "nan" not in worded(control.__name__, found, SETTINGS).answer


def test_fidelity_finds_a_narrowing_but_not_the_pinned_ends(simulated):
    wanderers = simulated((20, {"habit": "wander"}))
    assert fidelity(wanderers, SETTINGS).verdict == "unclear"
    pinched = [pinch(pinch(flights)) for flights in wanderers.flights]
    control = fidelity(replace(wanderers, flights=pinched), SETTINGS)
    assert control.verdict == "yes"
    assert control.table["comparison"].iloc[-1].startswith(("40-50%", "50-60%"))


def test_slid_waypoints_stay_on_the_animals_route_and_away_from_its_ends(individuals):
    flights, table = individuals.flights[0], individuals.waypoints
    ends = table.iloc[[0, 0]].assign(terminal=[True, False])
    ends[["x", "y"]] = [table.iloc[1][["x", "y"]], flights.goal]
    course = courses(replace(individuals, waypoints=pd.concat([table, ends])), SETTINGS)[0]
    corners = table.query("animal == @flights.animal")[["x", "y"]].to_numpy()
    assert np.abs(course.places[course.at] - corners).max() < 0.03 * flights.length
    route = shapely.linestrings([flights.start, *corners, flights.goal])
    assert shapely.distance(shapely.points(course.places), route).max() < 0.03 * flights.length
    for end in (flights.start, flights.goal):
        assert np.hypot(*(course.places - end).T).min() > 0.05 * flights.length


def test_sharing_a_route_is_not_sharing_waypoints(followers):
    few, rng = replace(followers, flights=followers.flights[:6]), np.random.default_rng(0)
    assert shared_waypoints(few, SETTINGS).verdict == "yes"
    routes, verdicts = courses(few, SETTINGS), []
    for _ in range(40):
        xy = np.vstack([rng.choice(course.places, 2) for course in routes])
        anywhere = few.waypoints.iloc[:12].assign(x=xy[:, 0], y=xy[:, 1])
        verdicts.append(shared_waypoints(replace(few, waypoints=anywhere), SETTINGS).verdict)
    assert verdicts.count("yes") <= 5


def test_the_kind_of_feature_at_the_turns_is_singled_out(individuals, mapped):
    flights, turns = individuals.flights[0], individuals.waypoints[["x", "y"]].to_numpy()
    road = shapely.linestrings(to_plane(flights, np.array([(0, -0.6), (1, -0.6)])))
    woods = shapely.multipoints(turns).buffer(30)
    control = features(individuals, mapped(individuals, {"road": road, "wood": woods}))
    table = control.table.set_index("comparison")
    assert control.verdict == "yes"
    assert table["p_adjusted"]["polygons"] < 0.05 < table["p_adjusted"]["lines"]
    each = dict(list(control.details.groupby("features")["distance_m"]))
    assert (each["polygons"] == 0).all()
    np.testing.assert_allclose(each["lines"], shapely.distance(shapely.points(turns), road), atol=2)
    by_kind = mapped(individuals, {"road": road, "wood": woods}, features_by="kind")
    assert "kind = wood" in worded("features", features(individuals, by_kind), by_kind).answer


def test_animals_that_share_waypoints_are_one_coincidence(followers, mapped):
    few, verdicts = replace(followers, flights=followers.flights[:6]), []
    rng = np.random.default_rng(1)
    for _ in range(40):
        anywhere = np.c_[rng.uniform(0, 1, 30), rng.uniform(-0.3, 0.3, 30)]
        points = shapely.multipoints(to_plane(few.flights[0], anywhere))
        verdicts.append(features(few, mapped(few, {"tree": points})).verdict)
    assert verdicts.count("yes") <= 5


def test_features_that_cannot_be_meant_are_refused(individuals, mapped):
    tracks, far = individuals.tracks, {"": shapely.Point(1e6, 0)}
    with pytest.raises(InputError, match="longitude, latitude"):
        landscape(tracks, mapped(individuals, far))
    with pytest.raises(InputError, match=r"they have \['kind'\]"):
        landscape(tracks, mapped(individuals, far, features_by="type"))
    with pytest.raises(InputError, match="give features too"):
        landscape(tracks, Settings(features_by="kind"))
