"""Does an animal's own past foretell its journeys better than another animal's past?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.record import ControlResult, judged
from pilotage.analyses.controls.refits import Refit, as_outcome, route_gain
from pilotage.analyses.controls.statistics import (
    Pairs,
    companies,
    orders,
    pair_effects,
)
from pilotage.analyses.outcome import Outcome
from pilotage.inference.seeds import stream
from pilotage.paths.flights import Flights
from pilotage.settings import Settings

NAME = "own_past"
_COMPANY = 8


def _companies(findings: Findings, settings: Settings) -> list[list[Flights]]:
    count = max(settings.last_flights, 3)
    latest = [flights[-count:] for flights in findings.flights if len(flights) > 2]
    return [
        [flights[-min(map(len, company)) :] for flights in company]
        for company in companies(latest, _COMPANY, settings.seed)
    ]


def plan(findings: Findings, settings: Settings) -> list[Refit]:
    """Each animal, with the company whose pasts it is scored against."""
    return [
        Refit(flights.site, flights.animal, "pasts", score, (flights, company))
        for company in _companies(findings, settings)
        for flights in company
    ]


def score(flights: Flights, company: list[Flights], settings: Settings) -> Outcome:
    """The mean route gain of some flights when each animal in turn supplies the two before."""
    rows = []
    for past in company:
        scores = []
        for i in range(2, len(flights)):
            t, xy = (*past.t[i - 2 : i], flights.t[i]), (*past.xy[i - 2 : i], flights.xy[i])
            scores.append(route_gain(replace(flights[i - 2 : i + 1], t=t, xy=xy), settings))
        bits, reliable = zip(*scores, strict=True)
        rows.append((past.animal, np.mean(bits), all(reliable)))
    return as_outcome(gains=pd.DataFrame(rows, columns=["past", "route_gain_bits", "reliable"]))


def conclude(
    findings: Findings, done: dict[str, pd.DataFrame], settings: Settings
) -> ControlResult:
    """Compare the true matching of animals to pasts with random ones."""
    parts, gains = [], done.get("gains", pd.DataFrame())
    for company in _companies(findings, settings) if done else []:
        site, everyone = company[0].site, [flights.animal for flights in company]
        own = gains[(gains["site"] == site) & gains["animal"].isin(everyone)]
        bits = own.pivot(index="animal", columns="past", values="route_gain_bits")
        if len(names := list(bits.index)) > 1:
            gain, (a, b) = bits[names].to_numpy(), np.triu_indices(len(names), 1)
            order = orders(stream(settings.seed, NAME, site, *names), len(names))
            one, other = order[:, a], order[:, b]
            lead = gain[one, a] + gain[other, b] - gain[one, b] - gain[other, a]
            parts.append(Pairs(site, names, lead / 2))
    if not parts:
        return ControlResult("too few")
    labels = {"measure": "route_gain_bits", "comparison": "own past minus another's"}
    rows = pair_effects(parts, (-np.inf, np.inf), labels | {"unit": "bits", "chance": 0})
    return judged(rows, gains, journeys=max(settings.last_flights, 3), others=_COMPANY - 1)
