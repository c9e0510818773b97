"""Route gain for the costly controls, which need it thousands of times and need no draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.analyses.outcome import Outcome
from pilotage.paths.flights import Flights
from pilotage.paths.loops import as_fitted
from pilotage.settings import Settings


@dataclass(frozen=True)
class Refit:
    """One animal's share of a costly control: ``function(*data, settings)`` gives `as_outcome`."""

    site: str
    animal: str
    label: str
    function: Callable[..., Outcome]
    data: tuple[Any, ...]


def as_outcome(**tables: pd.DataFrame) -> Outcome:
    """Tables of numbers in the form in which they are stored."""
    return Outcome(results={name: xr.Dataset.from_dataframe(rows) for name, rows in tables.items()})


def route_gain(window: Flights, settings: Settings) -> tuple[float, bool]:
    """The bits of the last of three cleaned flights, and whether both integrals passed."""
    from pilotage.analyses.route import integrate_route  # a quick control need not wait for PyMC

    flights = as_fitted(window, settings, known=2)
    together, apart = (integrate_route(flights, settings, route) for route in (None, [0, 0, 1]))
    bits = (together.log_evidence - apart.log_evidence) / math.log(2)
    return bits, together.precise and apart.precise
