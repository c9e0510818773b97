"""Whether an animal has a habitual route, and its waypoints."""

import numpy as np
import pandas as pd
import xarray as xr

from pilotage.analyses.information import CANDIDATES, PAST_THE_STOP, Draws, Information
from pilotage.analyses.outcome import Outcome
from pilotage.analyses.picks import averaging_draws, find_picks, merge_picks
from pilotage.analyses.route import fit_name, sample_route
from pilotage.analyses.route_bits import published_route_bits, route_bits
from pilotage.analyses.turns import find_turns, indexed
from pilotage.data.flights import Flights
from pilotage.settings import Settings


def find_habit(flights: Flights, settings: Settings) -> Outcome:
    """Judge two or more flights of one animal, cleaned but not yet resampled.

    Returns
    -------
    The paper's model fitted to the `indexed` and resampled flights, and three results, whose
    columns docs/waypoints.md explains.

    summary : route_bits, route_bits_mcse, has_route, reliable, route_model and waypoint_model.
    waypoints : a row for each ``rank``, with x and y in metres on the site's plane. Without a
        route there are none, unless the method is the published one.
    trace : t, mig_bits, log_bf and kept for each ``step`` of the search, a little past its stop.
    """
    resampled = as_fitted(flights, settings)
    fit = sample_route(resampled, settings)
    fit.attrs["name"] = fit_name(flights, "route of releases")  # apart from a learning window's
    if settings.published:
        evidence = published_route_bits(resampled, fit, settings)
    else:
        evidence = route_bits(flights, settings)
    has_route = bool(evidence.bits > settings.route_threshold)
    wanted = has_route or settings.published

    draws, averaged = averaging_draws(resampled, fit, settings)
    if settings.waypoint_method == "turns":
        steps, fitted = find_turns(flights, settings, PAST_THE_STOP, resample=wanted)
        steps = _by_information(steps, resampled, draws)
    else:
        steps, fitted = find_picks(resampled, draws, settings, resample=wanted), True
    steps["kept"] &= wanted
    waypoints = steps[steps["kept"]].drop(columns="kept")
    if settings.waypoint_method == "information" and not settings.published:
        waypoints = merge_picks(waypoints, flights.length)

    summary = {
        "route_bits": evidence.bits,
        "route_bits_mcse": evidence.mcse,
        "has_route": has_route,
        "reliable": evidence.reliable and averaged and fitted,
        "route_model": "published" if settings.published else "pinned offsets",
        "waypoint_model": settings.waypoint_method,
    }
    results = {
        "summary": xr.Dataset(summary),
        "waypoints": _numbered(waypoints, "rank"),
        "trace": _numbered(steps[["t", "mig_bits", "log_bf", "kept"]], "step"),
    }
    return Outcome({fit.attrs["name"]: fit}, results)


def as_fitted(flights: Flights, settings: Settings) -> Flights:
    """Cleaned flights as their route is fitted to them: `indexed`, then resampled."""
    return indexed(flights, settings).resample(settings.points, settings.index)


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
