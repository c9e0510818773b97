"""What cannot be read rightly gets a message that names the file, the line and the cause."""

import gzip
import subprocess
import sys

import pandas as pd
import pytest

from pilotage.data import limits
from pilotage.data.tracks import read_tracks
from pilotage.errors import InputError, Question
from tests.data.spellings import HOME, flight, logged, path, releases, save

START = (51.80696, -1.34900)


def dated(*dates):
    tables = (
        flight(n).assign(timestamp=lambda t, d=d: t.timestamp.dt.strftime(f"{d} %T"))
        for n, d in enumerate(dates)
    )
    return {f"kim/{chr(97 + n)}.csv": table for n, table in enumerate(tables)}


def three():
    return {f"kim/kim_{n}.csv": flight(n, n) for n in (1, 2, 3)}


def test_day_and_month_in_doubt_stop_the_study_if_the_order_depends_on_them(tmp_path):
    save(tmp_path, dated("03/04/2021", "04/03/2021"))
    with pytest.raises(Question, match=r"(?s)a\.csv, line 2.*03/04/2021.*date_order='mdy'"):
        read_tracks(tmp_path)
    assert releases(read_tracks(tmp_path, date_order="dmy"))["a.csv"] == ("kim", 2)
    assert releases(read_tracks(tmp_path, date_order="mdy"))["a.csv"] == ("kim", 1)


@pytest.mark.parametrize(("third", "release"), [("25/04/2021", 2), ("04/25/2021", 1)])
def test_one_clear_date_settles_the_whole_study(tmp_path, third, release):
    tracks = read_tracks(save(tmp_path, dated("03/04/2021", "04/03/2021", third)))
    assert releases(tracks)["a.csv"] == ("kim", release)


def test_a_doubt_that_changes_nothing_only_withholds_the_start_time(tmp_path):
    tracks = read_tracks(save(tmp_path, dated("04/04/2021", "03/04/2021")))
    assert releases(tracks)["a.csv"] == ("kim", 2)
    assert tracks.journeys["start_time"].isna().tolist() == [True, False]


def test_numbered_releases_leave_the_dates_nothing_to_change(tmp_path):
    dates = ["02/09/2021", "03/01/2021", "03/05/2021", "04/02/2021", "04/03/2021"]
    files = {f"kim_{n}.csv": table[: 240 - n] for n, table in enumerate(dated(*dates).values(), 1)}
    tracks = read_tracks(save(tmp_path, files), pattern="{animal}_{release}")
    assert tracks.flights("kim").releases == (1, 2, 3, 4, 5)
    assert "the same either way" in tracks.problems["cause"].item()


def test_files_that_disagree_on_the_order_settle_nothing(tmp_path):
    with pytest.raises(InputError, match=r"c\.csv, line 2: day and month"):
        read_tracks(save(tmp_path, dated("25/04/2021", "04/26/2021", "03/05/2021")))


def test_two_digit_years_may_come_first(tmp_path):
    with pytest.raises(InputError, match=r"(?s)2030-05-21.*date_order='dmy'.*date_order='ymd'"):
        read_tracks(save(tmp_path, dated("21/05/30", "21/06/02")))


def test_times_cut_by_a_spreadsheet(tmp_path):
    files = three()
    files["kim/kim_2.csv"]["timestamp"] = files["kim/kim_2.csv"].timestamp.dt.strftime("%M:%S.0")
    tracks = read_tracks(save(tmp_path, files))
    (problem,) = tracks.problems.itertuples()
    assert (problem.file, problem.line) == (str(tmp_path / "kim/kim_2.csv"), 2)
    assert "'00:00.0' has lost its date and hour" in problem.cause
    assert tracks.flights("kim").releases == (1, 3)


@pytest.mark.parametrize("places", [{}, {"start": START}, {"start": START, "goal": HOME}])
def test_one_file_with_swapped_coordinates(tmp_path, places):
    files = three()
    files["kim/kim_1.csv"].columns = ["timestamp", "longitude", "latitude"]
    tracks = read_tracks(save(tmp_path, files), **places)
    assert "latitude and longitude seem swapped" in tracks.problems["cause"].item()
    assert tracks.flights("kim").releases == (2, 3)


@pytest.mark.parametrize("goal", [None, HOME, HOME[::-1]])
def test_a_swapped_start(tmp_path, goal):
    with pytest.raises(
        InputError, match=r"kim_3\.csv, line 2: latitude and longitude seem swapped"
    ):
        read_tracks(save(tmp_path, three()), start=START[::-1], goal=goal)


@pytest.mark.parametrize(
    "copy", [flight(2, 2), flight(2, 2)[5:], flight(2).drop(columns="timestamp")]
)
def test_the_same_journey_in_two_files(tmp_path, copy):
    with pytest.raises(InputError, match=r"\.csv, line 2: is the same journey as .*\.csv"):
        read_tracks(save(tmp_path, three() | {"lou/lou_1.csv": copy}))


def test_two_birds_released_together_are_not_copies(tmp_path):
    files = {"kim/1.csv": logged(path()), "lou/1.csv": logged(path() + 2)}
    assert read_tracks(save(tmp_path, files)).problems.empty


def test_one_animal_cannot_be_in_two_places(tmp_path):
    files = {"kim/1.csv": flight(), "kim/2.csv": logged(path(1), "2021-05-14 12:01")}
    with pytest.raises(InputError, match=r"2\.csv, line 2: overlaps .*1\.csv in time"):
        read_tracks(save(tmp_path, files))


@pytest.mark.parametrize("interleaved", [True, False])
def test_two_animals_in_a_file_without_a_column_for_them(interleaved):
    both = pd.concat([flight(), flight(3)])
    with pytest.raises(InputError, match="more than one journey"):
        read_tracks(both.sort_index(kind="stable") if interleaved else both)


def test_a_rollover_stops_the_study_unless_releases_are_numbered(tmp_path):
    save(tmp_path, three() | {"kim/kim_4.csv": flight(4, 4 - 7168)})
    with pytest.raises(
        InputError, match=r"kim_4\.csv, line 2: dated 2001-10-02, about 1,024 weeks"
    ):
        read_tracks(tmp_path)
    tracks = read_tracks(tmp_path, pattern="{animal}_{release}")
    assert tracks.problems["cause"].str.contains("GPS week rollover").sum() == 1


def test_all_problems_are_listed_in_one_pass(tmp_path):
    save(tmp_path, three() | {"kim/kim_03.csv": flight(7, 7), "kim/kim_4.csv": flight(1, 1)})
    (tmp_path / "kim/kim_5.csv").write_bytes(bytes(range(256)))
    with pytest.raises(InputError) as refusal:
        read_tracks(tmp_path, pattern="{animal}_{release}")
    for part in ("claims release 3", "kim_03.csv", "the same journey", "kim_5.csv: cannot be read"):
        assert part in str(refusal.value)


@pytest.mark.parametrize("pattern", [None, "{animal}_{release}"])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        bytes(range(256)) * 9,
        b"logger failed\n",
        b"time,lat,lon\n",
        b"time,lat,lon\n" + b"12:00:00,0,0\n" * 9,
        b"time,lat,lon\n" + b"noon,51,1\n" * 9,
        b'time,lat,lon\n"' + b"12:00:00,51,1\n" * 9,
        b"time,lat,lon\n" + b"12:00:00,51,8,-1,3\n" * 9,
        b"time,lat,lon\n" + b"12:00:00,5148.1,119.3\n" * 9,
        gzip.compress(b"time,lat,lon\n" * 99)[:-20],
        b"PK\x03\x04 not a workbook",
        b"PAR1 not Parquet",
        b"<gpx><trk></gpx>",
    ],
    ids=lambda content: repr(content[-12:]),
)
def test_an_unreadable_file_is_excluded_and_holds_its_place(tmp_path, content, pattern):
    (save(tmp_path, three()) / "kim/kim_2.csv").write_bytes(content)
    tracks = read_tracks(tmp_path, pattern=pattern)
    assert tracks.journeys["status"].tolist() == ["ok", "excluded", "ok"]
    assert tracks.flights("kim").releases == (1, 3)
    assert tracks.problems["file"].item().endswith("kim_2.csv")


def test_a_file_without_dates_among_names_that_are_out_of_order(tmp_path):
    files = {"a.csv": flight(0, 5), "b.csv": flight(1, 1), "c.csv": flight(2).iloc[:, 1:]}
    with pytest.raises(InputError, match=r"c\.csv, line 2: has no date"):
        read_tracks(save(tmp_path, files))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (flight().drop(columns="latitude"), {}, "no coordinates .* among timestamp, longitude"),
        (flight(), {"start": HOME, "goal": HOME}, "start and the goal are the same"),
        (flight(), {"start": "north"}, "two signed decimal numbers"),
        (flight(), {"start": "151.2,-33.9"}, "out of range; give LAT,LON"),
        (flight(), {"patern": "{animal}"}, "did you mean 'pattern'"),
        (flight(), {"pattern": "{animal}_{release}"}, "does not fit the pattern"),
        (flight(), {"pattern": "{animal"}, "has no field"),
        (flight(), {"columns": "height=3"}, "'height' is not a role"),
        (flight(), {"columns": "latitude=north"}, "no column 'north'"),
        (flight().set_axis(["t", "y", "x"], axis=1), {}, "look like degrees"),
        (flight().assign(lat=lambda t: t.latitude + 1), {}, "could both be the latitude"),
    ],
)
def test_bad_input(tmp_path, table, options, message):
    with pytest.raises(InputError, match=message):
        read_tracks(save(tmp_path, {"a.csv": table}), **options)


def test_no_files(tmp_path):
    with pytest.raises(InputError, match="no files in"):
        read_tracks(tmp_path)
    with pytest.raises(InputError, match="no such file or folder"):
        read_tracks(tmp_path / "absent")


@pytest.mark.parametrize(
    ("limit", "value"),
    [("FILE_BYTES", 9000), ("ROWS", 200), ("FIXES", 500), ("JOURNEYS", 2), ("FILES", 2)],
)
def test_limits_stop_the_study(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="the limit of"):
        read_tracks(save(tmp_path, {f"{name}.gz": table for name, table in three().items()}))


def test_reading_does_not_import_the_sampler():
    code = "import sys, pilotage.data.tracks; sys.exit(bool({'pymc', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
