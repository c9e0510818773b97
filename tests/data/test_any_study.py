"""Under random headers, folder schemes and units, the reader is right or asks."""

import numpy as np
import pandas as pd
import pytest

from pilotage import Question, read_tracks
from tests.data.spellings import save
from tests.data.studies import faults, readings, trips

NAMES = [
    ("anna", "bert", "cleo", "dirk"),
    ("B1", "B2", "B3", "B4"),
    ("101", "102", "117", "230"),
    ("Åsa", "Žofie", "Маша", "Nuño"),
    ("K-07", "K-12", "L-03", "L-44"),
]
ANIMAL_HEADERS = [
    "animal",
    "Bird ID",
    "ring",
    "id",
    "name",
    "track_id",
    "Tier",
    "oiseau",
    "CollarID",
]
RELEASE_HEADERS = [None, None, "release", "Trial", "Flug", "essai"]
CONDITIONS = [("treatment", "sham", "shifted"), ("Gruppe", "links", "rechts"), ("sex", "f", "m")]
PATHS = [
    "{animal}/{n}",
    "{animal}/flight{n}",
    "{animal}_{n}",
    "{animal} {n:02}",
    "{n}_{animal}",
    "{animal}/{animal}_{day:%Y%m%d}",
    "{animal}_{day:%Y-%m-%d}",
    "{day:%d.%m.%Y}/{animal}",
    "{animal}/{day:%d%m%Y}",
    "{group}/{animal}_{n}",
    "{group}/{animal}/{n}",
    "{group}_{animal}_R1_{n}",
    "week{n}/{animal}",
    "Woche {n}/{animal}",
    "{day:%Y}/{animal}/f{n}",
    "{phase}/{animal}_{n}",
    "{animal}/{phase}_{n}",
    "{animal}/{phase}/{n}",
]
TABLES = ["study", "{group}", "{phase}", "day{n}", "{animal}_{n}", "export{serial}"]


def since(times, zero, unit):
    return (times - pd.Timestamp(zero)) / pd.Timedelta(1, unit)


def elapsed(header, unit, offset=0):
    return lambda t: {header: since(t, t.iloc[0], unit).round(9) + offset}


DATED = [
    lambda t: {"timestamp": t},
    lambda t: {"Zeitpunkt": t.dt.strftime("%d.%m.%Y %T")},
    lambda t: {"Tag": t.dt.strftime("%d.%m.%Y"), "Uhr": t.dt.strftime("%T")},
    lambda t: {"sent": t.max().ceil("6h"), "taken": t},
    lambda t: {"datetime": t.dt.floor("min"), "date": t.dt.date, "time": t.dt.time},
    lambda t: {"time": since(t, "1970", "ms").astype(int)},
    lambda t: {"datenum": 1, "time": since(t, "1970", "D") + 719_529},
    lambda t: {"timestamp": t.dt.strftime("%Y%m%d%H%M%S")},
    lambda t: {"Stempel": since(t, "1970", "s").astype(int)},
    lambda t: {"time": (t + pd.Timedelta("9h")).dt.strftime("%F %T JST")},
    lambda t: {"time": (t - pd.Timedelta("5h")).astype(str), "tz": "Etc/GMT+5"},
    lambda t: {"time": (t + pd.Timedelta("8h")).dt.strftime("%F %T SGT")},
]
ELAPSED = [
    elapsed("t", "s"),
    elapsed("time", "ms"),
    elapsed("ElapsedMs", "ms", 5e8),
    elapsed("Zeit [min]", "min"),
    elapsed("time", "h"),
    elapsed("uptime_us", "us", 1e6),
]
PLACES = [
    lambda trip: trip.table[["latitude", "longitude"]],
    lambda trip: {"Y": trip.table.latitude, "X": trip.table.longitude},
    lambda trip: {"z": 0, "geom": [f"POINT ({x} {y})" for _, y, x in trip.table.to_numpy()]},
    lambda trip: {"easting": trip.xy[:, 0], "northing": trip.xy[:, 1]},
    lambda trip: {"xKm": trip.xy[:, 0] / 1e3, "yKm": trip.xy[:, 1] / 1e3},
    lambda trip: {"X center [ft]": trip.xy[:, 0] / 0.3048, "Y center [ft]": trip.xy[:, 1] / 0.3048},
]


def random_study(seed, folder):
    """Write a study, and give its journeys and what is known of their times."""
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    animals = pick(NAMES)[: pick([2, 4, 4])]
    study = trips(animals, 4, pick(["by turns", "together", "after"]), seed)
    kind = pick(["dated", "dated", "elapsed", "none"])
    times = {"dated": pick(DATED), "elapsed": pick(ELAPSED), "none": lambda t: {}}[kind]
    places, (condition, *levels) = pick(PLACES), pick(CONDITIONS)
    in_column = rng.random() < 0.5
    scheme, header, counter = (
        pick(TABLES if in_column else PATHS),
        pick(ANIMAL_HEADERS),
        pick(RELEASE_HEADERS),
    )
    if kind != "dated" and in_column:
        counter = counter or "release"
    extras = [name for name in ("condition", "species", "state", "row") if rng.random() < 0.3]
    files = {}
    for serial, trip in enumerate(study):
        group, rows = levels[animals.index(trip.animal) // 2], np.arange(len(trip.xy))
        phase = ("before", "after")[trip.release > 2]
        columns = {
            "condition": {condition: group},
            "species": {"species": "Columba livia"},
            "state": {"fix": np.where(rows % 7 == 3, "2D", "3D")},
            "row": {"No": rows + 1},
        }
        cells = {header: trip.animal} if in_column else {}
        cells |= {counter: trip.release} if in_column and counter else {}
        cells |= {name: value for extra in extras for name, value in columns[extra].items()}
        table = pd.DataFrame(cells | times(trip.table.timestamp) | dict(places(trip)))
        fields = {"n": trip.release, "day": trip.began, "group": group, "phase": phase}
        name = scheme.format(animal=trip.animal, serial=serial, **fields)
        files.setdefault(f"{name}.csv", []).append(table)
    save(folder, {name: pd.concat(tables) for name, tables in files.items()})
    return study, {"timed": kind != "none", "dated": kind == "dated"}


def outcome(seed, folder):
    """``right``, ``asks`` if some answer leads to the right reading, or else what is wrong."""
    study, known = random_study(seed, folder)
    try:
        return " ".join(faults(read_tracks(folder), study, **known)[:1]) or "right"
    except Question as question:
        solved = any(not faults(tracks, study, **known) for tracks in readings(folder))
        return "asks" if solved else f"no answer helps: {question}"


@pytest.mark.parametrize("seed", range(80))
def test_a_random_study_is_read_rightly_or_raises_a_question_that_has_a_right_answer(
    seed, tmp_path
):
    assert outcome(seed, tmp_path) in ("right", "asks")
