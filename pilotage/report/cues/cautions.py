"""What should stop a reader from trusting a cue experiment, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from pilotage.analyses.cues.results import EVERY_LAYOUT, PRIOR, CueTables
from pilotage.report.cues.notes import RECONSTRUCTION
from pilotage.report.cues.wording import idle_grids, ranked_models
from pilotage.report.fits.wording import fit_cautions
from pilotage.report.prose import probability

_MISFIT, _MOST_MCSE = 0.01, 0.3


def cautions(results: CueTables) -> list[str]:
    """Anything that should stop a reader from trusting the findings."""
    label = [RECONSTRUCTION] if results.reconstruction else []
    parts = (_design, _limits, _misfit, _priors, _computation)
    return [*label, *(s for part in parts for s in part(results)), *results.about["notes"]]


def _design(results: CueTables) -> Iterator[str]:
    for row in results.cues[results.cues["note"] != ""].to_dict("records"):
        yield (
            f"No weight or probability is given for {row['cue']}, because {row['note']}. Add a "
            "layout in which it points to a place of its own."
        )
    for cue in idle_grids(results):
        yield (
            f"On a grid with unequal sides no weight switches {cue} off, so its weight in the full "
            f"model means little. Quote the other weights from a model without {cue}."
        )
    if 0 < results.about["animals"] < 5:
        yield "With fewer than five animals, how much they differ rests largely on the prior."


def _limits(results: CueTables) -> Iterator[str]:
    rows = results.of_full_model(results.parameters)
    if limits := rows[rows["at_limit"]].to_dict("records"):
        each = [
            f"{row['parameter']} {'is left open' if np.isnan(row['mle']) else f'= {row["mle"]:g}'}"
            for row in limits
        ]
        sure = np.isinf(results.of_full_model(results.weights)["mle"]).any() or any(
            np.isnan(row["mle"]) for row in limits
        )
        why = (
            "Some choices are predicted perfectly, so the data bound the weights on one side only: "
            "the posterior is finite, but its other side comes from the prior."
            if sure
            else "That is a weight of zero, which the posterior can only approach."
        )
        yield f"The maximum likelihood lies at a limit ({', '.join(each)}). {why}"


def _misfit(results: CueTables) -> Iterator[str]:
    best, checks = ranked_models(results)[0], results.checks
    overall = checks[checks["test"] == EVERY_LAYOUT].set_index("model")["p"]
    rules = results.comparison.query("kind == 'rule'")["posterior_probability"].sum()
    if best["kind"] == "rule" and rules > 0.5:
        yield (
            f"The choices suit {best['name']} better than probability matching. The weights and "
            "the probabilities of use assume matching, so read them as descriptions only."
        )
    if overall[best["model"]] < _MISFIT:
        own = checks[(checks["model"] == best["model"]) & (checks["test"] != EVERY_LAYOUT)]
        yield (
            f"Even the most probable model fits poorly (predictive p below {_MISFIT}), worst in "
            f"{own.loc[own['p'].idxmin(), 'test']}. A cue may be missing, or a layout mistyped."
        )
    elif overall[PRIOR] < _MISFIT:  # a model that cannot fit fails this too, whatever its prior
        yield "The prior hardly ever gives choices like these: consider a larger cue_prior_sd."


def _priors(results: CueTables) -> Iterator[str]:
    for row in results.sensitivity[~results.sensitivity["robust"]].to_dict("records"):
        chance = row["quantity"] == "probability"
        narrower, wider = (
            probability(row[k]) if chance else f"{row[k]:.2f}" for k in ("narrower", "wider")
        )
        yield (
            f"The {'probability that' if chance else 'median of'} {row['conclusion']} depends on "
            f"the priors: it is {narrower} if they are half as wide and {wider} if twice as wide."
        )
    rows = results.of_full_model(results.weights).dropna(subset="median")
    for cue in rows.loc[rows["share_of_prior_sd"] > 0.7, "cue"]:
        yield f"The choices say little about the weight of {cue}, which rests on its prior."


def _computation(results: CueTables) -> Iterator[str]:
    yield from fit_cautions(results.diagnostics)
    if doubtful := results.about["doubtful_elpd"]:
        yield f"Too many Pareto k are high: distrust the elpd of {', '.join(doubtful)}."
    if (results.cues["log_bf_mcse"] > _MOST_MCSE).any():
        yield f"Some Bayes factors have a Monte Carlo error above {_MOST_MCSE} nats. Raise draws."
