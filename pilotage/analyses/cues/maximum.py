"""The paper's analysis: maximum likelihood for each nested model, and likelihood-ratio tests."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from pilotage.analyses.cues.separability import Separability, without
from pilotage.data.cues.design import Design, Model, Trials
from pilotage.models.cues.logit import Peak, climb, log_choice, terms

_RIDGE = 1e-9
"""Stops a weight whose maximum lies at infinity near 20 log odds, at no visible cost."""


def maximise(design: Design, model: Model, totals: np.ndarray) -> Peak:
    """The maximum for each table of choices (layout, place, batch), with no negative variance."""
    support, base = terms(design, model)
    ridge = _RIDGE * max(1.0, totals.sum(axis=(0, 1)).max() / 1000)
    best = climb(support, base[..., None], totals, ridge)
    bounded = np.flatnonzero(design.positive[list(model)])
    if (best.weights[:, bounded] < 0).any():
        weights = best.weights.copy()
        height = np.where((weights[:, bounded] < 0).any(axis=1), -np.inf, best.log_likelihood)
        for size in range(1, len(bounded) + 1):
            for zero in combinations(bounded, size):
                free = ~np.isin(range(len(model)), zero)
                edge = climb(support * free, base[..., None], totals, ridge)
                better = (edge.log_likelihood > height) & (edge.weights[:, bounded] >= 0).all(1)
                weights[better], height[better] = edge.weights[better], edge.log_likelihood[better]
        return Peak(weights, height, best.curvature)
    return best


@dataclass(frozen=True)
class Maximum:
    """One model's maximum.

    Attributes
    ----------
    weights : (cue in use,) array
        Infinite where the maximum lies there, and NaN where the choices leave it open.
    at_limit : (cue in use,) array
        Whether the weight is infinite, open for that reason, or zero for a variance.
    """

    peak: Peak
    weights: np.ndarray
    at_limit: np.ndarray

    @property
    def log_likelihood(self) -> float:
        """Of the trials in their order: without the multinomial coefficients, as in the paper."""
        return float(self.peak.log_likelihood[0])


def maxima(design: Design, totals: np.ndarray) -> dict[Model, Maximum]:
    """The maximum of every nested model for the choices (layout, place)."""
    separability = Separability(design)
    peaks = {model: maximise(design, model, totals[..., None]) for model in separability.rank}
    found = {}
    for model, peak in peaks.items():
        weights = peak.weights[0]
        separable = np.array([separability.separable(cue, model) for cue in model], bool)
        # Where the likelihood goes on rising for ever, only the ridge gives it any curvature.
        flat = np.diag(np.linalg.inv(peak.curvature[0])) > 1e4
        support, base = terms(design, model)
        needed = np.zeros(len(model), bool)
        for i in np.flatnonzero(flat):
            rest = climb(np.delete(support, i, -1), base[..., None], totals[..., None], _RIDGE)
            needed[i] = peak.log_likelihood[0] - rest.log_likelihood[0] > 1e-3
        edge = design.positive[list(model)] & (weights < 1e-9) & ~flat
        weights = np.where(flat, np.where(needed, np.copysign(np.inf, weights), np.nan), weights)
        weights = np.where(separable, np.where(edge, 0.0, weights), np.nan)
        found[model] = Maximum(peak, weights, separable & (flat | edge))
    return found


def scores(design: Design, model: Model, peak: Peak, counts: np.ndarray) -> np.ndarray:
    """Each animal's gradient (batch, animal, cue), from counts (animal, layout, place, batch)."""
    shares = np.exp(log_choice(design, model, peak.weights))
    residuals = counts - counts.sum(axis=2, keepdims=True) * shares
    return np.einsum("alpn,lpc->nac", residuals, terms(design, model)[0], optimize=True)


def inflation(
    design: Design, model: Model, peak: Peak, counts: np.ndarray, dropped: Model
) -> np.ndarray:
    """How much differences among animals inflate a test's statistic (Rao and Scott), at least 1."""
    covariance, tested = np.linalg.inv(peak.curvature), np.isin(model, dropped)
    influence = (scores(design, model, peak, counts) @ covariance)[..., tested]
    robust = influence.mT @ influence * len(counts) / (len(counts) - 1)
    ratio = np.linalg.solve(covariance[:, tested][..., tested], robust)
    return np.maximum(np.trace(ratio, axis1=1, axis2=2) / tested.sum(), 1.0)


def freedom(separability: Separability, model: Model, null: Model) -> int:
    """Degrees of freedom of a test; zero if the design cannot separate the two models.

    On a grid with unequal sides no single error rate switches a cue off. Both models are then
    nested in one with a weight for each axis, whose extra degree of freedom bounds the p-value.
    """
    gain = separability.rank[model] - separability.rank[null]
    return gain and gain + int(separability.design.uneven[list(without(model, *null))].sum())


def p_value(statistic: np.ndarray, df: int, animals: int) -> np.ndarray:
    """From chi-squared, or from F for a statistic already corrected for this many animals."""
    return stats.f.sf(statistic / df, df, animals - 1) if animals else stats.chi2.sf(statistic, df)


def likelihood_ratio_tests(trials: Trials, found: dict[Model, Maximum]) -> pd.DataFrame:
    """Each model against each that is nested in it."""
    design, rows = trials.design, []
    separability, animals = Separability(design), len(trials.animals)
    counts = np.array([trials.totals(trials.animal == a) for a in range(animals)])[..., None]
    for null, model in combinations(found, 2):
        if not set(null) < set(model):
            continue
        dropped, df = without(model, *null), freedom(separability, model, null)
        statistic = max(2 * (found[model].log_likelihood - found[null].log_likelihood), 0.0)
        factor = inflation(design, model, found[model].peak, counts, dropped)[0] if animals else 1.0
        uneven = df > separability.rank[model] - separability.rank[null]
        rows.append(
            {
                "model": design.name(model),
                "against": design.name(null),
                "added": design.name(dropped),
                "statistic": statistic,
                "inflation": factor,
                "df": df,
                "p": float(p_value(np.array(statistic / factor), df, animals)) if df else np.nan,
                "conservative": bool(uneven or design.positive[list(dropped)].any()),
            }
        )
    return pd.DataFrame(rows)
