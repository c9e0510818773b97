from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit, logit, logsumexp
from statsmodels.discrete.conditional_models import ConditionalLogit

from pilotage.analyses.cues.comparison import fit_candidates, stacking
from pilotage.analyses.cues.maximum import likelihood_ratio_tests, maxima
from pilotage.analyses.cues.planning import approximate_log_bf
from pilotage.analyses.cues.posterior import Fitter, leave_one_out, units
from pilotage.analyses.cues.rivals import fit_rules
from pilotage.analyses.cues.sensitivity import reweigh
from pilotage.analyses.cues.separability import Separability
from pilotage.analyses.cues.strategy import ALL, distance_used, majority_table
from pilotage.data.cues.layouts import read_layouts
from pilotage.inference.evidence import good_k
from pilotage.inference.nuts import sample
from pilotage.models.cues.logit import log_choice
from pilotage.models.cues.priors import Priors
from pilotage.models.cues.rules import rule_classes
from pilotage.settings import resolve
from pilotage.simulation.choices import choose, matching_shares
from pilotage.study.cue_example import squirrel_example
from pilotage.study.cue_planning import simulate_choices
from tests.cue_cases import quadrature, six_places, trials_of

CHOICES, LAYOUTS = squirrel_example()
SUBSETS = {
    "full": (),
    "spring": "season=spring",
    "summer": "season=summer",
    "no_exp1": "experiment!=1",
}
TRIALS, FITTER = trials_of(CHOICES, LAYOUTS), Fitter(resolve())
DESIGN = TRIALS.design
PRIORS = Priors.of(DESIGN, resolve())


@pytest.fixture(scope="module")
def candidates():
    return fit_candidates(TRIALS, PRIORS, FITTER)


def test_the_maxima_match_the_reference_fits(shared):
    folder = shared / "data/squirrels"
    for subset, rows in pd.read_csv(folder / "refit.csv").groupby("subset"):
        trials = trials_of(folder / "counts.csv", folder / "layouts.csv", where=SUBSETS[subset])
        values = {}
        for model, found in maxima(trials.design, trials.totals()).items():
            values[DESIGN.name(model), "loglik"] = found.log_likelihood
            for cue, weight in zip((DESIGN.cues[c] for c in model), found.weights, strict=True):
                values[DESIGN.name(model), cue.parameter] = cue.to_parameter(weight)
        ours = [values[row.model, row.quantity] for row in rows.itertuples()]
        np.testing.assert_allclose(ours, rows["refit_direct"], atol=1e-3)


@pytest.mark.parametrize("where", SUBSETS.values())
def test_the_maximum_matches_an_independent_conditional_logit(where):
    trials, layouts = trials_of(CHOICES, LAYOUTS, where=where), pd.read_csv(LAYOUTS)[4:]
    covariates = np.column_stack(
        [
            -(layouts["x_cm"] ** 2 + layouts["y_cm"] ** 2) / 27.6**2,
            -1.0 * (layouts["row"] != 0) - (layouts["col"] != 1),
            layouts["feeder"] == "D",
        ]
    ).reshape(4, 4, 3)
    layout, place = np.divmod(np.repeat(range(16), trials.totals().ravel().astype(int)), 4)
    groups = np.repeat(range(len(layout)), 4)
    peer = ConditionalLogit(
        np.eye(4)[place].ravel(), covariates[layout].reshape(-1, 3), groups=groups
    )
    found = maxima(trials.design, trials.totals())[DESIGN.full]
    assert peer.loglike(found.weights) == pytest.approx(found.log_likelihood)
    np.testing.assert_allclose(peer.score(found.weights), 0, atol=1e-4)  # its one maximum


def test_a_variance_cannot_be_negative_but_an_error_rate_can_pass_chance():
    found = maxima(DESIGN, np.array([[1.0, 9, 1, 9], [1, 5, 5, 9], [9, 9, 3, 1], [9, 9, 1, 3]]))
    assert found[0,].weights[0] == 0 and found[0,].at_limit[0]
    assert found[0,].log_likelihood == pytest.approx(found[()].log_likelihood)
    assert DESIGN.cues[1].to_parameter(found[1,].weights[0]) > 0.5


def test_tests_keep_their_level_when_animals_differ():
    layouts = pd.read_csv(LAYOUTS)
    blank = trials_of(simulate_choices(layouts, 20, {}, animals=12), layouts)
    rng, plain, corrected = np.random.default_rng(1), [], []
    for _ in range(60):
        shares = matching_shares(DESIGN, (2,), np.zeros((12, 3)), 1.0, rng)
        trials = replace(
            blank, counts=1.0 * choose(np.array(20), shares, rng)[blank.animal, blank.layout]
        )
        found = {m: f for m, f in maxima(DESIGN, trials.totals()).items() if m in ((), (2,))}
        test = likelihood_ratio_tests(trials, found).iloc[0]
        plain.append(stats.chi2.sf(test["statistic"], 1) < 0.05)
        corrected.append(test["p"] < 0.05)
    assert np.mean(corrected) < 0.15 < 0.4 < np.mean(plain)


def test_evidence_from_the_draws_matches_quadrature(candidates):
    for model, fit in candidates.posteriors.items():
        assert fit.mcse < 0.02 and fit.tree.attrs["converged"]
        assert fit.log_evidence == pytest.approx(quadrature(TRIALS, model), abs=4 * fit.mcse)


def test_the_bayes_factors_of_planning_are_those_of_the_analysis(candidates):
    quick = approximate_log_bf(DESIGN, TRIALS.totals()[None, ..., None], PRIORS)[:, 0]
    np.testing.assert_allclose(quick, [candidates.log_odds((c,))[0] for c in range(3)], atol=0.05)


@pytest.mark.parametrize("factor", [0.5, 2, 0.05])
def test_another_prior_gives_its_own_evidence(candidates, factor):
    fit = reweigh(candidates.posteriors[0, 2], PRIORS, PRIORS.scaled(factor), FITTER, "other")
    assert fit.log_evidence == pytest.approx(quadrature(TRIALS, (0, 2), 2.5 * factor), abs=0.04)
    assert fit.tree.attrs["name"].endswith("other priors") == (factor == 0.05)


def test_leaving_out_a_trial_equals_arviz_on_single_trials(candidates):
    fit, totals = candidates.posteriors[DESIGN.full], TRIALS.totals().ravel().astype(int)
    each = np.repeat(log_choice(DESIGN, DESIGN.full, fit.weight[:, 0]).reshape(16, -1), totals, 0)
    groups = {"log_likelihood": {"choice": each.T.reshape(4, -1, 186)}}
    peer = az.loo(az.from_dict(groups | {"posterior": {"w": fit.weight.reshape(4, -1, 3)}}))
    assert leave_one_out(fit, PRIORS, FITTER).elpd @ units(TRIALS) == pytest.approx(
        peer.elpd, abs=0.01
    )


def test_a_trial_with_a_high_pareto_k_is_refitted():
    trials = replace(
        TRIALS, counts=np.array([[0.0, 0, 30, 0], [30, 0, 0, 1], [0, 0, 0, 30], [0, 0, 30, 0]])
    )
    wide = PRIORS.scaled(2)  # under the default, k lies near the limit itself
    held_out = leave_one_out(FITTER.fit(trials, (0,), wide, "EX"), wide, FITTER)
    assert held_out.pareto_k[2] > 0.7
    assert list(held_out.refits) == ["EX without one D in majority_ex_in"]
    rest = replace(trials, counts=np.where(trials.counts == 1, 0, trials.counts))
    exact = quadrature(trials, (0,), 5, nodes=400) - quadrature(rest, (0,), 5, nodes=400)
    assert held_out.elpd[2] == pytest.approx(exact, abs=0.25)


def test_stacking_over_like_trials_equals_stacking_them_singly():
    rng = np.random.default_rng(0)
    elpd, repeats = np.log(rng.dirichlet(np.ones(6), 3)) - 2000, rng.integers(1, 9, 6)
    density, weights = np.exp(np.repeat(elpd, repeats, axis=1) + 2000), np.full(3, 1 / 3)
    for _ in range(5000):
        weights *= np.mean(density / (weights @ density), axis=1)
    np.testing.assert_allclose(stacking(elpd, repeats), weights, atol=1e-4)


@pytest.mark.parametrize("scale", [1, 500])
def test_a_rules_evidence_and_elpd_are_its_integrals(scale):
    trials, rng = replace(TRIALS, counts=TRIALS.counts * scale), np.random.default_rng(0)
    lapse = (np.arange(20_000) + 0.5)[:, None, None, None] / 20_000
    for rules in rule_classes(DESIGN, PRIORS)[-2:]:
        each = np.log((1 - lapse) * rules.patterns + lapse / 4)
        mass = np.tensordot(each, trials.totals()) + np.log(rules.prior / 20_000)
        mass += stats.beta.logpdf(lapse[..., 0, 0], 1, 3)
        fit = fit_rules(trials, rules, PRIORS, rng)
        assert fit.log_evidence == pytest.approx(logsumexp(mass), abs=1e-3)
        assert fit.elpd[0] == pytest.approx(
            logsumexp(mass) - logsumexp(mass - each[..., 0, 0]), abs=1e-3
        )
        assert fit.max_loglik == pytest.approx(np.tensordot(each, trials.totals()).max(), abs=1e-3)


def test_a_rules_evidence_with_named_animals_is_its_integral():
    choices = simulate_choices(LAYOUTS, 5, rule="EX>IN>UF", lapse=0.3, animals=4, spread=1)
    trials, rules = trials_of(choices, LAYOUTS), rule_classes(DESIGN, PRIORS)[0]
    hits = np.array(
        [np.sum(trials.totals(trials.animal == a) * rules.patterns[0]) for a in range(4)]
    )
    z, weights = np.polynomial.hermite_e.hermegauss(60)

    def joint(points):
        lapse, spread = points.T
        own = expit(logit(lapse)[:, None] + spread[:, None] * z)[..., None]
        animals = weights / weights.sum() @ ((1 - 0.75 * own) ** hits * (own / 4) ** (20 - hits))
        return animals.prod(axis=1) * stats.beta.pdf(lapse, 1, 3) * stats.halfnorm.pdf(spread)

    exact = np.log(integrate.cubature(joint, [0, 0], [1, 6], rtol=1e-4).estimate)
    fit = fit_rules(trials, rules, PRIORS, np.random.default_rng(0))
    assert fit.log_evidence == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({"weights": {"EX": 1.6, "IN": 1.0, "UF": 1.0}}, "EX+IN+UF"),
        ({"rule": "EX>UF>IN"}, "hierarchy EX>IN>UF = EX>UF>IN"),
        ({"rule": "IN>EX>UF"}, "hierarchy IN>EX>UF = IN>UF>EX"),
        ({"rule": "majority"}, "majority"),
        (
            {"rule": "most probable place", "weights": {"EX": 1.2, "IN": 1, "UF": 0.8}},
            "most probable place",
        ),
    ],
)
def test_the_comparison_picks_the_class_that_the_animals_follow(how, expected):
    trials = trials_of(simulate_choices(LAYOUTS, 100, lapse=0.2, **how), LAYOUTS)
    assert fit_candidates(trials, PRIORS, FITTER).evidence()["log_evidence"].idxmax() == expected


def test_weights_from_the_prior_have_uniform_ranks():
    rng, ranks = np.random.default_rng(0), []
    for i in range(50):
        truth = PRIORS.weights_at(rng.normal(size=(1, 3)))
        counts = choose(np.array(20), matching_shares(DESIGN, DESIGN.full, truth, 0, rng), rng)[0]
        fit = FITTER.draw(replace(TRIALS, counts=1.0 * counts), DESIGN.full, PRIORS, str(i))
        ranks.append(np.mean(fit.weight[:, 0] < truth, axis=0))
    assert stats.kstest(ranks, "uniform").pvalue.min() > 0.01


@pytest.mark.parametrize(("distance", "holds"), [(10, False), (12, True), (44, True), (46, False)])
def test_the_papers_summer_estimates_pass_the_inequalities_from_11_to_45_cm(distance, holds):
    weights = np.array(
        [c.to_weight(p) for c, p in zip(DESIGN.cues, (318.98, 0.3, 0.4), strict=True)]
    )
    table = majority_table(DESIGN, weights[None], weights, distance).set_index("claim")
    assert table.loc[ALL, "probability"] == table.loc[ALL, "at_mle"] == holds


def test_d_is_the_greatest_distance_at_which_other_cues_oppose():
    assert distance_used(DESIGN, None) == pytest.approx(27.6 * 2**0.5)
    layouts = six_places().query("test in ('training', 'in_uf')")
    assert distance_used(read_layouts(layouts), None) == pytest.approx(40)  # not the far corner


def test_the_limit_on_pareto_k_is_that_of_arviz():
    for draws in (100, 400, 1000):
        values = np.random.default_rng(0).normal(0, 0.1, (4, draws, 3))
        peer = az.loo(az.from_dict({"log_likelihood": {"y": values}, "posterior": {"w": values}}))
        assert good_k(4 * draws) == peer.good_k


def test_cues_that_always_agree_are_tangled_despite_measuring_error():
    table = pd.read_csv(LAYOUTS).query("test in ('training', 'majority_in_uf')")
    table = table.assign(x_cm=table["x_cm"] + np.linspace(0, 0.1, 8))
    separability = Separability(read_layouts(table).take(np.array([0])))
    assert [separability.tangle(cue) for cue in range(3)] == [(0, 1), (0, 1), ()]
    assert separability.equivalents((0,)) == [(0,), (1,), (0, 1)]


@pytest.mark.slow
def test_integrating_the_animals_out_gives_the_evidence_of_the_pymc_model():
    layouts = six_places()
    choices = simulate_choices(layouts, 6, {"EX": 1.3, "IN": 0.6}, animals=8, spread=0.8)
    trials = trials_of(choices.assign(day=np.arange(len(choices)) % 2), layouts, by="day")
    fitter, priors = Fitter(resolve(), 2), Priors.of(trials.design, resolve())
    whole = sample(fitter.target(trials, (0, 1), priors), "whole", resolve(draws=2000))
    fit = fitter.fit(trials, (0, 1), priors, "marginal")
    error = np.hypot(fit.mcse, whole.attrs["log_evidence_mcse"])
    assert fit.log_evidence == pytest.approx(whole.attrs["log_evidence"], abs=4 * error)
    assert error < 0.05
