import numpy as np
import pytest
from scipy.special import log_expit, log_softmax, logsumexp

from pilotage.analyses.cues.posterior import Fitter
from pilotage.data.cues.layouts import read_layouts
from pilotage.models.cues import rules
from pilotage.models.cues.animals import animal_log_likelihood, block_utility
from pilotage.models.cues.logit import log_choice, log_likelihood
from pilotage.models.cues.priors import Priors
from pilotage.settings import resolve
from pilotage.study.cue_example import squirrel_example
from pilotage.study.cue_planning import simulate_choices
from tests.cue_cases import paper_probabilities, six_places, trials_of

SQUIRRELS = read_layouts(squirrel_example()[1]).take(np.arange(1, 5))


@pytest.mark.parametrize("parameters", [(600, 0.3, 0.6), (5000, 0.7, 0.95)])
def test_the_logit_is_the_papers_equation_on_an_uneven_grid_with_a_missing_place(parameters):
    table = six_places().drop(index=10)
    design = read_layouts(table)
    weights = np.array([[c.to_weight(p) for c, p in zip(design.cues, parameters, strict=True)]])
    shares = np.exp(log_choice(design, design.full, weights))[..., 0]
    np.testing.assert_allclose(shares[design.present], paper_probabilities(table, *parameters))
    back = [cue.to_parameter(w) for cue, w in zip(design.cues, weights[0], strict=True)]
    np.testing.assert_allclose(back, parameters)


def test_the_squirrel_layouts_merge_six_hierarchies_into_three_classes():
    classes = rules.rule_classes(SQUIRRELS, Priors.of(SQUIRRELS, resolve()))
    assert [c.rules for c in classes] == [
        ("EX>IN>UF", "EX>UF>IN", rules.MOST_PROBABLE),
        ("IN>EX>UF", "IN>UF>EX", rules.MOST_PROBABLE),
        ("UF>EX>IN", "UF>IN>EX", rules.MOST_PROBABLE),
        (rules.MAJORITY,),
        (rules.MOST_PROBABLE,),
    ]
    patterns = np.concatenate([c.patterns for c in classes])
    assert len(np.unique(patterns, axis=0)) == len(patterns)


def test_the_majority_rule_splits_a_three_way_conflict_evenly():
    expected = [[1 / 3, 0, 1 / 3, 1 / 3], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1]]
    np.testing.assert_allclose(rules.majority(SQUIRRELS), expected)


def test_a_hierarchy_goes_to_its_next_cue_only_on_a_tie():
    table = six_places()
    table.loc[table["test"] == "conflict", "x_cm"] -= 20  # B and C are now equally near
    table.loc[8, "feature"] = "red"
    design = read_layouts(table)
    assert rules.hierarchy(design, (0,))[1].tolist() == [0, 0.5, 0.5, 0, 0, 0]
    assert rules.hierarchy(design, (0, 2))[1].tolist() == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("each", [1, 40])
def test_an_animals_likelihood_is_the_integral_over_its_weights(each):
    layouts, weight, spread = six_places(), np.array([1.2, 0.5]), np.array([0.8, 1.5])
    trials = trials_of(simulate_choices(layouts, each, {"EX": 1, "UF": 1}, animals=3), layouts)
    repeated = np.tile(weight, (300, 1, 1)), np.tile(spread, (300, 1))
    estimates = animal_log_likelihood(trials, (0, 2), *repeated, np.random.default_rng(0))
    z = np.stack(np.meshgrid(*[np.linspace(-6, 6, 201)] * 2), axis=-1).reshape(-1, 2)
    shares = log_softmax(trials.design.support[..., [0, 2]] @ (weight + spread * z).T, axis=1)
    prior = log_softmax(-0.5 * np.sum(z**2, axis=1))
    for animal in range(3):
        exact = logsumexp(np.tensordot(trials.totals(trials.animal == animal), shares) + prior)
        assert logsumexp(estimates[:, animal], b=1 / 300) == pytest.approx(exact, abs=0.02)
        assert estimates[:, animal].std() < 0.15


def test_the_sampler_and_the_evidence_have_the_same_priors_and_likelihood():
    layouts, settings = six_places(), resolve(cue_prior_sd=2.5)
    trials = trials_of(simulate_choices(layouts, 20, {"EX": 1, "UF": 1}), layouts)
    model, priors = trials.design.full, Priors.of(trials.design, settings)
    posterior = Fitter(settings).target(trials, model, priors)
    points = posterior.starts(np.random.default_rng(0), 5)
    weight = posterior.constrain(points)["weight"]
    expected = log_likelihood(block_utility(trials, model, weight), trials.counts[..., None])
    expected += priors.log_density(model, weight, np.empty((5, 0)))
    bounded = points[:, : priors.positive.sum()]
    jacobian = log_expit(bounded).sum(axis=1) + np.log(priors.weight_sd).sum()
    np.testing.assert_allclose(posterior.log_density(points)[0], expected + jacobian)
