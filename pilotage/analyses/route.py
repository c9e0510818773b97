"""Fit the route model: by NUTS, or by importance sampling where only the evidence is needed."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from pilotage.errors import InputError
from pilotage.inference.evidence import Integral, integrate
from pilotage.inference.nuts import sample
from pilotage.inference.seeds import stream
from pilotage.inference.target import Target, target
from pilotage.models.matern.likelihood import HYPERPARAMETERS, on_even_grid
from pilotage.models.route import build_route_model, route_data
from pilotage.paths.flights import Flights
from pilotage.settings import Settings

MOST_WORK = 1e9
"""The limit on fixes x flights^2 in one fit whose flights are not on one even grid."""

_DIMS = {
    **dict.fromkeys(["t", "flight"], ("fix",)),
    **dict.fromkeys(["xy", "beeline"], ("fix", "coordinate")),
    **dict.fromkeys(["release", "route"], ("order",)),
    **dict.fromkeys(["start", "goal"], ("coordinate",)),
    **dict.fromkeys(["prior_mu", "prior_sd"], ("parameter",)),
}


def fit_name(flights: Flights, kind: str = "releases") -> str:
    """The name of a fit in diagnostics.csv, which also seeds it."""
    return f"{flights.site}/{flights.animal}/{kind} {' '.join(map(str, flights.releases))}"


def route_target(
    flights: Flights, settings: Settings, route: Sequence[int] | None = None
) -> Target:
    """The posterior of the five hyperparameters, given flights that are already resampled."""
    return target(build_route_model, route_data(flights, settings.route_priors, route))


def sample_route(flights: Flights, settings: Settings) -> xr.DataTree:
    """NUTS draws and the evidence for flights that are already resampled."""
    if len(flights) < 2:
        raise InputError("one journey cannot tell a route from a deviation: give two or more")
    posterior = route_target(flights, settings)
    t, flight = posterior.data["t"], posterior.data["flight"]
    fixes = len(t)
    if fixes * (1 if on_even_grid(t, flight, len(flights)) else len(flights) ** 2) > MOST_WORK:
        raise InputError(
            f"{len(flights)} journeys with {fixes:,} fixes would take many hours to fit: "
            "resample them with the setting points, or fit fewer together"
        )
    fit = sample(posterior, fit_name(flights), settings)
    own = {"release": np.array(flights.releases), "start": flights.start, "goal": flights.goal}
    arrays = {name: (_DIMS[name], values) for name, values in {**posterior.data, **own}.items()}
    coords = {"fix": np.arange(fixes), "coordinate": ["x", "y"]}
    fit["observed_data"] = xr.Dataset({"flights": arrays.pop("xy")}, coords)
    fit["constant_data"] = xr.Dataset(arrays, coords | {"parameter": list(HYPERPARAMETERS)})
    return fit


def integrate_route(
    flights: Flights, settings: Settings, route: Sequence[int] | None = None
) -> Integral:
    """The evidence for resampled flights without NUTS; ``route`` says which of them share one."""
    rng = stream(settings.seed, fit_name(flights, f"routes {route} of releases"))
    return integrate(route_target(flights, settings, route), rng, settings)
