"""The cue model of Waisman et al. (2011) in PyMC, with groups and partially pooled animals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from pilotage.data.cues.design import Model, Trials
from pilotage.models.cues.animals import guide
from pilotage.models.cues.logit import block_log_likelihood, terms
from pilotage.models.cues.priors import Priors


def choice_model(
    data: Mapping[str, np.ndarray], positive: tuple[bool, ...], groups: int, animals: int
) -> pm.Model:
    """Animals choose each place with its posterior probability (equations 2 and 3).

    One compiled model serves every nested model: an unused cue has no support, so its weight
    keeps its prior and changes neither the other weights nor the evidence.

    Parameters
    ----------
    data : from `model_data`.
    positive : for each cue, whether its weight is one over a variance.
    groups, animals : how many have weights of their own; no animals for the paper's model.
    """
    softplus = {"default_transform": pm.distributions.transforms.log_exp_m1}  # log has a steep wall
    bounded, free = np.flatnonzero(positive), np.flatnonzero(np.logical_not(positive))
    with pm.Model() as model:
        given = {name: pm.Data(name, values) for name, values in data.items()}
        parts = []
        if bounded.size:
            parts.append(pm.HalfNormal("bounded", shape=(groups, bounded.size), **softplus))
        if free.size:
            parts.append(pm.Normal("free", shape=(groups, free.size)))
        standard = pt.concatenate(parts, axis=1)[:, np.argsort([*bounded, *free])]
        weight = pm.Deterministic("weight", given["weight_sd"] * standard)
        block_weight = weight[given["group"]] if groups > 1 else weight

        if animals:
            width = pm.HalfNormal("width", shape=len(positive), **softplus)
            spread = pm.Deterministic("spread", given["spread_sd"] * width)
            # Each effect is Normal(0, spread) whatever `pull` and `firmness` are. They only set
            # the coordinates, in which the posterior is round for few trials and for many.
            centre = pt.sum(given["membership"][:, :, None] * weight, axis=1)
            stretch = pt.sqrt(1 + spread**2 * given["firmness"])
            shift = spread * (given["pull"] - given["firmness"] * centre) / stretch
            shape = (animals, len(positive))
            own = pm.Normal("own", -shift, stretch, shape=shape, initval=np.zeros(shape))
            effect = pm.Deterministic("effect", spread * (own + shift) / stretch)
            block_weight = block_weight + effect[given["animal"]]

        utility = given["base"] + pt.sum(given["support"] * block_weight[:, None, :], axis=-1)
        pm.CustomDist(
            "choices",
            utility,
            given["counts"].sum(axis=-1),
            logp=_log_probability,
            random=_choose,
            signature="(p),()->(p)",
            observed=given["counts"],
        )
    return model


def model_data(trials: Trials, model: Model, priors: Priors, groups: int) -> dict[str, np.ndarray]:
    """The data of `choice_model` for one nested model, with room for this many groups."""
    design = trials.design
    data = {
        "support": (design.support * np.isin(design.full, model))[trials.layout],
        "base": terms(design, model)[1][trials.layout],
        "counts": trials.counts,
        "weight_sd": priors.weight_sd,
        "group": trials.group,
    }
    if trials.animals:
        membership = np.zeros((len(trials.animals), groups))
        np.add.at(membership, (trials.animal, trials.group), trials.counts.sum(axis=1))
        membership /= np.maximum(membership.sum(axis=1, keepdims=True), 1)
        pull, firmness = guide(trials, model, priors, membership)
        data |= {"animal": trials.animal, "spread_sd": np.array(priors.spread_sd)}
        data |= {"membership": membership, "pull": pull, "firmness": firmness}
    return data


def _log_probability(counts: Any, utility: Any, trials: Any) -> Any:
    return block_log_likelihood(utility, counts, pt.special.log_softmax)


def _choose(utility: np.ndarray, trials: np.ndarray, rng: Any = None, size: Any = None) -> Any:
    odds = np.exp(utility - utility.max(axis=-1, keepdims=True))
    return rng.multinomial(trials.astype(int), odds / odds.sum(axis=-1, keepdims=True), size)
