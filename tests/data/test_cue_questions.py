"""The columns of cue tables are judged by their values, and doubts become questions."""

import numpy as np
import pandas as pd
import pytest

from pilotage import InputError, Question
from pilotage.data.cues.layouts import read_layouts
from pilotage.settings import resolve
from tests.cue_cases import six_places, trials_of
from tests.data.studies import answered

LAYOUTS, NAMES = six_places(), ["Hazel", "Olive", "Pip", "Rowan"]


def experiment(seed=0):
    """Each of four animals has each of three tests in each of six sessions."""
    index = pd.MultiIndex.from_product([NAMES, range(1, 7), ["conflict", "ex_in", "in_uf"]])
    table = index.to_frame(index=False, name=["animal", "session", "test"])
    chosen = np.random.default_rng(seed).choice(list("ABCDF"), len(table), p=[0.4, 0.3, *[0.1] * 3])
    return table.assign(feeder=chosen)


TRIALS = experiment()
PLAIN = TRIALS[["test", "feeder"]]


def same(trials, table=TRIALS):
    return np.array_equal(trials.totals(), trials_of(table[["test", "feeder"]], LAYOUTS).totals())


def asked(choices, layouts=LAYOUTS, **options):
    with pytest.raises(Question) as raised:
        trials_of(choices, layouts, **options)
    return [answer.options for answer in raised.value.answers]


def tally(table, *keys, name):
    return table.groupby([*keys, "test", "feeder"]).size().reset_index(name=name)


@pytest.mark.parametrize("header", ["choice", "chosen feeder"])
def test_the_baited_feeder_is_not_the_choice(header):
    assert same(trials_of(PLAIN.assign(**{header: PLAIN["feeder"]}, feeder="A"), LAYOUTS))


def test_two_columns_of_places():
    table = PLAIN.assign(Wahl=PLAIN["feeder"], feeder=experiment(1)["feeder"])
    assert asked(table) == [{"columns": {"choice": "feeder"}}, {"columns": {"choice": "Wahl"}}]
    assert same(trials_of(table, LAYOUTS, columns="choice=Wahl"))


def test_groups_called_a_and_b_are_no_places():
    assert same(trials_of(TRIALS.assign(group=np.where(TRIALS["animal"] < "P", "A", "B")), LAYOUTS))


@pytest.mark.parametrize("keys", [(), ("animal",)])
@pytest.mark.parametrize("header", ["visits", "Anzahl", "#"])
def test_counts_under_an_unknown_header(keys, header):
    table = tally(TRIALS, *keys, name=header)
    counted, _ = asked(table)
    assert same(trials_of(table, LAYOUTS, **counted))


def test_row_numbers_and_sample_sizes_are_no_counts():
    assert same(trials_of(PLAIN.assign(N=range(1, len(PLAIN) + 1)), LAYOUTS))
    for table in (
        PLAIN.assign(n=24),
        PLAIN.assign(count=TRIALS["session"]).sample(frac=1, random_state=0),
    ):
        assert same(trials_of(table, LAYOUTS, **asked(table)[-1]))


def test_animals_under_an_unknown_header():
    table = TRIALS.rename(columns={"animal": "Chick"})
    assert asked(table) == [{"columns": {"animal": "Chick"}}, {"columns": {"animal": ""}}]
    assert trials_of(table, LAYOUTS, columns="animal=Chick").animals == tuple(NAMES)
    assert not trials_of(table, LAYOUTS, pool_animals=False).animals


def test_animals_that_are_numbered_within_groups():
    number = TRIALS["animal"].map(NAMES.index)
    table = TRIALS.assign(animal=number % 2 + 1, colony=np.where(number < 2, "east", "west"))
    assert len(trials_of(table, LAYOUTS, **asked(table)[0]).animals) == 4


@pytest.mark.parametrize("typed", ["rowan", "Rowan."])
def test_names_that_differ_as_typing_does(typed):
    table = TRIALS.copy()
    table.loc[len(table) - 1, "animal"] = typed
    assert asked(table)[0] == {"similar_names": "same"}
    assert trials_of(table, LAYOUTS, similar_names="same").animals == tuple(NAMES)


@pytest.mark.parametrize(
    "sheet",
    [
        TRIALS.pivot(index=["animal", "session"], columns="test", values="feeder"),
        pd.crosstab(TRIALS["feeder"], TRIALS["test"]),
        pd.crosstab([TRIALS["animal"], TRIALS["test"]], TRIALS["feeder"]),
    ],
    ids=["choices under tests", "counts under tests", "counts under places"],
)
def test_wide_sheets(tmp_path, sheet):
    sheet.reset_index().to_csv(tmp_path / "a.csv", index=False)
    assert same(trials_of(tmp_path / "a.csv", LAYOUTS))


def test_a_misspelt_test_is_not_left_out_of_a_wide_sheet():
    sheet = pd.crosstab(TRIALS["feeder"], TRIALS["test"]).rename(columns={"conflict": "conflct"})
    with pytest.raises(InputError, match="if it is 'conflict', spell it so"):
        trials_of(sheet, LAYOUTS)


def test_positions_need_a_unit(tmp_path):
    bare = LAYOUTS.rename(columns={"x_cm": "x", "y_cm": "y"}).eval("x = x / 100\ny = y / 100")
    assert {"length_unit": "m"} in asked(PLAIN, bare)
    header, rows = bare.to_csv(index=False).split("\n", 1)
    (tmp_path / "a.csv").write_text(f"{header}\n,,m,m,,,,\n{rows}")
    for design in (read_layouts(bare, resolve(length_unit="m")), read_layouts(tmp_path / "a.csv")):
        assert design.cues[0].unit == pytest.approx(read_layouts(LAYOUTS).cues[0].unit)


def test_a_line_of_feeders_needs_no_row():
    line = LAYOUTS.query("row == 1")
    alone, given = read_layouts(line.drop(columns="row")), read_layouts(line)
    assert alone.cues == given.cues
    np.testing.assert_array_equal(alone.support, given.support)


def test_a_mapping_serves_both_tables():
    roles = ["test", "feeder", "x", "y", "row", "col", "feature", "rewarded"]
    heads = ["Aufbau", "Napf", "Ost (cm)", "Nord (cm)", "Reihe", "Spalte", "Farbe", "Futter"]
    choices = tally(TRIALS, "animal", name="Mal").set_axis(
        ["Tier", "Aufbau", "Wahl", "Mal"], axis=1
    )
    mapping = dict(zip(roles, heads, strict=True)) | {"count": "Mal", "animal": "Tier"}
    trials = trials_of(choices, LAYOUTS.set_axis(heads, axis=1), columns=mapping)
    assert same(trials) and trials.animals == tuple(NAMES)
    np.testing.assert_array_equal(trials.design.support, trials_of(PLAIN, LAYOUTS).design.support)


DAYS = pd.Timestamp("2021-05-28") + pd.to_timedelta(TRIALS["session"], unit="D")


@pytest.mark.parametrize(
    ("where", "sessions"),
    [
        ("session>=2", [2, 3, 4, 5, 6]),
        (["session > 2", "session<=4,0"], [3, 4]),
        ("session<10", [1, 2, 3, 4, 5, 6]),
        ("day<2021-06-01", [1, 2, 3]),
        ("day>=02/06/2021", [5, 6]),
        ("stamp<=2021-05-30", [1, 2]),
    ],
)
def test_conditions_compare_numbers_and_dates(where, sessions):
    table = TRIALS.assign(day=DAYS.dt.strftime("%d/%m/%Y"), stamp=DAYS + pd.Timedelta("9h"))
    assert same(trials_of(table, LAYOUTS, where=where), TRIALS[TRIALS["session"].isin(sessions)])


def test_conditions_that_cannot_be_decided():
    table = TRIALS.assign(day=TRIALS["session"].map("0{}/03/2021".format))
    assert asked(table, where="day<2021-03-05") == [{"date_order": "dmy"}, {"date_order": "mdy"}]
    with pytest.raises(InputError, match="'Hazel' does not fit"):
        trials_of(table, LAYOUTS, where="animal>3")


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_is_read_rightly_or_raises_a_question_that_has_a_right_answer(seed):
    rng, truth = np.random.default_rng(seed), experiment(seed)
    keys = [key for key in ("animal",) if rng.random() < 0.6]
    table = (
        tally(truth, *keys, name="count")
        if rng.random() < 0.5
        else truth[[*keys, "test", "feeder"]]
    )
    if rng.random() < 0.4:
        table = table.assign(**{rng.choice(["No", "Nr", "row"]): range(1, len(table) + 1)})
    if rng.random() < 0.4:
        table = table.assign(**{rng.choice(["baited", "place", "Köder"]): "A"})
    words = {
        "animal": ["animal", "Tier", "ID", "poussin"],
        "test": ["test", "Layout", "Bedingung"],
        "feeder": ["feeder", "choice", "Wahl", "visited"],
        "count": ["count", "n", "visits", "Anzahl", "pecks"],
    }
    table = table.rename(columns={role: rng.choice(own) for role, own in words.items()})
    found = answered(lambda **options: trials_of(table, LAYOUTS, **options))
    assert any(same(trials, truth) and len(trials.animals) == 4 * len(keys) for trials in found)
