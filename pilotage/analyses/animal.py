"""The route analyses of one animal's flights, as one call each."""

from typing import Any

import pandas as pd
import pymc as pm
import xarray as xr

from pilotage.analyses.habit import find_habit
from pilotage.analyses.learning import information_gain, windows
from pilotage.analyses.outcome import scalars
from pilotage.analyses.route import sample_route
from pilotage.errors import InputError
from pilotage.models.route import build_route_model, route_data
from pilotage.paths.flights import Flights
from pilotage.paths.loops import as_fitted
from pilotage.settings import Config, Settings, resolve


def route_model(flights: Flights, *, config: Config = None, **options: Any) -> pm.Model:
    """The PyMC model that `fit_route` samples, for prior and posterior predictive draws.

    Parameters
    ----------
    flights : Flights
        One animal's journeys, as from `Tracks.flights`.
    config : Settings or path, optional
        A TOML file of settings, or a `Settings`.
    **options
        Any setting, such as ``points`` or ``route_priors``.

    Returns
    -------
    pymc.Model
        The five hyperparameters of `fit_route`, and the observed ``flights`` (fix, coordinate) in
        metres on the site's plane.
    """
    settings = _checked(flights, config, options)
    return build_route_model(route_data(as_fitted(flights, settings), settings.route_priors))


def fit_route(flights: Flights, *, config: Config = None, **options: Any) -> xr.DataTree:
    """Fit one route to two or more flights (equations 2.1-2.4), as `analyse_routes` does.

    By default, loops and GPS jitter are taken out first, as they are for the learning curve.
    With ``index="time"`` or ``points="all"``, the flights are fitted as they are.

    Parameters
    ----------
    flights : Flights
        One animal's journeys, as from `Tracks.flights`. All are fitted, whatever
        ``last_flights`` says: slice them for fewer, as in ``flights[-5:]``.
    config : Settings or path, optional
        A TOML file of settings, or a `Settings`.
    **options
        Any setting, such as ``points``, ``route_priors`` or ``seed``.

    Returns
    -------
    xarray.DataTree
        An ArviZ tree. Its ``posterior`` holds (chain, draw) of ``route_scale``, ``flight_scale``
        and ``noise`` in metres, and of ``route_length`` and ``flight_length`` as shares of the
        journey. Its attributes hold the diagnostics, ``converged``, and the evidence in nats as
        ``log_evidence`` and ``log_evidence_mcse``. `habitual_route` gives the route itself.
    """
    settings = _checked(flights, config, options)
    return sample_route(as_fitted(flights, settings), settings)


def learning_curve(flights: Flights, *, config: Config = None, **options: Any) -> pd.DataFrame:
    """Score each flight from the third on against the two before it.

    Parameters
    ----------
    flights : Flights
        Three or more journeys of one animal, as from `Tracks.flights`.
    config : Settings or path, optional
        A TOML file of settings, or a `Settings`.
    **options
        Any setting, such as ``points``, ``route_priors`` or ``seed``.

    Returns
    -------
    DataFrame
        A row a ``release``: ``mig_bits`` (equation 3.1) and ``route_gain_bits`` with their Monte
        Carlo errors, ``nearest_neighbour_m``, ``pareto_k`` and ``converged``, as in learning.csv.
    """
    settings = _checked(flights, config, options)
    if len(flights) < 3:
        raise InputError(f"a learning curve needs three journeys or more, not {len(flights)}")
    outcomes = (information_gain(window, settings) for window in windows(flights).values())
    return pd.DataFrame(scalars(outcome.results["learning"]) for outcome in outcomes)


def find_waypoints(flights: Flights, *, config: Config = None, **options: Any) -> xr.DataTree:
    """Whether the last flights share a route, and its waypoints (equations 3.2-3.4).

    Parameters
    ----------
    flights : Flights
        Two or more journeys of one animal, as from `Tracks.flights`.
    config : Settings or path, optional
        A TOML file of settings, or a `Settings`.
    **options
        Any setting, such as ``last_flights`` (default 5) or ``waypoint_method``.

    Returns
    -------
    xarray.DataTree
        Four groups, with positions in metres on the site's plane. `Tracks.coordinates` turns those
        into longitude and latitude.

        - ``summary``: ``route_bits``, ``has_route`` and ``reliable``, as in routes.csv.
        - ``waypoints`` (rank,): ``x``, ``y`` and the measures of waypoints.csv. For a table, use
          ``found["waypoints"].dataset.to_dataframe()``.
        - ``trace`` (step,): each candidate's ``t``, ``mig_bits``, ``log_bf`` (nats) and ``kept``.
        - ``band`` (t,): as from `habitual_route`, but about the route that reports draw.
    """
    settings = _checked(flights, config, options)
    return xr.DataTree.from_dict(find_habit(flights[-settings.last_flights :], settings).results)


def _checked(flights: Flights, config: Config, options: dict[str, Any]) -> Settings:
    """The settings, once the flights are known to be one animal's."""
    if not isinstance(flights, Flights):
        raise InputError(
            f"this takes one animal's Flights, not {type(flights).__name__}: "
            "use read_tracks(...).flights(animal), or results.tracks.flights(animal)"
        )
    return resolve(config, **options)
