"""Is there learning?

Successive scores share flights, so shuffling the scores would understate chance. Each animal gives
one slope instead, and it is the flights that are shuffled, with the scores made anew.
"""

from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.controls import record
from pilotage.analyses.controls.findings import KEYS, Findings
from pilotage.analyses.controls.measures import MEASURES, Measure, slope_weights, trends
from pilotage.analyses.controls.record import ControlResult, effects
from pilotage.analyses.controls.statistics import (
    PERMUTATIONS,
    drawn_in,
    holm,
    mean_effect,
    orders,
    permutation_p,
)
from pilotage.inference.seeds import stream
from pilotage.settings import Settings

TREND, SHUFFLED = "trend over animals", "against shuffled order"


def learning(findings: Findings, settings: Settings) -> ControlResult:
    """The mean over animals of each one's trend, for every measure of learning."""
    slopes = {m: own for m in MEASURES.values() if len(own := trends(findings.journeys, m))}
    if not slopes:
        return ControlResult("too few")
    rows = [trend(own, measure) for measure, own in slopes.items()]
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p_adjusted"] = adjusted
    shuffled = [
        {name: row[name] for name in ("measure", "estimate", "chance", "unit", "n_animals")}
        | {"comparison": SHUFFLED, "p": _shuffled_p(findings, own, measure, settings.seed)}
        for row, (measure, own) in zip(rows, slopes.items(), strict=True)
        if measure.unit != "bits"
    ]
    table, details = effects(rows + shuffled), pd.concat(slopes.values(), ignore_index=True)
    return ControlResult(_verdict(rows), table, details, findings.journeys)


def trend(slopes: pd.DataFrame, measure: Measure) -> dict[str, Any]:
    """The row for the mean of the slopes that `trends` gives."""
    effect = mean_effect(drawn_in(slopes["slope"]), slopes["animal"])
    return measure.describe(effect) | {"comparison": TREND, "chance": 0.0}


def _shuffled_p(findings: Findings, slopes: pd.DataFrame, measure: Measure, seed: int) -> float:
    journeys, total = findings.journeys.groupby(KEYS), np.zeros(PERMUTATIONS + 1)
    sites = slopes["animal"].value_counts()
    for site, animal in zip(slopes["site"], slopes["animal"], strict=True):
        own = journeys.get_group((site, animal))
        order = orders(stream(seed, "shuffled", site, animal), len(own))
        if measure.logged:
            values = np.log(findings.distances[site, animal][order[:, 1:], order[:, :-1]])
        else:
            values = own[measure.column].to_numpy(float)[order]
        total += values @ slope_weights(own["release"].iloc[-values.shape[1] :]) / sites[animal]
    return permutation_p(measure.direction * total)


def improvements(rows: list[dict[str, Any]]) -> dict[str, bool]:
    """For each measure whose trend is clear, whether it goes the way of learning."""
    return {
        row["measure"]: row["estimate"] * MEASURES[row["measure"]].direction > 0
        for row in rows
        if row["p_adjusted"] < record.ALPHA
    }


def _verdict(rows: list[dict[str, Any]]) -> record.Verdict:
    clear = improvements(rows)
    if clear and not any(clear.values()):
        return "no"
    return record.judge(0 if clear else 1, max(row["n_animals"] for row in rows))
