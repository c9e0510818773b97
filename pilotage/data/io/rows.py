"""Rows of cells as named columns, whichever format they came from."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa

type Known = Callable[[str], int]

HEAD_ROWS = 100
_WORD = re.compile(r"[^\W\d]")
_VALUE = re.compile(r"[-+]?[\d.,]*\d")


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows under a header.

    Attributes
    ----------
    names : list of str
        The header as written; ``"1"``, ``"2"``, ... where there is none.
    lines : (row,) array
        Each row's line in the file, from 1.
    surplus : sequence of int
        The lines that have more cells than the header has names.
    cut : int or None
        The column in which the last row breaks off, if the file ends in mid-line.
    foreign : bytes
        The words of a text that are not ASCII, as they were stored.
    skipped : collection of int
        Columns of measurements that were left empty, for speed.
    above : sequence of rows
        The cells of the rows over the header.
    units : dict
        By header, the cells of a row of units under it.
    """

    names: list[str]
    columns: list[pa.Array]
    lines: np.ndarray
    has_header: bool = True
    surplus: Sequence[int] = ()
    sheet: str = ""
    sheet_number: int = 0
    delimiter: str = ""
    cut: int | None = None
    encoding: str = ""
    foreign: bytes = b""
    skipped: Collection[int] = ()
    above: Sequence[Sequence[str]] = ()
    units: dict[str, str] = field(default_factory=dict)

    @property
    def legacy_encoding(self) -> str:
        """The encoding, unless it is one of Unicode's, which cannot be mistaken."""
        return "" if self.encoding.lower().startswith(("utf", "ascii")) else self.encoding


def find_header(rows: Iterable[Sequence[str]], known: Known | None) -> tuple[int, list[str]]:
    """The position of the header among the first rows and its names; -1 and numbers if none."""
    candidates, widths, run, sure = [], [], 0, False
    for position, row in enumerate(rows):
        filled = [cell.strip() for cell in row if cell.strip()]
        has_values = any(map(_VALUE.fullmatch, filled))
        words = filter(_WORD.search, filled)
        hints = [hint for hint in map(known, words) if hint] if known else []
        widths.append((len(filled), len(row)))
        if len(hints) > 1 or not has_values:
            score = sum(hints) if len(hints) > 1 else 0
            candidates.append((score, len(filled), -position, row))
            sure |= score > 0
        run = run + 1 if has_values and len(filled) > 1 else 0
        if sure and run > 4:
            break
    score, count, position, names = max(candidates, default=(0, 0, 0, []))
    if score or 2 * count > max(widths, default=(0, 0))[0]:
        return -position, [name.strip() for name in names]
    return -1, [str(n + 1) for n in range(max((width for _, width in widths), default=0))]


def gather(rows: Iterable[tuple[int, list[str]]], header: int, names: list[str]) -> Grid:
    """Rows of any length, each after its line number, as columns."""
    width = len(names)
    lines: list[int] = []
    surplus: list[int] = []
    blocks: list[list[pa.Array]] = [[pa.array([], pa.string())] for _ in names]
    body = (row for row in rows if row[0] > header + 1)
    while block := list(islice(body, 50_000)):
        lines.extend(line for line, _ in block)
        surplus.extend(line for line, row in block if "".join(row[width:]).strip())
        padded = [row[:width] + [""] * (width - len(row)) for _, row in block]
        for column, cells in zip(blocks, zip(*padded, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    columns = [pa.concat_arrays(column) for column in blocks]
    return Grid(names, columns, np.array(lines, dtype=int), header >= 0, surplus)
