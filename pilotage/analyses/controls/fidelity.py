"""Where along the route is fidelity highest?

Journeys must meet at both ends, so a spread that swells and shrinks again says nothing about the
animal. Two patterns do: a lopsided swelling, and a narrowing between wider stretches.
"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.controls import record
from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.record import ControlResult, effects
from pilotage.analyses.controls.statistics import holm, mean_effect
from pilotage.paths.alignment import align
from pilotage.paths.flights import Flights
from pilotage.paths.frame import to_plane
from pilotage.paths.loops import direct_paths
from pilotage.paths.vectors import norm
from pilotage.settings import Settings

STRETCHES = 10
_INNER = range(1, STRETCHES - 1)


def fidelity(findings: Findings, settings: Settings) -> ControlResult:
    """The spread of each animal's last journeys in each tenth of its route, site by site."""
    latest = [flights[-settings.last_flights :] for flights in findings.flights if len(flights) > 1]
    if not latest:
        return ControlResult("too few")
    details = pd.concat([_profile(findings, flights) for flights in latest], ignore_index=True)
    logs = {
        str(site): np.log(own["spread_m"].to_numpy()).reshape(-1, STRETCHES)
        for site, own in details.groupby("site")
    }
    table = effects(row | {"site": site} for site in logs for row in _rows(logs[site]))
    table["p_adjusted"] = holm(table["p"])
    animals = max(map(len, logs.values()))
    verdict = record.judge(table["p_adjusted"].min(), animals)
    return ControlResult(verdict, table, details)


def _profile(findings: Findings, flights: Flights) -> pd.DataFrame:
    aligned = align(direct_paths(flights), 10 * STRETCHES)
    first, second = np.triu_indices(len(flights), 1)
    apart = np.median(norm(aligned.matched[first] - aligned.matched[second]), axis=0)
    spread = flights.length * apart.reshape(STRETCHES, -1).mean(axis=1).clip(1e-4)
    middles = aligned.mean.reshape(STRETCHES, -1, 2)[:, 4:6].mean(axis=1)
    return pd.DataFrame(
        {"site": flights.site, "animal": flights.animal}
        | {"t": (np.arange(STRETCHES) + 0.5) / STRETCHES, "spread_m": spread}
        | {"tightest": np.arange(STRETCHES) == 1 + spread[_INNER].argmin()}
        | findings.tracks.coordinates(flights.site, to_plane(flights, middles))
    )


def _stretch(k: int) -> str:
    return f"{100 * k // STRETCHES}-{100 * (k + 1) // STRETCHES}%"


def _rows(logs: np.ndarray) -> list[dict[str, Any]]:
    """From log spreads (animal, stretch): each stretch, then the halves, then any narrowing."""

    def row(values: np.ndarray, comparison: str, unit: str, **given: float) -> dict[str, Any]:
        effect = mean_effect(values)
        natural = {name: np.exp(effect[name]) for name in ("estimate", "lower", "upper")}
        labels = {"measure": "spread", "comparison": comparison, "unit": unit}
        return effect | natural | labels | given

    half = STRETCHES // 2
    halves = logs[:, half:-1].mean(axis=1) - logs[:, 1:half].mean(axis=1)
    rows = [row(logs[:, k], _stretch(k), "m", p=np.nan) for k in range(STRETCHES)]
    rows.append(row(halves, "second half against first", "times", chance=1))
    pairs, wider = list(combinations(_INNER, 2)), np.ones((STRETCHES, STRETCHES))
    tests = [mean_effect(logs[:, j] - logs[:, i]) for i, j in pairs]
    for (i, j), test, p in zip(pairs, tests, holm([test["p"] for test in tests]), strict=True):
        wider[(j, i) if test["estimate"] > 0 else (i, j)] = p
    means = logs.mean(axis=0)
    p, _, k, i, j = min(
        (max(wider[i, k], wider[j, k]), means[k] - min(means[i], means[j]), k, i, j)
        for i, k, j in combinations(_INNER, 3)
    )
    if len(logs) >= record.LEAST_ANIMALS and np.isfinite(p):
        label = f"{_stretch(k)} against {_stretch(i)} and {_stretch(j)}"
        rows.append(row(logs[:, k] - logs[:, [i, j]].mean(axis=1), label, "times", chance=1, p=p))
    return rows
