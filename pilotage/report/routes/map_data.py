"""What the page's map shows of a study of routes."""

from typing import Any

import numpy as np
import pandas as pd

from pilotage.report.maps.atlas import Atlas
from pilotage.report.prose import count, metres, number
from pilotage.report.results import (
    RouteTables,
    by_animal,
    ranked,
)


def map_data(results: RouteTables, underlay: pd.DataFrame) -> dict[str, Any]:
    """The `Atlas` of the journeys, with each animal's route, waypoints and curves."""
    atlas, last = Atlas(results.tracks, underlay), results.settings.last_flights
    bands = by_animal(results.bands)
    for row in ranked(results).to_dict("records"):
        key = row["site"], row["animal"]
        atlas.animals[key]["about"] = (
            f"{'A' if row['has_route'] else 'No'} habitual route in the last "
            f"{min(last, row['n_journeys'])} journeys ({number(row['route_bits'], 1)} bits); "
            f"{count(row['n_waypoints'], 'waypoint')}."
        )
        if row["has_route"]:
            band = bands[key][["x", "y", "flight_band_m", "route_band_m"]].to_numpy()
            widths = [[float(f"{w:.3g}") for w in column] for column in band[:, 2:].T]
            atlas.animals[key] |= {"route": atlas.path(key[0], band[:, :2]), "widths": widths}
    for row in results.waypoints.to_dict("records"):
        atlas.animals[row["site"], row["animal"]].setdefault("waypoints", []).append(
            {
                "place": atlas.path(row["site"], np.array([row["x"], row["y"]])),
                "terminal": bool(row["terminal"]),
                "radius": float(np.nan_to_num(row["uncertainty_m"])),
                "about": _about(row),
            }
        )
    for name, table, columns in (
        ("learning", results.learning, ["release", "route_gain_bits", "mig_bits"]),
        ("trace", results.trace, ["step", "log_bf", "kept"]),
    ):
        for key, rows in by_animal(table).items():
            values = rows[columns].to_numpy(float).round(2)
            atlas.animals[key][name] = values[np.isfinite(values).all(axis=1)].T.tolist()
    return atlas.data()


def _about(waypoint: dict[Any, Any]) -> str:
    if "latitude" in waypoint:
        place = f"{waypoint['latitude']:.5f}, {waypoint['longitude']:.5f}"
    else:
        place = f"{waypoint['x']:.3f}, {waypoint['y']:.3f}"
    turn, extent = waypoint.get("turn_degrees", 0), waypoint["extent_m"]
    lines = [
        f"waypoint {waypoint['rank']}" + " (at the start or goal)" * waypoint["terminal"],
        f"{place}, give or take {metres(waypoint['uncertainty_m'])}",
        f"{waypoint['t']:.0%} of the way" + (f", {metres(extent)} in extent" if extent > 0 else ""),
        f"Turns {abs(turn):.0f}° to the {'left' if turn > 0 else 'right'}" if turn else "",
        f"Log Bayes factor {number(waypoint['log_bf'], 1)}",
        f"Recurs in {waypoint['stability']:.0%} of resamples",
    ]
    return "\n".join(filter(None, lines))
