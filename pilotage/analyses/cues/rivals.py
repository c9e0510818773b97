"""Fitting a class of rival rules: a sum over its patterns and quadrature over the lapse rate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit, logsumexp, softmax

from pilotage.data.cues.design import Trials
from pilotage.models.cues.priors import Priors, log_normal
from pilotage.models.cues.rules import RuleClass, with_lapses
from pilotage.simulation.choices import rule_shares

MOST_PATTERNS = 48
"""Where animals are named, only this many of a class's best-fitting patterns enter its sum."""
_NODES, _SPREADS = 161, 16


@dataclass(frozen=True, eq=False)
class RuleFit:
    """A class of rules after the choices.

    Attributes
    ----------
    best_shares : (layout, place) array, the choice probabilities at the maximum
    elpd : (unit,) array, exact leave-one-out log probabilities
    patterns, lapse, spread : posterior draws; the spread of the log odds of lapsing among animals
    """

    rules: RuleClass
    max_loglik: float
    best_lapse: float
    best_shares: np.ndarray
    log_evidence: float
    elpd: np.ndarray
    patterns: np.ndarray
    lapse: np.ndarray
    spread: np.ndarray

    def shares(self, trials: Trials, rng: np.random.Generator) -> np.ndarray:
        """The expected share (draw, layout, place) of the choices of as many animals as these."""
        patterns, total = self.rules.patterns[self.patterns], np.zeros(())
        for animal in np.unique(trials.animal):
            tested = trials.totals(trials.animal == animal).sum(axis=1, keepdims=True)
            total = total + tested * rule_shares(
                trials.design, patterns, self.lapse, self.spread, rng
            )
        return total / trials.totals().sum(axis=1, keepdims=True)


def fit_rules(
    trials: Trials, rules: RuleClass, priors: Priors, rng: np.random.Generator, draws: int = 2000
) -> RuleFit:
    """Fit one class. Named animals follow the same rule, each with a lapse rate of its own."""
    design, totals = trials.design, trials.totals()
    seen = totals > 0
    ideal, random = rules.patterns[:, seen], with_lapses(design, rules.patterns[0], 1.0)[seen]
    best = _best_lapse(ideal, random, totals[seen])
    heights = np.log(ideal + best[:, None] * (random - ideal)) @ totals[seen]
    if trials.animals:
        tables = [trials.totals(trials.animal == a)[seen] for a in range(len(trials.animals))]
        considered = np.argsort(-heights - np.log(rules.prior))[:MOST_PATTERNS]
    else:
        tables, considered = [totals[seen]], np.arange(len(heights))

    grids, masses, held_out = [], [], np.array(-np.inf)
    for pattern in considered:
        odds, width = _grid(best[pattern], totals.sum())
        each = np.log(ideal[pattern] + expit(odds)[:, None] * (random - ideal[pattern]))
        b = 1 / priors.lapse_mean - 1
        prior = np.log(rules.prior[pattern] * b * width) + log_expit(odds) + b * log_expit(-odds)
        own = each @ np.array(tables).T
        if trials.animals:
            spreads, chances = _spreads(priors.spread_sd)
            each = _mixed(own, odds, width, spreads)
            mass = prior + chances[:, None] + each.sum(axis=-1)
        else:
            spreads, each, mass = np.zeros(1), each[None], prior[None] + own[:, 0]
        grids.append((odds, width))
        masses.append(mass)
        held_out = np.logaddexp(held_out, logsumexp(mass[..., None] - each, axis=(0, 1)))

    mass = np.array(masses)
    log_evidence, top = float(logsumexp(mass)), heights.argmax()
    picks = rng.choice(mass.size, draws, p=softmax(mass).ravel())
    pattern, spread, node = np.unravel_index(picks, mass.shape)
    odds, width = np.array(grids)[pattern, :, node].T
    return RuleFit(
        rules,
        float(heights[top]),
        float(best[top].round(9)),
        with_lapses(design, rules.patterns[top], best[top]),
        log_evidence,
        log_evidence - held_out,
        considered[pattern],
        expit(odds + width * rng.uniform(-0.5, 0.5, draws)),
        spreads[spread],
    )


def _best_lapse(ideal: np.ndarray, random: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Bisection for every pattern at once: the log likelihood is concave in the lapse rate."""
    lapse = np.full(len(ideal), 0.5)
    for step in 0.5 ** np.arange(2, 46):
        slope = (random - ideal) / (ideal + lapse[:, None] * (random - ideal)) @ counts
        lapse += np.where(slope > 0, step, -step)
    return lapse


def _grid(best: float, trials: float) -> tuple[np.ndarray, np.ndarray]:
    """Log odds of lapsing, crowded about the maximum, and the width that each stands for."""
    lapse = (best * trials + 1) / (trials + 2)
    scale = min(3 / np.sqrt((trials + 2) * lapse * (1 - lapse)), 2.0)
    steps, step = np.linspace(-1, 1, _NODES, retstep=True)
    reach = np.arcsinh((abs(logit(lapse)) + 16) / scale)
    widths = scale * np.cosh(reach * steps) * reach * step
    return logit(lapse) + scale * np.sinh(reach * steps), widths


def _spreads(sd: float) -> tuple[np.ndarray, np.ndarray]:
    """Midpoints that crowd towards zero, and their log probabilities under the prior."""
    steps = 3.2 * (np.arange(_SPREADS) + 0.5) / _SPREADS
    spreads = 0.5 * sd * np.sinh(steps)
    chances = log_normal(spreads, sd) + np.log(np.cosh(steps))
    return spreads, chances - logsumexp(chances)


def _mixed(own: np.ndarray, odds: np.ndarray, width: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Log likelihoods (node, animal) averaged over own lapse rates: (spread, node, animal)."""
    kernel = np.exp(-0.5 * np.minimum(((odds[:, None] - odds) / spreads[:, None, None]) ** 2, 400))
    kernel *= width
    top = own.max(axis=0)
    return np.log(kernel @ np.exp(own - top) / kernel.sum(axis=-1, keepdims=True)) + top
