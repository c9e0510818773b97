"""How much likelier some flights are with a shared route than with none."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from pilotage.analyses.route import fit_name, integrate_route
from pilotage.data.flights import Flights
from pilotage.inference.evidence import integrate
from pilotage.inference.seeds import stream
from pilotage.inference.target import target
from pilotage.models.alignment import direct_paths, respace
from pilotage.models.offsets import build_offset_model, offset_data
from pilotage.settings import Settings

_POINTS = 16  # finer steps would weigh the texture of flights above their shape


class RouteBits(NamedTuple):
    """A log2 Bayes factor, its Monte Carlo error, and whether the integrals passed their checks."""

    bits: float
    mcse: float
    reliable: bool


def route_bits(flights: Flights, settings: Settings) -> RouteBits:
    """The evidence that cleaned flights share a departure from the straight line.

    Only the shape counts. Loops and the manoeuvres at both ends are cut out, and what is left of
    each flight is measured sideways from the line between its own ends, against distance flown.
    """
    paths = np.array([respace(path, _POINTS) for path in direct_paths(flights)])
    paths -= paths[:, :1]
    offsets = (paths * np.exp(-1j * np.angle(paths[:, -1:]))).imag
    rng = stream(settings.seed, fit_name(flights, "offsets of releases"))
    data = (offset_data(offsets, flights.length, settings.route_priors, s) for s in (True, False))
    shared, apart = (integrate(target(build_offset_model, arrays), rng) for arrays in data)
    nats, mcse = shared.log_evidence - apart.log_evidence, np.hypot(shared.mcse, apart.mcse)
    return RouteBits(nats / np.log(2), mcse / np.log(2), shared.reliable and apart.reliable)


def published_route_bits(flights: Flights, fit: xr.DataTree, settings: Settings) -> RouteBits:
    """One route against one for each flight, in the paper's model of these resampled flights."""
    apart = integrate_route(flights, settings, range(len(flights)))
    nats = fit.attrs["log_evidence"] - apart.log_evidence
    mcse = np.hypot(fit.attrs["log_evidence_mcse"], apart.mcse)
    reliable = bool(fit.attrs["converged"]) and apart.reliable
    return RouteBits(nats / np.log(2), mcse / np.log(2), reliable)
