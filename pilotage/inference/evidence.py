"""The evidence of a model, in nats, with its Monte Carlo error."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy.optimize import brentq
from scipy.special import expit

from pilotage.inference.proposal import Mixture
from pilotage.inference.ridges import trace_ridges
from pilotage.inference.target import Target
from pilotage.settings.routes import RouteSettings

_BATCHES = (500, 500, 500, 1000, 1000, 2000, 4000, 8000)  # draws; the first batch only adapts


def bridge(
    target: Target, points: np.ndarray, log_density: np.ndarray, rng: np.random.Generator
) -> tuple[float, float]:
    """Bridge sampling from posterior draws (chain, draw, size) and their log density.

    The first half of each chain shapes a Student-t proposal, and the second half enters Meng and
    Wong's optimal bridge. The error is Fruhwirth-Schnatter's, with ArviZ's effective sample size.
    """
    half, size = points.shape[1] // 2, points.shape[2]
    early, late = points[:, :half].reshape(-1, size), points[:, half:].reshape(-1, size)
    covariance = np.atleast_2d(np.cov(early.T))
    shrink = size / (size + len(early))
    covariance = (1 - shrink**2) * covariance + np.diag(shrink**2 * np.diag(covariance) + 1e-14)
    factor = np.linalg.cholesky(covariance)
    proposal = Mixture(np.ones(1), early.mean(axis=0)[None], factor[None], 10.0 + size)
    fresh = proposal.draw(rng, len(late))
    proposed = target.log_density(fresh)[0] - proposal.log_density(fresh)
    sampled = log_density[:, half:] - proposal.log_density(late).reshape(len(points), -1)

    def imbalance(log_evidence: float) -> float:
        return expit(proposed - log_evidence).mean() - expit(log_evidence - sampled).mean()

    both = np.concatenate([proposed[np.isfinite(proposed)], sampled.ravel()])
    estimate = brentq(imbalance, both.min() - 50, both.max() + 50, maxiter=2000)
    first, second = expit(proposed - estimate), expit(estimate - sampled)
    ess = array_stats.ess(second, method="mean")
    variance = (
        first.var() / first.mean() ** 2 / first.size + second.var() / second.mean() ** 2 / ess
    )
    return float(estimate), float(np.sqrt(variance))


@dataclass(frozen=True)
class Integral:
    """An importance-sampling estimate, with its points (draw, size) and their weights.

    It is ``precise`` if its error is within the tolerance, and the weights' tail is light enough
    to trust that error.
    """

    log_evidence: float
    mcse: float
    pareto_k: float
    precise: bool
    points: np.ndarray
    weights: np.ndarray

    def resample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Equally weighted posterior draws (count, size), for `Target.constrain`."""
        marks = (rng.random() + np.arange(count)) / count
        chosen = np.minimum(np.searchsorted(self.weights.cumsum(), marks), len(self.weights) - 1)
        return self.points[rng.permutation(chosen)]


def integrate(target: Target, rng: np.random.Generator, settings: RouteSettings) -> Integral:
    """Adaptive importance sampling, for a few parameters whose draws are not needed from NUTS.

    It starts from Student-t densities along the modes and ridges, and adapts that mixture to its
    own weighted draws. It ends with the first fresh batch that is precise, or else with the last.
    """
    proposal = trace_ridges(target, rng, settings.evidence_climbs)
    for batch, draws in enumerate(_BATCHES):
        points = proposal.draw(rng, draws)
        log_weights = target.log_density(points)[0] - proposal.log_density(points)
        weights = np.exp(log_weights - log_weights.max())
        mcse = float(weights.std() / weights.mean() / np.sqrt(draws))
        within_tolerance = batch > 0 and mcse <= settings.evidence_tolerance
        precise = within_tolerance and bool(pareto_k(weights) <= good_k(draws))
        if precise:
            break
        for _ in range(2):
            proposal = proposal.refit(points, weights)
    log_evidence = float(log_weights.max() + np.log(weights.mean()))
    return Integral(log_evidence, mcse, pareto_k(weights), precise, points, weights / weights.sum())


def pareto_k(weights: np.ndarray) -> float:
    """The shape of the tail of independent importance weights."""
    return float(array_stats.pareto_khat(weights[None], tail="right", r_eff=1.0))


def good_k(draws: int) -> float:
    """ArviZ's limit on Pareto k, which is stricter for fewer draws."""
    return min(1 - 1 / np.log10(draws), 0.7)
