"""The tables that a report is written from, and ways to pick animals out of them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import pandas as pd

from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.report.controls.record import Control
from pilotage.report.prose import listing
from pilotage.settings import Settings

type Key = tuple[str, str]
"""A site and an animal."""
type LoadFits = Callable[..., dict[str, Any]]
"""The method ``fits`` of some results, which reads their draws from the folder."""


@dataclass(frozen=True, eq=False, repr=False)
class RouteTables:
    """The tables of `RouteResults`, which describes them."""

    tracks: Tracks
    learning: pd.DataFrame
    summary: pd.DataFrame
    routes: pd.DataFrame
    waypoints: pd.DataFrame
    trace: pd.DataFrame
    bands: pd.DataFrame
    controls: dict[str, Control] = field(default_factory=dict)
    _: KW_ONLY
    diagnostics: pd.DataFrame
    failures: pd.DataFrame
    settings: Settings


@dataclass(frozen=True, eq=False, repr=False)
class ForecastTables:
    """The tables of `ForecastResults`, which describes them."""

    tracks: Tracks
    forecast: pd.DataFrame
    scores: pd.DataFrame
    skipped: pd.DataFrame
    parameters: pd.DataFrame
    _: KW_ONLY
    diagnostics: pd.DataFrame
    failures: pd.DataFrame
    settings: Settings


def by_animal(table: pd.DataFrame) -> dict[Key, pd.DataFrame]:
    """A table's rows for each site and animal."""
    groups = table.groupby(["site", "animal"], sort=False)
    return {(str(site), str(animal)): rows for (site, animal), rows in groups}


def rows_of(table: pd.DataFrame, key: Key) -> pd.DataFrame:
    """A table's rows for one site and animal."""
    return table[(table["site"] == key[0]) & (table["animal"] == key[1])]


def label(tracks: Tracks, key: Key) -> str:
    """An animal's name, with its site if the study has several."""
    return key[1] if len(tracks.sites) == 1 else f"{key[1]} at {key[0]}"


def labels(tracks: Tracks, table: pd.DataFrame) -> str:
    """The animals in a table, as a phrase."""
    return listing(label(tracks, key) for key in keys(table))


def ranked(results: RouteTables) -> pd.DataFrame:
    """The animals that were judged, from the strongest route to the weakest."""
    judged = results.routes.dropna(subset="route_bits")
    return judged.sort_values("route_bits", ascending=False, kind="stable")


def spread[T](items: list[T], most: int) -> list[T]:
    """At most so many items, evenly spaced from the first to the last."""
    if len(items) <= most:
        return items
    return [items[round(i * (len(items) - 1) / max(most - 1, 1))] for i in range(most)]


def keys(table: pd.DataFrame) -> list[Key]:
    """The sites and animals in a table, in its order."""
    return list(dict.fromkeys(zip(table["site"], table["animal"], strict=True)))


def find_animal(tracks: Tracks, name: str, site: str | None = None) -> Key:
    """The site and animal that ANIMAL or SITE/ANIMAL stands for."""
    usable = keys(tracks.journeys[tracks.journeys["status"] == "ok"])
    key = next((key for key in usable if "/".join(key) == name), None)
    if key is None:
        flights = tracks.flights(name, site)
        key = flights.site, flights.animal
    return key


def case_study(results: RouteTables, animal: str | None = None, site: str | None = None) -> Key:
    """The animal that was asked for, or else the one with the strongest route."""
    judged = [key for key in keys(ranked(results)) if site in (None, key[0])]
    wanted = results.settings.case_study if animal is None and site is None else animal
    if wanted is not None and (key := find_animal(results.tracks, wanted, site)) in judged:
        return key
    if animal is not None or not judged:
        who = (animal or "any animal") + f" at {site}" * (site is not None)
        raise InputError(f"no route was judged for {who}, so none can be drawn")
    return judged[0]
