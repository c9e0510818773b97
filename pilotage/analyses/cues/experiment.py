"""The whole analysis of a cue experiment, from its trials to its tables."""

import pandas as pd

from pilotage.analyses.cues import estimates, strategy
from pilotage.analyses.cues.checks import predictive_checks
from pilotage.analyses.cues.comparison import comparison_table, cue_table, fit_candidates
from pilotage.analyses.cues.maximum import likelihood_ratio_tests, maxima
from pilotage.analyses.cues.posterior import Fitter, leave_one_out
from pilotage.analyses.cues.results import CueTables
from pilotage.analyses.cues.sensitivity import sensitivity_table
from pilotage.data.cues.choices import Choices
from pilotage.inference.diagnostics import diagnostics_table
from pilotage.models.cues.priors import Priors
from pilotage.settings import Settings


def analyse(read: Choices, priors: Priors, reconstruction: bool, settings: Settings) -> CueTables:
    """Fit every model and rule to the choices, and make all the tables."""
    trials, design = read.trials.ungrouped(), read.trials.design
    fitter = Fitter(settings, max(len(read.trials.groups), 1))
    found = maxima(design, trials.totals())
    candidates = fit_candidates(trials, priors, fitter)
    held_out = {m: leave_one_out(p, priors, fitter) for m, p in candidates.posteriors.items()}
    full, full_name = candidates.posteriors[design.full], design.name(design.full)
    grouped = None
    if read.trials.groups:
        grouped = fitter.fit(read.trials, design.full, priors, f"{full_name} by {settings.by}")
    checks = predictive_checks(candidates, found, settings.seed)
    distance = settings.majority_distance
    sensitivity, refits = sensitivity_table(candidates, grouped, fitter, distance)
    parameters, weights = estimates.estimate_tables(candidates, found)

    for name, group in checks.groups.items():
        full.tree[name] = group
    fits = {
        p.tree.attrs["name"]: p.tree for p in (full, *candidates.posteriors.values(), grouped) if p
    }
    every_fit = fits | {k: v for h in held_out.values() for k, v in h.refits.items()} | refits
    about = {
        "trials": int(trials.counts.sum()),
        "layouts": len(design.layouts),
        "animals": len(trials.animals),
        "unit": "animal" if trials.animals else "trial",
        "full_model": full_name,
        "reconstruction": reconstruction,
        "cue_units": {cue.name: cue.unit for cue in design.cues},
        "weight_prior_sd": dict(
            zip((c.name for c in design.cues), priors.weight_sd.tolist(), strict=True)
        ),
        "uneven_grids": [design.cues[cue].name for cue in design.full if design.uneven[cue]],
        "majority_distance": strategy.distance_used(design, distance),
        "greatest_evidence": strategy.greatest_evidence(design, distance).tolist(),
        "doubtful_elpd": [design.name(model) for model, h in held_out.items() if h.doubtful],
        "notes": [*design.notes, *read.notes],
        "origins": {what: how for what, how in (read.origins | design.origins).items() if how},
    }
    return CueTables(
        comparison=comparison_table(candidates, found, held_out),
        parameters=parameters,
        weights=weights,
        cues=cue_table(candidates),
        tests=likelihood_ratio_tests(trials, found),
        places=strategy.place_table(design),
        predictions=checks.predictions,
        checks=checks.p_values,
        majority=strategy.majority_table(
            design, full.weight[:, 0], found[design.full].weights, distance
        ),
        sensitivity=sensitivity,
        groups=estimates.group_table(grouped) if grouped else pd.DataFrame(),
        differences=estimates.difference_table(grouped) if grouped else pd.DataFrame(),
        animals=estimates.animal_table(full),
        diagnostics=diagnostics_table(every_fit),
        trees=fits,
        settings=settings,
        about=about,
    )
