"""From results to report.html, figures/ and routes.geojson, during a run or long after it.

Each kind of results imports its own part of the report, so that `pilotage tracks` loads no PyMC.
"""

import dataclasses
import json
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.report.maps.underlay import read_underlay
from pilotage.report.results import find_animal
from pilotage.report.routes.geojson import routes_geojson
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.report import DrawingSettings
from pilotage.study.folder import Folder, read_run, read_table

_RESULTS = {"routes": "RouteResults", "forecast": "ForecastResults", "cues": "CueResults"}


def check_report(tracks: Tracks, settings: Settings) -> None:
    """Refuse, before any fitting, an underlay or a case study that could not be drawn."""
    read_underlay(settings.underlay, tracks.planar)
    if settings.case_study is not None:
        find_animal(tracks, settings.case_study)


def write_report(folder: Folder, settings: Settings, *results: Any, note: str = "") -> None:
    """Write one report with a chapter for each of the results, its figures, and routes.geojson.

    Parameters
    ----------
    folder : an open `Folder`.
    settings : say whether there is a report and what lies under its maps, and how `Tracks`
        were read.
    *results : any of `Tracks`, `RouteResults`, `ForecastResults` and `CueResults`.
    note : a sentence or two to stand above everything else.
    """
    _write(folder, settings, results, note, _underlay(folder, settings, results))


def load_results(folder: str | Path) -> Any:
    """What a run saved: `Tracks`, `RouteResults`, `ForecastResults` or `CueResults`."""
    command = read_run(folder)["command"]
    if command == "tracks":
        return import_module("pilotage.study.tracks").load_tracks(folder)
    if command not in _RESULTS:
        raise InputError(f"{folder} holds no results of its own: choose a folder inside it")
    return getattr(import_module("pilotage"), _RESULTS[command]).load(folder)


def rebuild_report(folder: str | Path, *, config: Config = None, **options: Any) -> Path:
    """Draw a folder's report and figures again, without fitting, and return the report's path.

    It needs neither the input files nor the underlay of the run. Only the report's own settings,
    ``underlay`` and ``case_study``, can change.
    """
    run, given = read_run(folder), resolve(config, **options)
    named = {name for name, value in options.items() if value is not None}
    if fixed := sorted(named - set(DrawingSettings.model_fields)):
        raise InputError(
            f"a report cannot change the setting {fixed[0]}: run {run['command']} again"
        )
    own = given.model_fields_set & set(DrawingSettings.model_fields)
    changes: dict[str, Any] = {name: getattr(given, name) for name in own} | {"report": True}
    settings = resolve(**run["settings"] | changes)
    with Folder(folder) as opened:
        results = [load_results(Path(folder, part)) for part in run.get("parts", ["."])]
        for i, found in enumerate(results):
            if _command(found) == "routes":
                results[i] = dataclasses.replace(found, settings=resolve(found.settings, **changes))
                check_report(found.tracks, resolve(**changes))
        opened.amend(run["command"])
        if "underlay" not in changes and (opened.path / "tables/underlay.parquet").exists():
            underlay = read_table(folder, "underlay")
        else:
            underlay = _underlay(opened, settings, results)
        _write(opened, settings, results, run.get("note", ""), underlay)
    return Path(folder, "report.html")


def _command(results: Any) -> str:
    return "tracks" if isinstance(results, Tracks) else results.command


def _underlay(folder: Folder, settings: Settings, results: Any) -> pd.DataFrame:
    """The underlay of the settings, of which the folder keeps a copy."""
    mapped = [getattr(own, "tracks", own) for own in results if _command(own) != "cues"]
    path = (settings.underlay or settings.features) if mapped else None
    underlay = read_underlay(path, any(tracks.planar for tracks in mapped))
    if path:
        folder.write_table("underlay", underlay, csv=False)
    return underlay


def _write(
    folder: Folder, settings: Settings, results: Any, note: str, underlay: pd.DataFrame
) -> None:
    for own in results:
        if _command(own) == "routes":
            text = json.dumps(routes_geojson(own), ensure_ascii=False, separators=(",", ":"))
            folder.write_bytes("routes.geojson", text.encode())
    if settings.report:
        from pilotage.report.page import render

        chapters = [_chapter(own, settings, underlay) for own in results]
        for name, data in render(chapters, note).items():
            folder.write_bytes(name, data)


def _chapter(results: Any, settings: Settings, underlay: pd.DataFrame) -> Any:
    match _command(results):
        case "tracks":
            from pilotage.report.tracks.chapter import track_chapter

            return track_chapter(results, settings, underlay)
        case "routes":
            from pilotage.report.routes.chapter import route_chapter

            return route_chapter(results, underlay)
        case "forecast":
            from pilotage.report.forecasts.chapter import forecast_chapter

            return forecast_chapter(results, underlay)
        case _:
            from pilotage.report.cues.chapter import cue_chapter

            return cue_chapter(results)
