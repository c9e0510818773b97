"""What a run of forecasts found."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pilotage.errors import InputError
from pilotage.report.forecasts import wording
from pilotage.report.results import ForecastTables
from pilotage.study.folder import load_table, safe_name
from pilotage.study.results import Results
from pilotage.study.tracks import load_tracks

TABLES = {  # each attribute's file
    "forecast": "forecast",
    "scores": "forecast_scores",
    "skipped": "forecast_skipped",
    "parameters": "forecast_parameters",
    "diagnostics": "diagnostics",
    "failures": "failures",
}


def file_name(site: str, release: int) -> str:
    """The name under ``fits/`` of one release's work."""
    return safe_name("forecast", site, str(release))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ForecastResults(ForecastTables, Results):
    """The tables of `forecast_routes`.

    Attributes
    ----------
    forecast : a row for each point of each simulated journey, in path order.
    scores : a row for each forecast whose journey was flown: the animal's ``earlier`` usable
        journeys, the whole path's ``energy_m`` and that of its last five (``last_five_m``), the
        sideways ``crps_m``, the share of the path within the central intervals (``cover50``,
        ``cover90``) and the log predictive density (``elpd``).
    skipped : a row for each journey that could not be forecast, with the reason.
    parameters : the median and 90% interval of each parameter behind each release's forecasts.
    tracks : the journeys that were read, as `Tracks`.
    diagnostics, failures : a row a NUTS fit; a row for each piece of work that ended in an error.
    settings, folder : the run's `Settings`; its ``out`` or, without one, a temporary folder.
    """

    command = "forecast"

    @property
    def model(self) -> str:
        """The name of the model that made the forecasts."""
        return self.settings.forecast_model

    def paths(self, animal: str, release: int, site: str | None = None) -> np.ndarray:
        """One forecast's journeys (draw, point, 2), in metres on the site's plane."""
        table = self.forecast
        rows = table[(table["animal"] == str(animal)) & (table["release"] == release)]
        rows = rows if site is None else rows[rows["site"] == site]
        sites = list(rows["site"].unique())
        if len(sites) != 1:
            which = f"choose a site from {sites}" if sites else "there is none"
            raise InputError(f"a forecast of {animal!r} at release {release}: {which}")
        xy = self.tracks.to_plane(sites[0], rows.iloc[:, -2], rows.iloc[:, -1])
        return xy.reshape(rows["draw"].nunique(), -1, 2)

    def findings(self) -> list[str]:
        return wording.findings(self)

    def cautions(self) -> list[str]:
        return wording.cautions(self)

    def methods(self) -> str:
        return "\n\n".join(wording.methods(self))

    def fits(self, release: int | None = None, site: str | None = None) -> dict[str, xr.DataTree]:
        """The fits behind the forecasts of all releases or of one, as ArviZ trees."""
        fitted = dict.fromkeys(
            zip(self.diagnostics["site"], self.diagnostics["release"], strict=True)
        )
        files = [
            f"{file_name(at, n)}.nc"
            for at, n in fitted
            if site in (None, at) and release in (None, n)
        ]
        if not files and (release, site) != (None, None):
            raise InputError("that release or site has no fits; the diagnostics list those that do")
        return self._load_fits(files)

    @classmethod
    def _read(cls, folder: Path, run: dict[str, Any]) -> dict[str, Any]:
        tables = {name: load_table(folder, file) for name, file in TABLES.items()}
        return {**tables, "tracks": load_tracks(folder)}

    def _overview(self) -> pd.DataFrame:
        return self.scores

    def _chapter(self, underlay: pd.DataFrame) -> Any:
        from pilotage.report.forecasts.chapter import forecast_chapter

        return forecast_chapter(self, self.fits, underlay)
