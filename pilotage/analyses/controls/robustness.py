"""Do the conclusions survive other priors, resolutions and indices?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from pilotage.analyses.controls import record
from pilotage.analyses.controls.findings import KEYS, Findings
from pilotage.analyses.controls.groups import groups
from pilotage.analyses.controls.learning import trend
from pilotage.analyses.controls.measures import ROUTE_GAIN, trends
from pilotage.analyses.controls.record import ALPHA, ControlResult, effects
from pilotage.analyses.controls.refits import Refit, as_outcome, route_gain
from pilotage.analyses.outcome import Outcome
from pilotage.paths.flights import Flights
from pilotage.paths.frame import RESOLUTION
from pilotage.settings import Settings
from pilotage.settings.routes import LogNormal, RoutePriors

AS_RUN = "as run"
SHARES = ("has_route", "waypoints")
LEAST_SHARE = 80
"""The percentage of each of `SHARES` that must stay for a conclusion to count as surviving."""


def variants(settings: Settings, beeline: float) -> dict[str, dict[str, Any]]:
    """The changes of settings to try, one at a time."""

    def priors(median: float, sd: float) -> dict[str, RoutePriors]:
        changed = {
            name: LogNormal(median=median * prior.median, sd=min(sd * prior.sd, 10))
            for name, prior in settings.route_priors.resolved(beeline)
        }
        return {"route_priors": RoutePriors(**changed)}

    given, index = settings.points, "time" if settings.index == "distance" else "distance"
    last = settings.last_flights + (-1 if settings.last_flights > 3 else 1)
    points = (100, 200) if given == "all" else (max(given // 2, 5), 2 * given)
    return {
        "priors twice as wide": priors(1, 2),
        "prior medians tripled": priors(3, 1),
        "prior medians at a third": priors(1 / 3, 1),
        **{f"{count} points": {"points": count} for count in points},
        f"index by {index}": {"index": index},
        f"last {last} journeys": {"last_flights": last},
    }


def plan(findings: Findings, settings: Settings) -> list[Refit]:
    """Every animal under every variant."""
    return [
        Refit(flights.site, flights.animal, label, refit, (flights, changes))
        for flights in findings.flights
        if len(flights) > 1
        for label, changes in variants(settings, flights.length).items()
    ]


def refit(flights: Flights, changes: dict[str, Any], settings: Settings) -> Outcome:
    """An animal's verdict, waypoints and route gains under changed settings."""
    from pilotage.analyses.habit import find_habit  # a quick control need not wait for PyMC
    from pilotage.analyses.learning import windows

    settings = settings.model_copy(update=changes)
    habit = find_habit(flights[-settings.last_flights :], settings)
    gains = [(release, *route_gain(own, settings)) for release, own in windows(flights).items()]
    route = {name: habit.results["summary"][name].item() for name in ("route_bits", "has_route")}
    route["reliable"] = bool(habit.results["summary"]["reliable"]) and all(ok for *_, ok in gains)
    waypoints = habit.results["waypoints"][["x", "y", "terminal"]].to_dataframe()
    return as_outcome(
        routes=pd.DataFrame([route]),
        waypoints=waypoints.reset_index(drop=True),
        learning=pd.DataFrame(
            [g[:2] for g in gains], columns=["release", ROUTE_GAIN.column], dtype=float
        ),
    )


def conclude(
    findings: Findings, done: dict[str, pd.DataFrame], settings: Settings
) -> ControlResult:
    """Set each variant's conclusions beside those of the run."""
    if not done:
        return ControlResult("too few")
    labels = list(dict.fromkeys(done["routes"]["label"]))
    rows, details = _tests(findings, settings, AS_RUN), []
    for label in labels:
        tables = {name: table[table["label"] == label] for name, table in done.items()}
        tables["learning"] = tables["learning"].astype({"release": int}).assign(mig_bits=np.nan)
        changed = replace(findings, **tables)
        vars(changed)["distances"] = findings.distances  # the flights are the same
        details.append(each := _agreement(findings, changed))
        rows += _tests(changed, settings, label) + _shares(each, label)
    table, each = effects(rows), pd.concat(details, ignore_index=True)
    verdict: record.Verdict = "no" if any(lapses(table).values()) else "yes"
    return ControlResult(verdict, table, each, about={"variants": labels})


def _tests(findings: Findings, settings: Settings, label: str) -> list[dict[str, Any]]:
    slopes = trends(findings.journeys, ROUTE_GAIN)
    rows = [trend(slopes, ROUTE_GAIN)] if len(slopes) else []
    if compared := groups(findings, settings):
        tests = compared.table.query("comparison == 'rate: any difference'")
        rows += [
            {"measure": "groups", "p": row.p, "n_animals": row.n_animals}
            for row in tests[tests["measure"] == ROUTE_GAIN.column].itertuples()
        ]
    return [row | {"comparison": label} for row in rows]


def _agreement(findings: Findings, changed: Findings) -> pd.DataFrame:
    """For each animal, both verdicts, and how many of the run's waypoints the variant found."""

    def interior(study: Findings) -> dict[Any, np.ndarray]:
        table = study.waypoints[~study.waypoints["terminal"].astype(bool)]
        return {key: own[["x", "y"]].to_numpy(float) for key, own in table.groupby(KEYS)}

    before, after, counts = interior(findings), interior(changed), []
    for flights in findings.flights:
        key = flights.site, flights.animal
        gaps = cdist(*(places.get(key, np.empty((0, 2))) for places in (before, after)))
        counts.append((*key, len(gaps), (gaps < RESOLUTION * flights.length).any(axis=1).sum()))
    run = findings.routes[[*KEYS, "route_bits", "has_route"]]
    found = pd.DataFrame(counts, columns=[*KEYS, "n_waypoints_as_run", "n_found_again"])
    each = changed.routes.merge(run, on=KEYS, suffixes=("", "_as_run")).merge(found, on=KEYS)
    return each.rename(columns={"label": "variant"})


def _shares(each: pd.DataFrame, label: str) -> list[dict[str, Any]]:
    shares = {"has_route": (each["has_route"] == each["has_route_as_run"]).mean()}
    if total := each["n_waypoints_as_run"].sum():
        shares["waypoints"] = each["n_found_again"].sum() / total
    common = {"comparison": label, "unit": "% unchanged", "n_animals": each["animal"].nunique()}
    return [common | {"measure": name, "estimate": 100 * share} for name, share in shares.items()]


def lapses(table: pd.DataFrame) -> dict[str, list[str]]:
    """For each conclusion that could be checked, the variants that it does not survive."""
    found = {}
    for measure, rows in table.groupby("measure", sort=False):
        if measure in SHARES:
            broken = rows["estimate"] < LEAST_SHARE
        elif rows["p"].notna().all():
            answers = (rows["p"] < ALPHA) * np.where(rows["estimate"] < 0, -1, 1)
            broken = answers != answers.iloc[0]
        else:
            continue
        found[str(measure)] = list(rows.loc[broken, "comparison"])
    return found
