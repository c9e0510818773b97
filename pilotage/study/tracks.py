"""Journeys in a folder of results."""

from pathlib import Path
from typing import Any

from pilotage.data.io.files import RESULT_FILES
from pilotage.data.tracks import Tracks, read_tracks
from pilotage.errors import InputError
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.base import as_path
from pilotage.settings.tracks import TrackSettings
from pilotage.study.folder import Folder, load_table, read_run
from pilotage.study.reporting import check_report, write_report

_TABLES = ("journeys", "fixes", "sites", "problems", "inputs", "origins")
_FOR_PEOPLE = ("journeys", "sites", "problems")


def check_tracks(
    inputs: Any, *, out: str | Path | None = None, config: Config = None, **options: Any
) -> Tracks:
    """Do what `read_tracks` does, and write what was understood, with a report.

    Parameters
    ----------
    inputs, config, **options
        As for `read_tracks`.
    out : path, optional
        The folder for journeys.csv, sites.csv, problems.csv and report.html. Without it,
        nothing is written.

    Returns
    -------
    Tracks
        Every journey that was found, usable or excluded, with its fixes and its site.
    """
    tracks, settings = as_tracks(inputs, resolve(config, **options), out)
    if out is not None:
        with Folder(out) as folder:
            write_tracks(folder, tracks)
            write_report(folder, settings, tracks)
            folder.write_run("tracks", settings, input_hashes(tracks))
    return tracks


def as_tracks(inputs: Any, settings: Settings, out: str | Path | None) -> tuple[Tracks, Settings]:
    """The inputs as journeys, unless they already are, and settings that say how they were read."""
    tracks = inputs if isinstance(inputs, Tracks) else read_tracks(inputs, config=settings)
    read, given = _reading(tracks.settings), _reading(settings)
    if other := [name for name, value in given.items() if read.get(name) != value]:
        raise InputError(
            f"{other[0]} says how files are read, but these Tracks have been read without that "
            "value; give it to read_tracks, or pass the files in place of the Tracks"
        )
    if out is not None:
        _check_out(tracks, as_path(out, "out"))
    check_report(tracks, settings)
    return tracks, resolve(settings, **read)


def _reading(settings: Settings) -> dict[str, Any]:
    """The settings of the reader that are not at their defaults."""
    return settings.model_dump(include=set(TrackSettings.model_fields), exclude_defaults=True)


def _check_out(tracks: Tracks, out: Path) -> None:
    """A later run would take such a file for a result, and pass it over."""
    for source in map(Path, tracks.journeys["source"].unique()):
        if source.name in RESULT_FILES and source.resolve().parent == out.resolve():
            raise InputError(f"{source} has the name of a result; choose another folder for out")


def input_hashes(tracks: Tracks) -> dict[str, str]:
    """The SHA-256 of each input, for run.json."""
    return dict(zip(tracks.inputs["file"], tracks.inputs["sha256"], strict=True))


def write_tracks(folder: Folder, tracks: Tracks) -> None:
    """Write journeys.csv, sites.csv, problems.csv and all that `load_tracks` needs."""
    for name in _TABLES:
        folder.write_table(name, getattr(tracks, name), csv=name in _FOR_PEOPLE)


def load_tracks(folder: str | Path) -> Tracks:
    """The journeys that a run saved."""
    # Folders of format 1 may have no table of origins.
    saved = [
        n for n in _TABLES if n != "origins" or Path(folder, "tables/origins.parquet").exists()
    ]
    settings = resolve(**_reading(resolve(**read_run(folder)["settings"])))
    return Tracks(**{name: load_table(folder, name) for name in saved}, settings=settings)
