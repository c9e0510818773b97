"""How often an experiment would detect each cue: many simulated experiments, analysed at once."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, logsumexp, ndtri
from scipy.stats import qmc

from pilotage.analyses.cues.maximum import freedom, inflation, maximise, p_value, scores
from pilotage.analyses.cues.results import CLEAR
from pilotage.analyses.cues.separability import Separability, nested_models, without
from pilotage.data.cues.design import Design, Model
from pilotage.models.cues.logit import climb, terms
from pilotage.models.cues.priors import Priors, log_normal

LEVEL = 0.05


def detection_table(design: Design, counts: np.ndarray, priors: Priors) -> pd.DataFrame:
    """For each cue, the share of experiments (animal, layout, place, experiment) that find it.

    ``detection`` asks for a probability of use above 0.95, and ``significant`` for p < 0.05 in
    the likelihood-ratio test of the full model against that without the cue.
    """
    separability, full, rows = Separability(design), design.full, []
    totals, animals = counts.sum(axis=0), len(counts) if len(counts) > 1 else 0
    log_bf, best = approximate_log_bf(design, counts, priors), maximise(design, full, totals)
    for cue in full:
        detection = significant = 0.0
        if df := freedom(separability, full, without(full, cue)):
            detection = float(np.mean(log_bf[cue] > np.log(CLEAR / (1 - CLEAR))))
            rest = maximise(design, without(full, cue), totals)
            statistic = np.maximum(2 * (best.log_likelihood - rest.log_likelihood), 0)
            if animals:
                statistic /= inflation(design, full, best, counts, (cue,))
            significant = float(np.mean(p_value(statistic, df, animals) < LEVEL))
        mcse = np.sqrt(detection * (1 - detection) / counts.shape[-1])
        rows.append(
            [design.cues[cue].name, detection, mcse, significant, separability.named_tangle(cue)]
        )
    return pd.DataFrame(
        rows, columns=["cue", "detection", "detection_mcse", "significant", "tangle"]
    )


def approximate_log_bf(design: Design, counts: np.ndarray, priors: Priors) -> np.ndarray:
    """The log Bayes factor (cue, experiment) for each cue, by Laplace's method."""
    models = nested_models(design)
    evidence = np.array([_log_evidence(design, model, counts, priors) for model in models])
    uses = np.array([[cue in model for model in models] for cue in design.full])
    return np.array(
        [logsumexp(evidence[u], axis=0) - logsumexp(evidence[~u], axis=0) for u in uses]
    )


def _log_evidence(design: Design, model: Model, counts: np.ndarray, priors: Priors) -> np.ndarray:
    (support, base), sd = terms(design, model), priors.weight_sd[list(model)]
    peak = climb(support, base[..., None], counts.sum(axis=0), sd**-2.0, 1e-4)
    error = np.sqrt(np.diagonal(np.linalg.inv(peak.curvature), axis1=1, axis2=2))
    folded = (np.log(2) + log_ndtr(peak.weights / error)) * priors.positive[list(model)]
    volume = -0.5 * np.linalg.slogdet(peak.curvature / (2 * np.pi))[1]
    evidence = peak.log_likelihood + np.sum(log_normal(peak.weights, sd) + folded, axis=1) + volume
    if len(counts) == 1 or not model:
        return evidence
    # Each animal's log likelihood is taken as a parabola about the pooled fit, with a curvature
    # that all share. Its own weights then integrate out, which leaves an average over the spreads.
    own = scores(design, model, peak, counts)
    own -= own.mean(axis=1, keepdims=True)
    information, scatter = (peak.curvature - np.diag(sd**-2.0)) / len(counts), own.mT @ own
    spreads = priors.spread_sd * ndtri(0.5 + qmc.Sobol(len(model), rng=0).random(128) / 2)
    scale = (spreads[:, :, None] * spreads[:, None])[:, None]
    inner = np.eye(len(model)) + scale * information
    gain = np.trace(np.linalg.solve(inner, scale * scatter), axis1=-2, axis2=-1)
    gain -= (len(counts) - 1) * np.linalg.slogdet(inner)[1]
    return evidence + logsumexp(gain / 2, axis=0, b=1 / len(spreads))
