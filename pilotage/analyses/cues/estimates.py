"""Tables of weights and parameters: for each model, group and animal."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.cues.comparison import Candidates
from pilotage.analyses.cues.maximum import Maximum, maxima
from pilotage.analyses.cues.posterior import Posterior
from pilotage.analyses.cues.separability import Separability
from pilotage.data.cues.design import Model

SUMMARY = ("median", "lower", "upper")


def summary(draws: np.ndarray, known: bool = True, prefix: str = "") -> dict[str, float]:
    """The median and central 95% interval; NaN if only the prior would speak."""
    values = np.quantile(draws, [0.5, 0.025, 0.975]) if known else np.full(3, np.nan)
    return {prefix + name: float(value) for name, value in zip(SUMMARY, values, strict=True)}


def estimate_tables(
    candidates: Candidates, found: dict[Model, Maximum]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of parameters.csv, in the paper's terms, and of weights.csv, in log odds."""
    design, priors = candidates.trials.design, candidates.priors
    separability = Separability(design)
    parameters: list[dict[str, Any]] = []
    weights = []
    prior_sd = priors.weight_sd * np.where(priors.positive, np.sqrt(1 - 2 / np.pi), 1)
    for model, posterior in candidates.posteriors.items():
        for i, index in enumerate(model):
            cue, known = design.cues[index], separability.separable(index, model)
            draws, mle = posterior.weight[:, 0, i], found[model].weights[i]
            name, limit = {"model": design.name(model)}, {"at_limit": found[model].at_limit[i]}
            parameter = {"parameter": cue.parameter, "mle": float(cue.to_parameter(mle))}
            parameters.append(name | parameter | summary(cue.to_parameter(draws), known) | limit)
            row = name | {"cue": cue.name, "mle": mle} | summary(draws, known) | limit
            row["share_of_prior_sd"] = draws.std() / prior_sd[index]
            if posterior.spread.size:
                row |= summary(posterior.spread[:, i], known, "spread_")
            weights.append(row)
    for fit in candidates.rivals:
        lapse = {"model": fit.rules.name, "parameter": "lapse", "mle": fit.best_lapse}
        parameters.append(lapse | summary(fit.lapse) | {"at_limit": fit.best_lapse in (0, 1)})
    return pd.DataFrame(parameters), pd.DataFrame(weights)


def animal_table(full: Posterior) -> pd.DataFrame:
    """Each animal's partially pooled weights in the full model."""
    trials, rows = full.trials, []
    separability = Separability(trials.design)
    for i, animal in enumerate(trials.animals):
        tested = int(trials.counts[trials.animal == i].sum())
        for index, cue in enumerate(trials.design.cues):
            draws = full.weight[:, 0, index] + full.effect[:, i, index]
            row = summary(draws, separability.separable(index, full.model))
            own = float(cue.to_parameter(np.array(row["median"])))
            names = {"animal": animal, "trials": tested, "cue": cue.name}
            rows.append(names | row | {"parameter": cue.parameter, "parameter_median": own})
    return pd.DataFrame(rows)


def group_table(grouped: Posterior) -> pd.DataFrame:
    """Each group's weights in the full model."""
    trials, full, rows = grouped.trials, grouped.model, []
    for g, (group, separability) in enumerate(zip(trials.groups, _seen(grouped), strict=True)):
        totals = trials.totals(trials.group == g)
        best = maxima(separability.design, totals[totals.any(axis=1)])[full]
        for index, cue in enumerate(trials.design.cues):
            draws, known = grouped.weight[:, g, index], separability.separable(index, full)
            rows.append(
                {"group": group, "trials": int(totals.sum()), "cue": cue.name}
                | {"mle": best.weights[index], **summary(draws, known)}
                | {"parameter": cue.parameter}
                | {"parameter_mle": float(cue.to_parameter(best.weights[index]))}
                | summary(cue.to_parameter(draws), known, "parameter_")
            )
    return pd.DataFrame(rows)


def difference_table(grouped: Posterior) -> pd.DataFrame:
    """Each cue's weight in one group minus that in another, for every pair of groups."""
    groups, seen, rows = grouped.trials.groups, _seen(grouped), []
    for first, second in combinations(range(len(groups)), 2):
        for index, cue in enumerate(grouped.trials.design.cues):
            draws = grouped.weight[:, second, index] - grouped.weight[:, first, index]
            tangles = {groups[g]: seen[g].named_tangle(index) for g in (first, second)}
            known = not any(tangles.values())
            rows.append(
                {"cue": cue.name, "group": groups[second], "minus": groups[first]}
                | summary(draws, known)
                | {"probability_positive": np.mean(draws > 0) if known else np.nan}
                | {"tangles": tangles}
            )
    return pd.DataFrame(rows)


def _seen(grouped: Posterior) -> list[Separability]:
    """What can be told apart in the layouts that each group met."""
    trials = grouped.trials
    layouts = (np.unique(trials.layout[trials.group == g]) for g in range(len(trials.groups)))
    return [Separability(trials.design.take(met)) for met in layouts]
