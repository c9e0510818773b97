from types import SimpleNamespace

import numpy as np
import pytest
from scipy import linalg, stats
from statsmodels.stats.multitest import multipletests

from pilotage.analyses.controls.statistics import LinearFit, companies, holm, mean_effect


def test_a_mean_is_students_and_counts_an_animal_once():
    y = np.random.default_rng(0).normal(size=7)
    expected = stats.ttest_1samp(y, 0)
    repeated = mean_effect([*y, y[0], y[0]], [*range(7), 0, 0])
    for found in (repeated, LinearFit(y, np.ones((7, 1)), range(7)).effect(np.ones(1))):
        assert found["p"] == pytest.approx(expected.pvalue)
        assert (found["lower"], found["upper"]) == pytest.approx(expected.confidence_interval())
    assert np.isnan(mean_effect(y[:2])["p"])


def test_the_same_animals_in_two_groups_give_the_paired_t():
    a, b = np.random.default_rng(1).normal(size=(2, 6))
    fit = LinearFit(np.r_[a, b], np.eye(2).repeat(6, axis=0), [*range(6)] * 2)
    assert fit.effect(np.array([1, -1]))["p"] == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_the_joint_test_matches_its_definition_in_dense_matrices():
    rng = np.random.default_rng(2)
    animal, y = np.r_[0:14, 0:6], rng.normal(size=20)
    x = np.column_stack([np.eye(3)[np.arange(20) % 3], rng.normal(size=20)])
    c = np.array([[1.0, -1, 0, 0], [1, 0, -1, 0]])
    m = np.linalg.inv(x.T @ x)
    left = np.eye(20) - x @ m @ x.T
    d = np.linalg.inv(linalg.sqrtm(c @ m @ c.T)) @ c
    own = [np.flatnonzero(animal == i) for i in range(14)]
    p = np.array(
        [d @ m @ x[r].T @ np.linalg.inv(linalg.sqrtm(left[np.ix_(r, r)])) @ left[r] for r in own]
    )
    dots = np.einsum("isn,jtn->ijst", p, p)
    eta = 6 / (np.einsum("ijst,ijts", dots, dots) + np.einsum("ijss,ijtt", dots, dots))
    z = d @ m @ x.T @ y
    wald = z @ np.linalg.solve((p @ y).T @ (p @ y), z)
    expected = stats.f.sf(wald * (eta - 1) / (2 * eta), 2, eta - 1)
    assert LinearFit(y, x, animal).joint_p(c) == pytest.approx(expected)


def test_a_small_and_variable_group_does_not_raise_false_positives():
    rng, group = np.random.default_rng(3), np.repeat([0, 1, 2], [5, 10, 10])
    contrasts = np.array([[1.0, -1, 0], [1, 0, -1]])
    ys = rng.normal(size=(400, 25)) * np.where(group, 1, 3)
    ours = [LinearFit(y, np.eye(3)[group], range(25)).joint_p(contrasts) for y in ys]
    anova = stats.f_oneway(*(ys[:, group == g] for g in range(3)), axis=1).pvalue
    assert np.mean(np.less(ours, 0.05)) < 0.09 < 0.15 < np.mean(anova < 0.05)


def test_holm_matches_statsmodels_and_skips_missing_tests():
    p = [0.04, 0.001, 0.6, 0.03, 0.7]
    expected = [np.nan, *multipletests(p, method="holm")[1]]
    np.testing.assert_allclose(holm([np.nan, *p]), expected)


def test_companies_are_bounded_keep_to_a_site_and_ignore_the_order_of_input():
    animals = [SimpleNamespace(site="ab"[i > 69], animal=str(i)) for i in range(71)]
    found = list(companies(animals, 32, 0))
    assert sorted(map(len, found)) == [23, 23, 24]
    assert len({a.animal for company in found for a in company}) == 70
    assert list(companies(animals[::-1], 32, 0)) == found
