"""Rivals to probability matching. Each gives a pattern: its choice probabilities (layout, place).

A rule splits ties evenly, and an animal that follows it lapses into a random choice at some rate.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from pilotage.data.cues.design import Design, Model
from pilotage.models.cues.logit import terms
from pilotage.models.cues.priors import Priors

MAJORITY, MOST_PROBABLE = "majority", "most probable place"
TIE = 1e-6


@dataclass(frozen=True, eq=False)
class RuleClass:
    """Rules that a design cannot separate: patterns (pattern, layout, place) and their prior."""

    name: str
    rules: tuple[str, ...]
    patterns: np.ndarray
    prior: np.ndarray


def hierarchy(design: Design, order: Model) -> np.ndarray:
    """Follow the first cue; where it ties, the next; and so on."""
    left = design.present
    for cue in order:
        left = _best(design.support[..., cue], left)
    return _evenly(left)


def favourites(design: Design) -> np.ndarray:
    """The places (layout, place, cue) that each cue points to; none if it favours all alike."""
    present = design.present[..., None]
    best = present & (design.support > -TIE)
    return best & (best != present).any(axis=1, keepdims=True)


def majority(design: Design) -> np.ndarray:
    """Choose the place that most cues point to."""
    return _evenly(_best(favourites(design).sum(axis=-1), design.present))


def most_probable(design: Design, model: Model, weights: np.ndarray) -> np.ndarray:
    """Choose the place with the highest posterior: (batch, layout, place) at (batch, cue)."""
    support, base = terms(design, model)
    return _evenly(_best(base + np.moveaxis(support @ weights.T, -1, 0), design.present))


def with_lapses(design: Design, pattern: np.ndarray, lapse: np.ndarray | float) -> np.ndarray:
    """Choice probabilities when a share of the choices is random; ``lapse`` broadcasts."""
    return pattern + lapse * (_evenly(design.present) - pattern)


def rule_classes(design: Design, priors: Priors) -> list[RuleClass]:
    """Every rival, in classes that have no pattern in common.

    Choosing the most probable place gives a different pattern in each region of the weights. Those
    that equal a hierarchy or the majority rule join its class, and the rest form one of their own.
    """
    named = {
        design.name(order, ">"): hierarchy(design, order) for order in permutations(design.full)
    }
    if len(design.cues) > 1:
        named[MAJORITY] = majority(design)
    members: dict[bytes, list[str]] = {}
    for name, pattern in named.items():
        members.setdefault(_key(pattern), []).append(name)

    points = qmc.Sobol(len(design.cues), rng=0).random(2**12)
    seen: dict[bytes, list] = {}
    for weights in np.split(priors.weights_at(ndtri(points)), 16):
        for pattern in most_probable(design, design.full, weights):
            key = _key(pattern)
            if key not in seen:
                seen[key] = [pattern.copy(), 0]
            seen[key][1] += 1

    classes, chance = [], _key(design.present)
    for key, names in members.items():
        if key != chance:
            rules = (*names, MOST_PROBABLE) if key in seen else tuple(names)
            classes.append(RuleClass(_title(names), rules, named[names[0]][None], np.ones(1)))
    if others := [entry for key, entry in seen.items() if key not in members and key != chance]:
        patterns, mass = map(np.array, zip(*others, strict=True))
        classes.append(RuleClass(MOST_PROBABLE, (MOST_PROBABLE,), patterns, mass / mass.sum()))
    return classes


def _best(score: np.ndarray, among: np.ndarray) -> np.ndarray:
    score = np.where(among, score, -np.inf)
    return score > score.max(axis=-1, keepdims=True) - TIE


def _evenly(chosen: np.ndarray) -> np.ndarray:
    return chosen / chosen.sum(axis=-1, keepdims=True)


def _key(pattern: np.ndarray) -> bytes:
    return (pattern > 0).tobytes()


def _title(names: list[str]) -> str:
    orders = [name for name in names if name != MAJORITY]
    shown = orders if len(orders) <= 2 else [orders[0], f"{len(orders) - 1} others"]
    hierarchies = ["hierarchy " + " = ".join(shown)] if orders else []
    return " = ".join([MAJORITY] * (MAJORITY in names) + hierarchies)
