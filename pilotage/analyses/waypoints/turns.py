"""Waypoints as the places where the mean of an animal's aligned flights turns."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from pilotage.analyses.route import fit_name
from pilotage.analyses.waypoints.straight_legs import Legs, Turn, unroll
from pilotage.inference.evidence import integrate
from pilotage.inference.seeds import stream
from pilotage.inference.target import target
from pilotage.models.pinned_route import build_offset_model, offset_data
from pilotage.paths.alignment import Aligned, align
from pilotage.paths.flights import Flights
from pilotage.paths.frame import RESOLUTION, is_terminal, to_plane
from pilotage.paths.loops import direct_paths
from pilotage.paths.resampling import distance_along, resample
from pilotage.paths.vectors import heading, norm, rotate
from pilotage.settings import Settings

RESAMPLES = 40
"""Bootstrap samples of the flights behind a waypoint's stability."""
_CORNER_CUT = 0.1  # a rounded bend passes this far inside its corner, per radian and unit of extent


class Turns(NamedTuple):
    """The turns of a route, with positions in metres on the site's plane.

    Attributes
    ----------
    table : a row a turn: kept, x, y, terminal, log_bf, stability, uncertainty_m, extent_m and
        turn_degrees.
    passes : (flight, turn, 2) where each flight passes each turn.
    route : (point, 2) the mean path on which the turns lie, clear of the start and goal.
    precise : whether the integral over the flights' deviations was precise.
    """

    table: pd.DataFrame
    passes: np.ndarray
    route: np.ndarray
    precise: bool


def find_turns(
    flights: Flights, settings: Settings, more: int = 0, stability: bool = False
) -> Turns:
    """The turns of cleaned flights, then ``more`` that were rejected.

    Stability, which takes most of the time, is zero unless asked for.
    """
    rng = stream(settings.seed, fit_name(flights, "turns of releases"))
    paths = direct_paths(flights)
    aligned = align(paths)
    data = offset_data(_offsets(aligned), flights.length, settings.route_priors)
    posterior = target(build_offset_model, data)
    integral = integrate(posterior, rng, settings)
    draws = posterior.constrain(integral.resample(rng, RESAMPLES))
    deviations = np.column_stack([draws[k] for k in ("flight_scale", "flight_length", "noise")])

    kept, rejected = _legs(aligned, np.exp(np.log(deviations).mean(axis=0))).search(more)
    turns = kept + rejected
    _, s_sd, extent, angle, log_bf = np.array(turns).reshape(-1, len(Turn._fields)).T
    passes, places = _passes(aligned, turns)
    recurs = np.zeros((RESAMPLES, len(turns)), bool)
    for row, deviation in zip(recurs, deviations if stability and kept else [], strict=False):
        again = align([paths[i] for i in rng.integers(len(paths), size=len(paths))])
        found = _legs(again, deviation).search()[0]
        near = cdist(places, _passes(again, found)[1]) < RESOLUTION
        row[:] = (near & (np.outer(angle, [turn.angle for turn in found]) > 0)).any(axis=1)

    scatter = aligned.weights @ norm(passes - places) ** 2 / (len(paths) - 1)
    cut = _CORNER_CUT * angle * extent
    x, y = to_plane(flights, places).T
    table = {
        "kept": np.arange(len(turns)) < len(kept),
        "x": x,
        "y": y,
        "terminal": is_terminal(places),
        "log_bf": log_bf,
        "stability": recurs.mean(axis=0),
        "uncertainty_m": flights.length * np.sqrt(s_sd**2 + scatter + cut**2),
        "extent_m": flights.length * extent,
        "turn_degrees": np.degrees(angle),
    }
    route = to_plane(flights, aligned.mean)
    return Turns(pd.DataFrame(table), to_plane(flights, passes), route, integral.precise)


def _offsets(aligned: Aligned) -> np.ndarray:
    """Each flight as the unrolled mean path plus its own offset to the left of that path.

    The weights are precisions, so a stray's offset is scaled down to that of an ordinary flight.
    """
    ahead = heading(np.gradient(aligned.mean, axis=0))
    left = rotate(aligned.matched - aligned.mean, -ahead)[..., 1]
    return unroll(aligned.mean) + left * np.sqrt(aligned.weights / aligned.weights.max())[:, None]


def _legs(aligned: Aligned, deviation: np.ndarray) -> Legs:
    """The model of the mean path, given the scale, length and noise of an ordinary deviation."""
    (scale, length, noise), shrink = deviation, np.sqrt(aligned.weights.max())
    return Legs(aligned.mean, (scale * shrink, length, noise * shrink))


def _passes(aligned: Aligned, turns: list[Turn]) -> tuple[np.ndarray, np.ndarray]:
    """Where each flight passes each turn (flight, turn, 2), and where their mean does (turn, 2)."""
    at, s = np.array([turn.s for turn in turns]), distance_along(aligned.mean)
    passes = np.array([resample(own, at, s) for own in aligned.matched])
    return passes, resample(aligned.mean, at, s)
