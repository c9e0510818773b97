"""From logger files to forecasts of whole journeys."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.forecast.comparison import KEYS, SCORES
from pilotage.analyses.forecast.release import OUTLINE, before, forecast_published, forecast_release
from pilotage.analyses.forecast.scores import score_release
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.models.forecast.equations import PARAMETERS
from pilotage.paths.flights import Flights
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.forecast import ForecastSettings
from pilotage.settings.routes import RouteSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.study.calculations import Calculation, Finished, calculate
from pilotage.study.folder import Folder
from pilotage.study.forecast_results import TABLES, ForecastResults, file_name
from pilotage.study.reporting import write_report
from pilotage.study.tracks import as_tracks, input_hashes, write_tracks

_MOST_ROWS = 50_000_000
_COLUMNS = {  # they stand even in a table without rows
    "forecast": [*KEYS, "draw"],
    "scores": KEYS + SCORES,
    "skipped": [*KEYS, "reason"],
    "parameters": ["site", "release", "flights", "parameter", "median", "lower", "upper"],
    "diagnostics": ["fit", "r_hat", "ess_bulk", "divergences", "converged", "site", "release"],
    "failures": ["site", "release", "piece", "error", "details"],
}


@dataclass(frozen=True)
class _Release:
    """One release at one site: whom to forecast, all that may be known, and what then happened."""

    site: str
    number: int
    animals: list[str]
    history: list[Flights]
    flown: dict[str, Flights]


def forecast_routes(
    inputs: Any,
    *,
    out: str | Path | None = None,
    config: Config = None,
    client: Any = None,
    **options: Any,
) -> ForecastResults:
    """Simulate each animal's next journey, or every journey from ``from_release`` on.

    A forecast uses only journeys at the same site with lower release numbers, of any animal.

    Parameters
    ----------
    inputs : files, folders or DataFrames of fixes, or the `Tracks` that `read_tracks` made of them.
    out : a folder for the tables, fits and report. Work that it already holds for the same data
        and settings is not repeated.
    config : a TOML file of settings, or a `Settings`.
    client : a Dask client to run the fits on.
    **options : any setting, such as ``from_release``, ``forecast_draws`` or ``published``.

    Returns
    -------
    ForecastResults
        The simulated journeys, as a table of coordinates or by `ForecastResults.paths` in metres,
        and their scores against any journeys that followed.
    """
    settings = resolve(config, **options)
    settings.check_forecast_model()
    tracks, settings = as_tracks(inputs, settings, out)
    releases, skipped = _plan(tracks, settings)
    # A release's draws do not depend on where the forecasts begin, so nor does their stored copy.
    each = settings.model_copy(update={"from_release": None})
    files = {file: _calculations(tracks, release, settings) for file, release in releases.items()}
    with Folder(out) as folder:
        parts = defaultdict(list, skipped=[skipped] * bool(len(skipped)))
        finished = dict(calculate(folder, files, each, "Forecasting releases", client))
        for file, release in releases.items():
            for name, rows in _rows(tracks, release, finished.pop(file), settings):
                parts[name] += [rows] * bool(len(rows))
        position = ["x", "y"] if tracks.planar else ["longitude", "latitude"]
        empty = _COLUMNS | {"forecast": _COLUMNS["forecast"] + position}
        tables = {
            name: pd.concat(parts[name] or [pd.DataFrame(columns=columns)], ignore_index=True)
            for name, columns in empty.items()
        }
        results = ForecastResults(tracks, **tables, settings=settings, folder=folder.draft)
        if out is not None:
            write_tracks(folder, tracks)
            for name, file in TABLES.items():
                folder.write_table(file, tables[name])
            write_report(folder, settings, results)
            folder.write_run("forecast", settings, input_hashes(tracks), model=results.model)
    return replace(results, folder=folder.path)


def _wanted(tracks: Tracks, first: int | None) -> Iterator[tuple[str, int, str]]:
    """The site, release and animal of each journey to forecast. Excluded journeys count too."""
    placed = tracks.journeys.dropna(subset="release")
    for site, rows in placed.groupby("site"):
        numbers = np.unique(rows["release"].to_numpy(int))
        for animal, last in rows.groupby("animal")["release"].max().items():
            if first is None:
                chosen = [last + 1]
            else:
                chosen = list(numbers[(first <= numbers) & (numbers <= last)]) or [first]
            yield from ((str(site), int(number), str(animal)) for number in chosen)


def _plan(tracks: Tracks, settings: Settings) -> tuple[dict[str, _Release], pd.DataFrame]:
    """The releases to forecast, by file, and the journeys that have too little to go on."""
    sites = defaultdict(list)
    for flights in sorted(tracks.all_flights(), key=lambda flights: flights.animal):
        if flights.length == 0:
            raise InputError(f"a forecast needs a start apart from the goal, unlike {flights.site}")
        sites[flights.site].append(flights.resample(OUTLINE))
    reason = (
        "the animal has fewer than two earlier usable journeys"
        if settings.forecasts_by_route
        else "no animal has an earlier usable journey at the site"
    )
    grouped, releases, skipped = defaultdict(list), {}, []
    for site, number, animal in sorted(_wanted(tracks, settings.from_release)):
        grouped[site, number].append(animal)
    for (site, number), wanted in grouped.items():
        history = [earlier for f in sites[site] if len(earlier := before(f, number))]
        twice = {flights.animal for flights in history if len(flights) > 1}
        able = (
            set(wanted) & twice if settings.forecasts_by_route else set(wanted if history else ())
        )
        skipped += [(site, animal, number, reason) for animal in wanted if animal not in able]
        flown = {f.animal: f[f.releases.index(number)] for f in sites[site] if number in f.releases}
        if able:
            releases[file_name(site, number)] = _Release(site, number, sorted(able), history, flown)
    if not releases:
        raise InputError(f"there is nothing to forecast: for every journey, {reason}")
    count = sum(len(release.animals) for release in releases.values())
    points = 100 if settings.forecasts_by_route else 50
    if (rows := count * settings.forecast_draws * points) > _MOST_ROWS:
        raise InputError(
            f"{count} forecasts would fill {rows:,} rows, and the limit is {_MOST_ROWS:,}: lower "
            "forecast_draws or raise from_release"
        )
    return releases, pd.DataFrame(skipped, columns=_COLUMNS["skipped"])


def _calculations(tracks: Tracks, release: _Release, settings: Settings) -> dict[str, Calculation]:
    """The work for one release. None of it is given that release's flights or any later ones."""
    sections = (SamplingSettings, ForecastSettings)
    if not settings.forecasts_by_route:
        data = (release.history, release.animals, release.number)
        return {"all animals": Calculation(forecast_release, data, sections)}
    own = (before(tracks.flights(name, release.site), release.number) for name in release.animals)
    return {
        f.animal: Calculation(forecast_published, (f[-2:],), (*sections, RouteSettings))
        for f in own
    }


def _rows(
    tracks: Tracks, release: _Release, done: Finished, settings: Settings
) -> Iterator[tuple[str, pd.DataFrame]]:
    """One release's part of each table."""
    site, number, draws = release.site, release.number, None
    yield "diagnostics", done.diagnostics.assign(site=site, release=number)
    failed = [(site, number, name, f.message, f.details) for name, f in done.failures.items()]
    yield "failures", pd.DataFrame(failed, columns=_COLUMNS["failures"])
    paths: dict[str, np.ndarray] = {}
    for piece, results in done.results.items():
        animals = [piece] if settings.forecasts_by_route else release.animals
        paths |= dict(zip(animals, results["paths"]["paths"].values, strict=True))
        if "parameters" in results:
            draws, flights = (results["parameters"][name].values for name in ("draws", "flights"))
            quantiles = np.quantile(draws, [0.5, 0.05, 0.95], axis=0)
            cells = (site, number, int(flights), PARAMETERS, *quantiles)
            yield "parameters", pd.DataFrame(dict(zip(_COLUMNS["parameters"], cells, strict=True)))
    # Decimals enough for about a ten-thousandth of the beeline.
    unit = release.history[0].length / (1 if tracks.planar else 111_000)
    digits = 4 - math.floor(math.log10(unit))
    for animal, xy in paths.items():
        columns = {k: v.ravel().round(digits) for k, v in tracks.coordinates(site, xy).items()}
        draw = np.repeat(np.arange(len(xy)), xy.shape[1])
        labels = {"site": site, "animal": animal, "release": number, "draw": draw}
        yield "forecast", pd.DataFrame(labels | columns)
    if scored := [animal for animal in paths if animal in release.flown]:
        real, simulated = [release.flown[a] for a in scored], [paths[a] for a in scored]
        rows = score_release(release.history, real, simulated, draws, settings.forecast_history)
        yield "scores", pd.DataFrame(rows)
