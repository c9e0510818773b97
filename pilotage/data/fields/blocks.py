"""Tables in which several tracks stand side by side, each with coordinates of its own."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from pilotage.data.fields.columns import mapped, rivals
from pilotage.data.fields.headers import AXES
from pilotage.data.grouping import grouped
from pilotage.data.io.tables import Table
from pilotage.data.io.values import as_text, listing, matches, plain
from pilotage.errors import Question, by_columns

BLOCK = "block"
_MOST_OFFERED = 4


def stacked(table: Table, mapping: dict[str, str]) -> Table:
    """The table with its blocks one under another, told apart by a column ``block``."""
    pair = next((pair for pair in (AXES[:2], AXES[2:]) if rivals(table, pair[0])), None)
    if pair is None or len(firsts := rivals(table, pair[0])) < 2:
        return table
    seconds, given = rivals(table, pair[1]), mapped(table, mapping)
    chosen = any(table.option(given[a]) == mapping[a] for a in AXES if a in given)
    if chosen or len(firsts) != len(seconds):
        return table
    headings = _headings(table, list(map(min, firsts, seconds)))
    if BLOCK not in mapping.values():
        answers = [
            by_columns("each block is an animal", animal=BLOCK),
            by_columns("each block is a release", release=BLOCK),
        ]
        for heading, *columns in zip(headings[:_MOST_OFFERED], firsts, seconds, strict=False):
            roles = {axis: str(n + 1) for axis, n in zip(pair, columns, strict=True)}
            answers.append(by_columns(f"only {heading!r} is wanted", **roles))
        doubt = f"several tracks stand side by side, in the blocks {listing(headings, 4)}"
        raise Question(doubt, answers, table.name)
    return _stack(table, headings, firsts)


def _headings(table: Table, starts: list[int]) -> list[str]:
    """What tells the blocks apart in the rows over the header; else their numbers."""
    rows = []
    for row in table.above:
        # A heading stands at or before its block's coordinates, as a merged cell does.
        own = [next(filter(str.strip, reversed(row[: n + 1])), "").strip() for n in starts]
        rows += [own] * (len(set(own)) > 1)
    headings = [" ".join(cells) for cells in zip(*rows, strict=True)]
    return (
        headings if len(set(headings)) == len(starts) else [str(n + 1) for n in range(len(starts))]
    )


def _stack(table: Table, headings: list[str], firsts: list[int]) -> Table:
    """Columns that occur once for each block are stacked, and the others repeated."""
    alike = grouped(range(len(table.names)), lambda n: plain(table.names[n]).rstrip("0123456789_"))
    kept = [own if len(own) == len(firsts) else own[:1] * len(firsts) for own in alike.values()]
    columns = [pa.concat_arrays([as_text(table.cells(n)) for n in own]) for own in kept]
    long = replace(
        table,
        names=[*(table.names[own[0]].rstrip("0123456789_. ") for own in kept), BLOCK],
        columns=[*columns, pa.array(np.repeat(headings, len(table)))],
        lines=np.tile(table.lines, len(firsts)),
        cut=None,
    )
    return long.take(~np.concatenate([matches(table.text(n), "^$") for n in firsts]))
