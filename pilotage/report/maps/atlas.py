"""The data from which the page's script draws its map and thumbnails.

Every position lies in one list, ``paths``, and the rest refers to it by number. A path is whole
numbers of ``unit``, each as the step from the one before: x0, y0, dx1, dy1 and so on. Geographic
positions are on the Web Mercator plane, as tiles are; planar ones stay as they were given.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from pilotage.data.tracks import Tracks
from pilotage.report.maps import outlines
from pilotage.report.maps.underlay import visible
from pilotage.report.prose import metres, number, seconds
from pilotage.report.results import Key, label
from pilotage.report.style import RELEASES
from pilotage.report.tracks.wording import FATES, short_names

_RADIUS = 6_378_137.0
_BAR = 40  # steps of the bar that shows the fate of a journey's fixes
_MOST_RUNS, _MOST_TRIMMED = 12, 200_000
_MOST_REGIONS, _MOST_UNDERLAY = 20, 150_000


class Atlas:
    """Collects a study's journeys and whatever else is to be mapped."""

    def __init__(self, tracks: Tracks, underlay: pd.DataFrame) -> None:
        self._tracks, self._ends = tracks, outlines.ends(tracks)
        self._placed = {site for site, xy in self._ends.items() if np.isfinite(xy).all()}
        self._paths: list[tuple[str, np.ndarray]] = []
        self.animals: dict[Key, dict[str, Any]] = {}
        self._add_journeys()
        self._underlay = self._add_underlay(underlay)

    def path(self, site: str, xy: np.ndarray) -> int:
        """Add positions (point, 2) on a site's plane, and return their number."""
        self._paths.append((site, np.asarray(xy, float).reshape(-1, 2)))
        return len(self._paths) - 1

    def data(self) -> dict[str, Any]:
        """All that was added, ready for JSON."""
        tracks = self._tracks
        sites = {s: self.path(s, xy) for s, xy in self._ends.items() if s in self._placed}
        paths = outlines.by_site(self._project, self._paths)
        ends = np.array([paths[i] for i in sites.values()])
        beelines = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
        origin, unit = ends[0, 1], beelines[beelines > 0].min() / 5000
        whole = (np.rint((xy - origin) / unit).astype(np.int64) for xy in paths)
        return {
            "radius": None if tracks.planar else _RADIUS,
            "origin": origin.tolist(),
            "unit": unit,
            "colours": [to_hex(colour) for colour in RELEASES(np.linspace(0, 1, 24))],
            "sites": list(sites.items()),
            "animals": list(self.animals.values()),
            "underlay": self._underlay,
            "paths": [np.diff(xy, axis=0, prepend=0).ravel().tolist() for xy in whole],
        }

    def _project(self, xy: np.ndarray, site: str) -> np.ndarray:
        if self._tracks.planar:
            return xy
        longitude, latitude = self._tracks.coordinates(site, xy).values()
        centre = self._tracks.sites["goal_longitude"].dropna().iloc[0]
        east = np.radians(outlines.unwrap(longitude, centre))
        north = np.arcsinh(np.tan(np.radians(latitude.clip(-89.999, 89.999))))
        return _RADIUS * np.column_stack([east, north])

    def _add_underlay(self, underlay: pd.DataFrame) -> list[tuple[str, int, list[int]]]:
        """What lies within a few beelines of the sites."""
        found, regions = [], outlines.regions(self._tracks)[:_MOST_REGIONS]
        for sites in regions:
            ends = np.array(
                [outlines.move(self._tracks, self._ends[s], s, sites[0]) for s in sites]
            )
            reach = 2 * np.hypot(*(ends[:, 1] - ends[:, 0]).T).max()
            box = np.array([ends.min(axis=(0, 1)) - reach, ends.max(axis=(0, 1)) + reach])
            near = visible(underlay, self._tracks, sites[0], box, _MOST_UNDERLAY // len(regions))
            found += [
                (name, kind, [self.path(sites[0], xy) for xy in own]) for name, kind, own in near
            ]
        return found

    def _add_journeys(self) -> None:
        tracks = self._tracks
        kept, trimmed, bars = outlines.journey_paths(tracks), _trimmed(tracks), _bars(tracks)
        journeys = tracks.journeys.assign(source=short_names(tracks, tracks.journeys["source"]))
        for i, row in enumerate(journeys.to_dict("records")):
            site, key = row["site"], (row["site"], row["animal"])
            if key not in self.animals:
                name = label(tracks, key) if site else row["animal"] or "Not identified"
                self.animals[key] = {"site": site, "name": name, "journeys": []}
            runs = trimmed.get(i, []) if site in self._placed else []
            self.animals[key]["journeys"].append(
                {
                    "release": None if pd.isna(row["release"]) else int(row["release"]),
                    "path": self.path(site, kept[i]) if i in kept else None,
                    "trimmed": [self.path(site, xy) for xy in runs],
                    "bar": bars[i],
                    "about": _about(row),
                }
            )


def _about(journey: dict[Any, Any]) -> str:
    if journey["status"] != "ok":
        return f"{journey['source']}\nExcluded: {journey['reason']}"
    kept = f"{journey['n_fixes']:,} kept"
    took = f" in {seconds(journey['duration_s'])}" if journey["duration_s"] > 0 else ""
    dropped = [
        f"{n:,} {words}" for fate, words in FATES.items() if (n := journey[f"dropped_{fate}"])
    ]
    return (
        f"{journey['source']}\n{metres(journey['length_m'])}{took}, efficiency "
        f"{number(journey['efficiency'], 2)}\nFixes: {', '.join([kept, *dropped])}"
    )


def _trimmed(tracks: Tracks) -> dict[int, list[np.ndarray]]:
    """The longest runs of dropped fixes in each journey, thinned. A wait is a single point."""
    fixes = tracks.fixes
    shown = np.flatnonzero(fixes["x"].notna() & (fixes["fate"] != "repeated"))
    journey, fate = fixes["journey"].to_numpy()[shown], fixes["fate"].cat.codes.to_numpy()[shown]
    edges = np.flatnonzero(
        np.diff(journey, prepend=-1, append=-1) | np.diff(fate, prepend=-1, append=-1)
    )
    first, last = edges[:-1], edges[1:]
    dropped = fate[first] != fixes["fate"].cat.categories.get_loc("kept")
    runs = pd.DataFrame({"journey": journey[first], "first": first, "size": last - first})[dropped]
    runs = (
        runs.sort_values("size", ascending=False, kind="stable").groupby("journey").head(_MOST_RUNS)
    )
    beelines = tracks.journeys["site"].map(tracks.sites.set_index("site")["beeline_m"]).to_numpy()
    most = int(np.clip(_MOST_TRIMMED // max(len(runs), 1), 8, 400))
    x, y = fixes["x"].to_numpy(), fixes["y"].to_numpy()
    found = defaultdict(list)
    for row, start, size in runs.to_numpy().tolist():
        own = shown[start : start + size : size // most + 1]
        xy = np.column_stack([x[own], y[own]])
        still = np.ptp(xy, axis=0).max() < beelines[row] / 100
        found[row].append(xy.mean(axis=0) if still else xy)
    return found


def _bars(tracks: Tracks) -> list[str]:
    """A letter for each step through each journey's fixes: k where they were kept, else t."""
    edges = np.searchsorted(tracks.fixes["journey"], np.arange(len(tracks.journeys) + 1))
    steps = np.linspace(edges[:-1], edges[1:], _BAR + 1, axis=1)
    kept = np.concatenate([[0], np.cumsum((tracks.fixes["fate"] == "kept").to_numpy())])
    inside = np.diff(np.interp(steps, np.arange(len(kept)), kept))
    return list(map("".join, np.where(inside > np.diff(steps) / 2, "k", "t")))
