"""How much likelier some flights are with a shared route than with none."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import stats

from pilotage.analyses.route import fit_name, integrate_route
from pilotage.inference.evidence import integrate
from pilotage.inference.seeds import stream
from pilotage.inference.target import target
from pilotage.models.pinned_route import build_offset_model, offset_data
from pilotage.paths.flights import Flights
from pilotage.paths.loops import direct_paths
from pilotage.paths.resampling import resample
from pilotage.paths.vectors import heading, rotate
from pilotage.settings import Settings

_POINTS = 16  # finer steps would weigh the texture of flights above their shape
_STRAY_ODDS = 0.05  # that one flight went another way
_STRAY_AMONG = 5  # the fewest flights of which one may be set aside
_SAME_SHAPE = 0.95  # the least absolute cosine between offsets that differ only in size or side
_BOW_LEVEL = 0.01  # of the test that flights of one bow keep to one side


class RouteBits(NamedTuple):
    """A log2 Bayes factor, its Monte Carlo error, and whether the integrals were precise."""

    bits: float
    mcse: float
    precise: bool


def route_bits(flights: Flights, settings: Settings) -> RouteBits:
    """The evidence that cleaned flights share a departure from the straight line.

    Only the shape counts. Loops and the manoeuvres at both ends are cut out, and what is left of
    each flight is measured sideways from the line between its own ends, against distance flown.

    One flight may have gone another way. The others' evidence then counts instead, if it is the
    greater after paying the prior odds against just that flight's straying.
    """
    paths = np.array([resample(path, _POINTS) for path in direct_paths(flights)])
    paths -= paths[:, :1]
    offsets = rotate(paths, -heading(paths[:, -1:]))[..., 1]
    rng = stream(settings.seed, fit_name(flights, "offsets of releases"))

    def evidence(some: np.ndarray, odds: float) -> RouteBits:
        data = (offset_data(some, flights.length, settings.route_priors, s) for s in (True, False))
        targets = (target(build_offset_model, arrays) for arrays in data)
        shared, apart = (integrate(posterior, rng, settings) for posterior in targets)
        nats = shared.log_evidence - apart.log_evidence + np.log(odds)
        bits, mcse = nats / np.log(2), np.hypot(shared.mcse, apart.mcse) / np.log(2)
        return RouteBits(min(bits, _bow_limit(some)), mcse, shared.precise and apart.precise)

    everyone, others = evidence(offsets, 1), _without_stray(offsets)
    if others is None:
        return everyone
    return max(everyone, evidence(others, _STRAY_ODDS / len(offsets)))


def _bow_limit(offsets: np.ndarray) -> float:
    """The most bits for offsets (flight, point) that a compass error could have given.

    Such an error bows each flight by its own amount, and five fall to one side once in 16 times.
    So where all have the shape of one bow, their sizes must pass a t test. If they fail, the
    limit is the largest Bayes factor that its p allows, 1 / (-e p ln p).
    """
    sizes, strengths, shapes = np.linalg.svd(offsets, full_matrices=False)
    bow = np.sin(np.linspace(0, np.pi, offsets.shape[1]))
    alike = strengths[0] > _SAME_SHAPE * np.linalg.norm(strengths)
    if not (alike and abs(shapes[0] @ bow) > _SAME_SHAPE * np.linalg.norm(bow)):
        return np.inf
    n, size = len(offsets), sizes[:, 0]
    t = abs(size.mean()) * np.sqrt(n) / (size.std(ddof=1) + 1e-12)
    p = min(2 * stats.t.sf(t, n - 1), 1 / math.e)
    return -np.log2(-math.e * p * np.log(p)) if p > _BOW_LEVEL else np.inf


def _without_stray(offsets: np.ndarray) -> np.ndarray | None:
    """The offsets (flight, point) of all but the flight farthest from their mean, if it strayed.

    A larger, smaller or mirrored copy of the others' shape is no stray. It suggests that they are
    alike by chance, as when a compass error bows each flight by some amount.
    """
    odd = np.square(offsets - offsets.mean(axis=0)).sum(axis=1).argmax()
    others = np.delete(offsets, odd, axis=0)
    one, mean = offsets[odd], others.mean(axis=0)
    copy = abs(one @ mean) >= _SAME_SHAPE * np.linalg.norm(one) * np.linalg.norm(mean)
    return None if copy or len(offsets) < _STRAY_AMONG else others


def published_route_bits(flights: Flights, fit: xr.DataTree, settings: Settings) -> RouteBits:
    """One route against one for each flight, in the paper's model of these resampled flights."""
    apart = integrate_route(flights, settings, range(len(flights)))
    nats = fit.attrs["log_evidence"] - apart.log_evidence
    mcse = np.hypot(fit.attrs["log_evidence_mcse"], apart.mcse)
    return RouteBits(nats / np.log(2), mcse / np.log(2), apart.precise)
