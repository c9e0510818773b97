"""What a cue experiment found."""

import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.analyses.cues.results import TABLES, CueTables
from pilotage.inference.store import load_fits
from pilotage.report.cues import wording
from pilotage.study.folder import read_table
from pilotage.study.results import Results

FITS = "fits/cues.nc"


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CueResults(CueTables, Results):
    """What `analyse_cues` found: the tables of `CueTables`, and sentences about them.

    The models are compared with each other, so a fit that fails stops the run, and `failures`
    has no rows.
    """

    command = "cues"

    failures: pd.DataFrame = dataclasses.field(
        default_factory=lambda: pd.DataFrame(columns=["piece", "error", "details"])
    )

    def findings(self) -> list[str]:
        return wording.findings(self)

    def cautions(self) -> list[str]:
        return wording.cautions(self)

    def methods(self) -> str:
        return "\n\n".join(wording.methods(self))

    def fits(self) -> dict[str, xr.DataTree]:
        """The fits as ArviZ trees, the full model's first. Refits for a check are not kept."""
        return dict(self.trees)

    @classmethod
    def _read(cls, folder: Path, run: dict[str, Any]) -> dict[str, Any]:
        tables = {k: read_table(folder, k).drop(columns="data", errors="ignore") for k in TABLES}
        return {**tables, "trees": load_fits(folder / FITS), "about": run["about"]}

    def _overview(self) -> pd.DataFrame:
        shown = ["model", "max_loglik", "log_evidence", "posterior_probability", "elpd", "weight"]
        return self.comparison[shown]
