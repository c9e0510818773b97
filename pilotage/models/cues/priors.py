"""The priors of the cue models."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pilotage.data.cues.design import Design, Model
from pilotage.settings.cues import CueSettings


@dataclass(frozen=True, eq=False)
class Priors:
    """Weights are normal about zero, or half-normal where `positive`; spreads are half-normal.

    A rival rule's lapse rate is Beta(1, b), with the given mean.
    """

    weight_sd: np.ndarray
    positive: np.ndarray
    spread_sd: float
    lapse_mean: float

    @classmethod
    def of(cls, design: Design, settings: CueSettings) -> Self:
        """The priors that the settings ask for."""
        weight_sd = np.full(len(design.cues), settings.cue_prior_sd)
        for name, sd in settings.cue_priors.items():
            weight_sd[design.find(name)] = sd
        return cls(weight_sd, design.positive, settings.animal_prior_sd, settings.lapse_prior_mean)

    def scaled(self, factor: float) -> Self:
        """Every prior widened by a factor."""
        lapse_mean = min(self.lapse_mean * factor, 0.5)
        return type(self)(
            self.weight_sd * factor, self.positive, self.spread_sd * factor, lapse_mean
        )

    def weights_at(self, normal: np.ndarray) -> np.ndarray:
        """Prior draws of the weights (..., cue), from standard normal draws of that shape."""
        return np.where(self.positive, np.abs(normal), normal) * self.weight_sd

    def log_density(self, model: Model, weight: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """At weights (draw, group, cue in use) and spreads (draw, cue in use or 0)."""
        used = list(model)
        folds = np.log(2) * (weight.shape[1] * self.positive[used].sum() + spread.shape[1])
        weights = log_normal(weight, self.weight_sd[used]).sum(axis=(1, 2))
        return weights + log_normal(spread, self.spread_sd).sum(axis=1) + folds


def log_normal(value: np.ndarray, sd: np.ndarray | float) -> np.ndarray:
    """The log density of a normal distribution about zero."""
    return -0.5 * (value / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))
