"""Tests and intervals in which the animal is the unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pilotage.analyses.controls.record import FEW_ANIMALS, LEAST_ANIMALS, Row
from pilotage.data.grouping import grouped
from pilotage.inference.seeds import stream

PERMUTATIONS = 1999


class LinearFit:
    """Least squares, with errors that may differ between animals and correlate within them.

    The variance is Bell and McCaffrey's (CR2), and tests take their degrees of freedom from the
    design (Hotelling's approximation, HTZ). A mean gets Student's t, two groups get Welch's
    standard error, and animals that appear in both groups get the paired t.
    """

    def __init__(self, values: ArrayLike, design: np.ndarray, animals: ArrayLike) -> None:
        y, self._design = np.asarray(values, float), design
        self._inverse = np.linalg.inv(design.T @ design)
        self._influence = design @ self._inverse
        self.coefficients = y @ self._influence
        self._residuals = y - design @ self.coefficients
        self._animal = pd.factorize(np.asarray(animals))[0]
        for rows in pd.Series(y).groupby(self._animal).indices.values():
            left, axes = np.linalg.eigh(np.eye(len(rows)) - self._influence[rows] @ design[rows].T)
            inflation = (left > 1e-9) / np.sqrt(left.clip(1e-9))
            self._influence[rows] = axes * inflation @ axes.T @ self._influence[rows]

    def effect(self, contrast: np.ndarray) -> dict[str, float]:
        """A combination of the coefficients, with its 95% interval and two-sided p."""
        value = float(contrast @ self.coefficients)
        variance, freedom = self._variance(contrast[None])
        error = np.sqrt(variance.item()) if variance.item() > 1e-24 else np.nan
        return _student(value, error, freedom)

    def joint_p(self, contrasts: np.ndarray) -> float:
        """The p-value of the hypothesis that all these combinations (rows) are zero."""
        variance, freedom = self._variance(contrasts)
        q, values = len(contrasts), contrasts @ self.coefficients
        if np.linalg.matrix_rank(variance) < q:
            return np.nan
        wald = values @ np.linalg.solve(variance, values)
        return float(stats.f.sf(wald * (freedom - q + 1) / (freedom * q), q, freedom - q + 1))

    def _variance(self, contrasts: np.ndarray) -> tuple[np.ndarray, float]:
        """The contrasts' covariance, and the degrees of freedom of the Wishart most like it."""
        shares = self._influence @ contrasts.T
        scores = self._by_animal(shares * self._residuals[:, None])
        u = shares @ np.linalg.inv(np.linalg.cholesky(contrasts @ self._inverse @ contrasts.T)).T
        whitened = self._design @ np.linalg.cholesky(self._inverse)
        z = self._by_animal(u[:, :, None] * whitened[:, None])
        fitted, cross = z @ z.mT, np.tensordot(z, z, (0, 0))
        own = self._by_animal(u[:, :, None] * u[:, None]) - fitted
        spread = np.sum(own**2 - fitted**2) + np.sum(cross * (cross + cross.swapaxes(0, 2)))
        spread += np.sum(np.linalg.trace(own) ** 2 - np.linalg.trace(fitted) ** 2)
        return scores.T @ scores, len(u.T) * (len(u.T) + 1) / spread if spread > 1e-12 else np.nan

    def _by_animal(self, values: np.ndarray) -> np.ndarray:
        totals = np.zeros((self._animal.max() + 1, *values.shape[1:]))
        np.add.at(totals, self._animal, values)
        return totals


def drawn_in(values: ArrayLike) -> np.ndarray:
    """The values, with a lone outlier on either side moved in to its neighbour or the fence.

    The fence is Tukey's outer one; the inner one would raise false positives. One animal then
    cannot sway a mean, while a group that really differs keeps its difference.
    """
    values = np.asarray(values, float)
    if len(values) < FEW_ANIMALS:
        return values
    (low, high), ordered = np.quantile(values, [0.25, 0.75]), np.sort(values)
    reach = 3 * (high - low)
    return values.clip(min(low - reach, ordered[1]), max(high + reach, ordered[-2]))


def mean_effect(values: ArrayLike, animals: ArrayLike | None = None) -> dict[str, Any]:
    """The mean over animals, each counted once, with Student's interval and two-sided p."""
    each = np.asarray(values, float)
    if animals is not None:
        each = pd.Series(each).groupby(np.asarray(animals)).mean().to_numpy()
    n, mean = len(each), each.mean()
    error = each.std(ddof=1) / np.sqrt(n) if n >= LEAST_ANIMALS and np.ptp(each) > 0 else np.nan
    return _student(mean, error, n - 1) | {"n_animals": n}


def _student(value: float, error: float, freedom: float) -> dict[str, Any]:
    reach, p = stats.t.ppf(0.975, freedom) * error, 2 * stats.t.sf(abs(value) / error, freedom)
    return {"estimate": value, "lower": value - reach, "upper": value + reach, "p": p}


def holm(p: ArrayLike) -> np.ndarray:
    """P-values adjusted so that the chance of any false positive is kept. NaN is no test."""
    p = np.asarray(p, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def permutation_p(values: np.ndarray) -> float:
    """The share of statistics that are at least the first, which is the observed one."""
    return float(np.mean(values >= values[0] - 1e-9 * np.abs(values).max()))


def orders(rng: np.random.Generator, size: int) -> np.ndarray:
    """The true order followed by `PERMUTATIONS` random ones, shape (order, size)."""
    rows = np.tile(np.arange(size), (PERMUTATIONS + 1, 1))
    rows[1:] = rng.permuted(rows[1:], axis=1)
    return rows


def companies(animals: Sequence[Any], most: int, seed: int) -> Iterator[list[Any]]:
    """Each site's animals in random sets of at most ``most``, so that pairs grow linearly."""
    in_order = sorted(animals, key=lambda a: (a.site, a.animal))
    for site, present in grouped(in_order, lambda animal: animal.site).items():
        order = stream(seed, "companies", site).permutation(len(present))
        for part in np.array_split(order, -(-len(present) // most)):
            if len(part) > 1:
                yield [present[i] for i in sorted(part)]


@dataclass(frozen=True)
class Pairs:
    """A score for each pair in a company: `values` (order, pair), where order 0 is as observed.

    The pairs are those of ``numpy.triu_indices(len(animals), 1)``.
    """

    site: str
    animals: list[str]
    values: np.ndarray

    def by_animal(self) -> pd.DataFrame:
        """Each animal's mean score over its pairs, as observed and by chance."""
        first, second = np.triu_indices(len(self.animals), 1)
        both = {"observed": self.values[0], "chance": self.values[1:].mean(axis=0)}
        means = {
            name: np.bincount(np.r_[first, second], np.r_[score, score]) / (len(self.animals) - 1)
            for name, score in both.items()
        }
        return pd.DataFrame({"site": self.site, "animal": self.animals} | means)


def pair_effects(
    parts: list[Pairs], limits: tuple[float, float], labels: Row
) -> list[dict[str, Any]]:
    """The mean score of all pairs and then, if there are several sites, of those at each."""
    sites = dict.fromkeys(part.site for part in parts)
    rows = [
        _pair_effect([part for part in parts if part.site == site], limits) | {"site": site}
        for site in (sites if len(sites) > 1 else ())
    ]
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p_adjusted"] = adjusted
    return [row | dict(labels) for row in (_pair_effect(parts, limits), *rows)]


def _pair_effect(parts: list[Pairs], limits: tuple[float, float]) -> dict[str, Any]:
    """Pairs that share an animal are dependent, so the interval is a jackknife over animals."""
    count = sum(part.values.shape[1] for part in parts)
    means = np.sum([part.values.sum(axis=1) for part in parts], axis=0) / count
    each = pd.concat(part.by_animal().assign(pairs=len(part.animals) - 1) for part in parts)
    each["excess"] = (each["observed"] - each["chance"]) * each["pairs"]
    own = each.groupby("animal")[["excess", "pairs"]].sum()
    n, reach = len(own), np.nan
    if n >= LEAST_ANIMALS:
        without = (own["excess"].sum() / 2 - own["excess"]) / (count - own["pairs"])
        error = np.nan_to_num(np.sqrt((n - 1) * without.var(ddof=0)))
        # A few animals may all agree, and then the jackknife alone would claim certainty.
        reach = stats.t.ppf(0.975, n - 1) * max(error, means[1:].std())
    lower, upper = np.clip(means[0] + np.array([-reach, reach]), *limits)
    found = {"estimate": means[0], "lower": lower, "upper": upper, "chance": means[1:].mean()}
    return found | {"p": permutation_p(means), "n_animals": n}
