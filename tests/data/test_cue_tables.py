import numpy as np
import pandas as pd
import pytest

from pilotage.data.cues.choices import read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.errors import InputError
from pilotage.settings import resolve
from pilotage.study.cue_example import squirrel_example
from tests.cue_cases import six_places, trials_of

CHOICES, LAYOUTS = squirrel_example()


def edited(source, folder, line, column, value):
    table = pd.read_csv(source, dtype=str)
    table.loc[line - 2, column] = value
    table.to_csv(folder / "edited.csv", index=False)
    return folder / "edited.csv"


def test_derived_cues_equal_the_ready_made_ones(shared):
    ready = read_layouts(shared / "data/squirrels/layouts.csv")
    derived = read_layouts(LAYOUTS).take(np.arange(1, 5))
    assert (derived.cues, derived.places, ready.notes) == (ready.cues, ready.places, ())
    np.testing.assert_allclose(derived.support, ready.support)


def test_a_mistyped_trained_feature_is_noticed_but_a_hidden_one_is_not():
    table = six_places()
    last = table["test"] == table["test"].iloc[-1]
    assert not read_layouts(table.assign(feature=table["feature"].mask(last, ""))).notes
    table.loc[last & (table["feature"] == "red"), "feature"] = "rde"
    (note,) = read_layouts(table).notes
    assert table["test"].iloc[-1] in note and "spelling" in note


def test_ready_made_perturbations_keep_the_costs_of_an_uneven_grid():
    table = six_places()
    ready = table[table["test"] != "training"].drop(columns=["rewarded", "feature"])
    ready = ready.assign(
        x_cm=table["x_cm"] - 100,
        y_cm=table["y_cm"] - 50,
        in_perturbations=1 * (table["row"] != 1) + (table["col"] != 1),
        uf_match=table["feature"] == "red",
    )
    given, derived = read_layouts(ready), read_layouts(table).take(np.arange(1, 5))
    assert given.cues == derived.cues
    np.testing.assert_allclose(given.support, derived.support)
    np.testing.assert_allclose(given.offset, derived.offset)


def test_typed_headers_units_and_letter_case_change_nothing():
    table = six_places()
    typed = table.assign(x_cm=table["x_cm"] / 100, y_cm=table["y_cm"] * 10)
    typed["rewarded"] = np.where(table["rewarded"], "Yes", "")
    typed["feature"] = table["feature"].where(
        table["test"] == "training", table["feature"].str.upper()
    )
    typed.columns = ["Layout", "Place", "X (m)", "Y (mm)", "Row", "Column", "Feature", "Rewarded?"]
    np.testing.assert_allclose(read_layouts(typed).support, read_layouts(table).support, atol=1e-12)


def test_further_cues_take_the_names_in_their_columns():
    table = six_places().assign(Beacon_x_cm=lambda t: t["y_cm"], Beacon_y_cm=0, smell="mint")
    table["Scent feature"] = np.where(table["feeder"] == "A", "mint", "")
    design = read_layouts(table)
    assert [(c.name, c.parameter) for c in design.cues[3:]] == [
        ("Beacon", "sigma2_beacon"),
        ("Scent", "eps_scent"),
    ]
    assert design.support[1, :, 4].tolist() == [0, -1, -1, -1, -1, -1]
    assert "'smell'" in design.notes[0]
    assert [cue.name for cue in read_layouts(table, resolve(cues="scent,EX")).cues] == [
        "EX",
        "Scent",
    ]


def test_each_test_may_follow_its_own_training():
    first = six_places()
    second = first.assign(test=first["test"] + " 2", rewarded=np.roll(first["rewarded"], 4))
    both = pd.concat([first.assign(training=""), second.assign(training="training 2")])
    alone = read_layouts(first.assign(rewarded=second["rewarded"]))
    design = read_layouts(both)
    assert design.training == ("training", "training 2")
    np.testing.assert_allclose(design.support[5:], alone.support)


def test_a_cue_hidden_in_one_layout_favours_no_place_there():
    table = six_places().astype({"row": object, "col": object})
    table.loc[table["test"] == "ex_in", ["x_cm", "y_cm", "row", "col"]] = np.nan
    design = read_layouts(table)
    assert not design.support[2, :, :2].any() and not design.offset[2].any()
    assert design.support[1, :, :2].any()


def test_single_trials_count_as_rows_of_counts_do():
    counts = pd.read_csv(CHOICES)
    single = counts.loc[counts.index.repeat(counts["count"])].drop(columns="count")
    shuffled = trials_of(single.sample(frac=1, random_state=0), LAYOUTS, by="season")
    np.testing.assert_array_equal(shuffled.counts, trials_of(CHOICES, LAYOUTS, by="season").counts)


@pytest.mark.parametrize(
    ("where", "trials"),
    [
        ("season=Spring", 117),
        ("experiment != 1", 161),
        (["season=summer", "experiment!=1"], 44),
        ("experiment=1,5", 69),
    ],
)
def test_where_picks_trials(where, trials):
    assert trials_of(CHOICES, LAYOUTS, where=where).counts.sum() == trials


def test_a_confounded_comparison_is_noted():
    design = read_layouts(LAYOUTS)
    (note,) = read_choices(CHOICES, design, resolve(by="season")).notes
    assert "due to experiment" in note
    assert not read_choices(CHOICES, design, resolve(by="season", where="experiment!=1")).notes


def test_animals_keep_their_names_and_need_repeated_trials():
    table = pd.DataFrame({"Animal ID": ["10", "007", "7", "NA"], "test": "ex_in", "feeder": "A"})
    assert trials_of(table, six_places()).animals == ()
    assert trials_of(pd.concat([table, table]), six_places()).animals == ("007", "7", "10", "NA")


def test_one_workbook_may_hold_both_tables_but_not_two_of_choices(tmp_path):
    book, choices = tmp_path / "book.xlsx", pd.DataFrame({"test": "ex_in", "feeder": ["A", "A"]})
    with pd.ExcelWriter(book) as writer:
        six_places().to_excel(writer, sheet_name="array", index=False)
        choices.to_excel(writer, sheet_name="spring", index=False)
    assert trials_of(book, book).counts.tolist() == [[2, 0, 0, 0, 0, 0]]
    with pd.ExcelWriter(book, mode="a") as writer:
        choices.to_excel(writer, sheet_name="summer", index=False)
    with pytest.raises(InputError, match="'spring', 'summer' could each be the choices"):
        trials_of(book, book)


def test_counts_under_an_unknown_header_do_not_pass_for_single_trials():
    table = pd.read_csv(CHOICES).rename(columns={"count": "visits", "experiment": "animal"})
    with pytest.raises(InputError, match="no column 'count'"):
        trials_of(table, LAYOUTS)


def test_letter_case_merges_groups():
    table = pd.DataFrame({"animal": ["Rb", "Gw"] * 2, "test": "EX_IN", "feeder": "a"})
    table["season"] = ["Spring", "spring", "summer", "SUMMER"]
    assert trials_of(table, six_places(), by="season").groups == ("Spring", "summer")


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("feeder", "Q", "not a place of the layout 'majority_ex_in'"),
        ("test", "nowhere", "is not in"),
        ("count", "-2", "negative"),
        ("count", "2.5", "not a whole number"),
        ("count", "many", "not a number"),
    ],
)
def test_a_bad_choice_is_named_by_file_line_and_value(tmp_path, column, value, cause):
    with pytest.raises(InputError, match=rf"edited.csv, line 7: {column} '{value}'.*{cause}"):
        trials_of(edited(CHOICES, tmp_path, 7, column, value), LAYOUTS)


@pytest.mark.parametrize(
    ("column", "advice"), [("count", "write 0"), ("feeder", "--where"), ("test", "merged")]
)
def test_an_empty_cell_is_named_by_file_line_and_column(tmp_path, column, advice):
    message = f"edited.csv, line 7: the cell under '{column}' is empty; .*{advice}"
    with pytest.raises(InputError, match=message):
        trials_of(edited(CHOICES, tmp_path, 7, column, ""), LAYOUTS)


def test_swapped_tables_are_said_to_be_so():
    with pytest.raises(InputError, match="swapped"):
        read_layouts(CHOICES)


@pytest.mark.parametrize(
    ("line", "column", "value", "message"),
    [
        (7, "feeder", "A", "line 7: feeder 'A' appears twice"),
        (7, "x_cm", "left", "line 7: x_cm 'left' is not a number"),
        (7, "row", "", "line 7: the cell under 'row' is empty"),
        (2, "rewarded", "1", "line 5: rewarded must be 1 for exactly one place"),
        (2, "rewarded", "maybe", "line 2: rewarded 'maybe'"),
    ],
)
def test_a_bad_layout_is_named_by_file_line_and_value(tmp_path, line, column, value, message):
    with pytest.raises(InputError, match=f"edited.csv, {message}"):
        read_layouts(edited(LAYOUTS, tmp_path, line, column, value))


@pytest.mark.parametrize(
    "column", ["count", "feeder", "test", "x_cm", "row", "feature", "rewarded"]
)
def test_a_missing_column_is_named(column):
    choices, layouts = (
        pd.read_csv(p).drop(columns=column, errors="ignore") for p in (CHOICES, LAYOUTS)
    )
    with pytest.raises(InputError, match=f"no column '{column}'"):
        trials_of(choices, layouts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "season"}, "should read COLUMN=VALUE"),
        ({"where": "season!=autumn"}, "no row has season 'autumn'"),
        ({"where": ["season=spring", "experiment=1"]}, "no trials with"),
        ({"where": "season=spring", "by": "season"}, "from 2 to 20 values"),
        ({"by": "sex"}, "no column 'sex'"),
        ({"cues": "EX,smell"}, "cue called 'smell'"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        trials_of(CHOICES, LAYOUTS, **options)
