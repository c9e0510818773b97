"""Journeys, fixes, sites and problems as tables."""

from collections import Counter

import numpy as np
import pandas as pd

from pilotage.data.assembly import Assembly
from pilotage.data.geometry import distance
from pilotage.data.io.files import natural
from pilotage.data.io.values import plain
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem
from pilotage.data.recordings import Fate

FATES = [fate.name.lower() for fate in Fate]
_MEASURES = ["duration_s", "moving_s", "length_m", "efficiency"]
_DROPPED = [f"dropped_{fate}" for fate in FATES[1:]]
COLUMNS = ["site", "animal", "release", "source", "part", "status", "reason", "n_fixes"]
COLUMNS += [*_MEASURES, "start_time", "n_read", *_DROPPED]


def tabulate(
    study: Assembly, problems: list[Problem], hashes: dict[str, str]
) -> tuple[pd.DataFrame, ...]:
    """The five tables of `Tracks`."""
    journeys = sorted(study.journeys, key=_row_order)
    listed = pd.DataFrame([problem[:3] for problem in problems], columns=["file", "line", "cause"])
    return (
        _journeys(journeys, study.attributes),
        _fixes(journeys),
        _sites(study),
        listed.astype({"file": "str", "line": "Int64", "cause": "str"}),
        pd.DataFrame(hashes.items(), columns=["file", "sha256"]),
    )


def _row_order(j: Journey) -> tuple:
    return not j.site, natural(j.site), natural(j.animal), j.release is None, j.release


def _journeys(journeys: list[Journey], attributes: list[str]) -> pd.DataFrame:
    counts = np.array([np.bincount(journey.fate, minlength=len(Fate)) for journey in journeys])
    began = np.array([journey.began for journey in journeys])
    began[np.abs(began) > 2.5e11] = np.nan
    columns = {
        name: [getattr(journey, name) for journey in journeys]
        for name in ("site", "animal", "source", "part", "reason")
    }
    table = pd.DataFrame(
        {
            **columns,
            **{name: [j.measures.get(name, np.nan) for j in journeys] for name in _MEASURES},
            **dict(zip(["n_fixes", *_DROPPED], counts.T, strict=True)),
            "release": pd.array([journey.release for journey in journeys], dtype="Int64"),
            "status": ["excluded" if journey.reason else "ok" for journey in journeys],
            "start_time": (began * 1000).round().astype("datetime64[ms]"),
            "n_read": counts.sum(axis=1),
        },
        columns=COLUMNS,
    )
    fields = dict.fromkeys(name for journey in journeys for name in journey.labels)
    for header in [
        *attributes,
        *(name for name in fields if name not in (*COLUMNS, "tag", "track")),
    ]:
        name = f"{header} (column)" if plain(header) in COLUMNS else header
        if plain(name) not in map(plain, table.columns):
            # A label of the pattern or the journeys table overrules the file's column.
            table[name] = [j.labels.get(plain(name)) or j.value(header) for j in journeys]
    return table


def _fixes(journeys: list[Journey]) -> pd.DataFrame:
    sizes = [len(journey.fate) for journey in journeys]
    fates = np.concatenate([journey.fate for journey in journeys])
    return pd.DataFrame(
        {
            "journey": np.repeat(np.arange(len(journeys), dtype=np.int32), sizes),
            "seconds": np.concatenate([journey.seconds for journey in journeys]),
            "t": np.concatenate([journey.t for journey in journeys]),
            "x": np.concatenate([journey.xy[:, 0] for journey in journeys]),
            "y": np.concatenate([journey.xy[:, 1] for journey in journeys]),
            "fate": pd.Categorical.from_codes(fates, pd.Index(FATES)),
        },
        copy=False,
    )


def _sites(study: Assembly) -> pd.DataFrame:
    found = Counter(journey.site for journey in study.journeys)
    usable = Counter(journey.site for journey in study.journeys if not journey.reason)
    rows = []
    for site in sorted(study.sites, key=lambda site: natural(site.name)):
        row: dict[str, object] = {"site": site.name}
        for end, xy, given in zip(("start", "goal"), site.ends, site.given, strict=True):
            place = getattr(site, end)
            if not site.planar:
                row |= {f"{end}_latitude": place[0], f"{end}_longitude": place[1]}
            row |= {f"{end}_x": xy[0], f"{end}_y": xy[1]}
            row[f"{end}_from"] = "given" if given else "inferred"
        row["beeline_m"] = float(distance(*site.ends))
        rows.append(row | {"n_journeys": found[site.name], "n_usable": usable[site.name]})
    return pd.DataFrame(rows)
