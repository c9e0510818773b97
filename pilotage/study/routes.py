"""The main job: from logger files to routes, learning curves and waypoints."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pilotage.analyses.habit import find_habit
from pilotage.analyses.learning import information_gain, windows
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.inference.tasks import release_workers
from pilotage.paths.flights import Flights
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.routes import RouteSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.settings.waypoints import WaypointSettings
from pilotage.study.calculations import Calculation, Finished, calculate
from pilotage.study.control_files import write_controls
from pilotage.study.controls import check_controls, run_controls
from pilotage.study.folder import Folder, safe_name
from pilotage.study.reporting import write_report
from pilotage.study.route_results import TABLES, RouteResults
from pilotage.study.route_tables import ROUTE, route_tables
from pilotage.study.tracks import as_tracks, input_hashes, write_tracks


def analyse_routes(
    inputs: Any,
    *,
    out: str | Path | None = None,
    config: Config = None,
    client: Any = None,
    **options: Any,
) -> RouteResults:
    """Find each animal's habitual route, its learning curve and its waypoints.

    Parameters
    ----------
    inputs : files, folders or DataFrames of fixes, or the `Tracks` that `read_tracks` made of them.
    out : a folder for the tables, fits, figures and report. Work that it already holds for the
        same data and settings is not repeated.
    config : a TOML file of settings, or a `Settings`.
    client : a Dask client to run the fits on.
    **options : any setting, such as ``pattern``, ``published`` or ``seed``.

    Returns
    -------
    RouteResults
        The tables, with the findings as sentences and the fits as ArviZ trees.
    """
    tracks, settings = as_tracks(inputs, resolve(config, **options), out)
    hashes = input_hashes(tracks) | check_controls(tracks, settings)
    animals = {safe_name(f.site, f.animal): f for f in tracks.all_flights()}
    files = {
        file: _calculations(flights, settings)
        for file, flights in animals.items()
        if len(flights) > 1
    }
    if not files:
        raise InputError(_too_few(tracks))
    files = dict(sorted(files.items(), key=lambda item: -len(item[1])))  # the longest first
    with Folder(out) as folder:
        finished = dict(calculate(folder, files, settings, "Fitting animals", client))
        tables = route_tables(tracks, animals, finished)
        controls, tables["failures"] = run_controls(tracks, tables, settings, folder, client)
        results = RouteResults(
            tracks, **tables, settings=settings, folder=folder.draft, controls=controls
        )
        if out is not None:
            write_tracks(folder, tracks)
            write_controls(folder, controls.values())
            for name in TABLES:
                folder.write_table(name, tables[name])
            if settings.report:
                release_workers()  # drawing needs the memory
            write_report(folder, settings, results)
            folder.write_run("routes", settings, hashes, **_record(results, finished))
    return replace(results, folder=folder.path)


def _calculations(flights: Flights, settings: Settings) -> dict[str, Calculation]:
    model = (SamplingSettings, RouteSettings)
    last = flights[-settings.last_flights :]
    return {ROUTE: Calculation(find_habit, (last,), (*model, WaypointSettings))} | {
        f"release {release}": Calculation(information_gain, (window,), model)
        for release, window in windows(flights).items()
    }


def _too_few(tracks: Tracks) -> str:
    journeys = tracks.journeys
    excluded = journeys[journeys["status"] != "ok"]
    reasons = "".join(f"\n  {row.source}: {row.reason}" for row in excluded.head(20).itertuples())
    return (
        "a route needs at least two usable journeys by one animal at one site, but no animal has "
        f"more than one (found: {len(journeys)}; excluded: {len(excluded)}). If one animal's "
        f"journeys were taken for several animals', name them with a pattern.{reasons}"
    )


def _record(results: RouteResults, finished: dict[str, Finished]) -> dict[str, Any]:
    """For run.json: the priors and models that the settings came to, and the work done."""
    sites, priors = results.tracks.sites, results.settings.route_priors
    lengths = zip(sites["site"], sites["beeline_m"], strict=True)
    models = results.routes.filter(["route_model", "waypoint_model"]).dropna()
    reused = sum(done.reused for done in finished.values())
    computed = sum(len(done.results) for done in finished.values()) - reused
    return {
        "pieces": {"computed": computed, "reused": reused},
        "priors": {site: priors.resolved(m).model_dump() for site, m in lengths if m > 0},
        **{str(name): column.iloc[0] for name, column in models.items() if len(column)},
    }
