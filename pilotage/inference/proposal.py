"""Mixtures of Student-t densities that stand in for a posterior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import multivariate_t


@dataclass(frozen=True)
class Mixture:
    """Weights (part,), centres (part, size) and lower Cholesky factors (part, size, size)."""

    weights: np.ndarray
    centres: np.ndarray
    factors: np.ndarray
    freedom: float = 5.0

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Independent draws, shape (count, size)."""
        normal = rng.standard_normal((count, self.centres.shape[1]))
        standard = normal / np.sqrt(rng.chisquare(self.freedom, (count, 1)) / self.freedom)
        blocks = np.split(
            standard, rng.multinomial(count, self.weights / self.weights.sum()).cumsum()[:-1]
        )
        parts = zip(self.centres, self.factors, blocks, strict=True)
        return np.concatenate([centre + block @ factor.T for centre, factor, block in parts])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """The log density at each row."""
        return np.logaddexp.reduce(self._parts(points))

    def refit(self, points: np.ndarray, weights: np.ndarray) -> Self:
        """One step of expectation-maximisation on weighted points.

        Each part keeps its old shape with the force of a few points, so that it cannot collapse
        onto the one or two draws that carry an early round's weight.
        """
        parts = self._parts(points)
        shares = np.exp(parts - np.logaddexp.reduce(parts)) * weights / weights.sum() + 1e-100
        mass = shares.sum(axis=1)
        shares /= mass[:, None]
        effective = 1 / np.sum(shares**2, axis=1)
        trust = (effective / (effective + 2 * points.shape[1]))[:, None]
        centres = self.centres + trust * (shares @ points - self.centres)
        offsets = points - centres[:, None]
        new, old = (offsets * shares[..., None]).mT @ offsets, self.factors @ self.factors.mT
        factors = np.linalg.cholesky(old + trust[..., None] * (new - old))
        return type(self)(0.9 * mass + 0.1 / len(mass), centres, factors, self.freedom)

    def _parts(self, points: np.ndarray) -> np.ndarray:
        """Each part's weighted log density (part, point)."""
        white = (points - self.centres[:, None]) @ np.linalg.inv(self.factors).mT
        standard = multivariate_t.logpdf(white, np.zeros(points.shape[1]), df=self.freedom)
        log_det = np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)
        return (np.log(self.weights) - log_det)[:, None] + standard.reshape(white.shape[:2])
