"""Whether the route model suits the journeys: priors against posteriors, and predictive checks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from pilotage.analyses.prediction import predict_flight
from pilotage.inference.seeds import stream
from pilotage.models.matern.process import draw_flights
from pilotage.paths.resampling import resample
from pilotage.report.fits.figures import by_name, kde
from pilotage.report.maps import cartography as draw
from pilotage.report.prose import figures
from pilotage.report.routes.methods import PARAMETERS
from pilotage.report.style import (
    GREY,
    INK,
    PAGE,
    PALE,
    PALETTE,
    SKY,
    legend,
    literal,
    panels,
    styled,
)

_DRAWS, _T = 20, np.linspace(0, 1, 100)
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)))


@styled
def plot_route_priors(fits: Mapping[str, xr.DataTree], axes: Any = None) -> Figure:
    """The prior and posterior of each hyperparameter of the route model.

    Parameters
    ----------
    fits : ArviZ trees of the route model by name, as from ``results.fits(animal)``; or one tree.
    axes : five.

    Returns
    -------
    matplotlib.figure.Figure
    """
    fits = by_name(fits)
    figure, row = panels(axes, (PAGE, 1.9), 1, 5)
    z = np.linspace(-3.5, 3.5, 71)
    for ax, (name, (_, unit)) in zip(row, PARAMETERS.items(), strict=True):
        for mu, sd in {tuple(_prior(fit)[name]) for fit in fits.values()}:
            shade = ax.fill_between(np.exp(mu + sd * z), np.exp(-(z**2) / 2), color="#e0e0e0", lw=0)
        marks: dict[str, Any] = {"Prior": shade}
        for i, (title, fit) in enumerate(fits.items()):
            x, density = kde(np.log(fit["posterior"].dataset[name].values))
            look: dict[str, Any] = {
                "color": PALETTE[i % len(PALETTE)],
                "ls": _DASHES[i % len(_DASHES)],
            }
            marks[literal(title)] = ax.plot(np.exp(x), density / density.max(), lw=1, **look)[0]
        ax.set(
            xscale="log",
            xlabel=f"{name.replace('_', ' ').capitalize()} ({unit})",
            yticks=[],
            ylim=(0, 1.05),
        )
        ax.xaxis.set(major_locator=LogLocator(numticks=4), minor_locator=NullLocator())
        ax.xaxis.set_major_formatter(lambda value, _: figures(value))
        ax.spines["left"].set_visible(False)
    row[0].set_ylabel("Relative density")
    legend(row[-1], marks, min(len(marks), 5))
    return figure


@styled
def plot_route_checks(fits: Mapping[str, xr.DataTree], axes: Any = None) -> Figure:
    """Journeys drawn from the prior and from the posterior, against the real ones.

    Parameters
    ----------
    fits : ArviZ trees of the route model by name, as from ``results.fits(animal)``; or one tree.
    axes : three a fit.

    Returns
    -------
    matplotlib.figure.Figure
    """
    fits = by_name(fits)
    figure, cells = panels(axes, (PAGE, 0.35 + 1.75 * len(fits)), len(fits), 3)
    for i, (name, fit) in enumerate(fits.items()):
        before, after, distances = cells[3 * i : 3 * i + 3]
        seen, predicted = _observed(fit), predict_flight(fit, _T, 5 * _DRAWS).values
        for ax, drawn, colour in (
            (before, _from_prior(fit), PALE),
            (after, predicted, SKY),
        ):
            draw.lines(ax, list(drawn[:: len(drawn) // _DRAWS]), color=colour, lw=0.45)
            draw.lines(ax, list(seen), color=INK, lw=0.55)
            points = np.vstack([*seen, np.quantile(drawn, [0.05, 0.95], axis=0).reshape(-1, 2)])
            draw.frame(ax, draw.bounds(points, shape=0.85), north=False)
        _distances(distances, seen, predicted)
        before.set_ylabel(literal(name), fontweight="bold")
    for ax, title in zip(cells, ("Prior predictive", "Posterior predictive"), strict=False):
        ax.set_title(title)
    cells[2].legend(loc="lower right")
    cells[-1].set_xlabel("Distance from the route (m)")
    return figure


def _distances(ax: Axes, seen: np.ndarray, predicted: np.ndarray) -> None:
    route, share = predicted.mean(axis=0), (np.arange(len(_T)) + 0.5) / len(_T)
    real, drawn = (np.sort(np.linalg.norm(xy - route, axis=-1)) for xy in (seen, predicted))
    low, high = np.quantile(drawn, [0.05, 0.95], axis=0)
    ax.fill_betweenx(share, low, high, color=SKY, alpha=0.45, lw=0, label="Predicted, 90%")
    ax.plot(np.median(drawn, axis=0), share, color=GREY, lw=0.6, ls=(0, (4, 2)))
    curves = [np.column_stack([own, share]) for own in real]
    draw.lines(ax, curves, color=INK, lw=0.55, label="Observed")
    ax.set(xlim=(0, max(high[-1], real.max())), ylim=(0, 1), yticks=[0, 0.5, 1])
    ax.set_ylabel("Share of the journey")
    ax.locator_params("x", nbins=4)


def _prior(fit: xr.DataTree) -> dict[str, list[float]]:
    """The mean and standard deviation of each hyperparameter's logarithm."""
    given = fit["constant_data"].dataset
    moments = np.column_stack([given["prior_mu"], given["prior_sd"]]).tolist()
    return dict(zip(given["parameter"].values, moments, strict=True))


def _observed(fit: xr.DataTree) -> np.ndarray:
    """The last of the fitted journeys, shape (flight, point, 2)."""
    t, flight = (fit["constant_data"].dataset[name].values for name in ("t", "flight"))
    xy = fit["observed_data"].dataset["flights"].values
    rows = [flight == n for n in np.unique(flight)[-_DRAWS:]]
    return np.array([resample(xy[own], _T, t[own]) for own in rows])


def _from_prior(fit: xr.DataTree) -> np.ndarray:
    rng = stream(0, fit.attrs["name"], "prior predictive")
    start, goal = (fit["constant_data"].dataset[end].values for end in ("start", "goal"))
    mu, sd = np.array(list(_prior(fit).values())).T
    only, one = np.zeros(len(_T), int), np.ones(1)
    hypers = rng.lognormal(mu, sd, (_DRAWS, len(mu)))
    residuals = [draw_flights(rng, _T, only, hyper, one, only[:1]) for hyper in hypers]
    return start + np.outer(_T, goal - start) + np.array(residuals)
