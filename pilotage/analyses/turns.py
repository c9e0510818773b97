"""Waypoints as the places where the mean of an animal's aligned flights turns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pilotage.analyses.route import fit_name
from pilotage.data.flights import Flights
from pilotage.inference.evidence import integrate
from pilotage.inference.seeds import stream
from pilotage.inference.target import target
from pilotage.models.alignment import (
    align,
    direct_paths,
    distance_along,
    to_frame,
    to_plane,
    without_loops,
)
from pilotage.models.legs import RESOLUTION, Legs, Turn, is_terminal, unroll
from pilotage.models.offsets import build_offset_model, offset_data
from pilotage.settings import Settings

RESAMPLES = 40
"""Bootstrap samples of the flights behind a waypoint's stability."""


class _Mean(NamedTuple):
    """Aligned flights (flight, point), their weights and their mean path (point,)."""

    matched: np.ndarray
    weights: np.ndarray
    path: np.ndarray

    @classmethod
    def of(cls, paths: list[np.ndarray]) -> "_Mean":
        matched, weights = align(paths)
        return cls(matched, weights, weights @ matched)

    def offsets(self) -> np.ndarray:
        """Each flight as the unrolled mean path plus its own offset to the left of that path."""
        heading = np.angle(np.gradient(self.path))
        return unroll(self.path) + ((self.matched - self.path) * np.exp(-1j * heading)).imag

    def legs(self, deviation: np.ndarray) -> Legs:
        """The model of this path, if one flight's deviation has this scale, length and noise."""
        shrink = np.linalg.norm(self.weights)
        return Legs(self.path, (deviation[0] * shrink, deviation[1], deviation[2] * shrink))

    def passes(self, turns: list[Turn]) -> np.ndarray:
        """Where each flight passes each turn, shape (flight, turn)."""
        s = distance_along(self.path)
        return np.array([np.interp([turn.s for turn in turns], s, own) for own in self.matched])


def indexed(flights: Flights, settings: Settings) -> Flights:
    """Cleaned flights on the index along which their route and its waypoints are reported.

    Loops would push flights out of step, and the route fitted to them would cut every corner.
    They stay only for those who ask for the time index or for every fix.
    """
    if settings.index == "distance" and settings.points != "all":
        return without_loops(flights)
    return flights.resample("all", settings.index)


def find_turns(
    flights: Flights, settings: Settings, more: int, resample: bool
) -> tuple[pd.DataFrame, bool]:
    """The turns of cleaned flights, then ``more`` that were rejected; and if the fit is reliable.

    Each row has kept, t (the index at which a typical flight passes), x, y, terminal,
    log_bf, uncertainty_m, extent_m, turn_degrees and, if ``resample``, stability.
    """
    rng = stream(settings.seed, fit_name(flights, "turns of releases"))
    paths = direct_paths(flights)
    mean = _Mean.of(paths)
    data = offset_data(mean.offsets(), flights.length, settings.route_priors)
    posterior = target(build_offset_model, data)
    integral = integrate(posterior, rng)
    draws = posterior.constrain(integral.resample(rng, RESAMPLES))
    deviations = np.column_stack([draws[k] for k in ("flight_scale", "flight_length", "noise")])

    kept, rejected = mean.legs(np.exp(np.log(deviations).mean(axis=0))).search(more)
    turns = kept + rejected
    _, s_sd, extent, angle, log_bf = np.array(turns).reshape(-1, len(Turn._fields)).T
    passes = mean.passes(turns)
    places = mean.weights @ passes
    recurs = np.zeros((RESAMPLES, len(turns)), bool)
    for row, deviation in zip(recurs, deviations if resample and kept else [], strict=False):
        again = _Mean.of([paths[i] for i in rng.integers(len(paths), size=len(paths))])
        found = again.legs(deviation).search()[0]
        near = np.abs(again.weights @ again.passes(found) - places[:, None]) < RESOLUTION
        row[:] = (near & (np.outer(angle, [turn.angle for turn in found]) > 0)).any(axis=1)

    scatter = mean.weights @ np.abs(passes - places) ** 2 / (len(paths) - 1)
    cut = 0.1 * angle * extent  # a rounded bend passes this far inside the corner of its legs
    x, y = to_plane(flights, places).T
    table = {
        "kept": np.arange(len(turns)) < len(kept),
        "t": _index_at(indexed(flights, settings), passes),
        "x": x,
        "y": y,
        "terminal": is_terminal(places),
        "log_bf": log_bf,
        "stability": recurs.mean(axis=0),
        "uncertainty_m": flights.length * np.sqrt(s_sd**2 + scatter + cut**2),
        "extent_m": flights.length * extent,
        "turn_degrees": np.degrees(angle),
    }
    return pd.DataFrame(table), integral.reliable


def _index_at(flights: Flights, passes: np.ndarray) -> np.ndarray:
    """The median over flights of the index of the fix nearest to each of their passes."""
    nearest = [
        t[np.abs(to_frame(flights, xy)[:, None] - own).argmin(axis=0)]
        for t, xy, own in zip(flights.t, flights.xy, passes, strict=True)
    ]
    return np.median(nearest, axis=0)
