from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from pilotage.analyses.controls.groups import grouping, groups
from pilotage.analyses.controls.learning import learning
from pilotage.analyses.controls.statistics import drawn_in
from pilotage.errors import InputError
from pilotage.settings import Settings
from pilotage.study.control_registry import worded

SETTINGS = Settings()


@pytest.fixture(scope="module")
def mixed(simulated):
    return simulated((8, {"learning": 2}), (8, {}), releases=8)


def only(findings, keep):
    journeys = findings.tracks.journeys
    tracks = replace(findings.tracks, journeys=journeys[journeys["animal"].map(keep)])
    return replace(findings, tracks=tracks, flights=[f for f in findings.flights if keep(f.animal)])


def labelled(findings, **columns):
    tracks = replace(findings.tracks, journeys=findings.tracks.journeys.assign(**columns))
    return replace(findings, tracks=tracks)


def with_gains(findings, gains):
    changed = replace(findings, learning=findings.learning.assign(route_gain_bits=gains))
    vars(changed)["distances"] = findings.distances
    return changed


def row(control, measure, comparison):
    return control.table.set_index(["measure", "comparison"]).loc[measure, comparison]


def test_learners_learn_and_the_others_do_not(mixed):
    learners = learning(only(mixed, lambda a: a[0] == "a"), SETTINGS)
    assert learners.verdict == "yes"
    assert row(learners, "nearest_neighbour_m", "trend over animals")["upper"] < 0
    assert row(learners, "nearest_neighbour_m", "against shuffled order")["p"] < 0.001
    assert learning(only(mixed, lambda a: a[0] == "b"), SETTINGS).verdict == "unclear"


def test_a_trend_is_the_t_test_of_the_animals_slopes(mixed):
    by_animal = mixed.tracks.journeys.groupby("animal")["efficiency"]
    slopes = drawn_in([np.polyfit(np.arange(8), values, 1)[0] for _, values in by_animal])
    found = row(learning(mixed, SETTINGS), "efficiency", "trend over animals")
    assert found["estimate"] == pytest.approx(np.mean(slopes))
    assert found["p"] == pytest.approx(stats.ttest_1samp(slopes, 0).pvalue)


def test_one_animal_does_not_sway_a_trend_or_hide_a_difference(mixed):
    table = mixed.learning
    rate = (2 + table["animal"].str.startswith("b") * 2).mask(table["animal"] == "b01", -70)
    study = with_gains(mixed, rate * table["release"] + np.random.default_rng(4).normal(size=128))
    found = row(learning(study, SETTINGS), "route_gain_bits", "trend over animals")
    assert 1 < found["lower"] < 3 < found["upper"]
    assert row(groups(study, SETTINGS), "route_gain_bits", "rate: of b minus a")["estimate"] > 0


def test_a_lone_outlier_is_drawn_in_but_a_small_group_that_differs_is_not():
    assert drawn_in([-90, 0, 1, 2, 3, 4, 5, 6, 15]).tolist() == [-11, 0, 1, 2, 3, 4, 5, 6, 15]
    slopes = np.r_[np.linspace(-1, 1, 17), 20, 20, 20]
    assert drawn_in(slopes).tolist() == slopes.tolist()


def test_getting_worse_is_not_learning(mixed):
    steady = only(mixed, lambda a: a[0] == "b")
    noise = np.random.default_rng(0).normal(size=len(steady.learning))
    control = learning(with_gains(steady, noise - steady.learning["release"]), SETTINGS)
    assert control.verdict == "no"
    assert "route gain got worse" in worded("learning", control, SETTINGS).answer


def test_overlapping_windows_do_not_make_a_trend(mixed):
    """Scores that share flights pass for a trend if they are taken to be independent."""
    rng, ours, naive = np.random.default_rng(1), [], []
    for _ in range(60):
        flights = rng.normal(size=(16, 10))
        gains = (flights[:, 2:] + flights[:, 1:-1] + flights[:, :-2]).ravel()
        control = learning(with_gains(mixed, gains), SETTINGS)
        ours.append(row(control, "route_gain_bits", "trend over animals")["p"])
        naive.append(stats.linregress(mixed.learning["release"], gains).pvalue)
    assert np.mean(np.less(ours, 0.05)) <= 0.1 < np.mean(np.less(naive, 0.05))


def test_two_animals_are_too_few_but_their_own_change_is_tested(mixed):
    control = learning(only(mixed, lambda a: a in ("a01", "a02")), SETTINGS)
    assert control.verdict == "too few"
    assert control.table["lower"].isna().all()
    assert "nan" not in worded("learning", control, SETTINGS).answer
    assert row(control, "nearest_neighbour_m", "against shuffled order")["p"] < 0.05


def test_groups_that_learn_differently_differ_and_arbitrary_ones_do_not(mixed):
    control = groups(mixed, SETTINGS)
    assert control.verdict == "yes"
    assert row(control, "nearest_neighbour_m", "rate: of b minus a")["lower"] > 0
    each = control.details.query("measure == 'efficiency'")
    slopes = each.assign(slope=drawn_in(each["slope"])).groupby("group")["slope"]
    welch = stats.ttest_ind(slopes.get_group("b"), slopes.get_group("a"), equal_var=False)
    found = row(control, "efficiency", "rate: of b minus a")
    assert found["p"] == pytest.approx(2 * stats.t.sf(abs(welch.statistic), 14))
    odd = mixed.tracks.journeys["animal"].str[-1].astype(int) % 2
    assert groups(labelled(mixed, Sex=odd), Settings(by="sex")).verdict == "unclear"


def test_a_group_that_was_followed_for_longer_is_compared_on_the_same_releases(mixed):
    rng, table = np.random.default_rng(2), mixed.learning
    plateau = with_gains(mixed, 10.0 * table["release"].clip(1, 4) + rng.normal(size=len(table)))
    cut = replace(plateau, flights=[f[:4] if f.animal[0] == "a" else f for f in mixed.flights])
    control = groups(cut, SETTINGS)
    assert "releases 1 to 4" in worded("groups", control, SETTINGS).methods
    assert row(control, "route_gain_bits", "rate: in b")["estimate"] == pytest.approx(10, abs=0.5)


def test_a_difference_between_sites_is_not_put_down_to_groups(simulated):
    study = simulated((10, {"turns": 0}, "east"), (10, {"turns": 0}, "west"), releases=4)
    table, rng = study.learning, np.random.default_rng(3)
    study = with_gains(study, 9 * table["release"] * (table["site"] == "east") + rng.random(80))
    confounded = groups(study, SETTINGS)
    assert "cannot be told from one between sites" in worded("groups", confounded, SETTINGS).answer
    lopsided = (table["animal"].str[1:].astype(int) > 2) == (table["site"] == "east")
    adjusted = groups(labelled(study, group=np.where(lopsided, "x", "y")), SETTINGS)
    assert abs(row(adjusted, "route_gain_bits", "rate: of y minus x")["estimate"]) < 0.3
    assert groups(study, Settings(by="site")).verdict == "yes"


def test_small_groups_and_unlabelled_animals_are_named(mixed):
    animal = mixed.tracks.journeys["animal"]
    names = animal.map({"a01": "rare", "a02": ""}).fillna(animal.str[0])
    answer = worded("groups", groups(labelled(mixed, group=names), SETTINGS), SETTINGS).answer
    assert "for want of animals: rare" in answer
    assert "left out: 1" in answer
    assert groups(labelled(mixed, group=animal == "a01"), SETTINGS).verdict == "too few"


@pytest.mark.parametrize(
    ("by", "message"),
    [("sex", "only site, group, day"), ("site", "has 1"), ("day", "changes between the journeys")],
)
def test_columns_that_cannot_be_compared_are_refused(mixed, by, message):
    with pytest.raises(InputError, match=message):
        grouping(labelled(mixed, day=mixed.tracks.journeys["release"]).tracks, by)
