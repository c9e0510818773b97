"""The results in a folder, long after their run: reading them, and drawing them again."""

import dataclasses
from pathlib import Path
from typing import Any

import pilotage
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.settings import Config, resolve
from pilotage.settings.report import DrawingSettings
from pilotage.study.folder import Folder, load_table, read_run, settled
from pilotage.study.reporting import check_report, draw_report, exports, save_underlay
from pilotage.study.tracks import load_tracks


def load_results(folder: str | Path) -> Any:
    """Read what a run saved, without fitting again.

    Parameters
    ----------
    folder : the ``out`` of a finished run.

    Returns
    -------
    Tracks, RouteResults, ForecastResults or CueResults
        What that run returned.
    """
    folder = settled(folder)
    match read_run(folder)["command"]:
        case "tracks":
            return load_tracks(folder)
        case "routes":
            return pilotage.RouteResults.load(folder)
        case "forecast":
            return pilotage.ForecastResults.load(folder)
        case "cues":
            return pilotage.CueResults.load(folder)
    raise InputError(f"{folder} holds no results of its own: choose a folder inside it")


def rebuild_report(folder: str | Path, *, config: Config = None, **options: Any) -> Path:
    """Draw a folder's report and figures again, without fitting.

    It needs neither the input files nor the underlay of the run.

    Parameters
    ----------
    folder : the ``out`` of a finished run.
    config : a TOML file of settings, or a `Settings`.
    **options : ``underlay`` and ``case_study``, the only settings that can change.

    Returns
    -------
    pathlib.Path
        The path of report.html.
    """
    folder, given = settled(folder), resolve(config, **options)
    command, own = read_run(folder)["command"], set(DrawingSettings.model_fields)
    if fixed := sorted({name for name, value in options.items() if value is not None} - own):
        raise InputError(f"a report cannot change the setting {fixed[0]}: run {command} again")
    changes = {name: getattr(given, name) for name in given.model_fields_set & own}
    with Folder(folder) as opened:
        run = read_run(folder)  # another run may have landed while this waited for the lock
        settings = resolve(**run["settings"] | changes)
        results = [_changed(Path(folder, part), changes) for part in run.get("parts", ["."])]
        if "underlay" not in changes and (opened.path / "tables/underlay.parquet").exists():
            underlay = load_table(folder, "underlay")
        else:
            underlay = save_underlay(opened, settings, results)
        files = exports(results) | draw_report(settings, results, underlay, run.get("note", ""))
        for name, data in files.items():
            opened.write_bytes(name, data)
    return Path(folder, "report.html")


def _changed(folder: Path, changes: dict[str, Any]) -> Any:
    """Saved results, under other settings of the report."""
    found = load_results(folder)
    if isinstance(found, Tracks):
        return found
    if found.command == "routes":
        check_report(found.tracks, resolve(**changes))
    return dataclasses.replace(found, settings=resolve(found.settings, **changes))
