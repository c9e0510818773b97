"""The route model for sideways offsets alone, with every flight pinned at its two ends."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from pilotage.models.matern.distribution import HabitualRoute
from pilotage.models.route import hyperpriors
from pilotage.settings.routes import RoutePriors

_NO_ROUTE = 1e-9  # times the prior of the route's scale, which leaves nothing to share


def offset_data(
    offsets: np.ndarray, beeline: float, priors: RoutePriors, shared: bool = True
) -> dict[str, np.ndarray]:
    """The arrays of one fit, from offsets (flight, point) at even steps, in shares of the beeline.

    ``beeline`` is in metres, as the priors are. Unless ``shared``, there is no route.
    """
    flights, points = offsets.shape
    resolved = [prior for _, prior in priors.resolved(beeline)]
    units = [beeline / (1 if shared else _NO_ROUTE), 1, beeline, 1, beeline]
    return {
        "t": np.repeat(np.linspace(0, 1, points), flights),
        "flight": np.tile(np.arange(flights), points),
        "offset": offsets.T.reshape(-1, 1),
        "ends": np.r_[:flights, offsets.size - flights : offsets.size],
        "prior_mu": np.log(np.array([prior.median for prior in resolved]) / units),
        "prior_sd": np.array([prior.sd for prior in resolved]),
    }


def build_offset_model(data: dict[str, np.ndarray]) -> pm.Model:
    """Equations 2.1-2.4 in one coordinate, given each flight's first and last point.

    Dividing by the density of those points conditions on them exactly, so that flights earn
    nothing by starting and ending together.
    """
    with pm.Model(check_bounds=False) as model:
        given = {name: pm.Data(name, values) for name, values in data.items()}
        t, flight, offset, ends = (given[name] for name in ("t", "flight", "offset", "ends"))
        hyper = hyperpriors(given["prior_mu"], given["prior_sd"])
        straight = pt.zeros_like(offset)
        HabitualRoute("offsets", t=t, flight=flight, mean=straight, **hyper, observed=offset)
        at_ends = HabitualRoute.dist(t[ends], flight[ends], straight[ends], **hyper)
        pm.Potential("pinned", -pm.logp(at_ends, offset[ends]))
    return model
