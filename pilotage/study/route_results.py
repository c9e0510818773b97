"""What a study of routes found."""

import dataclasses
from pathlib import Path
from typing import Any, Self

import pandas as pd
import xarray as xr

from pilotage.analyses.controls.record import Control
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.inference.store import load_fits
from pilotage.report.routes import wording as route_wording
from pilotage.settings import Settings
from pilotage.study.controls import load_controls, run_control
from pilotage.study.folder import read_run, read_table, safe_name
from pilotage.study.tracks import load_tracks

TABLES = ("learning", "summary", "routes", "waypoints", "trace", "bands", "diagnostics", "failures")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RouteResults:
    """The tables of `analyse_routes`. Each is also the CSV file of the same name.

    Attributes
    ----------
    learning : a row for each journey with two usable predecessors: MIG and route gain.
    summary : a row a release: the median and quartiles of those over animals.
    routes : a row for each animal at a site: route bits, the verdict and the number of waypoints.
    waypoints : a row a waypoint.
    trace : a row for each step of the greedy search, with its log Bayes factor.
    bands : the route at 201 indices, with the half-widths of its 90% band and a new flight's.
    diagnostics : a row a NUTS fit.
    failures : a row for each piece of work that ended in an error.
    folder : where the draws lie; see `fits`.
    controls : the answers to a reviewer's questions, by name; see `control`.
    """

    tracks: Tracks
    learning: pd.DataFrame
    summary: pd.DataFrame
    routes: pd.DataFrame
    waypoints: pd.DataFrame
    trace: pd.DataFrame
    bands: pd.DataFrame
    diagnostics: pd.DataFrame
    failures: pd.DataFrame
    settings: Settings
    folder: Path
    controls: dict[str, Control] = dataclasses.field(default_factory=dict)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """The results that a run saved."""
        settings = Settings(**read_run(folder)["settings"])
        tables: dict[str, Any] = {name: read_table(folder, name) for name in TABLES}
        tables["controls"] = load_controls(folder)
        return cls(load_tracks(folder), **tables, settings=settings, folder=Path(folder))

    @property
    def journeys(self) -> pd.DataFrame:
        """A row for each journey found, whether it was used or excluded."""
        return self.tracks.journeys

    def findings(self) -> list[str]:
        """What was found, in plain sentences with their uncertainty."""
        return route_wording.findings(self)

    def cautions(self) -> list[str]:
        """Anything that should stop a reader from trusting the findings."""
        return route_wording.cautions(self)

    def __repr__(self) -> str:
        return "\n".join([*(f"Caution: {text}" for text in self.cautions()), *self.findings()])

    def _repr_html_(self) -> str:
        from pilotage.report.page import Table, summary_html

        table = self.routes[["site", "animal", "route_bits", "has_route", "n_waypoints"]]
        return summary_html(self.findings(), self.cautions(), Table("Routes", table, most=40))

    def control(self, name: str, *, client: Any = None, **options: Any) -> Control:
        """Answer one question afresh, such as ``results.control("groups", by="sex")``.

        The names are learning, groups, own_route, fidelity, shared_waypoints and features, and
        the costly shuffled_order, own_past and robustness, whose refits are kept in `folder`.
        """
        return run_control(name, self, options, client)

    def fits(self, animal: str, site: str | None = None) -> dict[str, xr.DataTree]:
        """An animal's fits as ArviZ trees, by their names in `diagnostics`, its route's first."""
        flights = self.tracks.flights(animal, site)
        if len(flights) < 2:
            raise InputError(f"{animal!r} has no fits: it has fewer than two usable journeys")
        return load_fits(self.folder / "fits" / f"{safe_name(flights.site, flights.animal)}.nc")
