"""The route analyses of one animal's flights, as one call each."""

from typing import Any

import pandas as pd
import pymc as pm
import xarray as xr

from pilotage.analyses.habit import as_fitted, find_habit
from pilotage.analyses.learning import information_gain, windows
from pilotage.analyses.outcome import Outcome
from pilotage.analyses.prediction import habitual_route
from pilotage.analyses.route import sample_route
from pilotage.data.flights import Flights
from pilotage.errors import InputError
from pilotage.models.routes import build_route_model, route_data
from pilotage.settings import Config, Settings, resolve


def route_model(flights: Flights, *, config: Config = None, **options: Any) -> pm.Model:
    """The PyMC model that `fit_route` samples, for prior and posterior predictive draws."""
    settings = resolve(config, **options)
    return build_route_model(route_data(as_fitted(flights, settings), settings.route_priors))


def fit_route(flights: Flights, *, config: Config = None, **options: Any) -> xr.DataTree:
    """Fit one route to two or more flights (equations 2.1-2.4), as `analyse_routes` does.

    By default, loops are cut out first, since they would shift the flights against each other.
    With ``index="time"`` or ``points="all"``, the flights are fitted as they are.

    Returns an ArviZ tree. Its attributes hold the diagnostics, ``converged``, and the evidence in
    nats as ``log_evidence`` and ``log_evidence_mcse``.
    """
    settings = resolve(config, **options)
    return sample_route(as_fitted(flights, settings), settings)


def learning_curve(flights: Flights, *, config: Config = None, **options: Any) -> pd.DataFrame:
    """MIG (equation 3.1) and route gain for each flight from the third on: rows of learning.csv."""
    settings = resolve(config, **options)
    if len(flights) < 3:
        raise InputError(f"a learning curve needs three journeys or more, not {len(flights)}")
    rows = []
    for release, window in windows(flights).items():
        scores = information_gain(window, settings).results["learning"]
        rows.append({"release": release} | {name: v.item() for name, v in scores.items()})
    return pd.DataFrame(rows)


def find_waypoints(flights: Flights, *, config: Config = None, **options: Any) -> xr.DataTree:
    """Whether the last flights share a route, and its waypoints (equations 3.2-3.4).

    Returns a tree of ``summary`` (``route_bits``, ``has_route``), ``waypoints``, the Bayes-factor
    ``trace`` and the route's ``band``, with positions in metres on the site's plane.
    """
    settings = resolve(config, **options)
    return xr.DataTree.from_dict(
        describe_route(flights[-settings.last_flights :], settings).results
    )


def describe_route(flights: Flights, settings: Settings) -> Outcome:
    """The verdict on some cleaned flights, their waypoints, and the route with its band."""
    habit = find_habit(flights, settings)
    band = habitual_route(next(iter(habit.fits.values())))
    return Outcome(habit.fits, habit.results | {"band": band})
