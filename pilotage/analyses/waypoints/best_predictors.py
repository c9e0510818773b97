"""Waypoints as the paper picks them: the points that best predict the flights."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial.distance import cdist

from pilotage.analyses.prediction import hyperparameters
from pilotage.analyses.route import fit_name, integrate_route, route_target
from pilotage.analyses.waypoints.information import CANDIDATES, Draws, Step, greedy
from pilotage.inference.seeds import stream
from pilotage.models.matern.likelihood import HYPERPARAMETERS
from pilotage.paths.flights import Flights
from pilotage.paths.frame import RESOLUTION, is_terminal, to_frame
from pilotage.settings import Settings

RESAMPLES = 10
"""Repeats of the search behind a pick's stability, each on its own share of the draws."""
DRAWS = {"posterior": 100, "prior": 300}
"""Draws of the hyperparameters for each flight's term of equation 3.2."""


def averaging_draws(flights: Flights, fit: xr.DataTree, settings: Settings) -> tuple[Draws, bool]:
    """Draws that average 3.2 as the settings ask, and whether their integrals were precise.

    An average over the prior, weighted by a flight's likelihood, is one over the posterior given
    that flight alone. Draws from the prior itself would leave all the weight on one of them.
    """
    count = DRAWS[settings.averaging]
    if settings.averaging == "posterior":
        return Draws.weighted(flights, hyperparameters(fit, count)), True
    rng = stream(settings.seed, fit_name(flights, "prior draws for releases"))
    hyper, precise = [], True
    for i in range(len(flights)):
        integral = integrate_route(flights[i], settings)
        draws = route_target(flights[i], settings).constrain(integral.resample(rng, count))
        hyper.append(np.column_stack([draws[name] for name in HYPERPARAMETERS]))
        precise &= integral.precise
    return Draws(np.array(hyper), np.zeros((len(flights), count))), precise


def find_picks(flights: Flights, draws: Draws, settings: Settings, stability: bool) -> pd.DataFrame:
    """Every step of the greedy search over resampled flights, as rows of waypoints."""
    steps, count = greedy(flights, draws)
    picks, mig_bits, log_bf = map(np.array, zip(*steps, strict=True))
    seen = flights.at(CANDIDATES)
    route = seen.mean(axis=0)
    repeats = _repeats(flights, draws, settings) if stability and count else []
    misses = np.full((RESAMPLES, len(picks)), np.inf)
    for row, again in zip(misses, repeats, strict=False):
        found = route[[step.candidate for step in again]]
        row[:] = cdist(route[picks], found).min(axis=1, initial=np.inf)
    recurs = misses < RESOLUTION * flights.length
    drift = np.sum(np.where(recurs, misses, 0) ** 2, axis=0) / np.maximum(recurs.sum(axis=0), 1)
    scatter = seen[:, picks].var(axis=0, ddof=1).sum(axis=-1) / len(flights)
    table = {
        "kept": np.arange(len(picks)) < count,
        "t": CANDIDATES[picks],
        "x": route[picks, 0],
        "y": route[picks, 1],
        "terminal": is_terminal(to_frame(flights, route[picks]))
        | np.isin(CANDIDATES[picks], [0, 1]),
        "mig_bits": mig_bits,
        "log_bf": log_bf,
        "stability": recurs.mean(axis=0),
        "uncertainty_m": np.sqrt(drift + scatter),
        "extent_m": 0.0,
    }
    return pd.DataFrame(table)


def _repeats(flights: Flights, draws: Draws, settings: Settings) -> list[list[Step]]:
    """The search again with other draws, and with each flight left out in turn.

    A bootstrap will not do: a flight drawn twice would predict itself.
    """
    rng = stream(settings.seed, fit_name(flights, "picks of releases"))
    everyone, repeats = rng.permutation(len(flights)), []
    for i, share in enumerate(rng.permutation(draws.hyper.shape[1]).reshape(RESAMPLES, -1)):
        some = np.delete(everyone, i % len(flights)) if len(flights) > 2 else everyone
        steps, count = greedy(flights[some], draws.subset(some, share), past=1)
        repeats.append(steps[:count])
    return repeats


def merge_picks(picks: pd.DataFrame, beeline: float) -> pd.DataFrame:
    """One row for each cluster of picks: its first pick, with the cluster's extent."""
    if len(picks) < 2:
        return picks
    xy = picks[["x", "y"]].to_numpy()
    cluster = fclusterdata(xy, 2 * RESOLUTION * beeline, "distance", method="complete")
    extent = np.max(cdist(xy, xy) * (cluster == cluster[:, None]), axis=1)
    return picks.assign(extent_m=extent)[~pd.Index(cluster).duplicated()]
