"""From a table of choices to a folder of results: the whole analysis of a cue experiment."""

import dataclasses
from html import escape
from pathlib import Path
from typing import Any, Self

import pandas as pd
from threadpoolctl import threadpool_limits

from pilotage.analyses.cues import estimates, strategy
from pilotage.analyses.cues.checks import predictive_checks
from pilotage.analyses.cues.comparison import comparison_table, cue_table, fit_candidates
from pilotage.analyses.cues.maximum import likelihood_ratio_tests, maxima
from pilotage.analyses.cues.posterior import Fitter, leave_one_out
from pilotage.analyses.cues.results import TABLES, CueTables
from pilotage.analyses.cues.sensitivity import sensitivity_table
from pilotage.data.cues.choices import Choices, read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.errors import InputError
from pilotage.inference import store
from pilotage.inference.diagnostics import diagnostics_table
from pilotage.inference.tasks import CORES
from pilotage.models.cues.priors import Priors
from pilotage.report.cues import wording
from pilotage.settings import Config, Settings, resolve
from pilotage.study.cue_example import is_reconstruction
from pilotage.study.folder import Folder, read_run, read_table
from pilotage.study.reporting import write_report

_FITS = "fits/cues.nc"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class CueResults(CueTables):
    """What `analyse_cues` found: the tables of `CueTables`, and sentences about them."""

    def findings(self) -> list[str]:
        """What was found, in plain sentences with their uncertainty."""
        return wording.findings(self)

    def cautions(self) -> list[str]:
        """Anything that should stop a reader from trusting the findings."""
        return wording.cautions(self)

    def methods(self) -> str:
        """A methods paragraph, from the settings of this run."""
        return wording.methods(self)

    def save(self, out: str | Path) -> None:
        """Write the tables, the fits and run.json into a folder."""
        about = dict(self.about)
        with Folder(out) as folder:
            for name in TABLES:
                table = getattr(self, name)
                labelled = table.assign(data="reconstruction") if self.reconstruction else table
                folder.write_table(name, labelled, csv=not table.empty)
            folder.write_bytes(_FITS, store.to_bytes(self.fits))
            folder.write_bytes("findings.txt", f"{self}\n".encode())
            write_report(folder, Settings(**self.settings), self)
            folder.write_run("cues", Settings(**self.settings), about.pop("inputs"), about=about)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """The results that a run saved, without fitting again."""
        run = read_run(folder)
        if run["command"] != "cues":
            raise InputError(f"{folder} holds the results of {run['command']}, not of cues")
        tables: dict[str, Any] = {
            name: read_table(folder, name).drop(columns="data", errors="ignore") for name in TABLES
        }
        fits, about = store.load_fits(Path(folder, _FITS)), run["about"] | {"inputs": run["inputs"]}
        return cls(**tables, fits=fits, settings=run["settings"], about=about)

    def __repr__(self) -> str:
        return "\n".join([*(f"Caution: {text}" for text in self.cautions()), *self.findings()])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(line)}</li>" for line in repr(self).splitlines())
        shown = ["model", "max_loglik", "log_evidence", "posterior_probability", "elpd", "weight"]
        return f"<ul>{items}</ul>{self.comparison[shown].round(2).to_html(index=False)}"


def analyse_cues(
    choices: str | Path | pd.DataFrame,
    layouts: str | Path | pd.DataFrame,
    *,
    out: str | Path | None = None,
    config: Config = None,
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
    out : the folder to write, if any.
    config, options : settings, such as ``where="season=summer"``, ``by="experiment"`` or ``seed``.

    Examples
    --------
    >>> results = analyse_cues(*squirrel_example(), where="experiment!=1", by="season")
    >>> results.differences
    """
    settings = resolve(config, **options)
    read = read_choices(choices, read_layouts(layouts, settings.cues), settings)
    cores = CORES.set(settings.jobs)
    try:
        with threadpool_limits(1):  # threads change how linear algebra rounds
            results = _analyse(read, settings)
    finally:
        CORES.reset(cores)
    if out is not None:
        results.save(out)
    return results


def _analyse(read: Choices, settings: Settings) -> CueResults:
    trials, design = read.trials.ungrouped(), read.trials.design
    priors, fitter = Priors.of(design, settings), Fitter(settings, max(len(read.trials.groups), 1))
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
        "inputs": {read.source: read.sha256, design.source: design.sha256},
    }
    if about["reconstruction"]:
        for fit in fits.values():
            fit.attrs["data"] = wording.RECONSTRUCTION
    return CueResults(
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
        fits=fits,
        settings=settings.model_dump(mode="json"),
        about=about,
    )
