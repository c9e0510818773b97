"""What the results of routes, forecasts and cues have in common."""

import dataclasses
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
import xarray as xr

from pilotage.errors import InputError
from pilotage.inference.store import load_fits
from pilotage.settings import Settings, resolve
from pilotage.study.folder import read_run, settled


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results(ABC):
    """The tables of a run, its draws, and sentences about them. Printing gives the sentences.

    Attributes
    ----------
    diagnostics : a row a NUTS fit.
    failures : a row for each piece of work that ended in an error.
    settings : the settings of the run.
    folder : the run's ``out`` or, without one, a temporary folder.
    """

    command: ClassVar[str]

    diagnostics: pd.DataFrame
    failures: pd.DataFrame
    settings: Settings
    folder: Path

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """The results that a run saved, without fitting again."""
        run, path = read_run(folder), settled(folder)
        if run["command"] != cls.command:
            raise InputError(f"{path} holds the results of {run['command']}, not of {cls.command}")
        return cls(**cls._read(path, run), settings=resolve(**run["settings"]), folder=path)

    @abstractmethod
    def findings(self) -> list[str]:
        """What was found, in plain sentences with their uncertainty."""

    @abstractmethod
    def cautions(self) -> list[str]:
        """Anything that should stop a reader from trusting the findings."""

    @abstractmethod
    def methods(self) -> str:
        """Paragraphs for the methods section of a paper, from the settings of this run."""

    @abstractmethod
    def fits(self) -> dict[str, xr.DataTree]:
        """The draws as ArviZ trees, by their names in `diagnostics`."""

    @classmethod
    @abstractmethod
    def _read(cls, folder: Path, run: dict[str, Any]) -> dict[str, Any]:
        """Every saved attribute but the settings and the folder."""

    @abstractmethod
    def _overview(self) -> pd.DataFrame:
        """The table that a notebook shows under the findings."""

    @abstractmethod
    def _chapter(self, underlay: pd.DataFrame) -> Any:
        """These results' `Chapter` of a report. Matplotlib is imported only here."""

    def _exports(self) -> dict[str, bytes]:
        """Files besides the tables that are written with or without a report."""
        return {}

    def _load_fits(self, files: list[str]) -> dict[str, xr.DataTree]:
        """The draws are read only now, so the folder may have passed to another run."""
        folder = settled(self.folder) / "fits"
        fits = {name: fit for file in files for name, fit in load_fits(folder / file).items()}
        sizes = pd.Series([fit.attrs["ess_bulk"] for fit in fits.values()])
        if not sizes.isin(self.diagnostics["ess_bulk"]).all():
            raise InputError(
                f"the draws in {folder} are of another run than these tables: load the results "
                "again, or repeat their run"
            )
        return fits

    def __repr__(self) -> str:
        return "\n".join([*(f"Caution: {text}" for text in self.cautions()), *self.findings()])

    def _repr_html_(self) -> str:
        from pilotage.report.page import Table, summary_html

        return summary_html(self.findings(), self.cautions(), Table("", self._overview(), most=40))
