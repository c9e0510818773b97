"""The measures of learning, and each animal's trend in them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.controls.findings import KEYS


@dataclass(frozen=True)
class Measure:
    """A column of learning.csv. Its `direction` is the sign of its change as an animal learns."""

    column: str
    unit: str
    direction: int = 1
    logged: bool = False

    def describe(self, effect: dict[str, Any], kind: str = "rate") -> dict[str, Any]:
        """An effect as a row, in natural units: a ``rate``, a ``level`` or a ``difference``."""
        row, unit = effect | {"measure": self.column}, self.unit
        if self.logged:
            for name in {"estimate", "lower", "upper"} & set(effect):
                value = effect[name]
                row[name] = np.exp(value) if kind == "level" else 100 * np.expm1(value)
            unit = unit if kind == "level" else "%"
        return row | {"unit": f"{unit} per release".strip() if kind == "rate" else unit}


ROUTE_GAIN = Measure("route_gain_bits", "bits")
MEASURES = {
    measure.column: measure
    for measure in (
        ROUTE_GAIN,
        Measure("mig_bits", "bits"),
        Measure("nearest_neighbour_m", "m", -1, True),
        Measure("efficiency", ""),
    )
}


def slope_weights(releases: Any) -> np.ndarray:
    """The weights whose product with a series is its least-squares slope."""
    centred = np.asarray(releases, float) - np.mean(releases)
    return centred / (centred @ centred)


def trends(journeys: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """Each animal's `slope` and `mean` at each site, on the scale of analysis.

    A series far shorter than the rest is left out: its slope is so noisy that it would drown them.
    """
    known = journeys[np.isfinite(journeys[measure.column].astype(float))]
    values, releases = known[measure.column].to_numpy(float), known["release"]
    values = np.log(values) if measure.logged else values
    rows = [
        (*key, measure.column, len(own), slope_weights(x) @ values[own], values[own].mean())
        for key, own in known.groupby(KEYS).indices.items()
        if len(x := releases.to_numpy()[own]) > 1
    ]
    table = pd.DataFrame(rows, columns=[*KEYS, "measure", "n_journeys", "slope", "mean"])
    return table[table["n_journeys"] >= table["n_journeys"].median() / 2]
