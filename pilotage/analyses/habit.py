"""Whether an animal has a habitual route, and its waypoints."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.distance import cdist

from pilotage.analyses.outcome import Outcome
from pilotage.analyses.prediction import habitual_route
from pilotage.analyses.route import fit_name, sample_route
from pilotage.analyses.route_bits import published_route_bits, route_bits
from pilotage.analyses.waypoints.best_predictors import averaging_draws, find_picks, merge_picks
from pilotage.analyses.waypoints.information import CANDIDATES, PAST_THE_STOP, Draws, Information
from pilotage.analyses.waypoints.turns import find_turns
from pilotage.paths.flights import Flights
from pilotage.paths.loops import as_fitted
from pilotage.paths.resampling import resample
from pilotage.settings import Settings


def find_habit(flights: Flights, settings: Settings) -> Outcome:
    """Judge two or more flights of one animal, cleaned but not yet resampled.

    Returns
    -------
    The paper's model fitted to them, and four results, which docs/waypoints.md explains.

    summary : route_bits, route_bits_mcse, has_route, reliable, route_model and waypoint_model.
    waypoints : a row for each ``rank``, with x and y in metres on the site's plane. Without a
        route there are none, unless ``withhold_waypoints`` is off.
    trace : t, mig_bits, log_bf and kept for each ``step`` of the search, a little past its stop.
    band : as from `habitual_route`, but a route with turns is the path on which they lie.
    """
    resampled = as_fitted(flights, settings)
    fit = sample_route(resampled, settings)
    fit.attrs["name"] = fit_name(flights, "route of releases")  # apart from a learning window's
    if settings.route_model == "published":
        evidence = published_route_bits(resampled, fit, settings)
    else:
        evidence = route_bits(flights, settings)
    has_route = bool(evidence.bits > settings.route_threshold)
    wanted = has_route or not settings.withhold_waypoints

    draws, averaged = averaging_draws(resampled, fit, settings)
    band, precise = habitual_route(fit), evidence.precise and averaged
    if settings.waypoint_method == "turns":
        turns = find_turns(flights, settings, PAST_THE_STOP, stability=wanted)
        turns.table.insert(1, "t", _index_at(resampled, turns.passes))
        steps = _by_information(turns.table, resampled, draws)
        precise &= turns.precise
        band = _along(band, turns.route) if has_route else band
    else:
        steps = find_picks(resampled, draws, settings, stability=wanted)
    steps["kept"] &= wanted
    waypoints = steps[steps["kept"]].drop(columns="kept")
    if settings.waypoint_method == "information" and settings.merge_waypoints:
        waypoints = merge_picks(waypoints, flights.length)

    summary = {
        "route_bits": evidence.bits,
        "route_bits_mcse": evidence.mcse,
        "has_route": has_route,
        "reliable": precise and bool(fit.attrs["converged"]),
        "route_model": settings.route_model,
        "waypoint_model": settings.waypoint_method,
    }
    results = {
        "summary": xr.Dataset(summary),
        "waypoints": _numbered(waypoints, "rank"),
        "trace": _numbered(steps[["t", "mig_bits", "log_bf", "kept"]], "step"),
        "band": band,
    }
    return Outcome({fit.attrs["name"]: fit}, results)


def _index_at(flights: Flights, passes: np.ndarray) -> np.ndarray:
    """The median index (turn,) at which the flights come nearest to their passes."""
    t = np.linspace(0, 1, 1001)
    pairs = zip(flights.at(t), passes, strict=True)
    return np.median([t[cdist(own, xy).argmin(axis=1)] for xy, own in pairs], axis=0)


def _along(band: xr.Dataset, path: np.ndarray) -> xr.Dataset:
    """The band about another path (point, 2) between the same two ends.

    The paper's model averages flights at equal indices, so its route cuts inside any corner that
    they reach at different ones, and a stray flight pulls it aside.
    """
    route = band["route"]
    even = resample(np.vstack([route[0], path, route[-1]]), len(route))
    return band.assign(route=route.copy(data=even))


def _by_information(turns: pd.DataFrame, flights: Flights, draws: Draws) -> pd.DataFrame:
    """The kept turns in the order in which 3.2 picks them, then the others, with its MIG."""
    information, order, mig_bits = Information(flights, draws), [], []
    waiting = (turns["t"] * (len(CANDIDATES) - 1)).round().astype(int)
    while len(waiting):
        among = waiting[turns["kept"]] if turns["kept"][waiting.index].any() else waiting[:1]
        step = information.add(among.tolist())
        order.append(among.eq(step.candidate).idxmax())
        mig_bits.append(step.mig_bits)
        waiting = waiting.drop(order[-1])
    return turns.loc[order].assign(mig_bits=mig_bits)


def _numbered(table: pd.DataFrame, name: str) -> xr.Dataset:
    return xr.Dataset.from_dataframe(table.set_axis(pd.Index(np.arange(len(table)) + 1, name=name)))
