"""The marks that printed maps are made of. Positions are metres on a plane."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from pilotage.data.tracks import Tracks
from pilotage.report.maps.underlay import visible
from pilotage.report.prose import metres
from pilotage.report.style import DASHED, INK, PALE, RED, RELEASES, Look, literal, whole

HALO = [patheffects.withStroke(linewidth=2, foreground="white")]
START: Look = {"marker": "^", "ms": 6, "mfc": INK, "mec": "white", "mew": 0.6, "ls": ""}
GOAL: Look = START | {"marker": "s", "ms": 5.5}
WAYPOINT: Look = START | {"marker": "o", "ms": 5.5, "mfc": RED}
TERMINAL: Look = WAYPOINT | {"ms": 8, "mfc": "none", "mec": RED, "mew": 0.9}


def lines(ax: Axes, paths: Sequence[np.ndarray], **style: Any) -> None:
    """Many paths (point, 2) as one artist."""
    drawn = LineCollection(paths, capstyle="round", joinstyle="round", **style)
    ax.add_collection(drawn, autolim=False)


def areas(ax: Axes, outlines: Iterable[np.ndarray], **style: Any) -> None:
    """The outlines of `outlines.rings`, filled."""
    path = Path.make_compound_path(*(Path(ring, closed=True) for ring in outlines))
    patch = PathPatch(path, **{"lw": 0, "zorder": 1} | style)
    ax.add_artist(patch)


def waypoints(ax: Axes, xy: np.ndarray, terminal: np.ndarray, **style: Any) -> None:
    """Waypoints as discs, and those at the start or goal as rings."""
    ax.plot(*xy[terminal].T, **TERMINAL | style, zorder=5)
    ax.plot(*xy[~terminal].T, **WAYPOINT | style, zorder=6)


def site_ends(ax: Axes, ends: np.ndarray, name: str | None = None) -> None:
    """The beeline between a triangle and a square, with the site's name beyond its start."""
    start, goal = ends
    ax.plot(*ends.T, **DASHED, zorder=3)
    ax.plot(*start, **START, zorder=7)
    ax.plot(*goal, **GOAL, zorder=7)
    if name is not None:
        above = start[1] >= goal[1]
        place: Look = {
            "textcoords": "offset points",
            "ha": "center",
            "va": "bottom" if above else "top",
        }
        text = ax.annotate(literal(name, 16), tuple(start), (0, 5 if above else -5), **place)
        text.set(path_effects=HALO, zorder=8, fontweight="bold", in_layout=False)


def bounds(points: np.ndarray, shape: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box round some points (point, 2), whose height over width is ``shape``.

    Without a shape, the box is merely neither very wide nor very tall.
    """
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    size = high - low + 0.14 * max(high - low)
    size = np.maximum(size, [0.9 * size[1], 0.6 * size[0]]) * [1, 1.06]
    if shape:
        size = np.maximum(size, [size[1] / shape, size[0] * shape])
    middle = (low + high) / 2 - [0, 0.025 * size[1]]  # room for the scale bar
    return middle - size / 2, middle + size / 2


def shape_of(box: tuple[np.ndarray, np.ndarray]) -> float:
    """A box's height over its width."""
    width, height = box[1] - box[0]
    return float(height / width)


def frame(ax: Axes, box: tuple[np.ndarray, np.ndarray], north: bool) -> None:
    """Make axes a map of a box: equal scales, a scale bar, and an arrow if north is known."""
    (left, bottom), (right, top) = box
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=PALE)
    taken = _ink(ax)
    corners = [(0.04, 0.04), (0.71, 0.04), (0.04, 0.9), (0.71, 0.9)]
    crowd = [
        np.sum((np.abs(taken - [x + 0.125, y + 0.03]) < [0.16, 0.07]).all(1)) for x, y in corners
    ]
    x, y = corners[int(np.argmin(crowd))]
    length = round_length((right - left) / 4)
    x += (x > 0.5) * (0.25 - length / (right - left))
    scale_bar(ax, np.array([left + x * (right - left), bottom + y * (top - bottom)]), length)
    if north:
        side = 0.05 if x > 0.5 and y > 0.5 else 0.95
        arrow = {"arrowstyle": "-|>,head_length=0.35,head_width=0.18", "lw": 0.7, "color": INK}
        place: Look = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
        note = ax.annotate("N", (side, 0.975), (0, -20), arrowprops=arrow, size=7, **place)
        note.set_in_layout(False)


def _ink(ax: Axes) -> np.ndarray:
    """Where marks lie, as shares of the axes."""
    drawn = [path.vertices for many in ax.collections for path in many.get_paths()]
    points = np.vstack([np.empty((0, 2)), *drawn, *(line.get_xydata() for line in ax.lines)])
    return ax.transLimits.transform(points)


def round_length(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most so much."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)


def scale_bar(ax: Axes, left: np.ndarray, length: float) -> None:
    """A bar of so many metres, labelled above."""
    x, y = left
    ax.plot([x, x + length], [y, y], color=INK, lw=1.5, solid_capstyle="butt", zorder=9)
    place: Look = {"textcoords": "offset points", "ha": "center", "va": "bottom"}
    text = ax.annotate(metres(length), (x + length / 2, y), (0, 2), size=7, zorder=9, **place)
    text.set(path_effects=HALO, in_layout=False)


def release_colours(releases: Sequence[int]) -> ScalarMappable:
    """Colours from light for the first of these releases to dark for the last."""
    first, last = min(releases), max(releases)
    steps = RELEASES.resampled(min(last - first + 1, 256))
    return ScalarMappable(Normalize(first - 0.5, last + 0.5), steps)


def release_key(ax: Axes, colours: ScalarMappable) -> None:
    """A bar of `release_colours` beside a map."""
    ticks = whole(6)
    bar = ax.figure.colorbar(colours, ax=ax, label="Release", ticks=ticks, shrink=0.6, pad=0.02)
    bar.outline.set_visible(False)


def underlay(ax: Axes, features: pd.DataFrame, tracks: Tracks, site: str) -> None:
    """The user's GeoJSON in grey, under a map that is already framed on a site's plane."""
    found = visible(features, tracks, site, np.array([ax.get_xlim(), ax.get_ylim()]).T, 50_000)
    points, paths, fields = (
        [xy for _, kind, own in found if kind == n for xy in own] for n in range(3)
    )
    if fields:
        areas(ax, fields, fc="#e8e8e4", zorder=0)
    if paths:
        lines(ax, paths, color="#b4b0a4", lw=0.5, zorder=0.5)
    if points:
        ax.plot(*np.vstack(points).T, "+", color="#888888", mew=0.6, zorder=0.5)
