"""Animals and releases come out right, or a question offers the option that makes them so."""

import shlex
import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pilotage import InputError, Question, read_tracks
from pilotage.cli import main
from tests.data.spellings import save
from tests.data.studies import faults, one_table, readings, trips

FOUR = ("anna", "bert", "cleo", "dirk")


def animal(trip):
    return trip.animal


def release(trip):
    return trip.release


def write(folder, study, scheme, **columns):
    def name(trip):
        group = ("control", "treated")[trip.animal in FOUR[2:]]
        return scheme.format(animal=trip.animal, n=trip.release, day=trip.began, group=group)

    return save(folder, {f"{name(t)}.csv": one_table([t], **columns) for t in study})


def asked(inputs, **options):
    with pytest.raises(Question) as raised:
        read_tracks(inputs, **options)
    return [answer.options for answer in raised.value.answers]


@pytest.mark.parametrize("header", ["Bear", "name", "track_id", "Голубь"])
@pytest.mark.parametrize("schedule", ["by turns", "together", "after"])
def test_an_unknown_column_that_divides_the_journeys_is_asked_about(header, schedule):
    study = trips(schedule=schedule)
    table = one_table(study, **{header: animal})
    for rows in (table, table.sort_values("timestamp", kind="stable")):
        assert asked(rows)[0] == {"columns": {"animal": header}}
        assert not faults(read_tracks(rows, columns={"animal": header}), study)


def test_flock_mates_under_an_unknown_header_are_not_one_track_at_twice_the_rate():
    study = trips(schedule="together")
    for leader, follower in zip(study[:3], study[3:], strict=True):
        follower.xy = leader.xy + np.array([15, 0])
    table = one_table(study, Tier=animal).sort_values("timestamp", kind="stable")
    assert asked(table)[0] == {"columns": {"animal": "Tier"}}


def test_one_animal_is_an_answer():
    study = trips(["anna"], 4)
    table = one_table(study, Wetter=lambda t: "ab"[t.release % 2])
    assert asked(table)[-1] == {"one_animal": True}
    assert not faults(read_tracks(table, one_animal=True), study, names=lambda t: "animal")


@pytest.mark.parametrize("species", ["pigeon", "Animal1"])
def test_a_species_or_a_placeholder_does_not_hide_the_animal(species):
    study = trips()
    table = one_table(study, bird=species, id=animal)
    assert asked(table) == [{"columns": {"animal": "id"}}, {"columns": {"animal": "bird"}}]
    assert not faults(read_tracks(table, columns="animal=id"), study)


def test_a_collar_names_an_animal_that_was_never_set(tmp_path):
    study = trips(["40001", "40002"])
    files = {
        f"Collar{name}.csv": one_table(own, CollarID=name, AnimalID="N/A")
        for name, own in (("40001", study[:3]), ("40002", study[3:]))
    }
    assert not faults(read_tracks(save(tmp_path, files)), study)


@pytest.mark.parametrize("header", ["individual.local.identifier", "bird"])
def test_the_na_that_r_writes_is_no_animal(tmp_path, header):
    study = trips(["anna", "bert", "NA"])
    text = one_table(study, **{header: lambda t: f'"{t.animal}"'}).to_csv(index=False, quoting=3)
    (tmp_path / "a.csv").write_text(text.replace('"NA"', "NA"))
    tracks = read_tracks(tmp_path)
    assert not faults(tracks, study[:6])
    assert "on no animal" in tracks.problems["cause"].item()


def test_a_file_without_the_column_of_the_others(tmp_path):
    study = trips()
    save(write(tmp_path, study, "{animal}_{n}", bird=animal), {"anna_2.csv": study[1].table})
    assert not faults(read_tracks(tmp_path), study)


def test_a_tag_that_changes_in_flight_is_a_kind_of_point(tmp_path):
    study, kinds = trips(), ["T"] * 20 + ["C"] + ["T"] * 19
    assert not faults(read_tracks(write(tmp_path, study, "{animal}/{n}", TAG=kinds)), study)


def test_loggers_that_go_round_the_animals(tmp_path):
    study = trips(FOUR[:3])
    columns = {"device": lambda t: f"G{(FOUR.index(t.animal) + t.release) % 3}"}
    assert not faults(read_tracks(write(tmp_path, study, "{animal}/{n}", **columns)), study)
    table = one_table(study, **columns, Taube=animal)
    assert {"columns": {"animal": "Taube"}} in asked(table)


@pytest.mark.parametrize(
    "scheme",
    [
        "{group}/{animal}_{n}",
        "{group}/{animal}/{n}",
        "week{n}/{animal}",
        "{day:%Y}/{day:%b %d}/{animal}",
        "{animal}/{day:%Y%m%d_%H%M}",
        "{animal}_{day:%Y-%m-%d}/gps",
        "{n}_{animal}",
        "{animal}{n}",
    ],
)
def test_folders_and_names_that_leave_one_reading(tmp_path, scheme):
    study = trips(FOUR)
    assert not faults(read_tracks(write(tmp_path, study, scheme)), study)


def test_the_same_animals_under_two_years(tmp_path):
    study = trips(releases=4)
    for trip in study:
        trip.began += pd.DateOffset(years=trip.release > 2)
    assert not faults(read_tracks(write(tmp_path, study, "{day:%Y}/{animal}/f{n}")), study)


def test_folders_that_cross_the_names_get_a_pattern_each(tmp_path):
    study = trips()
    answers = asked(write(tmp_path, study, "Woche {n}/{animal}"))
    assert answers[:2] == [{"pattern": "{animal}/{group}"}, {"pattern": "{group}/{animal}"}]
    assert not faults(read_tracks(tmp_path, **answers[1]), study)


def test_two_numbered_words_are_asked_about(tmp_path):
    study = trips(["B1", "B2", "B3"], schedule="after")
    assert {"pattern": "{group}/{animal}"} in asked(write(tmp_path, study, "Woche {n}/{animal}"))


def test_files_named_for_animals_that_went_once_are_not_one_animal(tmp_path):
    assert asked(write(tmp_path, trips(FOUR, 1), "{animal}"))[0] == {"pattern": "{animal}"}


@pytest.mark.parametrize(
    ("name", "column"), [("{0.animal}", "name"), ("{0.animal} flight {0.release}", "name#")]
)
def test_the_names_of_gpx_tracks(tmp_path, name, column):
    study = trips()
    point = '<trkpt lat="{0.latitude}" lon="{0.longitude}"><time>{0.timestamp}</time></trkpt>'
    points = ("".join(map(point.format, trip.table.itertuples())) for trip in study)
    tracks = map("<trk><name>{}</name>{}</trk>".format, map(name.format, study), points)
    (tmp_path / "loft.gpx").write_text(f"<gpx>{''.join(tracks)}</gpx>")
    assert asked(tmp_path)[0] == {"columns": {"animal": column}}
    found = read_tracks(tmp_path, columns={"animal": column})
    assert not faults(found, study, names=lambda t: t.animal + " flight" * (column != "name"))


def test_a_column_that_is_constant_within_journeys_is_kept_as_written():
    study = trips()
    table = one_table(
        study,
        bird=animal,
        group=lambda t: "treated" * (t.animal == "anna"),
        Phase=lambda t: ("before", "after")[t.release > 1],
        mass=lambda t: f"4{t.release}.50",
        status="fed",
        hdop=np.arange(40) % 3,
    )
    tracks = read_tracks(table)
    assert not faults(tracks, study)
    assert tracks.attributes == ["group", "Phase", "mass", "status (column)"]
    assert tracks.journeys["group"].tolist() == ["treated"] * 3 + [""] * 3
    assert tracks.journeys["Phase"].tolist() == ["before", "after", "after"] * 2
    assert tracks.journeys["mass"].tolist()[:2] == ["41.50", "42.50"]


def test_a_group_may_change_between_an_animals_journeys():
    table = one_table(trips(["anna"], 4), bird=animal, group=lambda t: "ab"[t.release > 2])
    assert read_tracks(table).journeys["group"].tolist() == list("aabb")


def test_a_label_at_the_head_of_its_block_is_not_passed_to_the_next_animal():
    table = one_table(trips(), bird="", group="")
    table.loc[0, ["bird", "group"]], table.loc[120, "bird"] = ("anna", "treated"), "bert"
    assert read_tracks(table).journeys["group"].tolist() == ["treated"] * 3 + [""] * 3


def test_numbers_that_start_again_in_each_group():
    study = trips(["a_1", "a_2", "b_1", "b_2"])
    table = one_table(study, group=lambda t: t.animal[0], bird=lambda t: t.animal[2])
    assert asked(table)[0] == {"columns": {"animal": "group+bird"}}
    assert not faults(read_tracks(table, columns="animal=group+bird"), study)


@pytest.mark.parametrize("other", ["Anna", "anna.", "\N{FULLWIDTH LATIN SMALL LETTER A}nna"])
def test_names_that_differ_as_typing_does(other):
    study = trips(["anna"])
    table = one_table(study, bird=lambda t: other if t.release == 2 else "anna")
    assert asked(table) == [{"similar_names": "same"}, {"similar_names": "different"}]
    assert not faults(read_tracks(table, similar_names="same"), study)
    assert read_tracks(table, similar_names="different").journeys["animal"].nunique() == 2


def test_one_mistyped_row_loses_no_fix():
    table = one_table(study := trips(["anna"]), bird="anna")
    table.loc[0, "bird"] = "Anna"
    assert asked(table)[0] == {"similar_names": "same"}
    assert not faults(read_tracks(table, similar_names="same"), study)


def test_sites_that_differ_in_case_and_accents_that_look_the_same():
    table = one_table(
        trips(["Zoë"]),
        site=lambda t: "Rr"[t.release % 2],
        bird=lambda t: unicodedata.normalize("NFD" if t.release == 2 else "NFC", t.animal),
    )
    assert asked(table)[0] == {"similar_names": "same"}
    assert read_tracks(table, similar_names="same").flights("Zoë").releases == (1, 2, 3)


def undated(study, *dates):
    for trip, date in zip(study, dates, strict=True):
        trip.began = pd.Timestamp(date)
    return study


@pytest.mark.parametrize("form", ["%d%m%Y", "%d-%m-%y", "%d%b%Y", "%d.%m", "%b%d"])
def test_dates_in_names_order_rows_that_have_none(tmp_path, form):
    study = undated(trips(["anna"], 4), "2021-05-30", "2021-06-02", "2021-06-05", "2021-07-01")
    write(tmp_path, study, f"anna/anna_{{day:{form}}}", timestamp=lambda t: t.seconds)
    assert any(not faults(tracks, study, dated=False) for tracks in readings(tmp_path))
    assert not faults(read_tracks(tmp_path, date_order="dmy"), study, dated=False)


@pytest.mark.parametrize("header", ["release", "Flugtag"])
def test_dates_in_a_column_order_journeys_without_times(header):
    study = undated(trips(["anna"], 4), "2021-05-30", "2021-06-02", "2021-06-05", "2021-07-01")
    table = one_table(study[::-1], bird=animal, **{header: lambda t: f"{t.began:%d/%m/%Y}"})
    assert not faults(read_tracks(table.drop(columns="timestamp")), study, timed=False)


def test_words_give_no_order(tmp_path):
    files = dict(zip(("spring", "summer", "autumn"), trips(["anna"]), strict=True))
    save(tmp_path, {f"{name}.csv": trip.table.iloc[:, 1:] for name, trip in files.items()})
    with pytest.raises(Question, match="their names give no order"):
        read_tracks(tmp_path, one_animal=True)


def test_trials_that_start_again_each_day():
    study = trips(["anna"], 6)
    numbers = {"day": lambda t: (t.release + 1) // 2, "trial": lambda t: (t.release + 1) % 2 + 1}
    assert not faults(read_tracks(one_table(study, bird=animal, **numbers)), study)
    table = one_table(study[::-1], bird=animal, **numbers, timestamp=lambda t: t.seconds)
    assert asked(table)[0] == {"columns": {"release": "day+trial"}}
    assert not faults(read_tracks(table, columns="release=day+trial"), study, dated=False)


@pytest.mark.parametrize("name", ["anna/anna_2 (1)", "anna/anna_2 - Copy", "backup/anna/anna_2"])
def test_a_second_download_is_used_once_and_listed(tmp_path, name):
    study = trips()
    clean = read_tracks(write(tmp_path, study, "{animal}/{animal}_{n}")).journeys
    tracks = read_tracks(save(tmp_path, {f"{name}.csv": study[1].table}))
    pd.testing.assert_frame_equal(tracks.journeys, clean)
    assert "a copy of the journey in" in tracks.problems["cause"].item()


def test_downloads_that_overlap_and_an_archive_beside_its_contents(tmp_path):
    study = trips()
    files = {
        "may.csv": one_table(study[:4], bird=animal),
        "june.csv": one_table(study, bird=animal),
    }
    shutil.make_archive(tmp_path / "download", "zip", save(tmp_path / "unzipped", files))
    assert not faults(read_tracks(tmp_path), study)


def test_a_copy_under_another_animal_stops_the_study(tmp_path):
    study = trips()
    save(write(tmp_path, study, "{animal}/{n}"), {"bert/4.csv": study[0].table})
    with pytest.raises(InputError, match="is the same journey as"):
        read_tracks(tmp_path)


def test_an_answer_can_be_pasted_into_the_command_and_keeps_earlier_ones(tmp_path):
    table = one_table(trips(), **{"The bear": animal}).rename(columns={"latitude": "N"})
    command = ["tracks", str(save(tmp_path / "in", {"a.csv": table})), "--no-report"]
    command += ["--out", str(tmp_path / "out"), "--columns", "latitude=N"]
    refused = CliRunner().invoke(main, command)
    paste = next(line for line in refused.output.splitlines() if line.strip().startswith("--"))
    assert (refused.exit_code, paste.strip()) == (2, "--columns 'latitude=N,animal=The bear'")
    done = CliRunner().invoke(main, command + shlex.split(paste))
    assert done.output.startswith("What was read\n  Animal: the column 'The bear'.\n  Site: ")


def test_many_files_with_one_problem_give_one_message(tmp_path):
    study = trips(FOUR, 10)
    write(tmp_path / "a", study, "{animal}_{n}", timestamp=lambda t: t.seconds * 1000)
    with pytest.raises(Question, match=r"anna_1\.csv and 39 more files: the times") as raised:
        read_tracks(tmp_path / "a")
    assert str(raised.value).count(".csv") == 1
    with pytest.raises(InputError, match="and 39 more like it") as raised:
        read_tracks(write(tmp_path / "b", study, "{animal}_{n}", timestamp="noon"))
    assert len(str(raised.value).splitlines()) == 2
