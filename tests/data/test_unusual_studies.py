"""Studies unlike the pigeons', and incomplete tracks that could shift the order of releases."""

import numpy as np
import pandas as pd
import pytest

from pilotage import InputError, read_tracks

HOME = (3000, 4000)


def trip(seed, start=HOME, speed=18, tick=1, wait=60, noise=2, bend=0.1, part=(0, 1), began=None):
    """A bowed path to the origin with a wait at each end, or the part of it that was logged."""
    rng = np.random.default_rng(seed)
    duration = np.hypot(*start) / speed
    first = part[0] * duration if part[0] else -wait
    last = part[1] * duration if part[1] < 1 else duration + wait
    seconds = np.arange(first, last, tick)
    share = np.clip(seconds / duration, 0, 1)
    xy = np.outer(1 - share, start) + np.outer(np.sin(np.pi * share), [-start[1], start[0]]) * bend
    x, y = (xy + rng.normal(0, noise, xy.shape)).T
    began = pd.Timestamp(began or pd.Timestamp("2021-05-13 10:00") + pd.Timedelta(days=30 * seed))
    time = began + pd.to_timedelta(np.round(seconds - first), unit="s")
    return pd.DataFrame({"time": time, "easting": x, "northing": y})


def study(*changes, **common):
    return read_tracks([trip(n, **common | change) for n, change in enumerate(changes)])


def write(folder, tracks):
    for name, track in tracks.items():
        (folder / name).parent.mkdir(exist_ok=True)
        track.to_csv(folder / name, index=False)
    return folder


def usable(tracks):
    return tracks.journeys.query("status == 'ok'")["release"].tolist()


@pytest.mark.parametrize(
    ("changes", "releases"),
    [
        ([{"part": (0, 0.5)}] * 3 + [{}] * 2, [4, 5]),
        ([{"part": (0.3, 1)}, {"part": (0.5, 1)}, {}], [3]),
        ([{}, {"part": (0.5, 1), "bend": 0.7}, {}, {}], [1, 3, 4]),
        ([{}, {"part": (0.3, 0.7)}, {}, {}], [1, 3, 4]),
    ],
)
def test_incomplete_tracks_found_no_site_and_keep_their_numbers(changes, releases):
    tracks = study(*changes)
    assert tracks.sites["beeline_m"].tolist() == pytest.approx([5000], abs=20)
    assert usable(tracks) == releases


@pytest.mark.parametrize(
    ("parts", "whole", "wait"),
    [
        ([(0, 0.95)] * 3, 2, 60),
        ([(0, 0.94), (0, 0.97)], 1, 60),
        ([(0, 0.94), (0, 0.95), (0, 0.97)], 4, 0),
        ([(0.05, 1)] * 3, 2, 60),
    ],
)
def test_early_tracks_that_fall_just_short_do_not_shorten_the_site(parts, whole, wait):
    tracks = study(*[{"part": part} for part in parts], *[{}] * whole, wait=wait)
    assert tracks.sites["beeline_m"].tolist() == pytest.approx([5000], abs=20)
    assert len(usable(tracks)) == len(parts) + whole


def test_a_logger_carried_on_past_the_goal_does_not_move_it():
    tracks = [trip(n) for n in range(4)]
    tracks[3] = trip(3, (3150, 4200)).eval("easting = easting - 150\nnorthing = northing - 200")
    assert read_tracks(tracks).sites["beeline_m"].tolist() == pytest.approx([5000], abs=20)


@pytest.mark.parametrize(("other", "count"), [((3500, 3600), 4), ((1500, 2000), 2)])
def test_a_second_place_where_animals_wait_is_a_site(other, count):
    tracks = study(*[{}] * 7, *[{"start": other}] * count)
    assert tracks.sites["n_usable"].tolist() == [7, count]


def test_a_site_of_one_track_is_reported():
    tracks = study({}, {"start": (-4000, 0)}, {})
    assert tracks.problems["cause"].str.contains("a site of its own").tolist() == [True]


def test_a_few_sparse_fixes_in_flight_outweigh_hours_of_waiting():
    journeys = study({}, {}, {}, tick=60, wait=12_000, noise=10).journeys
    assert journeys["moving_s"].tolist() == [300] * 3


def test_jitter_does_not_lengthen_a_slow_walk():
    clean, noisy = (study({}, {}, start=(300, 400), speed=0.8, noise=n).journeys for n in (0, 3))
    assert noisy["length_m"].tolist() == pytest.approx(clean["length_m"].tolist(), rel=0.06)


def test_a_silent_stage_does_not_split_a_migration():
    years = [trip(n, (0, 2e6), speed=5, tick=1800, wait=9e4, noise=300) for n in range(3)]
    years[1] = years[1].drop(range(100, 170))
    assert usable(read_tracks(years)) == [1, 2, 3]


@pytest.mark.parametrize("day", ["2021-03-28", "2021-10-31"])
@pytest.mark.parametrize(
    "rows",
    [
        lambda track: track.sample(frac=1, random_state=1),
        lambda track: track.sort_values("time"),
        lambda track: pd.concat([track, track]),
        lambda track: track.loc[track.index.repeat(2)],
    ],
    ids=["shuffled", "sorted", "appended", "doubled"],
)
def test_a_clock_change_is_mended_in_any_order_of_rows(day, rows):
    track = trip(0, began=f"{day} 00:57")
    local = track["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/London").dt.tz_localize(None)
    clean, read = (read_tracks(t).journeys for t in (track, rows(track.assign(time=local))))
    measures = ["n_fixes", "duration_s", "length_m"]
    pd.testing.assert_frame_equal(read[measures], clean[measures])


def test_an_hour_that_occurs_twice_in_sorted_rows_is_refused():
    track = trip(0, wait=6000, began="2021-10-30 22:30")
    local = track["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/London").dt.tz_localize(None)
    with pytest.raises(InputError, match="clock was put back"):
        read_tracks(track.assign(time=local).sort_values("time"))


def test_longitude_may_run_on_below_minus_180():
    track = trip(0)
    track = track.assign(lon=-179.99 - track.pop("easting") / 1e5, lat=track.pop("northing") / 1e5)
    assert read_tracks(track).journeys["dropped_no_position"].tolist() == [0]


def test_a_gpx_point_without_a_fix_has_no_position(tmp_path):
    fixes = ["none" if n == 7 else "3d" for n in range(50)]
    points = (
        f'<trkpt lat="51.{100 + n}" lon="1"><fix>{f}</fix></trkpt>' for n, f in enumerate(fixes)
    )
    (tmp_path / "a.gpx").write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    assert read_tracks(tmp_path).journeys["dropped_no_position"].tolist() == [1]


def test_dates_in_names_order_tracks_without_times(tmp_path):
    def dated(folder, *dates):
        files = {f"{d}-2021.csv": trip(n).drop(columns="time") for n, d in enumerate(dates)}
        return write(tmp_path / folder, files)

    sources = read_tracks(dated("a", "28-05", "30-05", "02-06")).journeys["source"]
    assert sources.str[-14:-9].tolist() == ["28-05", "30-05", "02-06"]
    with pytest.raises(InputError, match="day and month cannot be told apart in the file's name"):
        read_tracks(dated("b", "11-05", "02-06"))
    assert "11-05" in read_tracks(tmp_path / "b", date_order="dmy").journeys["source"][0]


def test_a_ring_number_is_not_a_date(tmp_path):
    write(tmp_path, {f"{20110345 + n % 2}/{n}.csv": trip(n) for n in range(4)})
    assert set(read_tracks(tmp_path).journeys["animal"]) == {"20110345", "20110346"}


def test_an_unreadable_file_holds_its_place_among_two_sites(tmp_path):
    write(tmp_path, {f"f{n}.csv": trip(n, HOME if n < 3 else (-4000, 0)) for n in range(6)})
    (tmp_path / "f1.csv").write_text("")
    assert usable(read_tracks(tmp_path)) == [1, 3, 1, 2, 3]


def test_a_list_of_landmarks_takes_no_release(tmp_path):
    places = trip(9).iloc[200::20].drop(columns="time")
    write(tmp_path, {"cairns.csv": places} | {f"f{n}.csv": trip(n) for n in range(3)})
    assert usable(read_tracks(tmp_path, start=HOME, goal=(0, 0))) == [1, 2, 3]


def test_downloads_of_one_logger_on_several_dates_are_one_animal(tmp_path):
    names = [f"{animal}_2021-0{month}-01.csv" for animal in ("ann", "bo") for month in (5, 6)]
    write(tmp_path, {name: pd.concat([trip(n), trip(n + 4)]) for n, name in enumerate(names)})
    assert read_tracks(tmp_path).journeys["animal"].tolist() == ["ann"] * 4 + ["bo"] * 4


def test_rows_without_a_name_are_not_given_to_the_animal_above():
    table = pd.concat([trip(n).assign(bird=name) for n, name in enumerate(["a", "", "b"])])
    tracks = read_tracks(table)
    assert tracks.journeys["animal"].tolist() == ["a", "b"]
    assert "on no animal" in tracks.problems["cause"][0]
