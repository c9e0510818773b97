"""An edited journeys.csv has the last word."""

import pandas as pd
import pytest

from pilotage.data.tracks import read_tracks
from pilotage.errors import InputError
from tests.data.spellings import assert_same_flights, flight, releases, save


@pytest.fixture
def study(tmp_path):
    files = {f"kim/{n}.csv": flight(n, n) for n in (1, 2, 3)}
    files["kim/4.csv"] = flight(4, 4)[:100]
    files["lou/all.csv"] = pd.concat([flight(5, 5), flight(6, 6)])
    return save(tmp_path / "tracks", files)


def give_back(study, table, **options):
    return save(study.parent / "out", {"journeys.csv": table}, **options) / "journeys.csv"


def test_unedited_it_changes_nothing(study):
    tracks = read_tracks(study)
    again = read_tracks(give_back(study, tracks.journeys))
    pd.testing.assert_frame_equal(again.journeys, tracks.journeys)
    assert_same_flights(again, tracks, metres=0)


@pytest.mark.parametrize("as_input", [True, False])
def test_edits_are_followed(study, as_input):
    table = read_tracks(study).journeys.assign(site="wood", sex="f")
    table.loc[0, ["animal", "release"]] = "'=007", 9
    table.loc[1, ["status", "reason"]] = "Excluded", "hawk"
    table.loc[3, "status"] = "ok"
    table.loc[[4, 5], "release"] = [2, 1]
    edited = give_back(study, table, sep=";", decimal=",")
    tracks = read_tracks(edited) if as_input else read_tracks(study, journeys=edited)
    assert releases(tracks)["1.csv"] == ("=007", 9)
    assert tracks.flights("kim", "wood").releases == (3,)
    assert {"hawk", "never"} < {reason.split(" ")[0] for reason in tracks.journeys["reason"]}
    assert tracks.journeys["part"].tolist()[-2:] == ["outing 2", "outing 1"]
    assert tracks.attributes == ["sex"]


def test_it_follows_the_files_to_another_folder_and_leaves_out_unlisted_ones(study):
    edited = give_back(study, read_tracks(study).journeys.drop(1))
    tracks = read_tracks(study.rename(study.with_name("moved")), journeys=edited)
    assert tracks.flights("kim").releases == (1, 3)
    assert "not listed in the journeys table" in tracks.journeys["reason"].tolist()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("release", "1", r"2\.csv, line 2: claims release 1 of kim .*1\.csv"),
        ("release", "2.5", r"journeys\.csv, line 3: release '2\.5' is not a whole number"),
        ("status", "maybe", r"journeys\.csv, line 3: status 'maybe'"),
        ("animal", "", r"journeys\.csv, line 3: .* needs"),
        ("source", "gone.csv", r"journeys\.csv, line 3: no such journey: gone\.csv"),
    ],
)
def test_a_bad_edit_is_named(study, column, value, message):
    table = read_tracks(study).journeys.astype(str)
    table.loc[1, column] = value
    with pytest.raises(InputError, match=message):
        read_tracks(study, journeys=give_back(study, table))
