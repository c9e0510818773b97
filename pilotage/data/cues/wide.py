"""Sheets of choices with a column for each test, or for each place, as one row for each cell."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pilotage.data.cues import columns
from pilotage.data.cues.design import Design
from pilotage.data.io.tables import Table
from pilotage.data.io.values import as_numbers, as_text, listing, matches, plain
from pilotage.errors import InputError

type Spread = dict[int, str]
"""The positions of some columns, and the test or place that each is for."""


def lengthened(table: Table, design: Design) -> tuple[Table, dict[str, str]]:
    """The table in long form, and for each column that this makes, where it came from."""
    everything = range(len(table.names))
    if any(columns.share_among(table, n, design.layouts) > 0.5 for n in everything):
        return _by_places(table, design)
    tests = [name for name in design.layouts if name not in design.training]
    if not (spread := _headed(table, tests)) or columns.find(table, columns.TEST):
        return table, {}
    others = [n for n in everything if n not in spread]
    for n in others:
        if near := difflib.get_close_matches(
            plain(table.names[n]), list(map(plain, tests)), 1, 0.8
        ):
            raise InputError(
                f"{table.name}: the column {table.names[n]!r} is not a layout of {design.source}; "
                f"if it is {near[0]!r}, spell it so"
            )
    # Under each test stand the places chosen or, beside a column that lists the places, counts.
    places = design.all_places
    chosen = min(columns.share_among(table, n, places) for n in spread) > 0.5
    if chosen and all(map(str.isdecimal, places)):
        chosen = not any(_lists_places(table, n, places) for n in others)
    elif not chosen:
        chosen = not any(columns.share_among(table, n, places) > 0.9 for n in others)
    return _melted(table, spread, "test", "choice" if chosen else "count")


def _by_places(table: Table, design: Design) -> tuple[Table, dict[str, str]]:
    """Counts under each place, unless a column beside them holds choices that differ."""
    spread = _headed(table, design.all_places) if table.has_header else {}
    spread = {
        n: place for n, place in spread.items() if np.isfinite(as_numbers(table.cells(n))).any()
    }
    feeder = columns.find(table, columns.FEEDER)
    if len(set(spread.values())) < 2 or (feeder and len(table.text(feeder).unique()) > 1):
        return table, {}
    return _melted(table, spread, "choice", "count")


def _lists_places(table: Table, column: int, places: Sequence[str]) -> bool:
    named = plain(table.names[column]) in columns.FEEDER
    values, uses = np.unique(table.text(column).to_pylist(), return_counts=True)
    return set(values) <= set(places) and (
        named or (set(values) == set(places) and np.ptp(uses) == 0)
    )


def _headed(table: Table, names: Sequence[str]) -> Spread:
    """The columns whose header is one of the names, perhaps with a word or a number added."""
    known = {plain(name): name for name in names}
    found = {}
    for n, header in enumerate(table.names):
        own = plain(header)
        shorter = own.rstrip("0123456789").rstrip("_"), plain(header.partition("(")[0])
        titled = [own.removeprefix(f"{word}_") for word in (*columns.TEST, *columns.FEEDER)]
        if name := next(filter(None, map(known.get, (own, *shorter, *titled))), None):
            found[n] = name
    return found


def _melted(table: Table, spread: Spread, key: str, value: str) -> tuple[Table, dict[str, str]]:
    """An empty cell is no trial."""
    others = [n for n in range(len(table.names)) if n not in spread]
    rows = np.tile(np.arange(len(table)), len(spread))
    cells = pa.concat_arrays([as_text(table.cells(n)) for n in spread])
    keys = pa.array(np.repeat(list(spread.values()), len(table)))
    long = replace(
        table,
        names=[*(table.names[n] for n in others), key, value],
        columns=[*(table.cells(n).take(rows) for n in others), keys, cells],
        lines=table.lines[rows],
    )
    headers = listing(table.names[n] for n in spread)
    sources = {key: f"the headers {headers}", value: "the cells under those headers"}
    return long.take(~matches(cells, r"^(|na|n/a|-)$")), sources
