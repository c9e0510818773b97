"""The repertoire model's parameters and its simulator. `likelihood` holds its density.

A flight follows one of the animal's options (F.1). Its broad shape is Student-t about a point
between that option and the animal's habit (F.2, F.3). Its detail is a Student-t Matern process
about the detail of the flights that are most like it (F.4). docs/forecasts.md has the equations.
"""

import numpy as np
from scipy import linalg, special, stats

from pilotage.models.forecast.history import CHOICE, OPTIONS, SPREAD, Options
from pilotage.models.matern.process import matern32
from pilotage.paths import shapes
from pilotage.settings.forecast import ForecastPriors, Normal

AXES = ("along", "across")
BROAD = (*CHOICE, *SPREAD, "copying", "exploring_spread", "smoothness", "tails")
DETAIL = (
    *(
        f"detail_{name} {axis}"
        for axis in AXES
        for name in ("spread", "texture", "length", "noise")
    ),
    "detail_tails",
)
PARAMETERS = BROAD + DETAIL
"""The parameters in order, under the names of their priors."""

LEAST_SCALE, LEAST_NOISE = 1e-4, 1e-2
"""Floors, because flights without any noise would drive scales and noise to zero."""

_HELD: dict[str, dict[str, float]] = {  # the values that switch off a part of the model
    "repertoire": {},
    "one_route": {"copying": -20},
    "no_recency": {"recency": 0, "latest": 0},
    "no_others": {"others": -20},
    "one_spread": dict.fromkeys(SPREAD[1:], 0),
}
_EXPLORING = np.arange(OPTIONS) == OPTIONS - 1
_FREE = [linalg.null_space(pinned) for pinned in shapes.PINNED]


def prior_moments(priors: ForecastPriors, variant: str) -> np.ndarray:
    """The mean and standard deviation (2, parameter) of each normal prior."""
    held = {name: Normal(mean=value, sd=0.01) for name, value in _HELD[variant].items()}
    chosen = [held.get(name) or getattr(priors, name.split()[0]) for name in PARAMETERS]
    return np.array([[prior.mean for prior in chosen], [prior.sd for prior in chosen]])


class NextFlight:
    """The simulator of a new flight's shape.

    Parameters
    ----------
    draws : (draw, parameter) values of `PARAMETERS`.
    envelope : (point,) the factor on the detail along the way.
    """

    def __init__(self, draws: np.ndarray, envelope: np.ndarray) -> None:
        self._p = dict(zip(PARAMETERS, draws.T, strict=True))
        self._nu, self._detail_nu = 2 + np.exp(self._stack("tails", "detail_tails").T)
        self._roots = []  # of the detail's precision, where it is free to vary
        lags = np.subtract.outer(shapes.INDEX, shapes.INDEX)
        for axis, free in zip(AXES, _FREE, strict=True):
            named = self._stack(f"detail_length {axis}", f"detail_noise {axis}")
            length, noise = np.exp(named.T[..., None, None])
            # Flights pin down scale^2 / length^3, so the scale is tied to the length.
            covariance = matern32(lags, (length / 0.1) ** 1.5, length)
            covariance += (noise + LEAST_NOISE) ** 2 * np.eye(shapes.POINTS)
            covariance *= np.outer(envelope, envelope)
            self._roots.append(np.linalg.cholesky(free.T @ np.linalg.solve(covariance, free)))

    def mixture(self, options: Options) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Equations F.1-F.3: each option's chance (draw, option), centre and scale (.., wave)."""
        p, followed = self._p, shapes.broad(options.shapes)
        odds = np.exp(self._stack(*CHOICE) @ options.choice.T) * options.open
        own = odds * options.habitual
        habit = (own / own.sum(axis=1, keepdims=True) @ followed)[:, None]
        copying = special.expit(p["copying"])[:, None, None] ** shapes.ORDERS
        centre = (habit + copying * (followed - habit)) * ~_EXPLORING[:, None]
        usual = np.exp(self._stack(*SPREAD) @ options.spread) + LEAST_SCALE
        size = np.where(_EXPLORING, np.exp(p["exploring_spread"])[:, None], usual[:, None])
        scale = size[..., None] * shapes.ORDERS ** -p["smoothness"][:, None, None]
        return odds / odds.sum(axis=1, keepdims=True), centre, scale

    def simulate(self, options: Options, count: int, rng: np.random.Generator) -> np.ndarray:
        """Shapes (count, point, 2). A scrambled Halton sequence spreads the broad shapes evenly."""
        draw = np.arange(count) % len(self._nu)
        chance, centre, scale = self.mixture(options)
        uniform = stats.qmc.Halton(2 + len(shapes.ORDERS), rng=rng).random(count)
        order = np.argsort(shapes.broad(options.shapes)[:, 0], kind="stable")
        passed = chance[draw][:, order].cumsum(axis=1)[:, :-1] < uniform[:, :1]
        chosen, nu = (draw, order[passed.sum(axis=1)]), self._nu[draw, None]
        normal = special.ndtri(np.delete(uniform, [0, 2], axis=1))
        departure = normal * np.sqrt(nu / stats.chi2.ppf(uniform[:, 2:3], nu))
        broad = centre[chosen] + scale[chosen] * departure
        flights = shapes.from_broad(broad) + options.expected_detail(broad)
        nu = self._detail_nu[draw]
        for axis, (free, root) in enumerate(zip(_FREE, self._roots, strict=True)):
            white = rng.standard_normal((count, free.shape[1], 1))
            wiggle = np.linalg.solve(root[draw].mT, white)[..., 0] @ free.T
            size = self._detail_spread(options, axis)[draw] * np.sqrt(nu / rng.chisquare(nu))
            flights[..., axis] += size[:, None] * wiggle
        return flights

    def _detail_spread(self, options: Options, axis: int) -> np.ndarray:
        named = self._stack(f"detail_spread {AXES[axis]}", f"detail_texture {AXES[axis]}")
        return np.exp(named @ [1, options.texture[axis]]) + LEAST_SCALE

    def _stack(self, *names: str) -> np.ndarray:
        return np.column_stack([self._p[name] for name in names])
