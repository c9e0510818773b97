"""The record of what was read from where, with which every command opens."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from pilotage.data.fields.clocks import Timing
from pilotage.data.fields.columns import Roles
from pilotage.data.fields.headers import AXES, LABEL_ROLES, TIME_ROLES
from pilotage.data.fields.labels import Labels
from pilotage.data.fields.positions import metres_in
from pilotage.data.io.tables import Table
from pilotage.data.io.units import METRES
from pilotage.data.io.values import listing, plain
from pilotage.settings.tracks import TrackSettings

_MOST_WAYS = 3


@dataclass
class Origins:
    """What the tables of a study had, gathered as they are read.

    Attributes
    ----------
    ways : for time, position and encoding, how many tables had each source.
    headers : every header, and whether its column was used in some table.
    measured : the headers of columns that change too often to label journeys.
    foreign : each text's words beyond ASCII, and their encoding unless it is Unicode's.
    results : the folders in which an earlier run's files were passed over.
    """

    ways: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    headers: dict[str, bool] = field(default_factory=dict)
    measured: set[str] = field(default_factory=set)
    foreign: dict[bytes, str] = field(default_factory=dict)
    results: list[Path] = field(default_factory=list)

    def add(
        self,
        table: Table,
        roles: Roles,
        timing: Timing | None,
        labels: Labels,
        settings: TrackSettings,
    ) -> None:
        """Note how a table was read."""
        clock = list(timing.roles.values()) if timing else []
        axes = [roles[role] for role in AXES if role in roles]
        unit = (
            length_phrase(metres_in(table, axes[0], settings.length_unit))
            if "x" in roles
            else "in degrees"
        )
        self.ways["time"][_time_phrase(table, timing)] += 1
        self.ways["position"][f"{_columns(table, axes)}, {unit}"] += 1
        if table.foreign:
            self.foreign[table.foreign] = table.legacy_encoding
        if table.legacy_encoding:
            self.ways["encoding"][table.encoding] += 1
        judged = (*TIME_ROLES, *LABEL_ROLES, "millisecond", "utc_offset")
        used = {
            *clock,
            *labels.roles.values(),
            *(n for role, n in roles.items() if role not in judged),
        }
        for n, name in enumerate(table.names):
            self.headers[name] = self.headers.get(name, False) or n in used
        self.measured |= labels.measured

    def table(self, identity: dict[str, list[str]], kept: list[str]) -> pd.DataFrame:
        """A row for each thing read, given the sources of identity and the columns kept."""
        rows = {what: "; ".join(sources) for what, sources in identity.items()}
        for what, ways in self.ways.items():
            counted = [
                f"{way} ({n:,} table{'s' * (n > 1)})" for way, n in ways.most_common(_MOST_WAYS)
            ]
            rows[what] = "; ".join(counted if len(ways) > 1 else ways) + "; ..." * (
                len(ways) > _MOST_WAYS
            )
        names = {plain(name.removesuffix(" (column)")) for name in kept}
        unused = [h for h, used in self.headers.items() if h and not used and plain(h) not in names]
        rows["kept for each journey"], rows["not used"] = listing(kept), listing(unused, 20)
        if self.results:
            rows["passed over"] = (
                f"the results of earlier runs in {', '.join(map(str, self.results[:3]))}"
            )
        return pd.DataFrame([row for row in rows.items() if row[1]], columns=["what", "source"])


def length_phrase(metres: float | None) -> str:
    """A unit of length, in words."""
    if metres is None:
        return "taken as metres since no unit is named"
    names = (name for name, size in METRES.items() if size == metres)
    return f"in {next(names, f'units of {metres:g} m')}"


def _columns(table: Table, columns: list[int]) -> str:
    names = [repr(table.names[n]) if table.has_header else table.names[n] for n in sorted(columns)]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"the column{'s' * (len(names) > 1)} {listed}"


def _time_phrase(table: Table, timing: Timing | None) -> str:
    if timing is None:
        return "none, so fixes are in the order of their rows"
    notes = [
        timing.clock.note,
        "without dates" * (not timing.clock.dated and not timing.clock.elapsed),
    ]
    return ", ".join(filter(None, [_columns(table, list(timing.roles.values())), *notes]))
