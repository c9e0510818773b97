"""The tables of a cue experiment."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pilotage.settings import Settings

CLEAR = 0.95
"""The probability from which a claim counts as established."""
PRIOR, EVERY_LAYOUT = "prior", "all layouts"
"""In the predictive checks: the prior as a model, and the layouts together as a test."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CueTables:
    """The tables, draws and facts of `CueResults`, which describes them."""

    comparison: pd.DataFrame
    parameters: pd.DataFrame
    weights: pd.DataFrame
    cues: pd.DataFrame
    tests: pd.DataFrame
    places: pd.DataFrame
    predictions: pd.DataFrame
    checks: pd.DataFrame
    majority: pd.DataFrame
    sensitivity: pd.DataFrame
    groups: pd.DataFrame
    differences: pd.DataFrame
    animals: pd.DataFrame
    diagnostics: pd.DataFrame
    trees: dict[str, xr.DataTree]
    settings: Settings
    about: dict[str, Any]

    @property
    def reconstruction(self) -> bool:
        """Whether the choices are the built-in squirrel table, which nobody observed."""
        return bool(self.about["reconstruction"])

    def of_full_model(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of a table that belong to the model with every cue."""
        return table[table["model"] == self.about["full_model"]]


def weight_draws(results: CueTables) -> np.ndarray:
    """The full model's draws (draw, cue)."""
    draws = results.trees[results.about["full_model"]]["posterior"]["weight"].to_numpy()
    return draws.reshape(-1, draws.shape[-1])


TABLES = tuple(field.name for field in fields(CueTables) if field.type is pd.DataFrame)
