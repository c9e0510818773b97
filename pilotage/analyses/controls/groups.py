"""Do groups, or sites, learn at different rates?"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.controls import record
from pilotage.analyses.controls.findings import KEYS, Findings
from pilotage.analyses.controls.measures import MEASURES, Measure, trends
from pilotage.analyses.controls.record import ALPHA, LEAST_ANIMALS, ControlResult, effects
from pilotage.analyses.controls.statistics import LinearFit, drawn_in, holm
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.settings import Settings

_KINDS = {"rate": "slope", "level": "mean"}
_MOST_GROUPS = 50


def grouping(tracks: Tracks, by: str | None) -> pd.DataFrame | None:
    """The `group` of each animal at each site, with the column that it came from as `by`.

    Unless one is named, that is ``group`` or else ``site``, if either tells animals apart.
    """
    if by is not None:
        return _grouping(tracks, by)
    for name in ("group", "site"):
        try:
            return _grouping(tracks, name)
        except InputError:
            continue
    return None


def _grouping(tracks: Tracks, by: str) -> pd.DataFrame:
    columns = {name.casefold(): name for name in ("site", *tracks.attributes)}
    if (column := columns.get(by.strip().casefold())) is None:
        raise InputError(
            f"cannot compare by {by!r}: the journeys have only {', '.join(columns.values())}. "
            "A field of the pattern, as in '{group}_{animal}_{release}', becomes a column, and so "
            "does one that you add to journeys.csv"
        )
    usable = tracks.journeys.query("status == 'ok'")
    labels = usable[KEYS].assign(group=usable[column].astype("string").str.strip(), by=column)
    labels = labels[labels["group"].fillna("") != ""].drop_duplicates().astype(str)
    if len(mixed := labels[labels.duplicated(KEYS)]):
        site, animal = mixed.iloc[0][KEYS]
        raise InputError(
            f"cannot compare by {column!r}: it changes between the journeys of {animal!r} at "
            f"{site!r}, and a rate of learning belongs to all of them"
        )
    if not 2 <= (count := labels["group"].nunique()) <= _MOST_GROUPS:
        raise InputError(
            f"cannot compare by {column!r}: it takes 2 to {_MOST_GROUPS} values, but has {count}"
        )
    return labels


def groups(findings: Findings, settings: Settings) -> ControlResult | None:
    """Compare the animals' slopes, and their means, between the values of a column."""
    labels = grouping(findings.tracks, settings.by)
    if labels is None:
        return None
    by, journeys = labels["by"].iloc[0], findings.journeys.merge(labels, on=KEYS)
    sizes = journeys[journeys.duplicated(KEYS)].groupby("group")["animal"].nunique()
    compared = sizes.index[sizes >= LEAST_ANIMALS]
    # Learning levels off, so a group that was followed for longer would seem to learn more slowly.
    journeys = journeys[journeys["group"].isin(compared)]
    spans = journeys.groupby(["group", *KEYS])["release"].agg(["min", "max"]).groupby("group")
    first, last = np.floor(spans["min"].median().max()), np.ceil(spans["max"].median().min())
    journeys = journeys[journeys["release"].between(first, last)]
    rows, details = [], []
    for measure in MEASURES.values():
        own = trends(journeys, measure).merge(labels, on=KEYS)
        own = own[own.groupby("group")["animal"].transform("nunique") >= LEAST_ANIMALS]
        if own["group"].nunique() > 1:
            rows += [row for kind in _KINDS for row in _compare(own, measure, kind)]
            details.append(own)
    if not rows:
        return ControlResult("too few", about={"by": by, "sizes": sizes.to_dict()})
    table, each = effects(rows), pd.concat(details, ignore_index=True)
    for kind in _KINDS:
        overall = table["comparison"] == f"{kind}: any difference"
        table.loc[overall, "p_adjusted"] = holm(table.loc[overall, "p"])
    about = {
        "by": by,
        "releases": (first, last),
        "left_out": sorted(set(labels["group"]) - set(each["group"])),
        "unlabelled": len(findings.flights) - len(labels),
        "adjusted_for_site": _design(details[-1]).shape[1] > details[-1]["group"].nunique(),
    }
    return ControlResult(_verdict(table), table, each, journeys, about)


def _design(own: pd.DataFrame) -> np.ndarray:
    """A mean for each group at the average site, or if that is unknowable, wherever it was."""
    members = pd.get_dummies(own["group"]).to_numpy(float)
    sites = pd.get_dummies(own["site"]).to_numpy(float)[:, 1:]
    both = np.column_stack([members, sites - sites.mean(axis=0)])
    return both if np.linalg.matrix_rank(both) == both.shape[1] else members


def _compare(own: pd.DataFrame, measure: Measure, kind: str) -> list[dict[str, Any]]:
    """The overall test, each group's mean and each pair's difference."""
    design, members = _design(own), dict(list(own.groupby("group")["animal"]))
    fit = LinearFit(drawn_in(own[_KINDS[kind]]), design, own["animal"])
    picks = np.eye(len(members), design.shape[1])
    pick = dict(zip(members, picks, strict=True))

    def row(effect: dict[str, float], unit: str, label: str, *names: Any) -> dict[str, Any]:
        animals = len({animal for name in names for animal in members[name]})
        found = measure.describe(effect, "rate" if kind == "rate" else unit)
        return found | {"comparison": f"{kind}: {label}", "n_animals": animals}

    overall = row({"p": fit.joint_p(picks[1:] - picks[0])}, "level", "any difference", *members)
    means = [row(fit.effect(pick[a]) | {"p": np.nan}, "level", f"in {a}", a) for a in members]
    pairs = [
        row(fit.effect(pick[b] - pick[a]) | {"chance": 0}, "difference", f"of {b} minus {a}", a, b)
        for a, b in combinations(members, 2)
    ]
    adjusted = holm([pair["p"] for pair in pairs])
    return [overall, *means, *(r | {"p_adjusted": p} for r, p in zip(pairs, adjusted, strict=True))]


def rate_tests(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that test, for each measure where it can be tested, whether any rate differs."""
    return table[(table["comparison"] == "rate: any difference") & table["p"].notna()]


def _verdict(table: pd.DataFrame) -> record.Verdict:
    tests = rate_tests(table)
    if tests.empty:
        return "too few"
    return "yes" if tests["p_adjusted"].min() < ALPHA else "unclear"
