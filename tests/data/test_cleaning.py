"""Trimming keeps the flight, drops the rest, and counts every fix."""

import numpy as np
import pandas as pd
import pytest

from pilotage.data.tracks import Tracks, read_tracks
from tests.data.spellings import HOME, assert_same_flights, flight, logged, path, stay

START = (-2000.0, 3000.0)


def planar(xy, tick=1.0):
    return pd.DataFrame({"t": np.arange(len(xy)) * tick, "x": xy[:, 0], "y": xy[:, 1]})


def a_day_out(scale=1.0, jitter=2.0):
    """Wait 300, fly 120, rest 600, fly 120, sit at home 2,000."""
    way = path()
    parts = [stay(way[0], 300, jitter), way[:120], stay(way[119], 600, jitter), way[120:]]
    return np.vstack([*parts, stay(way[-1], 2000, jitter)]) * scale


@pytest.mark.parametrize(("scale", "tick"), [(1, 1), (1e-3, 0.04), (1e-3, 1), (1e3, 1800)])
@pytest.mark.parametrize("jitter", [0, 0.5, 4])
def test_waiting_rests_and_time_at_home_go_at_any_scale(scale, tick, jitter):
    tracks = read_tracks(planar(a_day_out(scale, jitter), tick))
    row = tracks.journeys.iloc[0]
    assert row.n_fixes == pytest.approx(240, abs=6)
    counts = row.dropped_waiting, row.dropped_rest, row.dropped_after_arrival
    assert counts == pytest.approx((300, 600, 2000), abs=6)
    assert row.length_m / scale == pytest.approx(np.hypot(*np.diff(path().T)).sum(), rel=0.015)
    assert (row.duration_s / tick, row.moving_s / tick) == pytest.approx((840, 240), abs=7)
    (flights,) = tracks.all_flights()
    assert flights.at(np.array([0.5]))[0, 0] / scale == pytest.approx(path()[120], abs=60)


def test_every_fix_is_counted_once():
    table = logged(a_day_out())
    table.loc[350, "latitude"] += 0.1
    table.loc[360, ["latitude", "longitude"]] = 0
    table.loc[370, "timestamp"] = pd.NaT
    table["visible"] = table.index != 380
    tracks = read_tracks(pd.concat([table, table[390:393]]))
    row = tracks.journeys.iloc[0]
    causes = ["spike", "no_position", "no_time", "flagged", "repeated"]
    assert [row[f"dropped_{cause}"] for cause in causes] == [1, 1, 1, 1, 3]
    assert row.n_fixes + row.filter(like="dropped_").sum() == row.n_read == len(table) + 3
    assert tracks.fixes["fate"].value_counts()["kept"] == row.n_fixes


def test_circling_at_the_start_and_a_detour_stay():
    turn = np.linspace(0, 6 * np.pi, 60)
    circles = START + 45 * np.column_stack([np.cos(turn) - 1, np.sin(turn)])
    away = path(1, 200, START, (-4000, 5000))
    xy = np.vstack([stay(START, 100), circles, away, path(2, 420, away[-1])[1:]])
    row = read_tracks(logged(xy)).journeys.iloc[0]
    assert row.n_fixes == pytest.approx(len(xy) - 100, abs=3)


def test_the_drive_to_the_release_site_is_not_part_of_the_journey():
    xy = np.vstack([path(5, 200, (0, 0), START), stay(START, 200), path()])
    start = logged(np.array([START])).iloc[0]
    row = read_tracks(logged(xy), start=(start.latitude, start.longitude)).journeys.iloc[0]
    assert row.n_fixes == pytest.approx(240, abs=3)


@pytest.mark.parametrize("rows", [[0], [0, 1, 2], [1], [100], [100, 101], [50, 52, 54], [239]])
@pytest.mark.parametrize("degrees", [0.003, 20])
@pytest.mark.parametrize("columns", [None, "time="])
def test_wild_fixes_are_as_if_they_had_never_been(rows, degrees, columns):
    table = flight()
    wild = table.copy()
    wild.loc[rows, "longitude"] += degrees
    tracks = read_tracks(wild, columns=columns)
    assert tracks.journeys["dropped_spike"].item() == len(rows)
    (got,), (wanted,) = tracks.all_flights(), read_tracks(table.drop(rows)).all_flights()
    np.testing.assert_allclose(got.xy[0], wanted.xy[0])


@pytest.mark.parametrize("stale", [HOME, (48.0, 2.0)])
def test_a_minute_of_yesterdays_position_is_not_the_start(stale):
    table = logged(np.vstack([stay(START, 60), path()]))
    table.loc[:59, ["latitude", "longitude"]] = stale
    assert_same_flights(read_tracks(table), read_tracks(table[60:]))


def test_many_spikes_do_not_set_the_pace():
    table, rng = logged(a_day_out()), np.random.default_rng(0)
    wild = rng.random(len(table)) < 0.05
    spiked = table.assign(latitude=table.latitude + wild * rng.normal(0, 1, len(table)))
    assert_same_flights(read_tracks(spiked), read_tracks(table[~wild]))


def test_a_receiver_that_catches_up_loses_no_fix():
    xy = np.delete(path(), [*range(20, 26), *range(50, 56)], axis=0)
    assert read_tracks(logged(xy)).journeys["n_fixes"].item() == len(xy)


def test_a_cold_receivers_first_date_does_not_date_the_journey():
    table = flight()
    table.loc[0, "timestamp"] = pd.Timestamp("1980-01-06")
    row = read_tracks(table).journeys.iloc[0]
    assert (row.start_time, row.dropped_no_time) == (table.timestamp[1], 1)


def test_of_two_fixes_at_one_time_the_one_in_line_stays():
    table = flight()
    echo = table[100:101].assign(latitude=table.latitude[100] + 2e-4)
    assert_same_flights(read_tracks(pd.concat([echo, table])), read_tracks(table))


def test_a_rest_with_the_logger_asleep_takes_no_moving_time():
    table = flight()
    table.loc[120:, "timestamp"] += pd.Timedelta(minutes=47)
    row = read_tracks(table).journeys.iloc[0]
    assert (row.duration_s, row.moving_s) == pytest.approx((239 + 47 * 60, 239), abs=2)


def test_a_journey_that_never_arrives_is_excluded_and_the_others_keep_their_numbers():
    tables = [flight(n, n) for n in range(5)]
    tables[0], tables[2] = tables[0][:150], tables[2][:200]
    tracks = read_tracks(tables)
    assert tracks.flights("animal").releases == (2, 4, 5)
    assert tracks.journeys["reason"][[0, 2]].str.startswith("never arrives").all()
    assert tracks.journeys["dropped_excluded"].tolist() == [150, 0, 200, 0, 0]


def test_a_journey_with_most_of_its_way_missing_is_excluded():
    tracks = read_tracks([flight(), flight(1, 1).drop(range(30, 200))])
    assert "no fixes for" in tracks.journeys["reason"][1]


def test_thresholds_can_be_set():
    short = [flight(), flight(1, 1), flight(2, 2)[:210]]
    assert len(read_tracks(short).flights("animal")) == 2
    assert len(read_tracks(short, arrival_radius=600).flights("animal")) == 3
    assert read_tracks(logged(a_day_out()), rest_radius=0).journeys["dropped_rest"].item() == 0
    wild = flight()
    wild.loc[100, "latitude"] += 0.003
    assert read_tracks(wild, max_speed=500).journeys["dropped_spike"].item() == 0


def test_a_later_release_changes_nothing_before_it():
    tables = [logged(path(n) + stay((0, 0), 1, 15, n), f"2021-05-{n + 1}") for n in range(6)]
    before, after = (read_tracks(tables[:n]).flights("animal") for n in (3, 6))
    assert before.start.tobytes() == after.start.tobytes()
    for own, other in zip(before.xy + before.t, after[:3].xy + after[:3].t, strict=True):
        assert own.tobytes() == other.tobytes()


def test_without_times_the_index_is_the_number_of_the_fix():
    tracks = read_tracks(flight().drop(columns="timestamp"))
    np.testing.assert_allclose(tracks.all_flights()[0].t[0], np.linspace(0, 1, 240))
    assert tracks.journeys["duration_s"].isna().all()


def test_a_nest_at_the_origin_is_a_place_but_far_from_a_grid_it_is_no_fix():
    ant = read_tracks(planar(path() / 1000))
    assert ant.planar and ant.journeys["n_fixes"].item() == 240
    on_a_grid = path() + np.array([450_000, 5_700_000])
    on_a_grid[100:150] = 0
    assert read_tracks(planar(on_a_grid)).journeys["dropped_no_position"].item() == 50


def test_tracks_are_rebuilt_from_their_saved_tables(tmp_path):
    tracks = read_tracks([flight(), flight(1, 1), flight(2, 2)[:99]])
    names = ["journeys", "fixes", "sites", "problems", "inputs"]
    for name in names:
        getattr(tracks, name).to_parquet(tmp_path / name)
    again = Tracks(*(pd.read_parquet(tmp_path / name) for name in names))
    assert_same_flights(again, tracks, metres=0)
    assert "2 usable journeys of 3" in repr(again)
    goal = again.coordinates("site1", again.flights("animal").goal)
    assert (goal["latitude"], goal["longitude"]) == pytest.approx(HOME)


def test_the_longest_gap_is_a_setting():
    table = logged(np.delete(path(), slice(80, 160), axis=0))
    tables = [table.assign(timestamp=logged(path()).timestamp.drop(range(80, 160)).to_numpy())]
    assert read_tracks(tables).journeys["status"].item() == "ok"
    with pytest.raises(ValueError, match="no fixes for"):
        read_tracks(tables, cutting={"longest_gap_share": 0.2})


def test_the_zigzag_of_sparse_fixes_is_not_taken_for_jitter():
    xy = (
        path(fixes=60) + np.outer(np.resize([0, 1], 60), [300, 200]) * (np.arange(60) < 50)[:, None]
    )
    tracks = read_tracks(logged(xy, tick=300), max_speed=9)
    (kept,) = tracks.flights("animal").xy
    flown = np.hypot(*np.diff(kept, axis=0).T).sum()
    assert len(kept) > 50 and tracks.journeys["length_m"].item() == pytest.approx(flown)
