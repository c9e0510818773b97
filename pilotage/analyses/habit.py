"""Whether an animal has a habitual route, and its waypoints."""

import numpy as np
import xarray as xr

from pilotage.analyses.information import CANDIDATES, Draws, greedy
from pilotage.analyses.outcome import Outcome
from pilotage.analyses.route import hyperparameters, integrate_route, sample_route
from pilotage.data.flights import Flights
from pilotage.settings import Settings


def find_habit(flights: Flights, settings: Settings) -> Outcome:
    """Judge one animal's last flights, cleaned but not yet resampled."""
    flights = flights.resample(settings.points, settings.index)
    fit = sample_route(flights, settings)
    apart = integrate_route(flights, settings, range(len(flights)))
    bits = (fit.attrs["log_evidence"] - apart.log_evidence) / np.log(2)
    has_route = bool(bits > settings.route_threshold)
    draws = Draws.weighted(flights, hyperparameters(fit, 100))
    steps, count = greedy(flights, draws)
    count *= has_route or settings.published
    picks, mig, log_bf = map(np.array, zip(*steps, strict=True))
    t = CANDIDATES[picks]
    seen = flights.at(t[:count])
    x, y = seen.mean(axis=0).T
    others = [
        greedy(flights, draws.subset(np.arange(len(flights)), part), 1)
        for part in np.arange(100).reshape(5, -1)
    ]
    again = [
        [any(abs(s.candidate - j) <= 5 for s in run[:n]) for j in picks[:count]]
        for run, n in others
    ]
    columns = {
        "t": t[:count],
        "x": x,
        "y": y,
        "terminal": np.abs(t[:count] - 0.5) > 0.45,
        "mig_bits": mig[:count],
        "log_bf": log_bf[:count],
        "stability": np.mean(again, axis=0),
        "uncertainty_m": np.sqrt(seen.var(axis=0, ddof=1).sum(axis=-1) / len(flights)),
        "extent_m": np.zeros(count),
    }
    trace = {"t": t, "mig_bits": mig, "log_bf": log_bf, "kept": np.arange(len(t)) < count}
    summary = {
        "route_bits": bits,
        "route_bits_mcse": np.hypot(fit.attrs["log_evidence_mcse"], apart.mcse) / np.log(2),
        "has_route": has_route,
        "reliable": apart.reliable,
        "route_model": "published",
        "waypoint_model": "information",
    }
    results = {
        "summary": xr.Dataset(summary),
        "waypoints": _table("rank", columns),
        "trace": _table("step", trace),
    }
    return Outcome({fit.attrs["name"]: fit}, results)


def _table(row: str, columns: dict[str, np.ndarray]) -> xr.Dataset:
    numbers = np.arange(len(columns["t"])) + 1
    return xr.Dataset({name: (row, values) for name, values in columns.items()}, {row: numbers})
