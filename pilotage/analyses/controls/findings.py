"""What the controls are computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pilotage.data.tracks import Tracks
from pilotage.paths.distances import distances
from pilotage.paths.flights import Flights

KEYS = ["site", "animal"]


@dataclass(frozen=True, eq=False)
class Findings:
    """The flights of a study, and the tables learning.csv, routes.csv and waypoints.csv."""

    tracks: Tracks
    flights: list[Flights]
    learning: pd.DataFrame
    routes: pd.DataFrame
    waypoints: pd.DataFrame

    @cached_property
    def distances(self) -> dict[tuple[str, str], np.ndarray]:
        """The distances between each animal's own flights, by site and animal."""
        return {(f.site, f.animal): distances(f.xy, f.length) for f in self.flights}

    @cached_property
    def journeys(self) -> pd.DataFrame:
        """A row a usable journey, with the measures of learning that it has."""
        keys = [*KEYS, "release"]
        rows = [
            (f.site, f.animal, release, self.distances[f.site, f.animal][i, i - 1] if i else np.nan)
            for f in self.flights
            for i, release in enumerate(f.releases)
        ]
        usable = self.tracks.journeys.query("status == 'ok'").astype({"release": int})
        return (
            pd.DataFrame(rows, columns=[*keys, "nearest_neighbour_m"])
            .merge(usable[[*keys, "efficiency"]], on=keys)
            .merge(self.learning[[*keys, "route_gain_bits", "mig_bits"]], "left", on=keys)
        )
