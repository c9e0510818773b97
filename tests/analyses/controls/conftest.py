import numpy as np
import pandas as pd
import pytest

from pilotage.analyses.controls.findings import Findings
from pilotage.data.tracks import read_tracks
from pilotage.simulation.tracks import Behaviour, simulate_tracks


@pytest.fixture(scope="session")
def simulated():
    """Findings without any fit: the waypoints are the planted ones, and bits are unknown."""

    def make(*parts, releases=5):
        """Each part is a number of animals, their behaviour and, optionally, their site."""
        studies = [
            simulate_tracks(n, releases, Behaviour(interval_s=4, **how), seed=i, prefix="abcd"[i])
            for i, (n, how, *_) in enumerate(parts)
        ]
        sites = [{"site": part[2]} if part[2:] else {} for part in parts]
        fixes = pd.concat(s.fixes.assign(**site) for s, site in zip(studies, sites, strict=True))
        tracks = read_tracks(fixes, start=studies[0].start, goal=studies[0].goal)
        tracks.journeys["group"] = tracks.journeys["animal"].str[0]
        truth = pd.concat(s.waypoints for s in studies).rename(columns={"order": "rank"})
        xy = tracks.to_plane(tracks.sites["site"][0], truth["longitude"], truth["latitude"])
        waypoints = truth.assign(x=xy[:, 0], y=xy[:, 1], terminal=False)
        learning = tracks.journeys[["site", "animal", "release"]].astype({"release": int})
        learning = learning.assign(route_gain_bits=np.nan, mig_bits=np.nan)
        return Findings(tracks, tracks.all_flights(), learning, pd.DataFrame(), waypoints)

    return make
