"""Forecasts of one release, from the flights before it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from pilotage.analyses.outcome import Outcome
from pilotage.analyses.prediction import predict_flight
from pilotage.analyses.route import sample_route
from pilotage.inference.nuts import sample
from pilotage.inference.seeds import stream
from pilotage.inference.target import target
from pilotage.models.forecast.equations import PARAMETERS, NextFlight, prior_moments
from pilotage.models.forecast.history import Repertoire
from pilotage.models.forecast.model import build_following_model, following_data
from pilotage.paths import shapes
from pilotage.paths.flights import Flights
from pilotage.paths.frame import to_plane
from pilotage.paths.loops import as_fitted
from pilotage.settings import Settings

OUTLINE = 400
"""Points by distance flown that stand for a flight, whatever the logger's rate."""
_PARAMETER_DRAWS = 200
_PATH = ("animal", "draw", "point", "coordinate")


def before(flights: Flights, release: int) -> Flights:
    """The flights with lower release numbers."""
    return flights[: int(np.searchsorted(flights.releases, release))]


def forecast_release(
    history: Sequence[Flights], animals: Sequence[str], release: int, settings: Settings
) -> Outcome:
    """Fit the repertoire model to a site's earlier flights, and simulate one release.

    Parameters
    ----------
    history : the flights before the release, of each animal that has any, in `OUTLINE` points.
    animals : whose journeys to simulate. They need not be in the history.

    Returns
    -------
    The fit, unless no animal has flown twice and the priors stand; ``paths`` (animal, draw, point,
    coordinate) in metres on the site's plane; and the ``parameters`` that they were drawn with, and
    the number of flights behind those.
    """
    name = f"{history[0].site}/forecast of release {release}"
    repertoire = Repertoire(history, settings.forecast_history)
    rng, fits = stream(settings.seed, name, "parameters"), {}
    prior = prior_moments(settings.forecast_priors, settings.forecast_model)
    lessons = repertoire.lessons()
    if lessons.options:
        posterior = target(build_following_model, following_data(lessons, prior))
        # The worst R-hat of so many parameters needs more draws to fall below its limit.
        effort = settings.model_copy(update={"draws": 2 * settings.draws})
        fit = fits[name] = sample(posterior, name, effort, evidence=False)
        draws = np.dstack([fit["posterior"].dataset[part].values for part in ("broad", "detail")])
        draws = rng.permutation(np.concatenate(draws))[:_PARAMETER_DRAWS]
    else:
        draws = rng.normal(prior[0], prior[1], (_PARAMETER_DRAWS, len(PARAMETERS)))
    flight = NextFlight(draws, lessons.envelope())
    simulated = [
        flight.simulate(
            repertoire.options(animal, release),
            settings.forecast_draws,
            stream(settings.seed, name, animal),
        )
        for animal in animals
    ]
    paths = to_plane(history[0], shapes.BEELINE + np.array(simulated))
    results = {
        "paths": xr.Dataset({"paths": (_PATH, paths)}),
        "parameters": xr.Dataset(
            {"draws": (("draw", "parameter"), draws), "flights": len(lessons.options)}
        ),
    }
    return Outcome(fits, results)


def forecast_published(flights: Flights, settings: Settings) -> Outcome:
    """Equation 2.5 of Mann et al. (2011), given flights; ``paths`` as in `forecast_release`."""
    fit = sample_route(as_fitted(flights, settings), settings)
    paths = predict_flight(fit, 100, settings.forecast_draws, settings.seed).values[None]
    return Outcome({fit.attrs["name"]: fit}, {"paths": xr.Dataset({"paths": (_PATH, paths)})})
