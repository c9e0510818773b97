import dataclasses
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pilotage import plot
from pilotage.analyses.cues.results import TABLES
from pilotage.analyses.cues.strategy import ALL, by_distance
from pilotage.errors import InputError
from pilotage.report.cues.chapter import cue_chapter
from pilotage.study.cue_example import squirrel_example
from pilotage.study.cue_planning import plan_cues, simulate_choices
from pilotage.study.cue_results import CueResults
from pilotage.study.cues import analyse_cues
from pilotage.study.route_results import RouteResults
from tests.cue_cases import six_places

CHOICES, LAYOUTS = squirrel_example()
NESTED = ["chance", "EX", "IN", "UF", "EX+IN", "EX+UF", "IN+UF", "EX+IN+UF"]


@pytest.fixture(scope="module")
def squirrels(tmp_path_factory):
    return analyse_cues(CHOICES, LAYOUTS, out=tmp_path_factory.mktemp("cues"), report=False)


def draw_all(results):
    blocks = [block for own in cue_chapter(results).sections.values() for block in own]
    plots = [one for block in blocks if isinstance(block, list) for one in block]
    figures = [one.draw() for one in plots if one.stem != "cue_chains"]
    assert all(figure.axes for figure in figures)
    return figures


def test_the_example_gives_the_papers_conclusions(squirrels):
    comparison = squirrels.comparison.set_index("model")
    assert comparison.index[:8].tolist() == NESTED
    assert comparison["posterior_probability"].idxmax() == comparison["elpd"].idxmax() == "EX+IN+UF"
    np.testing.assert_allclose(comparison[["posterior_probability", "weight"]].sum(), 1)
    full = squirrels.of_full_model(squirrels.parameters)
    assert full["parameter"].tolist() == ["sigma2", "eps_in", "eps_uf"]
    assert ((full["lower"] < [239.01, 0.3, 0.6]) & (full["upper"] > [239.01, 0.3, 0.6])).all()
    assert squirrels.diagnostics["converged"].all() and len(squirrels.cautions()) == 1
    p = squirrels.checks.query("test == 'all layouts'").set_index("model")["p"]
    assert p["IN"] < 0.01 < 0.05 < p[["EX+IN+UF", "prior"]].min()


def test_saved_results_load_as_they_were_and_stay_labelled(squirrels):
    loaded = CueResults.load(squirrels.folder)
    for name in TABLES:
        if len(table := getattr(squirrels, name)):
            pd.testing.assert_frame_equal(getattr(loaded, name), table)
            assert (pd.read_csv(loaded.folder / f"{name}.csv")["data"] == "reconstruction").all()
    assert (repr(loaded), loaded.methods()) == (repr(squirrels), squirrels.methods())
    assert loaded.fits()["EX+IN"]["posterior"].equals(squirrels.fits()["EX+IN"]["posterior"])
    assert json.loads((loaded.folder / "run.json").read_text())["about"]["reconstruction"]
    assert loaded.failures.empty and "posterior_probability" in loaded._repr_html_()
    with pytest.raises(InputError, match="results of cues, not of routes"):
        RouteResults.load(loaded.folder)


def test_a_rerun_fits_again_only_if_something_has_changed(squirrels, tmp_path):
    out = shutil.copytree(squirrels.folder, tmp_path / "out")
    written = (out / "fits/cues.nc").stat().st_mtime_ns
    (out / "weights.csv").write_text("edited")
    again = analyse_cues(CHOICES, LAYOUTS, out=out, report=False, jobs=1)
    assert (out / "fits/cues.nc").stat().st_mtime_ns == written and again.settings.jobs == 1
    assert (out / "weights.csv").read_bytes() == (squirrels.folder / "weights.csv").read_bytes()

    other = analyse_cues(CHOICES, LAYOUTS, out=out, report=False, cue_prior_sd=1)
    assert not other.weights.equals(squirrels.weights)
    assert analyse_cues(CHOICES, LAYOUTS, out=out, report=False).weights.equals(squirrels.weights)


def test_the_distances_at_which_the_inequalities_hold_are_given(squirrels):
    curve, table = by_distance(squirrels), squirrels.majority.set_index("claim")
    assert curve.iloc[100] == pytest.approx(table.loc[ALL, "probability"])
    likely = curve.index[curve > 0.5]
    assert f"for d from {likely[0]:.0f} to {likely[-1]:.0f} cm" in str(squirrels)


def test_the_cues_abbreviations_are_spelled_out(squirrels):
    for text in (squirrels.findings()[0], squirrels.methods()):
        assert "IN is position within the array" in text


def test_a_used_cue_whose_typical_weight_may_be_zero_is_explained(squirrels):
    named = dataclasses.replace(squirrels, about=squirrels.about | {"animals": 12})
    spread = {f"spread_{part}": 1.0 for part in ("median", "lower", "upper")}
    for lower, explained in ((0.1, False), (-0.1, True)):
        weights = squirrels.weights.assign(lower=lower, **spread)
        text = " ".join(dataclasses.replace(named, weights=weights).findings())
        assert ("animals differ in the weight" in text) == explained


def test_a_scheduler_is_not_ignored(tmp_path):
    with pytest.raises(InputError, match="cannot reach the scheduler"):
        analyse_cues(CHOICES, LAYOUTS, out=tmp_path / "out", scheduler="nonsense://")
    assert not (tmp_path / "out").exists()


def test_the_reconstruction_is_recognised_in_any_form(squirrels):
    counts = pd.read_csv(CHOICES).query("season == 'spring'")
    single = counts.loc[counts.index.repeat(counts["count"]), ["test", "feeder"]]
    assert "reconstruction" in analyse_cues(single, LAYOUTS).cautions()[0]
    assert analyse_cues(CHOICES, LAYOUTS, where="test!=hierarchy").reconstruction
    assert not analyse_cues(single[1:], LAYOUTS).reconstruction
    assert all("Reconstructed" in figure.get_supxlabel() for figure in draw_all(squirrels))


def test_figures_draw_on_the_callers_axes(squirrels):
    figure = Figure()
    axes = figure.subplots(2, 4)
    assert plot.cue_choices(squirrels, axes[0]) is plot.cue_weights(squirrels, axes[1]) is figure
    assert all(ax.collections for ax in axes.ravel()[:7])


def test_an_animal_that_always_chooses_one_place_has_a_finite_posterior():
    choices = simulate_choices(LAYOUTS, 20, rule="EX>IN>UF", lapse=0, animals=["Hazel"])
    results = analyse_cues(choices, LAYOUTS)
    full = results.of_full_model(results.parameters)
    assert full["mle"].iloc[0] == 0 and full["at_limit"].all()
    assert np.isfinite(results.parameters[["median", "lower", "upper"]]).all(axis=None)
    assert np.isfinite(results.comparison[["max_loglik", "log_evidence", "elpd"]]).all(axis=None)
    assert any("maximum likelihood lies at a limit (sigma2 = 0" in s for s in results.cautions())
    assert results.diagnostics["converged"].all()
    draw_all(results)


def test_cues_that_a_design_cannot_separate_get_no_answer_from_the_prior():
    results = analyse_cues(CHOICES, LAYOUTS, where="test=majority_ex_in")
    cues = results.cues.set_index("cue")["probability_used"]
    assert cues.isna().tolist() == [True, True, False, False] and cues["EX or IN"] > 0.99
    assert results.of_full_model(results.parameters)["median"].isna().tolist() == [
        True,
        True,
        False,
    ]
    chances = results.comparison.set_index("model")["posterior_probability"]
    assert chances["EX"] == chances["IN"] == chances["EX+IN"]
    assert results.tests.query("model == 'EX+IN' and against == 'EX'")["p"].isna().all()
    assert any("cannot tell EX from IN" in sentence for sentence in results.cautions())
    draw_all(results)


def test_a_missing_cue_is_not_blamed_on_the_prior():
    results = analyse_cues(CHOICES, LAYOUTS, cues="UF", where="season=spring")
    cautions = " ".join(results.cautions())
    assert "A cue may be missing" in cautions and "cue_prior_sd" not in cautions
    assert "with season=spring" in results.methods()


def test_bad_input_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="no cue 'smell'"):
        analyse_cues(CHOICES, LAYOUTS, out=tmp_path / "out", cue_priors="smell=1")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_by_recovers_a_planted_difference_in_one_cue():
    parts = [
        simulate_choices(LAYOUTS, 500, {"EX": 1.5, "IN": 0.8, "UF": uf}, seed=i).assign(season=name)
        for i, (name, uf) in enumerate([("spring", 0.0), ("summer", 1.0)])
    ]
    results = analyse_cues(pd.concat(parts), LAYOUTS, by="season")
    np.testing.assert_allclose(results.differences["median"], [0, 0, 1], atol=0.25)
    assert results.differences["probability_positive"].iloc[2] > 0.99
    draw_all(results)


@pytest.mark.slow
def test_named_animals_in_a_spreadsheet_are_pooled_and_left_out_whole(tmp_path):
    truth = {"sigma2": 600, "eps_in": 0.35, "eps_uf": 0.6}
    choices = simulate_choices(six_places(), 12, truth, animals=8, spread=0.7)
    choices["day"] = np.arange(len(choices)) % 2
    choices.to_excel(tmp_path / "choices.xlsx", index=False)
    results = analyse_cues(tmp_path / "choices.xlsx", six_places(), by="day")
    full = results.of_full_model(results.parameters)
    sd = (full["upper"] - full["lower"]) / 4
    assert (abs(full["median"] - list(truth.values())) < 3 * sd).all()
    assert results.about["unit"] == "animal" and len(results.animals) == 24
    assert results.diagnostics["converged"].all()
    assert len(draw_all(results)) == 8


def test_simulated_choices_have_the_asked_size_and_repeat_with_their_seed():
    def simulate(seed):
        return simulate_choices(
            six_places(), {"ex_in": 3, "conflict": 2}, {"EX": 1}, animals=["a", "b"], seed=seed
        )

    assert simulate(0).groupby(["animal", "test"]).size().tolist() == [2, 3, 2, 3]
    assert simulate(0).equals(simulate(0)) and not simulate(0).equals(simulate(1))


def test_planning_finds_used_cues_with_enough_trials_and_no_others():
    weights = {"EX": 1.6, "UF": 0.9}
    plan = plan_cues(LAYOUTS, [40, 400], weights).set_index(["trials", "cue"])
    assert plan.loc[400, "detection"].round(1).tolist() == [1, 0, 1]
    assert plan.loc[(400, "IN"), "significant"] == pytest.approx(0.05, abs=0.03)
    assert 0.2 < plan.loc[(40, "UF"), "detection"] < plan.loc[(40, "UF"), "significant"] < 1


def test_planning_says_when_no_number_of_trials_will_do():
    plan = plan_cues(LAYOUTS, {"majority_ex_in": 1000}, {"EX": 1, "IN": 1}, animals=5)
    assert plan["detection"][0] == 0 and "cannot tell EX from IN" in plan["note"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trials": 2.5, "weights": {}}, "trials must be a whole number"),
        ({"trials": {"nowhere": 2}, "weights": {}}, "no layout 'nowhere'"),
        ({"trials": 5}, "give weights"),
        ({"trials": 5, "weights": {"eps_in": 1.5}}, "between 0 and 1"),
        ({"trials": 5, "weights": {"EX": 1, "sigma2": 9}}, "given twice"),
        ({"trials": 5, "rule": "guess"}, "unknown rule 'guess'"),
    ],
)
def test_a_bad_simulation_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate_choices(LAYOUTS, **arguments)
