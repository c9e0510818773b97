"""The tables of a study of routes, from each animal's finished work."""

from collections import defaultdict
from typing import Any

import pandas as pd

from pilotage.analyses.learning import summarise_learning
from pilotage.analyses.outcome import scalars
from pilotage.data.tracks import Tracks
from pilotage.paths.flights import Flights
from pilotage.study.calculations import Finished

ROUTE = "route"
"""The name of the piece that judges an animal's last journeys."""
_COLUMNS = {  # after site and animal; they stand even in a table without rows
    "learning": "release mig_bits mig_mcse route_gain_bits route_gain_mcse nearest_neighbour_m "
    "converged",
    "routes": "route_bits has_route n_waypoints route_bits_mcse reliable",
    "waypoints": "rank t {position} terminal mig_bits log_bf stability",
    "trace": "step t mig_bits log_bf kept",
    "bands": "t {position} route_band_m flight_band_m",
    "diagnostics": "fit r_hat ess_bulk divergences converged",
    "failures": "piece error details",
}
_KINDS = {
    name: kind
    for kind, names in {
        str: "site animal fit piece error details",
        int: "release n_waypoints rank step divergences",
        bool: "has_route terminal kept converged reliable",
    }.items()
    for name in names.split()
}


def route_tables(
    tracks: Tracks, animals: dict[str, Flights], finished: dict[str, Finished]
) -> dict[str, pd.DataFrame]:
    """The tables of `RouteResults`. Both dicts are by file name; ``animals`` sets the order."""
    parts = defaultdict(list)
    for file, flights in animals.items():
        for name, rows in _rows(tracks, flights, finished.get(file)).items():
            if len(rows):
                parts[name].append(rows.assign(site=flights.site, animal=flights.animal))
    tables, position = {}, "x y" if tracks.planar else "longitude latitude"
    for name, columns in _COLUMNS.items():
        table = pd.concat(parts[name] or [pd.DataFrame()], ignore_index=True)
        first = ["site", "animal", *columns.format(position=position).split()]
        table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns])))
        tables[name] = table.astype({k: kind for k, kind in _KINDS.items() if k in first})
    keys, usable = ["site", "animal", "release"], tracks.journeys.query("status == 'ok'")
    described = usable[[*keys, "efficiency", *tracks.attributes]].astype({"release": int})
    tables["learning"] = tables["learning"].merge(described, on=keys)
    return tables | {"summary": summarise_learning(tables["learning"])}


def _rows(tracks: Tracks, flights: Flights, done: Finished | None) -> dict[str, pd.DataFrame]:
    """One animal's part of each table."""
    route: dict[str, Any] = {"n_journeys": len(flights), "has_route": False, "n_waypoints": 0}
    if done is None:
        return {"routes": pd.DataFrame([route | {"note": "fewer than two usable journeys"}])}
    rows = {
        "learning": pd.DataFrame(
            scalars(found["learning"]) for found in done.results.values() if "learning" in found
        ),
        "diagnostics": done.diagnostics,
        "failures": pd.DataFrame(
            {"piece": piece, "error": failure.message, "details": failure.details}
            for piece, failure in done.failures.items()
        ),
    }
    if ROUTE not in done.results:
        return rows  # no verdict, rather than a false one
    found = done.results[ROUTE]
    band = found["band"]
    rows["trace"] = found["trace"].to_dataframe().reset_index()
    rows["waypoints"] = found["waypoints"].to_dataframe().reset_index()
    rows["bands"] = pd.DataFrame(band["route"].values, columns=["x", "y"]).assign(
        t=band["t"].values,
        route_band_m=band["route_band"].values,
        flight_band_m=band["flight_band"].values,
    )
    for name in ("waypoints", "bands"):
        xy = rows[name][["x", "y"]].to_numpy(float)
        rows[name] = rows[name].assign(**tracks.coordinates(flights.site, xy))
    route |= scalars(found["summary"]) | {"n_waypoints": len(rows["waypoints"]), "note": ""}
    return rows | {"routes": pd.DataFrame([route])}
