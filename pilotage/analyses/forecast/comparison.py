"""The table that compares forecasting models by their scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pilotage.inference.seeds import stream

KEYS = ["site", "animal", "release"]
SCORES = ["earlier", "energy_m", "crps_m", "cover50", "cover90", "last_five_m", "elpd"]
"""The columns that name a scored flight, and those that score it."""


def comparison_table(scores: Mapping[str, pd.DataFrame], seed: int = 0) -> pd.DataFrame:
    """Rank models by their energy score on the flights that all of them forecast."""
    joined = pd.concat({k: v.set_index(KEYS) for k, v in scores.items()}, axis=1, join="inner")
    by = {name: pd.DataFrame({model: joined[model, name] for model in scores}) for name in SCORES}
    energy, elpd, n = by["energy_m"], by["elpd"], len(joined)
    worse = energy.sub(energy[energy.mean().idxmin()], axis=0)
    total = elpd.sum(min_count=1)
    lower = elpd.sub(elpd[total.fillna(-np.inf).idxmax()], axis=0)
    means = stream(seed, "comparison").dirichlet(np.ones(n), 2000) @ energy.to_numpy()
    best = means == means.min(axis=1, keepdims=True)
    table = pd.DataFrame(
        {
            "energy_m": energy.mean(),
            "se": energy.sem(),
            "energy_diff": worse.mean(),
            "dse": worse.sem(),
            "weight": np.mean(best / best.sum(axis=1, keepdims=True), axis=0),
            "elpd": total,
            "elpd_diff": lower.sum(min_count=1),
            "elpd_dse": n * lower.sem(),
            **{name: by[name].mean() for name in ("crps_m", "cover50", "cover90")},
            "flights": n,
        }
    ).sort_values("energy_m", kind="stable")
    table.insert(0, "rank", np.arange(len(table)))
    return table.rename_axis("model")
