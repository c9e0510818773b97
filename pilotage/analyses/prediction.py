"""From a fit of the route model: the habitual route (1.4-1.5) and a new flight (2.5-2.7)."""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from pilotage.analyses.route import LEVEL, hyperparameters
from pilotage.inference.seeds import stream
from pilotage.models.process import condition_route, draw_process, draw_route

_HYPER_DRAWS = 200


def habitual_route(fit: xr.DataTree, t: np.ndarray | int = 201) -> xr.Dataset:
    """The route with its 90% credible band, averaged over the hyperparameters.

    Parameters
    ----------
    fit : a result of `fit_route`.
    t : the indices at which to give the route, or how many to space evenly from 0 to 1.

    Returns
    -------
    ``route`` (t, coordinate), the posterior mean in metres on the site's plane; ``route_sd`` (t,),
    its standard deviation in any one direction; ``flight_sd``, the same for a new flight
    (equation 2.7); and ``route_band`` and ``flight_band``, the half-widths of their 90% bands.
    """
    at, beeline, data = _prepare(fit, t)
    hypers = hyperparameters(fit, _HYPER_DRAWS)
    mean, square, variance = 0.0, 0.0, 0.0
    for hyper in hypers:
        given_mean, given_variance = condition_route(at, *data, hyper)
        mean, square, variance = (
            mean + given_mean,
            square + given_mean**2,
            variance + given_variance,
        )
    mean, square, variance = (np.divide(total, len(hypers)) for total in (mean, square, variance))
    variance += np.maximum(square - mean**2, 0).mean(axis=1)
    sd = {
        "route": variance**0.5,
        "flight": (variance + (hypers[:, [2, 4]] ** 2).mean(0).sum()) ** 0.5,
    }
    widths = {f"{name}_sd": ("t", values) for name, values in sd.items()}
    bands = {f"{name}_band": ("t", ndtri(0.5 + LEVEL / 2) * values) for name, values in sd.items()}
    route = {"route": (("t", "coordinate"), beeline + mean)}
    return xr.Dataset(route | widths | bands, {"t": at, "coordinate": ["x", "y"]})


def predict_flight(
    fit: xr.DataTree, t: np.ndarray | int = 101, draws: int = 200, seed: int = 0
) -> xr.DataArray:
    """Draws of a new flight on the same route (equation 2.5): (draw, t, coordinate) in metres."""
    at, beeline, data = _prepare(fit, t)
    rng = stream(seed, fit.attrs["name"], "new flight")
    flights = np.empty((draws, len(at), 2))
    for flight, hyper in zip(flights, hyperparameters(fit, draws), strict=True):
        route = beeline + draw_route(rng, at, *data, hyper)
        flight[:] = rng.normal(route + draw_process(rng, at, hyper[2], hyper[3]), hyper[4])
    coords = {"draw": np.arange(draws), "t": at, "coordinate": ["x", "y"]}
    return xr.DataArray(flights, coords, name="flight", attrs={"units": "m"})


def _prepare(
    fit: xr.DataTree, t: np.ndarray | int
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The indices wanted, the beeline there, and the fit's t, flight and residuals."""
    at = np.linspace(0, 1, t) if isinstance(t, int | np.integer) else np.asarray(t, float)
    given = {
        name: np.asarray(fit["constant_data"][name]) for name in ("t", "flight", "start", "goal")
    }

    def beeline(index: np.ndarray) -> np.ndarray:
        return given["start"] + np.outer(index, given["goal"] - given["start"])

    residual = np.asarray(fit["observed_data"]["flights"]) - beeline(given["t"])
    return at, beeline(at), (given["t"], given["flight"], residual)
