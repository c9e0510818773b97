"""Each journey gets the right animal, site and release."""

import numpy as np
import pandas as pd
import pytest

from pilotage.data.tracks import read_tracks
from pilotage.errors import InputError
from tests.data.spellings import HOME, flight, logged, path, releases, save, stay

NORTH, EAST = (-2000.0, 3000.0), (4000.0, 500.0)
AT_NORTH = tuple(logged(np.array([NORTH])).loc[0, ["latitude", "longitude"]])


def identities(tracks):
    return list(tracks.journeys[["site", "animal", "release"]].itertuples(index=False, name=None))


def test_the_pattern_names_everything_and_identifiers_stay_text(tmp_path):
    names = ["A_007_R1_02", "A_7_R1_10", "B_NA_R1_1", "B_1e3_R1_4"]
    save(tmp_path, {f"{name}.csv.gz": flight(n, n) for n, name in enumerate(names)})
    tracks = read_tracks(tmp_path, pattern="{group}_{animal}_{site}_{release}")
    assert {row[1:] for row in identities(tracks)} == {("007", 2), ("7", 10), ("NA", 1), ("1e3", 4)}
    assert tracks.attributes == ["group"]
    assert tracks.journeys.set_index("animal")["group"]["NA"] == "B"


def test_the_pattern_reaches_into_folders(tmp_path):
    save(tmp_path, {"wood/007/r3.csv": flight()})
    tracks = read_tracks(tmp_path, pattern="{site}/{animal:d}/r{release}")
    assert identities(tracks) == [("wood", "007", 3)]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_columns_name_everything(tmp_path, ending):
    rows = [("007", 3), ("7", 3), ("NA", 1), ("007", 1)]
    table = pd.concat(
        flight(n, -n).assign(Bird=animal, Site="01", Release=release)
        for n, (animal, release) in enumerate(rows)
    ).sample(frac=1, random_state=0)
    getattr(table, f"to_{ending.replace('xlsx', 'excel')}")(tmp_path / f"all.{ending}", index=False)
    assert set(identities(read_tracks(tmp_path))) == {("01", *row) for row in rows}


def test_order_comes_from_time_before_names(tmp_path):
    save(tmp_path, {"kim/1.csv": flight(0, 9), "kim/2.csv": flight(1, 0), "lou/3.csv": flight(2)})
    wanted = {"1.csv": ("kim", 2), "2.csv": ("kim", 1), "3.csv": ("lou", 1)}
    assert releases(read_tracks(tmp_path)) == wanted


def test_order_comes_from_names_where_a_file_has_no_times(tmp_path):
    files = {f"kim/flight{n}.csv": flight(n, n) for n in (1, 2, 10)}
    files["kim/flight2.csv"].pop("timestamp")
    tracks = read_tracks(save(tmp_path, files))
    assert [releases(tracks)[f"flight{n}.csv"] for n in (1, 2, 10)] == [
        ("kim", n) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "{animal}/{site}/{n}.csv",
        "{site}/{animal}/{n}.csv",
        "{animal}/{site}_{n}.csv",
        "{animal}/2021-05-1{n}/{site}.csv",
        "{site}_{animal}_{n}.csv",
    ],
)
def test_sites_come_from_where_journeys_start(tmp_path, layout):
    files = {}
    for site, start in (("north", NORTH), ("east", EAST)):
        for animal in ("kim", "lou"):
            for n in (1, 2):
                name = layout.format(site=site, animal=animal, n=n)
                files[name] = flight(len(files), len(files), start=start)
    tracks = read_tracks(save(tmp_path, files))
    assert identities(tracks) == [
        (site, animal, n)
        for site in ("site1", "site2")
        for animal in ("kim", "lou")
        for n in (1, 2)
    ]
    assert tracks.journeys["source"][:4].str.contains("north").all()
    with pytest.raises(InputError, match="several sites"):
        tracks.flights("kim")


def test_opposite_directions_are_never_together():
    there = [flight(n, 2 * n) for n in range(3)]
    back = [flight(n + 5, 2 * n + 1, start=(0, 0), goal=NORTH) for n in range(2)]
    assert [len(own) for own in read_tracks(there + back).all_flights()] == [3, 2]
    for tracks in (
        read_tracks(there + back, start=AT_NORTH, goal=HOME),
        read_tracks([table.assign(site="wood") for table in there + back]),
    ):
        assert tracks.journeys["reason"].str.contains("opposite direction").sum() == 2
        assert [len(own) for own in tracks.all_flights()] == [3]


def test_two_goals_from_one_start_are_two_sites():
    tables = [flight(n, n, start=(0, 0), goal=(NORTH, EAST)[n % 2]) for n in range(6)]
    assert [own.releases for own in read_tracks(tables).all_flights()] == [(1, 2, 3)] * 2


def test_a_logger_that_starts_late_makes_no_site_of_its_own():
    tracks = read_tracks([flight(0, 0), flight(1, 1)[100:], flight(2, 2), flight(3, 3)[20:]])
    assert tracks.flights("animal").releases == (1, 3, 4)
    assert "never near the start" in tracks.journeys["reason"][1]


def commute(days=3):
    parts = []
    for day in range(days):
        errand = path(day, 60, NORTH, (-2800, 3300))
        parts += [stay(NORTH, 500, seed=day), errand, errand[::-1], stay(NORTH, 50), path(day)]
        parts += [stay((0, 0), 900, seed=day), path(day + 9, start=(0, 0), goal=NORTH)]
    return logged(np.vstack(parts), tick=30)


def test_a_continuous_track_is_cut_between_the_given_start_and_goal():
    table = commute()
    out = read_tracks(table, start=AT_NORTH, goal=HOME).journeys
    assert out["release"].tolist() == [1, 2, 3]
    assert out["n_fixes"].tolist() == pytest.approx([240] * 3, abs=4)
    assert out["n_read"].sum() == len(table)
    assert len(read_tracks(table, start=HOME, goal=AT_NORTH).flights("animal")) == 3
    with pytest.raises(InputError, match=r"same place; give --start and --goal"):
        read_tracks(table)


def test_one_file_of_releases_is_cut_where_the_animal_was_carried_back():
    tables = [flight(0, 0), flight(1, 1)[:120], flight(2, 2), flight(3, 3, start=EAST)]
    tracks = read_tracks(pd.concat(tables))
    assert [own.releases for own in tracks.all_flights()] == [(1, 3), (1,)]


def test_one_file_for_each_animal(tmp_path):
    save(
        tmp_path,
        {"kim.csv": commute(), "lou.csv": commute(2).assign(latitude=lambda t: t.latitude + 1e-4)},
    )
    tracks = read_tracks(tmp_path, start=AT_NORTH, goal=HOME)
    assert [(own.animal, len(own)) for own in tracks.all_flights()] == [("kim", 3), ("lou", 2)]


def test_a_logger_passed_between_animals_does_not_name_them(tmp_path):
    files = {f"{animal}/1.csv": flight(n, n).assign(device="G5") for n, animal in enumerate("ab")}
    assert read_tracks(save(tmp_path, files)).journeys["animal"].tolist() == ["a", "b"]


def test_hidden_files_notes_and_old_results_are_not_journeys(tmp_path):
    save(tmp_path, {f"kim/wood_kim_{n}.csv": flight(n, n) for n in (1, 2)})
    clean = read_tracks(tmp_path).journeys
    save(
        tmp_path, {"out/forecast.csv": flight(7), "out/journeys.csv": clean, ".old/a.csv": flight()}
    )
    save(tmp_path, {"places.csv": flight()[:2], "kim/weights.csv": pd.DataFrame({"g": [400, 410]})})
    for name in ("out/run.json", "kim/._wood_kim_1.csv", "kim/~$a.xlsx", ".DS_Store", "map.png"):
        (tmp_path / name).write_bytes(bytes(range(256)))
    (tmp_path / "kim/notes.txt").write_text('"Windy, cold\nreleased at 12:00, late, alone\n')
    (tmp_path / "notes_may_2021.txt").write_text("")
    tracks = read_tracks(tmp_path)
    pd.testing.assert_frame_equal(tracks.journeys, clean)
    assert tracks.problems["cause"].str.startswith("ignored").tolist() == [True] * 5
    assert (
        len(tracks.inputs)
        == len(read_tracks(tmp_path, pattern="{site}_{animal}_{release}").journeys)
        == 2
    )


def test_a_file_given_twice_is_read_once(tmp_path):
    save(tmp_path, {"a.csv": flight()})
    assert len(read_tracks([tmp_path, tmp_path / "a.csv"]).journeys) == 1
