"""From a table of choices to a folder of results: the whole analysis of a cue experiment."""

from pathlib import Path
from typing import Any

import pandas as pd

from pilotage.analyses.cues import estimates, strategy
from pilotage.analyses.cues.checks import predictive_checks
from pilotage.analyses.cues.comparison import comparison_table, cue_table, fit_candidates
from pilotage.analyses.cues.maximum import likelihood_ratio_tests, maxima
from pilotage.analyses.cues.posterior import Fitter, leave_one_out
from pilotage.analyses.cues.results import TABLES, CueTables
from pilotage.analyses.cues.sensitivity import sensitivity_table
from pilotage.data.cues.choices import Choices, read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.inference import store
from pilotage.inference.diagnostics import diagnostics_table
from pilotage.inference.tasks import TaskFailure, run_tasks
from pilotage.models.cues.priors import Priors
from pilotage.report.cues import wording
from pilotage.settings import Config, Settings, resolve
from pilotage.study.cue_example import is_reconstruction
from pilotage.study.cue_results import FITS, CueResults
from pilotage.study.folder import Folder
from pilotage.study.reporting import write_report


def analyse_cues(
    choices: str | Path | pd.DataFrame,
    layouts: str | Path | pd.DataFrame,
    *,
    out: str | Path | None = None,
    config: Config = None,
    client: Any = None,
    **options: Any,
) -> CueResults:
    """Fit and compare the cue models of Waisman et al. (2011) and their rivals.

    Parameters
    ----------
    choices : path or DataFrame
        Columns ``test`` and ``feeder``, with ``count`` unless each row is one trial, and
        ``animal`` where animals are named.
    layouts : path or DataFrame
        Columns ``test, feeder, x_cm, y_cm, row, col, feature, rewarded``.
    out : a folder for the tables, fits, figures and report.
    config : a TOML file of settings.
    client : a Dask client. The fits depend on each other, so one worker runs them all.
    **options : any setting, such as ``where="season=summer"``, ``by="experiment"`` or ``seed``.

    Examples
    --------
    >>> results = analyse_cues(*squirrel_example(), where="experiment!=1", by="season")
    >>> results.differences
    """
    settings = resolve(config, **options)
    read = read_choices(choices, read_layouts(layouts, settings.cues), settings)
    task = {"cues": (read, Priors.of(read.trials.design, settings), settings)}
    tables = dict(run_tasks(_analyse, task, settings, "Fitting cue models", client))["cues"]
    if isinstance(tables, TaskFailure):
        raise RuntimeError(
            f"the cue models could not be fitted: {tables.message}\n{tables.details}"
        )
    with Folder(out) as folder:
        results = CueResults(**vars(tables), folder=folder.path)
        if out is not None:
            _write(folder, results, read)
    return results


def _write(folder: Folder, results: CueResults, read: Choices) -> None:
    label = {"data": "reconstruction"} if results.reconstruction else {}
    for name in TABLES:
        table = getattr(results, name)
        folder.write_table(name, table.assign(**label), csv=not table.empty)
    write_report(folder, results.settings, results)
    folder.write_bytes(FITS, store.to_bytes(results.trees))  # last, since it lands at once
    inputs = {read.source: read.sha256, read.trials.design.source: read.trials.design.sha256}
    folder.write_run("cues", results.settings, inputs, about=results.about)


def _analyse(read: Choices, priors: Priors, settings: Settings) -> CueTables:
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
        "reconstruction": is_reconstruction(read.unpicked) or is_reconstruction(trials.totals()),
        "cue_units": {cue.name: cue.unit for cue in design.cues},
        "weight_prior_sd": dict(
            zip((c.name for c in design.cues), priors.weight_sd.tolist(), strict=True)
        ),
        "uneven_grids": [design.cues[cue].name for cue in design.full if design.uneven[cue]],
        "majority_distance": strategy.distance_used(design, distance),
        "greatest_evidence": strategy.greatest_evidence(design, distance).tolist(),
        "doubtful_elpd": [design.name(model) for model, h in held_out.items() if h.doubtful],
        "notes": [*design.notes, *read.notes],
    }
    if about["reconstruction"]:
        for fit in fits.values():
            fit.attrs["data"] = wording.RECONSTRUCTION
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
