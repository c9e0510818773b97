"""Clocks, zones and units are judged by their values."""

import numpy as np
import pandas as pd
import pytest

from pilotage import InputError, Question, read_tracks
from tests.data.spellings import logged, save
from tests.data.studies import faults, one_table, trips

STUDY = trips(["animal"])


def with_times(spell):
    tables = (trip.table for trip in STUDY)
    return [pd.DataFrame(spell(t.timestamp)).join(t.drop(columns="timestamp")) for t in tables]


def since(times, zero, unit):
    return (times - pd.Timestamp(zero)) / pd.Timedelta(1, unit)


def shifted(times, hours, zone=""):
    return (times + pd.Timedelta(hours=hours)).dt.strftime(f"%F %T {zone}".strip())


DATED = {
    "a coarse clock beside an exact one": lambda t: {
        "Date": t.dt.strftime("%d.%m.%Y"),
        "Time": t.dt.time,
        "DateTime": t.dt.strftime("%d.%m.%y %H:%M"),
    },
    "minutes, and a time of day": lambda t: {"timestamp": t.dt.floor("min"), "Uhr": t.dt.time},
    "sent and taken": lambda t: {"timestamp": t.max().ceil("6h"), "Collecting time": t},
    "two pairs": lambda t: {
        "SCTS_Date": "07/20/2021",
        "SCTS_Time": "10:00:00",
        "LMT_Date": t.dt.strftime("%m/%d/%Y"),
        "LMT_Time": t.dt.time,
    },
    "local and UTC": lambda t: {"local time": shifted(t, 2), "Fix time (UTC)": t},
    "MATLAB": lambda t: {"timestamp": since(t, "1970", "D") + 719_529},
    "Julian": lambda t: {"time": since(t, "1970", "D") + 2_440_587.5},
    "twelve digits": lambda t: {"timestamp": t.dt.strftime("%y%m%d%H%M%S").astype(int)},
    "German": lambda t: {"Zeitpunkt": t.dt.strftime("%d. Juni %Y %T")},
    "a column of AM": lambda t: {"time": t.dt.strftime("%F %I:%M:%S"), "half": "AM"},
    "JST": lambda t: {"timestamp": shifted(t, 9, "JST")},
    "MESZ": lambda t: {"timestamp": shifted(t, 2, "MESZ")},
    "a place": lambda t: {"timestamp": shifted(t, -4, "America/New_York")},
    "Etc/GMT+5": lambda t: {"timestamp": shifted(t, -5, "Etc/GMT+5")},
    "a column of zones": lambda t: {"timestamp": shifted(t, -5), "tz": "Etc/GMT+5"},
    "a zone in the header": lambda t: {"Date Time, GMT+02:00": shifted(t, 2)},
}
ELAPSED = {
    "TimeMs": lambda t: {"TimeMs": since(t, t[0], "ms")},
    "uptime": lambda t: {"time_ms": since(t, t[0], "ms") + 4e8},
    "minutes": lambda t: {"Dauer [min]": since(t, t[0], "min")},
    "hhmmss": lambda t: {"time": t.dt.strftime("%H%M%S").astype(int)},
    "beside a temperature": lambda t: {
        "T": np.sin(np.arange(len(t))),
        "elapsed": since(t, t[0], "s"),
    },
}


@pytest.mark.parametrize("case", DATED)
def test_dated_clocks(tmp_path, case):
    files = {f"animal/{n}.csv": table for n, table in enumerate(with_times(DATED[case]))}
    assert not faults(read_tracks(save(tmp_path, files)), STUDY)


@pytest.mark.parametrize("case", ELAPSED)
def test_elapsed_clocks(case):
    assert not faults(read_tracks(with_times(ELAPSED[case])), STUDY, dated=False)


def delayed(times):
    return times + pd.to_timedelta(np.arange(len(times)) ** 2, unit="s")


@pytest.mark.parametrize(
    ("spell", "answer"),
    [
        (lambda t: {"a": delayed(t), "b": t}, {"columns": {"timestamp": "b"}}),
        (lambda t: {"Zeitpunkt": since(t, "1970", "s")}, {"columns": {"timestamp": "Zeitpunkt"}}),
        (lambda t: {"timestamp": shifted(t, 5.5, "IST")}, {"timezone": "UTC+05:30"}),
        (lambda t: {"timestamp": shifted(t, 0, "XYZT")}, {"timezone": "UTC"}),
        (lambda t: {"time": since(t, t[0], "ms")}, {"time_unit": "ms"}),
        (lambda t: {"time": since(t, t[0], "min")}, {"time_unit": "min"}),
    ],
)
def test_clocks_in_doubt(spell, answer):
    tables = with_times(spell)
    with pytest.raises(Question) as raised:
        read_tracks(tables)
    assert answer in [own.options for own in raised.value.answers]
    assert not faults(read_tracks(tables, **answer), STUDY, dated="time_unit" not in answer)


def test_an_abbreviation_means_what_it_does_where_the_track_lies():
    table = logged(STUDY[0].xy, home=(39.9, 116.4))
    tracks = read_tracks(table.assign(timestamp=shifted(table.timestamp, 8, "CST")))
    assert tracks.journeys["start_time"].item() == table.timestamp[0]


def test_the_users_zone_applies_to_times_that_name_none():
    tables = with_times(lambda t: {"timestamp": shifted(t, 2)})
    assert not faults(read_tracks(tables, timezone="Europe/Berlin"), STUDY)
    with pytest.raises(InputError, match="setting timezone"):
        read_tracks(tables, timezone="Mars")


def test_a_clock_that_starts_again_begins_another_journey():
    table = one_table(STUDY, timestamp=lambda trip: trip.seconds)
    assert not faults(read_tracks(table), STUDY, dated=False)


def test_the_day_before_at_a_later_hour_is_no_midnight():
    study = trips(["animal"], 2)
    study[0].began += pd.Timedelta("30min")
    assert not faults(read_tracks(one_table(study[::-1])), study)


@pytest.mark.parametrize("headers", [("y", "x"), ("ycoord", "xcoord"), ("POINT_Y", "POINT_X")])
@pytest.mark.parametrize("scale", [1, 30])
def test_degrees_under_x_and_y(headers, scale):
    study = trips(["animal"], start=(-2000.0 * scale, 3000.0 * scale))
    for trip in study:
        trip.tick *= scale
    tables = [trip.table.set_axis(["timestamp", *headers], axis=1) for trip in study]
    with pytest.raises(Question, match="look like degrees") as raised:
        read_tracks(tables)
    assert not faults(read_tracks(tables, **raised.value.answers[0].options), study)


def arena(head, scale=100):
    study = trips(["m1"], start=(-0.5, 1.0))
    rows = (zip(trip.seconds / 50, *((trip.xy + 2) * scale).T, strict=True) for trip in study)
    texts = (head + "".join(f"{t};{x:.4f};{y:.4f}\n" for t, x, y in own) for own in rows)
    return study, list(texts)


def read_arena(folder, texts, **options):
    for n, text in enumerate(texts, 1):
        (folder / f"m1_{n}.csv").write_text(text)
    return read_tracks(folder, pattern="{animal}_{release}", **options)


@pytest.mark.parametrize(
    "head",
    [
        '"Pool";"A"\n\n"Trial time";"X center";"Y center"\n"s";"cm";"cm"\n',
        "[s];[cm];[cm]\nt;x;y\n",
        "Units: cm\nt;x;y\n",
        "t;xCm;yCm\n",
        "t;x;y\n",
    ],
)
def test_centimetres(tmp_path, head):
    study, texts = arena(head)
    unit = "cm" if head == "t;x;y\n" else None
    tracks = read_arena(tmp_path, texts, length_unit=unit)
    assert not faults(tracks, study, timed=False)
    assert tracks.journeys["duration_s"].tolist() == [7.8] * 3
    assert tracks.origins.set_index("what")["source"]["position"].endswith("in cm")


@pytest.mark.parametrize("head", ["t;x_px;y_px\n", "t;x;y\ns;Zoll;Zoll\n"])
def test_a_unit_that_is_no_known_length(tmp_path, head):
    study, texts = arena(head, 2500)
    with pytest.raises(Question, match="no known length"):
        read_arena(tmp_path, texts)
    assert not faults(read_arena(tmp_path, texts, length_unit=0.0004), study, timed=False)
