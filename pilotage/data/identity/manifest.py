"""An edited journeys.csv, given back to say whose journey each one is and which to leave out."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pilotage.data.cleaning.track import Track
from pilotage.data.io.content import archive_of
from pilotage.data.io.tables import read_table
from pilotage.data.io.values import label, plain, unescaped, whole_number
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem
from pilotage.errors import InputError

_NEEDED = ("source", "site", "animal", "release")
_MEASURED = re.compile(
    r"source|part|status|reason|n_fixes|n_read|(duration|moving)_s|length_m|efficiency"
    r"|start_time|dropped_\w+|"
)
UNLISTED = "not listed in the journeys table"
_EXCLUDED = {"ok": False, "": False, "excluded": True, "exclude": True}


@dataclass(frozen=True)
class Entry:
    """One row: the labels that it sets, and the reason if it excludes the journey."""

    line: int
    labels: dict[str, str]
    reason: str


@dataclass(frozen=True)
class Manifest:
    """The entries of a journeys table, by source and then by part."""

    name: str
    sha256: str
    entries: dict[str, dict[str, Entry]]

    def files(self) -> list[Path]:
        """The sources, looked for from the working folder and then from the table's upwards."""
        roots = [Path(), *Path(self.name).resolve().parents]
        return [
            next((root / source for root in roots if _exists(root / source)), Path(source))
            for source in self.entries
        ]

    def match(self, sources: set[str]) -> dict[str, dict[str, Entry]]:
        """The entries of each file: those whose path ends like its own for the longest."""
        by_ending = defaultdict(list)
        for listed in self.entries:
            for ending in _endings(listed):
                by_ending[ending].append(listed)
        shared = Counter(ending for source in sources for ending in _endings(source))
        matched = {}
        for source in sources:
            ending = next((e for e in _endings(source) if e in by_ending), ())
            if ending and len(by_ending[ending]) == shared[ending] == 1:
                matched[source] = self.entries[by_ending[ending][0]]
        return matched


def is_manifest(source: str | Path | pd.DataFrame) -> bool:
    """Whether an input is a table of journeys rather than a track."""
    if isinstance(source, pd.DataFrame):
        names = [str(name) for name in source.columns]
    elif _could_list_journeys(Path(source)):
        try:
            names = read_table(source, _is_needed).names
        except InputError:
            return False
    else:
        return False
    headers = set(map(plain, names))
    return headers >= set(_NEEDED) and not headers & {"x", "latitude", "lat"}


def read_manifest(source: str | Path | pd.DataFrame, encoding: str | None) -> Manifest:
    """Read and check a table of journeys."""
    table = read_table(source, _is_needed, encoding, "the journeys table")
    frame = table.frame().rename(columns=plain)
    if missing := [name for name in _NEEDED if name not in frame]:
        raise InputError(f"{table.name}: a journeys table needs the column {missing[0]!r}")
    entries: dict[str, dict[str, Entry]] = defaultdict(dict)
    wrong = []
    for line, cells in zip(table.lines.tolist(), frame.to_dict("records"), strict=True):
        row = {str(name): unescaped(cell) for name, cell in cells.items()}
        excluded = _EXCLUDED.get(row.get("status", "").lower())
        cause = ""
        if excluded is None:
            cause = f"status {row['status']!r} is neither ok nor excluded"
        elif row.get("part", "") in entries[row["source"]]:
            cause = f"{row['source']} is listed twice"
        elif not excluded and not all(row[name] for name in _NEEDED):
            cause = "a journey that is not excluded needs a source, site, animal and release"
        elif row["release"] and whole_number(row["release"]) is None:
            cause = f"release {row['release']!r} is not a whole number"
        if cause:
            wrong.append(str(Problem(table.name, line, cause)))
        labels = {
            name: label(cell)
            for name, cell in row.items()
            if cell and not _MEASURED.fullmatch(name)
        }
        reason = (row.get("reason") or "excluded in the journeys table") if excluded else ""
        entries[row["source"]][row.get("part", "")] = Entry(line, labels, reason)
    if wrong:
        raise InputError("\n".join(wrong))
    return Manifest(table.name, table.sha256, dict(entries))


def as_listed(track: Track, parts: dict[str, Entry]) -> Track:
    """The track with its labels from the table, or the site of the journeys to be cut from it."""
    if track.part in parts:
        return replace(track, labels=track.labels | parts[track.part].labels)
    cut = [entry for part, entry in parts.items() if part.rpartition("#")[0].strip() == track.part]
    if sites := [entry.labels["site"] for entry in cut if "site" in entry.labels]:
        return replace(track, labels=track.labels | {"site": sites[0]})
    return replace(track, fault=track.fault or UNLISTED)


def follow(
    manifest: Manifest, listed: dict[str, dict[str, Entry]], journeys: list[Journey]
) -> list[Problem]:
    """Label and exclude journeys as the table says."""
    problems, used = [], set()
    for journey in journeys:
        if (entry := listed.get(journey.source, {}).get(journey.part)) is None:
            journey.exclude(UNLISTED)
            continue
        used.add(entry.line)
        journey.labels, journey.listed = journey.labels | entry.labels, entry.labels
        journey.headers = {r: h for r, h in journey.headers.items() if r not in entry.labels}
        journey.release = whole_number(entry.labels.get("release", ""))
        journey.site = journey.site or entry.labels.get("site", "")
        if entry.reason:
            journey.exclude(entry.reason)
        elif entry.labels["site"] != journey.site:
            cause = f"journeys cut from one track share a site, here {journey.site!r}"
            problems.append(Problem(manifest.name, entry.line, cause, True))
    return problems + [
        Problem(manifest.name, entry.line, f"no such journey: {source} {part}".strip(), True)
        for source, parts in manifest.entries.items()
        for part, entry in parts.items()
        if entry.line not in used and not entry.reason
    ]


def _could_list_journeys(path: Path) -> bool:
    """A glance that spares reading every track twice."""
    try:
        with path.open("rb") as file:
            head = file.read(4000)
    except OSError:
        return False
    return (head.startswith(b"PK") and path.suffix.lower() != ".zip") or b"source" in head.replace(
        b"\0", b""
    ).lower()


def _exists(path: Path) -> bool:
    return path.exists() or archive_of(path) is not None


def _is_needed(name: str) -> bool:
    return plain(name) in _NEEDED


def _endings(source: str) -> list[tuple[str, ...]]:
    parts = tuple(source.replace("\\", "/").split("/"))
    return [parts[n:] for n in range(len(parts))]
