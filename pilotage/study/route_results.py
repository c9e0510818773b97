"""What a study of routes found."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.errors import InputError
from pilotage.report.controls.record import Control
from pilotage.report.results import RouteTables
from pilotage.report.routes import wording
from pilotage.report.routes.cautions import cautions
from pilotage.report.routes.geojson import routes_geojson
from pilotage.study.control_files import load_controls
from pilotage.study.folder import load_table, safe_name
from pilotage.study.results import Results
from pilotage.study.tracks import load_tracks

TABLES = ("learning", "summary", "routes", "waypoints", "trace", "bands", "diagnostics", "failures")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RouteResults(RouteTables, Results):
    """The tables of `analyse_routes`. Each is also the CSV file of the same name.

    Attributes
    ----------
    learning : a row for each journey with two usable predecessors: MIG and route gain.
    summary : a row a release: the median and quartiles of those over animals.
    routes : a row for each animal at a site: route bits, the verdict and the number of waypoints.
    waypoints : a row a waypoint.
    trace : a row for each step of the search for waypoints, with its log Bayes factor.
    bands : the route at 201 indices, with the half-widths of its 90% band and a new flight's,
        in metres.
    controls : the answers to a reviewer's questions, by name; see `control`.
    tracks : the journeys that were read, as `Tracks`.
    diagnostics, failures : a row a NUTS fit; a row for each piece of work that ended in an error.
    settings, folder : the run's `Settings`; its ``out`` or, without one, a temporary folder.
    """

    command = "routes"

    @property
    def journeys(self) -> pd.DataFrame:
        """A row for each journey found, whether it was used or excluded."""
        return self.tracks.journeys

    def findings(self) -> list[str]:
        return wording.findings(self)

    def cautions(self) -> list[str]:
        return cautions(self)

    def methods(self) -> str:
        from pilotage.report.routes.methods import methods  # its priors bring PyMC with them

        return "\n\n".join(methods(self))

    def control(self, name: str, *, client: Any = None, **options: Any) -> Control:
        """Answer one question afresh, such as ``results.control("groups", by="sex")``.

        Parameters
        ----------
        name : str
            One of learning, groups, own_route, fidelity, shared_waypoints and features, or of the
            costly shuffled_order, own_past and robustness, whose refits are kept in `folder`.
        client : optional
            A Dask client to run the refits on.
        **options
            Settings, such as ``by`` or ``features``.

        Returns
        -------
        Control
        """
        from pilotage.study.controls import run_control  # loading results needs no analysis

        return run_control(name, self, options, client)

    def fits(self, animal: str | None = None, site: str | None = None) -> dict[str, xr.DataTree]:
        """The fits of all animals or of one, as ArviZ trees. Each animal's route comes first."""
        if animal is None:
            chosen = [f for f in self.tracks.all_flights() if site in (None, f.site)]
        else:
            chosen = [self.tracks.flights(animal, site)]
        files = [f"{safe_name(f.site, f.animal)}.nc" for f in chosen if len(f) > 1]
        if not files:
            raise InputError(f"{animal or site!r} has no fits: they need two usable journeys")
        return self._load_fits(files)

    @classmethod
    def _read(cls, folder: Path, run: dict[str, Any]) -> dict[str, Any]:
        tables = {name: load_table(folder, name) for name in TABLES}
        return {**tables, "tracks": load_tracks(folder), "controls": load_controls(folder)}

    def _overview(self) -> pd.DataFrame:
        return self.routes[["site", "animal", "route_bits", "has_route", "n_waypoints"]]

    def _chapter(self, underlay: pd.DataFrame) -> Any:
        from pilotage.report.routes.chapter import route_chapter

        return route_chapter(self, self.fits, underlay)

    def _exports(self) -> dict[str, bytes]:
        text = json.dumps(routes_geojson(self), ensure_ascii=False, separators=(",", ":"))
        return {"routes.geojson": text.encode()}
