"""Archives, geometries, partitions, tracks side by side, and several sites in one file."""

import zipfile

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

from pilotage import InputError, Question, analyse_routes, check_tracks, load_results, read_tracks
from tests.data.spellings import HOME, logged, save
from tests.data.studies import faults, one_table, trips

STUDY = trips(["007", "bert"])
TABLE = one_table(STUDY, animal=lambda trip: trip.animal)


def as_points(crs=4326):
    points = geopandas.points_from_xy(TABLE.longitude, TABLE.latitude)
    return geopandas.GeoDataFrame(TABLE[["animal", "timestamp"]], geometry=points, crs=4326).to_crs(
        crs
    )


@pytest.mark.parametrize("crs", [4326, 32630])
@pytest.mark.parametrize("encoding", [None, "WKB", "geoarrow"])
def test_geodataframes_and_geoparquet(tmp_path, crs, encoding):
    if encoding:
        as_points(crs).to_parquet(tmp_path / "a.geoparquet", geometry_encoding=encoding)
    assert not faults(read_tracks(tmp_path if encoding else as_points(crs)), STUDY)


def test_a_line_for_each_journey():
    lines = [shapely.LineString(trip.table[["longitude", "latitude"]]) for trip in STUDY]
    frame = geopandas.GeoDataFrame({"bird": [t.animal for t in STUDY]}, geometry=lines, crs=4326)
    assert not faults(read_tracks(frame), STUDY, timed=False)


def test_well_known_text(tmp_path):
    save(tmp_path / "a", {"a.csv": as_points()})
    assert not faults(read_tracks(tmp_path / "a"), STUDY)
    projected = as_points(32630).to_wkt()
    assert read_tracks(projected).planar
    assert not faults(
        read_tracks(projected.assign(geometry="SRID=32630;" + projected.geometry)), STUDY
    )


def test_partitioned_parquet_is_one_table(tmp_path):
    table = TABLE.assign(minute=TABLE.timestamp.dt.minute // 4)
    table.rename(columns={"minute": "chunk"}).to_parquet(
        tmp_path / "fixes", partition_cols=["animal", "chunk"]
    )
    (tmp_path / "fixes/_SUCCESS").touch()
    assert not faults(read_tracks(tmp_path), STUDY)


def test_an_archive_is_a_folder_and_its_journeys_can_be_given_back(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for trip in STUDY:
            archive.writestr(f"study/{trip.animal}/{trip.release}.csv", trip.table.to_csv())
        archive.writestr("__MACOSX/study/._1.csv", b"\0\1")
    tracks = check_tracks(tmp_path / "download.zip", out=tmp_path / "out", report=False)
    assert not faults(tracks, STUDY) and tracks.problems.empty
    assert not faults(read_tracks(tmp_path / "out/journeys.csv"), STUDY)


def test_a_damaged_archive_and_one_of_results_do_not_disturb_a_study(tmp_path):
    (save(tmp_path, {"fixes.csv": TABLE}) / "photos.zip").write_bytes(b"PK")
    with zipfile.ZipFile(tmp_path / "results.zip", "w") as archive:
        archive.writestr("out/run.json", "{}")
        archive.writestr("out/forecast.csv", trips(["cleo"], seed=3)[0].table.to_csv())
    tracks = read_tracks(tmp_path)
    assert not faults(tracks, STUDY)
    assert tracks.problems["file"].item().endswith("photos.zip")


def test_gpx_of_timed_waypoints(tmp_path):
    point = '<wpt lat="{0.latitude}" lon="{0.longitude}"><time>{0.timestamp}</time></wpt>'
    points = "".join(map(point.format, TABLE[:120].itertuples()))
    (tmp_path / "007.gpx").write_text(f'<gpx><wpt lat="1" lon="2"/>{points}</gpx>')
    assert not faults(read_tracks(tmp_path), STUDY[:3])


def test_fields_padded_with_nul(tmp_path):
    table = TABLE.assign(height="241\0\0", vox="\0" * 9)
    (tmp_path / "a.csv").write_text(table.to_csv(index=False))
    assert not faults(read_tracks(tmp_path), STUDY)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [(["Łucja", "Żaneta"], "cp1250"), (["Ия", "Борис"], "cp1251"), (["Zoë", "Niño"], "cp1252")],
)
def test_names_in_a_code_page(tmp_path, names, encoding):
    study = trips(names)
    files = {f"{n}.csv": one_table([trip], bird=trip.animal) for n, trip in enumerate(study)}
    assert not faults(read_tracks(save(tmp_path, files, encoding=encoding)), study)
    assert not faults(read_tracks(tmp_path.glob("*.csv")), study)


def test_the_encoding_can_be_given(tmp_path):
    study = trips(["Zoë"])
    save(tmp_path, {"a.csv": one_table(study, bird="Zoë")}, encoding="mac-roman")
    assert not faults(read_tracks(tmp_path, encoding="mac-roman"), study)
    with pytest.raises(InputError, match="setting encoding"):
        read_tracks(tmp_path, encoding="klingon")


@pytest.mark.parametrize("role", ["animal", "release"])
def test_tracks_side_by_side(tmp_path, role):
    study = trips(["m1", "m2"], 1) if role == "animal" else trips(["animal"])
    names = [trip.animal if role == "animal" else f"Trial {trip.release}" for trip in study]
    blocks = [pd.DataFrame({"x": t.xy[:, 0], "y": t.xy[:, 1], "p": 0.9}) for t in study]
    wide = pd.concat(blocks, axis=1, keys=names)
    for source in (wide, save(tmp_path, {"animal.csv": wide})):
        with pytest.raises(Question, match="side by side") as raised:
            read_tracks(source)
        assert not faults(read_tracks(source, columns={role: "block"}), study, timed=False)
        first = read_tracks(source, **raised.value.answers[2].options)
        assert first.journeys["length_m"].item() == pytest.approx(study[0].length)


@pytest.mark.parametrize(
    ("near", "far", "numbered"),
    [
        ({"start": (-1000.0, 1700.0)}, {"start": (30e3, -39e3)}, False),
        ({}, {"start": (-2000.0, 63e3), "goal": (0.0, 66e3)}, False),
        ({}, {"start": (3000.0, 2500.0)}, True),
    ],
    ids=["near and far", "two lofts", "numbers start again"],
)
def test_two_sites_in_one_file(near, far, numbered):
    later = trips(["anna"], seed=1, **far)
    for trip in later:
        trip.began += pd.Timedelta(days=5)
        trip.tick = round(trip.length / 500)
    study = trips(["anna"], **near) + later
    table = one_table(study, bird="anna", **{"release": lambda t: t.release} if numbered else {})
    assert not faults(read_tracks(table), study)


def test_the_last_fix_of_one_trip_does_not_start_the_next():
    study = trips(["animal"])
    tables = [logged(np.vstack([t.xy[2:], t.xy[-2:0:-1]]), t.began, tick=10) for t in study]
    start = tuple(study[0].table.iloc[0, 1:])
    journeys = read_tracks(pd.concat(tables), start=start, goal=HOME).journeys
    assert journeys["start_time"].tolist() == [trip.began for trip in study]


def test_a_second_journey_under_one_number_is_shown_as_excluded(tmp_path):
    first, second, third = (trip.table for trip in STUDY[:3])
    save(tmp_path, {"a_1.csv": pd.concat([first, second]), "a_2.csv": third})
    journeys = read_tracks(tmp_path, pattern="{animal}_{release}").journeys
    assert journeys["status"].tolist() == ["ok", "excluded", "ok"]


@pytest.mark.parametrize("out", [".", "bert"])
def test_results_may_lie_among_the_data(tmp_path, out):
    save(tmp_path, {f"{t.animal}/{t.release}.csv": t.table for t in STUDY})
    for _ in range(2):
        tracks = check_tracks(tmp_path, out=tmp_path / out, report=False)
        assert not faults(tracks, STUDY) and tracks.problems.empty
    assert "passed over" in tracks.origins["what"].tolist()


def test_data_in_a_folder_called_controls_is_no_result(tmp_path):
    folders = {"007": "controls", "bert": "treated"}
    save(tmp_path, {f"{folders[name]}/{name}.csv": own for name, own in TABLE.groupby("animal")})
    check_tracks(tmp_path, out=tmp_path, report=False)
    assert not faults(read_tracks(tmp_path), STUDY)


def test_results_do_not_take_the_name_of_an_input(tmp_path):
    with pytest.raises(InputError, match="has the name of a result"):
        check_tracks(save(tmp_path, {"routes.csv": TABLE}), out=tmp_path)


def test_tracks_keep_the_options_that_they_were_read_with(tmp_path):
    tracks = read_tracks(TABLE, arrival_radius=300)
    with pytest.raises(InputError, match="rest_radius says how files are read"):
        analyse_routes(tracks, rest_radius=0)
    check_tracks(tracks, out=tmp_path, report=False)
    again = load_results(tmp_path)
    assert again.settings.arrival_radius == 300
    pd.testing.assert_frame_equal(again.origins, tracks.origins)
    check_tracks(again, arrival_radius=300)


def test_a_named_column_may_be_missing_from_some_files_but_not_from_all():
    tables = [STUDY[0].table.rename(columns={"latitude": "Nord"}), STUDY[1].table]
    assert read_tracks(tables, columns="latitude=Nord").flights("animal").releases == (1, 2)
    with pytest.raises(InputError, match="no column 'Taube' for the animal"):
        read_tracks(tables[1], columns="animal=Taube")
