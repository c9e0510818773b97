"""What a run of forecasts found."""

import dataclasses
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.inference.store import load_fits
from pilotage.settings import Settings
from pilotage.study.folder import read_run, read_table, safe_name
from pilotage.study.tracks import load_tracks

TABLES = {  # each attribute's file
    "forecast": "forecast",
    "scores": "forecast_scores",
    "skipped": "forecast_skipped",
    "parameters": "forecast_parameters",
    "diagnostics": "diagnostics",
    "failures": "failures",
}
_KEYS = ["site", "animal", "release"]


def file_name(site: str, release: int) -> str:
    """The name under ``fits/`` of one release's work."""
    return safe_name("forecast", site, str(release))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ForecastResults:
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
    diagnostics : a row a NUTS fit.
    failures : a row for each piece of work that ended in an error.
    folder : where the draws lie; see `fit`.
    """

    tracks: Tracks
    forecast: pd.DataFrame
    scores: pd.DataFrame
    skipped: pd.DataFrame
    parameters: pd.DataFrame
    diagnostics: pd.DataFrame
    failures: pd.DataFrame
    settings: Settings
    folder: Path

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """The results that a run saved."""
        settings = Settings(**read_run(folder)["settings"])
        tables: dict[str, Any] = {name: read_table(folder, file) for name, file in TABLES.items()}
        return cls(load_tracks(folder), **tables, settings=settings, folder=Path(folder))

    @property
    def model(self) -> str:
        """The name of the model that made the forecasts."""
        return "published" if self.settings.published else self.settings.forecast_model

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

    def fit(self, name: str) -> xr.DataTree:
        """A fit as an ArviZ tree, by its name in `diagnostics`."""
        for row in self.diagnostics[self.diagnostics["fit"] == name].itertuples():
            return load_fits(self.folder / "fits" / f"{file_name(row.site, row.release)}.nc")[name]
        raise InputError(f"no fit is named {name!r}; the diagnostics list them")

    def findings(self) -> list[str]:
        """The results, as plain sentences."""
        made, scores = self.forecast[_KEYS].drop_duplicates(), self.scores
        found = [
            f"Journeys forecast: {len(made)}, each by {self.settings.forecast_draws} simulations. "
            f"Animals: {made['animal'].nunique()}."
        ]
        for site, rows in scores.groupby("site", sort=False):
            mean = rows.mean(numeric_only=True)
            found.append(
                f"At {site}, the journeys that followed ({len(rows)}) lay within the central "
                f"90% of their forecasts for {mean['cover90']:.0%} of the way, and within the "
                f"central 50% for {mean['cover50']:.0%}."
            )
            if len(both := rows.dropna(subset="last_five_m")):
                ours, rival = (_figure(both[name].mean()) for name in ("energy_m", "last_five_m"))
                found.append(
                    f"At {site}, the mean energy score (lower is better) was {ours} m, against "
                    f"{rival} m for each animal's last five journeys taken as its forecast."
                )
        return found

    def cautions(self) -> list[str]:
        """What a reader should know before trusting the forecasts."""
        notes = []
        if len(self.failures):
            notes.append(f"Fits that failed, and have no forecast: {len(self.failures)}.")
        if missed := int((~self.diagnostics["converged"]).sum()):
            notes.append(f"Fits that missed the diagnostics: {missed} of {len(self.diagnostics)}.")
        for reason, count in self.skipped["reason"].value_counts().items():
            notes.append(f"Journeys not forecast because {reason}: {count}.")
        if excluded := int((self.tracks.journeys["status"] != "ok").sum()):
            notes.append(
                f"Excluded journeys: {excluded}. A forecast takes for granted that the animal "
                "arrives."
            )
        fitted = self.parameters.drop_duplicates(["site", "release"])
        if thin := int((fitted["flights"] < 10).sum()):
            notes.append(
                f"Releases forecast from under ten repeated journeys: {thin} of {len(fitted)}. "
                "These lean on the priors, which by default describe homing pigeons."
            )
        if not self.settings.published and (self.settings.index, self.settings.points) != (
            "distance",
            100,
        ):
            notes.append(
                "index and points had no effect: this model lines journeys up by progress."
            )
        cover = self.scores["cover90"]
        if len(cover) >= 10 and abs(cover.mean() - 0.9) > max(0.05, 2 * cover.sem()):
            kind = "narrow" if cover.mean() < 0.9 else "wide"
            notes.append(f"The forecasts were too {kind}: 90% intervals held {cover.mean():.0%}.")
        return notes

    def methods(self) -> str:
        """A paragraph for the methods section of a paper."""
        settings = self.settings
        model = (
            "the Gaussian-process model of Mann et al. (2011), fitted to the animal's two previous "
            "journeys, each resampled to 100 points by share of time"
            if settings.published
            else f"Pilotage's repertoire model (variant '{self.model}'), where a journey follows "
            "one of the animal's earlier journeys, another animal's or none, with a heavy-tailed "
            "departure and Matern 3/2 detail pinned at both ends. It was fitted anew for each "
            "release, to journeys at the same site with lower release numbers"
        )
        return (
            f"Each journey was forecast by {settings.forecast_draws} simulations from {model}. "
            f"Parameters were sampled by NUTS in PyMC ({settings.chains} chains, seed "
            f"{settings.seed}). The start and goal were taken as known. Forecasts were scored "
            "against the journeys that followed, where there were any, by the energy score of the "
            "whole path and the coverage of sideways intervals."
        )

    def __repr__(self) -> str:
        return "\n".join([*(f"Caution: {note}" for note in self.cautions()), *self.findings()])

    def _repr_html_(self) -> str:
        from pilotage.report.page import Table, summary_html

        return summary_html(self.findings(), self.cautions(), Table("Scores", self.scores, most=20))


def _figure(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")
