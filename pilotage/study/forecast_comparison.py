"""Ranking the forecasting models by flights that they have not seen."""

import typing
from collections.abc import Iterable
from typing import Any

import pandas as pd

from pilotage.analyses.forecast.comparison import comparison_table
from pilotage.errors import InputError
from pilotage.settings import Config, resolve
from pilotage.settings.forecast import VariantName
from pilotage.study.forecast import forecast_routes
from pilotage.study.tracks import as_tracks

VARIANTS = typing.get_args(VariantName)


def compare_forecasts(
    inputs: Any,
    variants: Iterable[str] | None = None,
    *,
    config: Config = None,
    client: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Rank forecasting models by whole flights that they have not seen.

    Each model forecasts every release from ``from_release`` on (by default, the last three) from
    lower release numbers only.

    Parameters
    ----------
    variants : values of ``forecast_model``; ``"published"`` also takes the paper's ``index`` and
        ``points``. Default: all of them.
    inputs, config, client, **options : as for `forecast_routes`.

    Returns
    -------
    DataFrame
        A row a model, best first, laid out like `arviz.compare`: ``rank``; the mean ``energy_m``
        and its ``se``; ``energy_diff`` from the best and its ``dse``; ``weight``, the share of
        Bayesian bootstrap samples in which the model is best; the summed ``elpd`` in nats,
        ``elpd_diff`` from the highest and its ``elpd_dse``; mean ``crps_m``, ``cover50`` and
        ``cover90``; ``flights``; and ``warning``, if a fit missed its diagnostics.
    """
    given = [variants] if isinstance(variants, str) else VARIANTS if variants is None else variants
    names = list(dict.fromkeys(given))
    if not names or set(names) - set(VARIANTS):
        raise InputError(f"cannot compare {names}; the variants are {', '.join(VARIANTS)}")
    settings = resolve(config, **options)
    settings.check_forecast_model()
    if settings.forecasts_by_route:
        raise InputError("to compare the published model, name it among the variants")
    tracks, settings = as_tracks(inputs, settings, None)
    flown = sorted({release for flights in tracks.all_flights() for release in flights.releases})
    first = flown[-3:][0] if settings.from_release is None else settings.from_release
    if first > flown[-1]:
        raise InputError(f"no flight to hold out from release {first} on; the last is {flown[-1]}")
    scores = {}
    for name in names:
        model: dict[str, Any] = {"forecast_model": name, "published": name == "published"}
        found = forecast_routes(tracks, config=settings, client=client, from_release=first, **model)
        if len(found.failures):
            raise RuntimeError(f"a fit of {name} failed:\n{found.failures['details'].iloc[0]}")
        if found.scores.empty:
            raise InputError(f"{name} can forecast none of the flights from release {first} on")
        scores[name] = found.scores, found.diagnostics["converged"].all()
    table = comparison_table({name: rows for name, (rows, _) in scores.items()}, settings.seed)
    return table.assign(warning=[not scores[name][1] for name in table.index])
