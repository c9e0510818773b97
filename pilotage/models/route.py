"""The route model of Mann et al. (2011), section 2, and its priors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from pilotage.models.matern.distribution import HabitualRoute
from pilotage.models.matern.likelihood import HYPERPARAMETERS
from pilotage.paths.flights import Flights
from pilotage.settings.routes import RoutePriors


def route_data(
    flights: Flights, priors: RoutePriors, route: Sequence[int] | None = None
) -> dict[str, np.ndarray]:
    """Everything in which one fit of the route model differs from another."""
    t, flight, xy = flights.stacked()
    resolved = [prior for _, prior in priors.resolved(flights.length)]
    return {
        "t": t,
        "flight": flight,
        "route": np.zeros(len(flights), np.int64) if route is None else np.array(route, np.int64),
        "beeline": flights.beeline(t),
        "xy": xy,
        "prior_mu": np.log([prior.median or np.nan for prior in resolved]),
        "prior_sd": np.array([prior.sd for prior in resolved]),
    }


def hyperpriors(mu: Any, sd: Any) -> dict[str, Any]:
    """Add the five log-normal hyperparameters to the current model."""
    # Noise-free flights would drive the noise to zero and the covariance singular. A floor
    # seven standard deviations down stops that, and takes no mass worth the name from the prior.
    floor = pm.distributions.transforms.Interval(
        bounds_fn=lambda *inputs: (pt.exp(inputs[-2] - 7 * pt.maximum(inputs[-1], 1)), None)
    )
    return {
        name: pm.LogNormal(name, mu[i], sd[i], **({"default_transform": floor} if i == 4 else {}))
        for i, name in enumerate(HYPERPARAMETERS)
    }


def build_route_model(data: dict[str, np.ndarray]) -> pm.Model:
    """Equations 2.1-2.4 over the arrays of `route_data`."""
    coords = {"fix": range(len(data["t"])), "coordinate": ["x", "y"]}
    with pm.Model(coords=coords, check_bounds=False) as model:
        given = {name: pm.Data(name, values) for name, values in data.items()}
        HabitualRoute(
            "flights",
            t=given["t"],
            flight=given["flight"],
            mean=given["beeline"],
            route=given["route"],
            **hyperpriors(given["prior_mu"], given["prior_sd"]),
            observed=given["xy"],
            dims=("fix", "coordinate"),
        )
    return model
