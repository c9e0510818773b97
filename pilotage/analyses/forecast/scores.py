"""Scores of forecasts against the flights that followed."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp

from pilotage.analyses.forecast.comparison import KEYS, SCORES
from pilotage.models.forecast.history import Repertoire
from pilotage.models.forecast.model import held_out_log_density
from pilotage.paths import shapes
from pilotage.paths.flights import Flights
from pilotage.settings.forecast import ForecastHistory

_MOST_DRAWS = 1000  # that are scored; the energy score's cost is quadratic in them


def energy_score(ensemble: np.ndarray, truth: np.ndarray) -> float:
    """The energy score of shapes (draw, point, 2), by their root-mean-square distances.

    It is a proper score, lower is better, and for one draw it is that draw's distance.
    """
    members, real = ensemble.reshape(len(ensemble), -1), truth.reshape(1, -1)
    spread = pdist(members).sum() / len(members) ** 2
    return float((cdist(members, real).mean() - spread) / np.sqrt(len(truth)))


def sideways_scores(ensemble: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    """The CRPS of the offsets from the beeline, and how many the central 50% and 90% hold."""
    members, real, n = np.sort(ensemble[:, 1:-1, 1], axis=0), truth[1:-1, 1], len(ensemble)
    crps = np.abs(members - real).mean(axis=0) - np.arange(1 - n, n, 2) @ members / n**2
    low, high = np.quantile(members, [[0.25, 0.05], [0.75, 0.95]], axis=0)
    cover50, cover90 = np.mean((low <= real) & (real <= high), axis=1)
    return crps.mean(), cover50, cover90


def score_release(
    history: Sequence[Flights],
    flown: Sequence[Flights],
    paths: Sequence[np.ndarray],
    draws: np.ndarray | None,
    settings: ForecastHistory,
) -> list[dict[str, object]]:
    """A row of `KEYS` and `SCORES` for each flight of one release.

    Parameters
    ----------
    history : each animal's flights before the release.
    flown : the one flight of each animal to be scored.
    paths : the forecast (draw, point, coordinate) of each of those flights.
    draws : the parameters, for the log predictive density; None for the published model, whose
        density is over another index and cannot be compared.

    Notes
    -----
    Simulated and real paths are all lined up anew by progress, so the scores in metres depend on
    neither the model's index nor the animal's speed.
    """
    own, repertoire = {f.animal: f for f in history}, Repertoire(history, settings)
    envelope = np.empty(0) if draws is None else repertoire.lessons().envelope()

    def lined(paths: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        whole = (shapes.whole_path(history[0], xy) for xy in paths)
        return np.array([shapes.shape_of(path, repertoire.weight) for path in whole])

    rows: list[dict[str, object]] = []
    for flight, simulated in zip(flown, paths, strict=True):
        (release,), metres, earlier = flight.releases, flight.length, own.get(flight.animal)
        ensemble, truth = lined(simulated[:_MOST_DRAWS]), lined(flight.xy)[0]
        crps, cover50, cover90 = sideways_scores(ensemble, truth)
        rival = elpd = np.nan
        if earlier:
            rival = energy_score(lined(earlier.xy[-5:]), truth)
        if draws is not None:
            options = repertoire.options(flight.animal, release)
            density = held_out_log_density(draws, envelope, options, truth)
            elpd = logsumexp(density, b=1 / len(density))
        values = (
            *(flight.site, flight.animal, release, len(earlier or ())),
            *(metres * energy_score(ensemble, truth), metres * crps, cover50, cover90),
            *(metres * rival, elpd),
        )
        rows.append(dict(zip(KEYS + SCORES, values, strict=True)))
    return rows
