"""Comparing the nested models and the rival rules, by evidence and by cross-validation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from pilotage.analyses.cues.maximum import Maximum
from pilotage.analyses.cues.posterior import Fitter, HeldOut, Posterior, units
from pilotage.analyses.cues.rivals import RuleFit, fit_rules
from pilotage.analyses.cues.separability import Separability, nested_models
from pilotage.data.cues.design import Model, Trials
from pilotage.inference.seeds import stream
from pilotage.models.cues.priors import Priors
from pilotage.models.cues.rules import rule_classes


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every model of the same trials under one set of priors. Chance has no posterior."""

    trials: Trials
    priors: Priors
    posteriors: dict[Model, Posterior]
    rivals: list[RuleFit]

    def chance(self) -> np.ndarray:
        """The log probability of each unit of cross-validation when choices are random."""
        trials = self.trials
        each = -np.log(trials.design.present.sum(axis=1))
        if trials.animals:
            return np.bincount(trials.animal, trials.counts.sum(axis=1) * each[trials.layout])
        return each[np.nonzero(trials.totals())[0]]

    def evidence(self) -> pd.DataFrame:
        """The log evidence and its error, and each model's probability at equal prior odds."""
        design = self.trials.design
        rows = {"chance": (self.chance() @ units(self.trials), 0.0)}
        rows |= {design.name(m): (p.log_evidence, p.mcse) for m, p in self.posteriors.items()}
        rows |= {fit.rules.name: (fit.log_evidence, 0.0) for fit in self.rivals}
        table = pd.DataFrame(list(rows.values()), list(rows), ["log_evidence", "log_evidence_mcse"])
        chances, separability = softmax(table["log_evidence"].to_numpy()), Separability(design)
        models = nested_models(design)
        shared = [  # only the prior would choose among models that the design cannot separate
            np.mean([chances[models.index(other)] for other in separability.equivalents(model)])
            for model in models
        ]
        return table.assign(posterior_probability=[*shared, *chances[len(models) :]])

    def log_odds(self, cues: Model) -> tuple[float, float]:
        """The log Bayes factor for using any of these cues rather than none, and its error."""
        models = nested_models(self.trials.design)
        table = self.evidence().iloc[: len(models)]
        evidence, mcse = table["log_evidence"].to_numpy(), table["log_evidence_mcse"].to_numpy()
        uses = np.array([bool(set(cues) & set(model)) for model in models])
        used, unused = (logsumexp(evidence[side], b=1 / side.sum()) for side in (uses, ~uses))
        variance = sum(np.sum((softmax(evidence[s]) * mcse[s]) ** 2) for s in (uses, ~uses))
        return float(used - unused), float(np.sqrt(variance))


def fit_candidates(trials: Trials, priors: Priors, fitter: Fitter) -> Candidates:
    """Fit every nested model and every class of rivals."""
    design = trials.design
    models = nested_models(design)[1:]
    posteriors = {model: fitter.fit(trials, model, priors, design.name(model)) for model in models}
    return Candidates(trials, priors, posteriors, fit_rivals(trials, priors, fitter.settings.seed))


def fit_rivals(trials: Trials, priors: Priors, seed: int) -> list[RuleFit]:
    """Fit every class of rivals."""
    classes = rule_classes(trials.design, priors)
    return [fit_rules(trials, rules, priors, stream(seed, rules.name)) for rules in classes]


def comparison_table(
    candidates: Candidates, found: dict[Model, Maximum], held_out: dict[Model, HeldOut]
) -> pd.DataFrame:
    """The rows of comparison.csv: the nested models, then the rivals."""
    design, repeats = candidates.trials.design, units(candidates.trials)
    separability, rows, elpd = Separability(design), [], [candidates.chance()]
    for model, maximum in found.items():
        twins = [design.name(other) for other in separability.equivalents(model) if other != model]
        row = {
            "kind": "matching",
            "max_loglik": maximum.log_likelihood,
            "same_as": "; ".join(twins),
        }
        if model:
            elpd.append(held_out[model].elpd)
            row |= {
                "pareto_k": held_out[model].pareto_k.max(),
                "refits": len(held_out[model].refits),
            }
        rows.append(row)
    for fit in candidates.rivals:
        rules = "; ".join(fit.rules.rules) if len(fit.rules.rules) > 1 else ""
        rows.append({"kind": "rule", "max_loglik": fit.max_loglik, "same_as": rules})
        elpd.append(fit.elpd)

    evidence, pointwise = candidates.evidence(), np.array(elpd)
    table = pd.DataFrame(rows, evidence.index).join(evidence)
    behind = pointwise - pointwise[(pointwise @ repeats).argmax()]
    best = table.loc[table["log_evidence"].idxmax()]
    error = np.hypot(table["log_evidence_mcse"], best["log_evidence_mcse"])
    table = table.assign(
        log_bf=table["log_evidence"] - best["log_evidence"],
        log_bf_mcse=np.where(table.index == best.name, 0.0, error),
        elpd=pointwise @ repeats,
        elpd_se=_standard_error(pointwise, repeats),
        elpd_diff=behind @ repeats,
        elpd_diff_se=_standard_error(behind, repeats),
        weight=stacking(pointwise, repeats),
        refits=table["refits"].fillna(0).astype(int),
    )
    last = ["pareto_k", "refits", "same_as"]
    return table[[*table.columns.drop(last), *last]].rename_axis("model").reset_index()


def stacking(elpd: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Stacking weights from elpd (model, unit), where a unit may stand for many like trials."""
    density, share = np.exp(elpd - elpd.max(axis=0)), repeats / repeats.sum()

    def score(weights: np.ndarray) -> tuple[float, np.ndarray]:
        mixed = weights @ density + 1e-100
        return weights.sum() - share @ np.log(mixed), 1 - density @ (share / mixed)

    # The sum of the weights is its own Lagrange term: the optimum has a sum of one.
    start, options = np.full(len(elpd), 1 / len(elpd)), {"ftol": 1e-15, "gtol": 1e-10}
    bounds = [(1e-12, None)] * len(elpd)
    weights = minimize(score, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return (weights / weights.sum()).round(10)


def cue_table(candidates: Candidates) -> pd.DataFrame:
    """The probability that each cue is used, given probability matching, from even prior odds.

    A cue that the design cannot separate gets none. Such cues get a row together instead.
    """
    design = candidates.trials.design
    separability, rows = Separability(design), []
    tangles = dict.fromkeys(t for cue in design.full if len(t := separability.tangle(cue)) > 1)
    for cues in [*((cue,) for cue in design.full), *tangles]:
        tangle = separability.named_tangle(cues[0]) if len(cues) == 1 else ()
        log_bf, mcse = (np.nan, np.nan) if tangle else candidates.log_odds(cues)
        kind = design.cues[cues[0]].kind if len(cues) == 1 else "joint"
        rows.append([design.name(cues, " or "), kind, expit(log_bf), log_bf, mcse, tangle])
    columns = ["cue", "kind", "probability_used", "log_bf", "log_bf_mcse", "tangle"]
    return pd.DataFrame(rows, columns=columns)


def _standard_error(pointwise: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Of the sum over all units, as ArviZ gives it."""
    mean = pointwise @ repeats / repeats.sum()
    return np.sqrt((pointwise - mean[:, None]) ** 2 @ repeats)
