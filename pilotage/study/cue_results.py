"""What a cue experiment found."""

import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.analyses.cues.results import TABLES, CueTables
from pilotage.inference.store import load_fits
from pilotage.report.cues import wording
from pilotage.report.cues.cautions import cautions
from pilotage.study.folder import load_table
from pilotage.study.results import Results

FITS = "fits/cues.nc"


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CueResults(CueTables, Results):
    """What `analyse_cues` found. Printing it gives the cautions and findings.

    Each table is also the CSV file of the same name, and is empty where it does not apply.
    Weights are in log odds, and ``lower`` and ``upper`` bound a central 95% interval.

    Attributes
    ----------
    comparison : a row for each nested model and each class of rival rules.
    parameters : a row for each parameter of a model, in the paper's terms.
    weights : the same estimates as weights, with their spread among animals.
    cues : the probability that each cue is used.
    tests : the likelihood-ratio test of each model against each that is nested in it.
    places : a row for each place of each layout that had trials.
    predictions : observed and predicted shares of choices, for each model and for the prior.
    checks : predictive p-values, for each model and layout.
    majority : the probability of each majority inequality, and that a majority place wins.
    sensitivity : each conclusion under narrower and wider priors.
    groups, differences : with ``by``, each group's weights and the differences between them.
    animals : each named animal's weights.
    diagnostics : a row a NUTS fit.
    failures : no rows, since the models are compared and a fit that fails stops the run.
    trees : the draws for ArviZ, by their names in `diagnostics`.
    settings : the settings of the run.
    about : facts about the data and the run, such as ``trials`` and ``full_model``.
    """

    command = "cues"

    failures: pd.DataFrame = dataclasses.field(
        default_factory=lambda: pd.DataFrame(columns=["piece", "error", "details"])
    )

    def findings(self) -> list[str]:
        return wording.findings(self)

    def cautions(self) -> list[str]:
        return cautions(self)

    def methods(self) -> str:
        return "\n\n".join(wording.methods(self))

    def fits(self) -> dict[str, xr.DataTree]:
        """The fits as ArviZ trees, the full model's first. Refits for a check are not kept."""
        return dict(self.trees)

    @classmethod
    def _read(cls, folder: Path, run: dict[str, Any]) -> dict[str, Any]:
        tables = {k: load_table(folder, k).drop(columns="data", errors="ignore") for k in TABLES}
        return {**tables, "trees": load_fits(folder / FITS), "about": run["about"]}

    def _overview(self) -> pd.DataFrame:
        shown = ["model", "max_loglik", "log_evidence", "posterior_probability", "elpd", "weight"]
        return self.comparison[shown]

    def _chapter(self, underlay: pd.DataFrame) -> Any:
        from pilotage.report.cues.chapter import cue_chapter

        return cue_chapter(self)
