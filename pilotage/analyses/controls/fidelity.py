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
from pilotage.analyses.controls.record import ALPHA, Control, effects, estimate
from pilotage.analyses.controls.statistics import holm, mean_effect
from pilotage.paths.alignment import align
from pilotage.paths.flights import Flights
from pilotage.paths.frame import to_plane
from pilotage.paths.loops import direct_paths
from pilotage.paths.vectors import norm
from pilotage.settings import Settings

QUESTION = "Is fidelity higher in some part of the route?"
STRETCHES = 10
_INNER = range(1, STRETCHES - 1)
_MOST_LISTED = 4


def fidelity(findings: Findings, settings: Settings) -> Control:
    """The spread of each animal's last journeys in each tenth of its route, site by site."""
    latest = [flights[-settings.last_flights :] for flights in findings.flights if len(flights) > 1]
    if not latest:
        return Control("fidelity", QUESTION, "too few", "No animal has two usable journeys.")
    details = pd.concat([_profile(findings, flights) for flights in latest], ignore_index=True)
    logs = {
        str(site): np.log(own["spread_m"].to_numpy()).reshape(-1, STRETCHES)
        for site, own in details.groupby("site")
    }
    table = effects(row | {"site": site} for site in logs for row in _rows(logs[site]))
    table["p_adjusted"] = holm(table["p"])
    animals = max(map(len, logs.values()))
    verdict = record.judge(table["p_adjusted"].min(), animals)
    sentences = [record.opening(verdict, animals)]
    ranked = table.groupby("site")["p"].min().sort_values().index
    for site in ranked[:_MOST_LISTED]:
        words = _describe(table[table["site"] == site].to_dict("records"))
        sentences.append(f"At {site}, away {words}" if len(logs) > 1 else f"Away {words}")
    if len(logs) > _MOST_LISTED:
        sentences.append("The other sites are in the table.")
    methods = (
        f"Each animal's last {settings.last_flights} journeys were freed of loops and aligned by "
        "dynamic time warping, and their spread (the median distance between two of them) was "
        "averaged in each tenth of the route. Because journeys must converge at both ends, the "
        "first and last tenths were not tested, and the others only for two patterns that this "
        "cannot produce: a difference between the halves of the route, and a tenth narrower than "
        "both an earlier and a later one (paired t tests on logarithms, with the animal as the "
        "unit and Holm's adjustment over tenths, patterns and sites)."
    )
    return Control("fidelity", QUESTION, verdict, " ".join(sentences), methods, table, details)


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


def _describe(rows: list[Any]) -> str:
    inner, halves = sorted(rows[1 : STRETCHES - 1], key=lambda r: r["estimate"]), rows[STRETCHES]
    words = (
        f"from the ends, journeys lay closest together at {inner[0]['comparison']} of the route, "
        f"{estimate(inner[0])}, and furthest apart at {inner[-1]['comparison']}, "
        f"{estimate(inner[-1])}. The second half was {estimate(halves, p='p_adjusted')} as wide as "
        "the first."
    )
    if rows[-1] is halves:
        return words
    if rows[-1]["p_adjusted"] < ALPHA:
        narrow, flanks = rows[-1]["comparison"].split(" against ")
        ratio = estimate(rows[-1], p="p_adjusted")
        return f"{words} The route narrowed at {narrow}, to {ratio} its width at {flanks}."
    return f"{words} No stretch was clearly narrower than both an earlier and a later one."
