"""From results to report.html, figures/ and routes.geojson.

Matplotlib is slow to load, so it is imported only once there is something to draw.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import pandas as pd

from pilotage.data.tracks import Tracks
from pilotage.report.maps.underlay import read_underlay
from pilotage.report.results import find_animal
from pilotage.settings import Settings
from pilotage.settings.run import RunSettings
from pilotage.study.cache import keep, key_of, reuse
from pilotage.study.folder import Folder

if TYPE_CHECKING:
    from pilotage.study.results import Results


def check_report(tracks: Tracks, settings: Settings) -> None:
    """Refuse, before any fitting, an underlay or a case study that could not be drawn."""
    read_underlay(settings.underlay, tracks.planar)
    if settings.case_study is not None:
        find_animal(tracks, settings.case_study)


def write_report(
    folder: Folder, settings: Settings, *results: Tracks | Results, note: str = ""
) -> None:
    """Write one report with a chapter for each of the results, its figures, and routes.geojson.

    A report that the folder already holds of the very same results is kept.

    Parameters
    ----------
    folder : an open `Folder`.
    settings : say whether there is a report and what lies under its maps, and how `Tracks`
        were read.
    note : a sentence or two to stand above everything else.
    """
    underlay = save_underlay(folder, settings, results)
    for name, data in exports(results).items():
        folder.write_bytes(name, data)
    if settings.report:
        chosen = settings.model_dump(exclude=set(RunSettings.model_fields))
        shown = [_shown(own) for own in results]
        key = key_of(version("matplotlib"), chosen, shown, underlay, note)
        if not reuse(folder, "report", key):
            keep(folder, "report", key, draw_report(settings, results, underlay, note))


def save_underlay(
    folder: Folder, settings: Settings, results: Sequence[Tracks | Results]
) -> pd.DataFrame:
    """The underlay of the settings, of which the folder keeps a copy."""
    mapped = [
        tracks for own in results if isinstance(tracks := getattr(own, "tracks", own), Tracks)
    ]
    path = (settings.underlay or settings.features) if mapped else None
    underlay = read_underlay(path, any(tracks.planar for tracks in mapped))
    if path:
        folder.write_table("underlay", underlay, csv=False)
    return underlay


def exports(results: Sequence[Tracks | Results]) -> dict[str, bytes]:
    """The files that are written with or without a report, by name."""
    fitted = (own for own in results if not isinstance(own, Tracks))
    return {name: data for own in fitted for name, data in own._exports().items()}


def draw_report(
    settings: Settings, results: Sequence[Tracks | Results], underlay: pd.DataFrame, note: str
) -> dict[str, bytes]:
    """The contents of report.html and of each file under figures/, by name."""
    from pilotage.report.page import render
    from pilotage.report.tracks.chapter import track_chapter

    chapters = [
        track_chapter(own, settings, underlay)
        if isinstance(own, Tracks)
        else own._chapter(underlay)
        for own in results
    ]
    return render(chapters, note)


def _shown(results: Tracks | Results) -> list[Any]:
    """The tables that a report shows. The diagnostics stand for the draws."""
    names = (field.name for field in fields(results))
    return [getattr(results, name) for name in names if name not in ("settings", "folder", "trees")]
