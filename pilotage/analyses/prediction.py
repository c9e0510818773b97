"""From a fit of the route model: the habitual route (1.4-1.5) and a new flight (2.5-2.7)."""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from pilotage.errors import InputError
from pilotage.inference.seeds import stream
from pilotage.models.matern.likelihood import HYPERPARAMETERS
from pilotage.models.matern.process import condition_route, draw_process, draw_route

LEVEL = 0.9
"""The probability that bands and intervals hold."""


def habitual_route(fit: xr.DataTree, t: np.ndarray | int = 201) -> xr.Dataset:
    """The route with its 90% credible band, averaged over the hyperparameters.

    This is the model's posterior mean, which rounds corners. The line that reports draw, on which
    the waypoints lie, is the ``band`` of `find_waypoints`.

    Parameters
    ----------
    fit : xarray.DataTree
        A result of `fit_route`, or one of `RouteResults.fits`.
    t : (t,) array or int
        Indices from 0 at the start to 1 at the goal, or how many to space evenly between them.

    Returns
    -------
    xarray.Dataset
        In metres: ``route`` (t, coordinate), on the site's plane; ``route_sd`` (t,), its standard
        deviation in any one direction; ``flight_sd``, the same for a new flight (equation 2.7);
        and ``route_band`` and ``flight_band``, the half-widths of their 90% bands.
    """
    at, beeline, data = _prepare(fit, t)
    # Many fixes leave the route little doubt that is due to the hyperparameters.
    hypers = hyperparameters(fit, np.clip(4_000_000 // (len(data[0]) + len(at)), 20, 200))
    means, variances = zip(*(condition_route(at, *data, hyper) for hyper in hypers), strict=True)
    mean = np.mean(means, axis=0)
    variance = np.mean(variances, axis=0) + np.var(means, axis=0).mean(axis=1)
    own = hyperparameters(fit, 200)[:, [2, 4]]
    sd = {"route": variance**0.5, "flight": (variance + (own**2).mean(axis=0).sum()) ** 0.5}
    widths = {f"{name}_sd": ("t", values) for name, values in sd.items()}
    bands = {f"{name}_band": ("t", ndtri(0.5 + LEVEL / 2) * values) for name, values in sd.items()}
    route = {"route": (("t", "coordinate"), beeline + mean)}
    return xr.Dataset(route | widths | bands, {"t": at, "coordinate": ["x", "y"]})


def predict_flight(
    fit: xr.DataTree, t: np.ndarray | int = 101, draws: int = 200, seed: int = 0
) -> xr.DataArray:
    """Draws of a new flight on the same route (equation 2.5).

    Parameters
    ----------
    fit : xarray.DataTree
        A result of `fit_route`, or one of `RouteResults.fits`.
    t : (t,) array or int
        Indices from 0 at the start to 1 at the goal, or how many to space evenly between them.
    draws : int
        How many flights to draw.
    seed : int
        The seed of the draws.

    Returns
    -------
    xarray.DataArray
        Positions (draw, t, coordinate), in metres on the site's plane.
    """
    at, beeline, data = _prepare(fit, t)
    rng = stream(seed, fit.attrs["name"], "new flight")
    flights = np.empty((draws, len(at), 2))
    for flight, hyper in zip(flights, hyperparameters(fit, draws), strict=True):
        route = beeline + draw_route(rng, at, *data, hyper)
        flight[:] = rng.normal(route + draw_process(rng, at, hyper[2], hyper[3]), hyper[4])
    coords = {"draw": np.arange(draws), "t": at, "coordinate": ["x", "y"]}
    return xr.DataArray(flights, coords, name="flight", attrs={"units": "m"})


def hyperparameters(fit: xr.DataTree, count: int) -> np.ndarray:
    """Evenly thinned posterior draws, shape (count, 5), in the order of `HYPERPARAMETERS`."""
    draws = np.column_stack([np.ravel(fit["posterior"][name]) for name in HYPERPARAMETERS])
    return draws[np.linspace(0, len(draws) - 1, count).astype(int)]


def _prepare(
    fit: xr.DataTree, t: np.ndarray | int
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The indices wanted, the beeline there, and the fit's t, flight and residuals."""
    if not (isinstance(fit, xr.DataTree) and "constant_data" in fit):
        raise InputError("this takes one fit: a result of fit_route, or a value of results.fits()")
    at = np.linspace(0, 1, t) if isinstance(t, int | np.integer) else np.array(t, float, ndmin=1)
    if not np.all(np.abs(at - 0.5) <= 0.5 + 1e-9):
        raise InputError("t must lie between 0, at the start, and 1, at the goal")
    given = {
        name: np.asarray(fit["constant_data"][name]) for name in ("t", "flight", "start", "goal")
    }

    def beeline(index: np.ndarray) -> np.ndarray:
        return given["start"] + np.outer(index, given["goal"] - given["start"])

    residual = np.asarray(fit["observed_data"]["flights"]) - beeline(given["t"])
    return at, beeline(at), (given["t"], given["flight"], residual)
