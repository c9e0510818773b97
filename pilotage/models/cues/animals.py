"""The likelihood of a whole animal, with its own weights integrated out.

Evidence and cross-validation then concern a handful of parameters, however many animals there are.
"""

from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc

from pilotage.data.cues.design import Model, Trials
from pilotage.models.cues.logit import climb, log_likelihood, slopes, terms
from pilotage.models.cues.priors import Priors, log_normal

NODES = 16


def block_utility(trials: Trials, model: Model, weight: np.ndarray) -> np.ndarray:
    """The typical animal's utilities (block, place, draw) at weights (draw, group, cue in use)."""
    support, base = terms(trials.design, model)
    return (
        base[trials.layout, :, None]
        + support[trials.layout] @ weight.transpose(1, 2, 0)[trials.group]
    )


def animal_log_likelihood(
    trials: Trials, model: Model, weight: np.ndarray, spread: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """log p(an animal's choices | weight, spread), shape (draw, animal).

    Each integral is importance sampling on randomised Sobol points about its own Laplace
    approximation, which is close because the integrand is log-concave.

    Parameters
    ----------
    weight : (draw, group, cue in use) array
    spread : (draw, cue in use) array
    """
    draws, cues = spread.shape
    result = np.zeros((draws, len(trials.animals)))
    for animal in np.unique(trials.animal):
        own = trials.take(trials.animal == animal)
        support, counts = terms(own.design, model)[0][own.layout], own.counts[..., None]
        base = block_utility(own, model, weight)
        peak = climb(support, base, counts, spread**-2.0, tolerance=0.02)
        root = np.linalg.cholesky(peak.curvature)
        bank = _nodes(cues)
        normal = bank[rng.integers(len(bank), size=draws)]
        effect = peak.weights[:, None] + normal @ np.linalg.inv(root)
        effect = np.ascontiguousarray(effect.T)  # (cue, node, draw)
        utility = np.tensordot(support, effect, 1)
        utility += base[:, :, None]
        ratio = log_likelihood(utility, counts[..., None])
        ratio += log_normal(effect, spread.T[:, None]).sum(axis=0)
        ratio -= log_normal(np.ascontiguousarray(normal.T), 1.0).sum(axis=0)
        volume = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        result[:, animal] = logsumexp(ratio, axis=0) - np.log(NODES) - volume
    return result


def guide(
    trials: Trials, model: Model, priors: Priors, membership: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each animal's log likelihood as ``pull * w - firmness * w**2 / 2``, both (animal, cue)."""
    used = list(model)
    support, base = (term[trials.layout] for term in terms(trials.design, model))
    base, counts = base[..., None], trials.counts[..., None]
    typical = np.zeros((membership.shape[1], len(used)))
    for group in np.unique(trials.group):
        own = trials.group == group
        precision = priors.weight_sd[used] ** -2.0
        typical[group] = climb(support[own], base[own], counts[own], precision, 1e-3).weights
    base = block_utility(trials, model, typical[None])
    pull, firmness = np.zeros((2, len(trials.animals), len(priors.weight_sd)))
    for animal in np.unique(trials.animal):
        own = trials.animal == animal
        effect = climb(support[own], base[own], counts[own], priors.spread_sd**-2, 1e-2).weights
        gradient, information = slopes(
            support[own], base[own] + support[own] @ effect.T, counts[own]
        )
        firmness[animal, used] = firm = np.diag(information[0]).clip(0)
        pull[animal, used] = gradient[0] + firm * (effect[0] + membership[animal] @ typical)
    return pull, firmness


@cache
def _nodes(cues: int) -> np.ndarray:
    """Many sets of standard normal points, (set, node, cue), each spread evenly."""
    points = qmc.Sobol(cues, rng=0).random(NODES * 1024)
    return ndtri(points.clip(1e-9, 1 - 1e-9)).reshape(-1, NODES, cues)
