"""Predicted choices, and prior and posterior predictive checks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import xlogy

from pilotage.analyses.cues.comparison import Candidates
from pilotage.analyses.cues.maximum import Maximum
from pilotage.analyses.cues.posterior import Posterior, labelled
from pilotage.analyses.cues.results import EVERY_LAYOUT, PRIOR
from pilotage.analyses.cues.strategy import place_table
from pilotage.data.cues.design import Model, Trials
from pilotage.inference.seeds import stream
from pilotage.models.cues.logit import log_choice
from pilotage.simulation.choices import choose

_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Checks:
    """The tables, and the groups that complete the full model's ArviZ tree."""

    predictions: pd.DataFrame
    p_values: pd.DataFrame
    groups: dict[str, xr.Dataset]


def predictive_checks(candidates: Candidates, found: dict[Model, Maximum], seed: int) -> Checks:
    """Repeat the experiment under every model, and under the full model's prior.

    A p-value is the share of repeats that lie at least as far out as the real choices do: by the
    deviance from each draw's expected counts or, for the prior, by standardised distance from the
    mean of the repeats.
    """
    trials, rng = candidates.trials, stream(seed, "predictive checks")
    design, totals = trials.design, trials.totals()
    tested, places = totals.sum(axis=1), place_table(design)[["test", "feeder"]]
    best = {m: np.exp(log_choice(design, m, f.peak.weights))[..., 0] for m, f in found.items()}
    prior = _prior(candidates, rng)
    expected = {"chance": (best[()], np.broadcast_to(best[()], (_DRAWS, *totals.shape)))}
    expected |= {design.name(m): (best[m], p.shares()) for m, p in candidates.posteriors.items()}
    expected |= {f.rules.name: (f.best_shares, f.shares(trials, rng)) for f in candidates.rivals}
    expected[PRIOR] = np.full(totals.shape, np.nan), prior.shares()

    predictions, p_values, repeats = [], [], {}
    for name, (at_maximum, shares) in expected.items():
        repeats[name] = counts = choose(tested, shares, rng)
        lower, upper = np.quantile(counts, [0.025, 0.975], axis=0, method="inverted_cdf")
        columns = {
            "trials": np.broadcast_to(tested[:, None], totals.shape).astype(int),
            "count": totals.astype(int),
            "observed": totals / tested[:, None],
            "mle": at_maximum,
            "predicted": shares.mean(axis=0),
            "lower": lower / tested[:, None],
            "upper": upper / tested[:, None],
        }
        predictions.append(places.assign(**{k: v[design.present] for k, v in columns.items()}))
        if name == PRIOR:
            mean, variance = counts.mean(axis=0), counts.var(axis=0) + 1e-9
            excess = np.sum(((counts - mean) ** 2 - (totals - mean) ** 2) / variance, axis=-1)
        else:
            means = np.maximum(shares * tested[:, None], 1e-290)
            excess = np.sum(xlogy(counts, counts / means) - xlogy(totals, totals / means), axis=-1)
        p = np.mean(np.column_stack([excess.sum(axis=1), excess]) > -1e-9, axis=0)
        p_values.append(pd.DataFrame({"test": [EVERY_LAYOUT, *design.layouts], "p": p}))

    chains = candidates.posteriors[design.full].tree["posterior"].sizes["chain"]
    groups = {
        "prior": labelled(trials, design.full, prior.weight, prior.spread, np.empty(0), 1),
        "prior_predictive": _choices(trials, repeats[PRIOR][None]),
        "posterior_predictive": _choices(
            trials, repeats[design.name(design.full)].reshape(chains, -1, *totals.shape)
        ),
        "observed_data": _choices(trials, totals.astype(int)),
    }
    tables = (
        pd.concat(parts, keys=list(expected), names=["model"]).reset_index(0).reset_index(drop=True)
        for parts in (predictions, p_values)
    )
    return Checks(next(tables), next(tables), groups)


def _prior(candidates: Candidates, rng: np.random.Generator) -> Posterior:
    """The full model with prior draws in place of posterior ones."""
    priors, full = candidates.priors, candidates.posteriors[candidates.trials.design.full]
    weight = priors.weights_at(rng.standard_normal((_DRAWS, *full.weight.shape[1:])))
    spread = np.abs(rng.normal(0, priors.spread_sd, (_DRAWS, full.spread.shape[1])))
    effect = rng.standard_normal((_DRAWS, *full.effect.shape[1:]))
    effect = effect * spread[:, None] if spread.size else effect
    return Posterior(full.trials, full.model, weight, spread, effect, np.empty(0), xr.DataTree())


def _choices(trials: Trials, counts: np.ndarray) -> xr.Dataset:
    """Counts (..., layout, place) along one dimension, ``place``, named by layout and feeder."""
    places, counts = place_table(trials.design), counts[..., trials.design.present]
    dims = ("chain", "draw", "place")[-counts.ndim :]
    coords = {dim: np.arange(size) for dim, size in zip(dims, counts.shape, strict=True)}
    coords["place"] = (places["test"] + ": " + places["feeder"]).to_numpy(str)
    return xr.Dataset({"choices": (dims, counts.astype(np.int32))}, coords)
