"""Where else a waypoint might have been: anywhere on the animal's own route, away from its ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from pilotage.analyses.controls.findings import KEYS, Findings
from pilotage.paths.alignment import align
from pilotage.paths.frame import is_terminal, to_frame, to_plane
from pilotage.paths.loops import direct_paths
from pilotage.paths.resampling import resample
from pilotage.settings import Settings

PLACES = 500


@dataclass(frozen=True, eq=False)
class Course:
    """A route as `PLACES` evenly spaced places (place, 2), and the places `at` its waypoints."""

    site: str
    animal: str
    beeline: float
    places: np.ndarray
    at: np.ndarray
    waypoints: pd.DataFrame

    def slid(self, shifts: np.ndarray) -> np.ndarray:
        """The waypoints' places after each shift, shape (shift, waypoint)."""
        return (self.at + shifts[:, None]) % PLACES


def courses(findings: Findings, settings: Settings) -> list[Course]:
    """The course of each animal that has waypoints other than terminal ones."""
    interior = findings.waypoints[~findings.waypoints["terminal"].astype(bool)]
    waypoints, found = dict(list(interior.groupby(KEYS))), []
    for flights in findings.flights:
        if (own := waypoints.get((flights.site, flights.animal))) is None:
            continue
        route = resample(align(direct_paths(flights[-settings.last_flights :])).mean, 4 * PLACES)
        inner = np.flatnonzero(~is_terminal(route))
        points = to_frame(flights, own[["x", "y"]].to_numpy(float))
        nearest = cdist(points, route).argmin(axis=1)
        if (kept := np.isin(nearest, inner)).any():
            places = route[inner[np.arange(PLACES) * len(inner) // PLACES]]
            at = cdist(route[nearest[kept]], places).argmin(axis=1)
            names = flights.site, flights.animal
            found.append(Course(*names, flights.length, to_plane(flights, places), at, own[kept]))
    return found
