"""Probability matching (equations 2 and 3) as a conditional logit.

A batch, such as posterior draws or simulated experiments, runs along the last axis of utilities
and counts, where NumPy is fast, and along the first axis of weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pilotage.data.cues.design import Design, Model

ABSENT = -1e9
"""The utility of padding: no weight brings it back into play."""


def terms(design: Design, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """A model's support (layout, place, cue in use) and its utilities at zero weights."""
    used = list(model)
    base = np.where(design.present, design.offset[..., used].sum(axis=-1), ABSENT)
    return design.support[..., used], base


def log_shares(utility: np.ndarray, axis: int = 1) -> np.ndarray:
    """Log choice probabilities from utilities (block, place, ...): SciPy's log_softmax, quicker."""
    shares = utility - utility.max(axis=axis, keepdims=True)
    shares -= np.log(np.exp(shares).sum(axis=axis, keepdims=True))
    return shares


def log_choice(design: Design, model: Model, weights: np.ndarray) -> np.ndarray:
    """Log choice probabilities (layout, place, batch) at weights (batch, cue in use)."""
    support, base = terms(design, model)
    return log_shares(base[..., None] + support @ weights.T)


def block_log_likelihood(utility: Any, counts: Any, log_softmax: Callable[..., Any]) -> Any:
    """The log probability (block, ...) of each block's trials, in NumPy or in PyTensor.

    It is of the trials in their order, so that counts and single trials have the same evidence.
    """
    return (counts * log_softmax(utility, axis=1)).sum(axis=1)


def log_likelihood(utility: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The log probability (batch,) of all the blocks."""
    return block_log_likelihood(utility, counts, log_shares).sum(axis=0)


def slopes(
    support: np.ndarray, utility: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood's gradient (batch, cue) and Fisher information (batch, cue, cue)."""
    shares, trials = np.exp(log_shares(utility)), counts.sum(axis=1, keepdims=True)
    cells, cues, batch = support.shape[0] * support.shape[1], support.shape[2], utility.shape[2]
    flat, expected = support.reshape(cells, cues), trials * shares
    gradient = (counts - expected).reshape(cells, batch).T @ flat
    squares = (flat[:, :, None] * flat[:, None]).reshape(cells, cues * cues)
    mean = support.mT @ shares
    second = (expected.reshape(cells, batch).T @ squares).reshape(batch, cues, cues)
    return gradient, second - np.einsum("bin,bjn->nij", trials * mean, mean)


@dataclass(frozen=True)
class Peak:
    """Weights (batch, cue), the log likelihood there, and the curvature with the penalty's."""

    weights: np.ndarray
    log_likelihood: np.ndarray
    curvature: np.ndarray


def climb(
    support: np.ndarray,
    base: np.ndarray,
    counts: np.ndarray,
    precision: np.ndarray | float,
    tolerance: float = 1e-10,
) -> Peak:
    """Maximise the log likelihood minus ``precision * weights**2 / 2`` by Newton's method.

    Parameters
    ----------
    support : (block, place, cue) array
    base, counts : (block, place, batch or 1) arrays
    precision : broadcasts to (batch, cue)
    tolerance : the gain in nats below which the climb stops
    """
    weights = np.zeros((max(base.shape[2], counts.shape[2]), support.shape[2]))
    precision = np.broadcast_to(precision, weights.shape)
    ridge = precision[..., None] * np.eye(weights.shape[1])

    def height(at: np.ndarray) -> np.ndarray:
        return log_likelihood(base + support @ at.T, counts) - 0.5 * np.sum(precision * at**2, 1)

    reached = height(weights)
    for _ in range(100):
        gradient, information = slopes(support, base + support @ weights.T, counts)
        gradient -= precision * weights
        step = np.linalg.solve(information + ridge, gradient[..., None])[..., 0]
        if np.max(np.sum(step * gradient, axis=1)) < 2 * tolerance:
            break
        for _ in range(40):
            tried = height(weights + step)
            worse = tried < reached - 1e-12 * np.abs(reached)
            if not worse.any():
                break
            step[worse] /= 2
        weights, reached = weights + step, tried
    return Peak(weights, reached + 0.5 * np.sum(precision * weights**2, 1), information + ridge)
