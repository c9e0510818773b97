"""The real files, as they are."""

import numpy as np
import pytest

from pilotage.data.tracks import read_tracks

LOFT = (51.782872, -1.317333)


@pytest.mark.parametrize(
    ("name", "pattern", "start", "animals", "lost"),
    [
        (
            "bladon",
            "{site}_{animal}_{release}",
            (51.822671, -1.353432),
            4,
            [("brc", 1), ("brc", 5)],
        ),
        ("stonesfield", "{group}_{animal}_{site}_{release}", (51.858257, -1.406337), 26, []),
    ],
)
def test_pigeons(shared, name, pattern, start, animals, lost):
    tracks = read_tracks(shared / "data" / name, pattern=pattern)
    journeys = tracks.journeys.set_index("source")
    excluded = journeys[journeys["status"] == "excluded"]
    assert list(zip(excluded["animal"], excluded["release"], strict=True)) == lost
    assert len(tracks.all_flights()) == animals
    for flights in tracks.all_flights():
        for end, place, fix in ((flights.start, start, 0), (flights.goal, LOFT, -1)):
            assert np.hypot(*(tracks.to_plane(flights.site, *place[::-1]) - end)) < 20
            assert max(np.hypot(*(xy[fix] - end)) for xy in flights.xy) < 0.02 * flights.length
        assert all((np.diff(t) > 0).all() for t in flights.t)

    unaided = read_tracks(shared / "data" / name).journeys.set_index("source").loc[journeys.index]
    assert unaided[["release", "length_m"]].equals(journeys[["release", "length_m"]])
    assert all(map(str.endswith, unaided["animal"], journeys["animal"]))


def test_walks_there_and_back_are_two_sites(shared):
    tracks = read_tracks(shared / "data/formats/walks-there-and-back.gpx")
    assert [flights.releases for flights in tracks.all_flights()] == [(1, 2, 3, 4, 5)] * 2


@pytest.mark.parametrize(
    ("name", "start", "goal", "rows", "usable"),
    [
        ("ecotone.csv", "72.943,-76.09", "73.18,-74.85", 353, 1),
        ("technosmart.txt", "62.95,-82.015", "62.958,-82.83", 877, 3),
        ("movebank-bats.csv", "41.215,-6.69", "41.33,-7.07", 9873, 5),
        ("movebank-oystercatchers.csv.gz", "52.9718,6.5377", "52.9732,6.5379", 5263, 5),
    ],
)
def test_continuous_tracks_need_a_start_and_a_goal(shared, name, start, goal, rows, usable):
    with pytest.raises(ValueError, match="give --start and --goal"):
        read_tracks(shared / "data/formats" / name)
    journeys = read_tracks(shared / "data/formats" / name, start=start, goal=goal).journeys
    assert journeys["n_read"].sum() == rows
    assert (journeys["status"] == "ok").sum() >= usable
