"""Sheets of choices with a column for each test, or for each place, as one row for each cell."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from pilotage.data.cues import columns
from pilotage.data.cues.design import Design
from pilotage.data.io.cells import as_text, folded, listing, matches, plain
from pilotage.data.io.tables import Table


def lengthened(table: Table, design: Design) -> tuple[Table, dict[str, str]]:
    """The table in long form, and for each column that this makes, where it came from."""
    places = [place for own in design.places for place in own]
    if any(columns.share_among(table, n, design.layouts) > 0.5 for n in range(len(table.names))):
        spread = _headed(table, places)
        has_choice = any(
            columns.share_among(table, n, places) > 0.9
            for n in _others(table, spread)
            if plain(table.names[n]) in columns.FEEDER
        )
        if len(spread) < 2 or has_choice:
            return table, {}
        return _melted(table, spread, "feeder", "count")
    if not (spread := _headed(table, design.layouts)) or columns.find(table, columns.TEST):
        return table, {}
    # Under each test stand the places chosen or, beside a column that lists the places, counts.
    listed = any(
        columns.share_among(table, n, places) > 0.9
        and (plain(table.names[n]) in columns.FEEDER or not all(map(str.isdecimal, places)))
        for n in _others(table, spread)
    )
    chosen = min(columns.share_among(table, n, places) for n in spread) > 0.9
    numbered = all(map(str.isdecimal, places))
    return _melted(
        table, spread, "test", "count" if listed and (numbered or not chosen) else "choice"
    )


def _headed(table: Table, names: list[str] | tuple[str, ...]) -> dict[int, str]:
    """The columns whose header is one of the names, perhaps with the number of a repeat."""
    known = {plain(name): name for name in names}
    found = {}
    for n, header in enumerate(table.names):
        if name := known.get(plain(header)) or known.get(
            plain(header).rstrip("0123456789").rstrip("_")
        ):
            found[n] = header if folded(header) == folded(name) else name
    return found


def _others(table: Table, spread: dict[int, str]) -> list[int]:
    return [n for n in range(len(table.names)) if n not in spread]


def _melted(
    table: Table, spread: dict[int, str], key: str, value: str
) -> tuple[Table, dict[str, str]]:
    """An empty cell is no trial."""
    others, rows = _others(table, spread), np.tile(np.arange(len(table)), len(spread))
    cells = pa.concat_arrays([as_text(table.cells(n)) for n in spread])
    keys = pa.array(np.repeat(list(spread.values()), len(table)))
    long = replace(
        table,
        names=[*(table.names[n] for n in others), key, value],
        columns=[*(table.cells(n).take(rows) for n in others), keys, cells],
        lines=table.lines[rows],
    )
    headers = listing(table.names[n] for n in spread)
    sources = {key: f"the headers {headers}", value: "the cells under them"}
    return long.take(~matches(cells, r"^(|na|n/a|-)$")), sources
