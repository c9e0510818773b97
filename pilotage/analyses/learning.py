"""How well a flight is foreseen from the two before it (section 3.1 of Mann et al. 2011)."""

import math

import pandas as pd
import xarray as xr

from pilotage.analyses.outcome import Outcome
from pilotage.analyses.route import integrate_route, sample_route
from pilotage.paths.distances import nearest_neighbour
from pilotage.paths.flights import Flights
from pilotage.paths.loops import as_fitted
from pilotage.settings import Settings

MEASURES = ("mig_bits", "route_gain_bits", "nearest_neighbour_m", "efficiency")


def windows(flights: Flights) -> dict[int, Flights]:
    """Each flight with its two usable predecessors, under its release number."""
    return {flights.releases[i]: flights[i - 2 : i + 1] for i in range(2, len(flights))}


def information_gain(window: Flights, settings: Settings) -> Outcome:
    """Score the last of some cleaned flights against those before it.

    With Z the evidence, an integral over the five hyperparameters:

    - MIG (equation 3.1) = log2 Z(all) - log2 Z(earlier flights) - log2 Z(new flight).
    - Route gain = log2 Z(all) - log2 Z(all, but the new flight has a route of its own). Both sides
      learn the hyperparameters from every flight, so only a shared route can earn bits.

    Z(all) comes from NUTS draws by bridge sampling; the denominators, by importance sampling.
    """
    flights = as_fitted(window, settings, known=len(window) - 1)
    fit = sample_route(flights, settings)
    earlier = integrate_route(flights[:-1], settings)
    new = integrate_route(flights[-1], settings)
    apart = integrate_route(flights, settings, [0] * (len(flights) - 1) + [1])
    together, error = fit.attrs["log_evidence"], fit.attrs["log_evidence_mcse"]
    row = {
        "release": window.releases[-1],
        "mig_bits": (together - earlier.log_evidence - new.log_evidence) / math.log(2),
        "mig_mcse": math.hypot(error, earlier.mcse, new.mcse) / math.log(2),
        "route_gain_bits": (together - apart.log_evidence) / math.log(2),
        "route_gain_mcse": math.hypot(error, apart.mcse) / math.log(2),
        "nearest_neighbour_m": nearest_neighbour([window.xy[-1]], [window.xy[-2]]).item(),
        "pareto_k": max(integral.pareto_k for integral in (earlier, new, apart)),
        "converged": bool(fit.attrs["converged"]) and all(z.precise for z in (earlier, new, apart)),
    }
    return Outcome({fit.attrs["name"]: fit}, {"learning": xr.Dataset(row)})


def summarise_learning(learning: pd.DataFrame) -> pd.DataFrame:
    """The median and quartiles over animals of each measure, at each release (figure 1)."""
    by_release = learning.groupby("release")
    columns = {"n_animals": by_release.size()}
    for measure in MEASURES:
        for label, share in (("median", 0.5), ("q25", 0.25), ("q75", 0.75)):
            columns[f"{measure}_{label}"] = by_release[measure].quantile(share)
    return pd.DataFrame(columns).reset_index()
