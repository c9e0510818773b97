"""The tables of a cue experiment."""

from dataclasses import dataclass, fields
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.settings import Settings

CLEAR = 0.95
"""The probability from which a claim counts as established."""
PRIOR, EVERY_LAYOUT = "prior", "all layouts"
"""In the predictive checks: the prior as a model, and the layouts together as a test."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CueTables:
    """Each table is also the CSV file of the same name, and is empty where it does not apply.

    Weights are in log odds, and ``lower`` and ``upper`` bound a central 95% interval.

    Attributes
    ----------
    comparison : a row for each nested model and each class of rival rules.
    parameters : a row for each parameter of a model, in the paper's terms.
    weights : the same estimates as weights, with their spread among animals.
    cues : the probability that each cue is used.
    tests : the likelihood-ratio test of each model against each that is nested in it.
    places : a row for each place of each layout that had trials.
    predictions : observed and predicted shares of choices, for each model and for the prior.
    checks : predictive p-values, for each model and layout.
    majority : the probability of each majority inequality, and that a majority place wins.
    sensitivity : each conclusion under narrower and wider priors.
    groups, differences : with ``by``, each group's weights and the differences between them.
    animals : each named animal's weights.
    diagnostics : a row a NUTS fit.
    trees : the draws for ArviZ, by their names in `diagnostics`.
    settings : the settings of the run.
    about : facts about the data and the run, such as ``trials`` and ``full_model``.
    """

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


TABLES = tuple(field.name for field in fields(CueTables) if field.type is pd.DataFrame)
