"""Simulated choices: each animal's probabilities, and counts drawn from them."""

import numpy as np
from scipy.special import expit, logit

from pilotage.data.cues.design import Design, Model
from pilotage.models.cues.logit import log_choice
from pilotage.models.cues.rules import with_lapses


def matching_shares(
    design: Design,
    model: Model,
    weights: np.ndarray,
    spread: np.ndarray | float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Choice probabilities (animal, layout, place) of animals that match probabilities.

    Parameters
    ----------
    weights : (animal, cue) array, the typical weights about which each animal's own are drawn
    spread : their standard deviation
    """
    own = (weights + spread * rng.standard_normal(weights.shape))[:, list(model)]
    return np.moveaxis(np.exp(log_choice(design, model, own)), -1, 0)


def rule_shares(
    design: Design,
    pattern: np.ndarray,
    lapse: np.ndarray,
    spread: np.ndarray | float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The same for a rule, with the log odds of each lapse rate (animal,) spread normally."""
    own = expit(logit(lapse) + spread * rng.standard_normal(lapse.shape))
    return with_lapses(design, pattern, own[:, None, None])


def choose(trials: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Counts (..., layout, place) for numbers of trials (..., layout)."""
    shares = shares / shares.sum(axis=-1, keepdims=True)
    # NumPy gives what rounding leaves over to the last place, which must not be padding.
    return rng.multinomial(trials.astype(np.int64), shares[..., ::-1])[..., ::-1]
