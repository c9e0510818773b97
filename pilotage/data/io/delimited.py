"""Delimited text as columns of cells, each row with its line number."""

import csv
import io
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pilotage.data.io.rows import HEAD_ROWS, Grid, Known, find_header, gather
from pilotage.errors import InputError

_CELL = re.compile(r"""(?:[^,;\t|\r\n"]+|(?<![\d'])"[^"]*"|")+""")
_NUMBER = re.compile(r"[-+]?\d{1,5}(\.\d+)?\s*")
_LONG = 5_000_000
_MOST_LABELS = 20  # in twice as many rows


def split_text(name: str, text: str, known: Known | None, measured: Container[str] | None) -> Grid:
    """The table in a text.

    With `measured`, the columns under those headers stay empty, and in a long text so do other
    measurements that are not `known`.
    """
    head = list(islice(io.StringIO(text[:32_000], newline=""), HEAD_ROWS))
    delimiter = _delimiter("\n".join(map(_outline, head[:5] + head[5:][-8:])))
    header, names = find_header((_cells(line, delimiter) for line in head), known)
    unused = set()
    if measured is not None and known and header >= 0:
        unused = {n for n, name in enumerate(names) if name in measured}
        unused |= _measurements(text, delimiter) if len(text) > _LONG else set()
        unused = {n for n in unused if 0 < n < len(names) and not known(names[n])}
    grid = _regular(text, head, header, names, delimiter, unused)
    grid = grid or gather(_rows(name, text, delimiter), header, names)
    if '"' in text and '"NA"' not in text:
        grid = replace(grid, columns=[_without_bare_na(column, text) for column in grid.columns])
    last = [] if text.endswith(("\n", "\r")) else _cells(text[-4000:].splitlines()[-1], delimiter)
    cut = len(last) - 1 if 0 < len(last) <= len(names) else None
    above = [_cells(line, delimiter) for line in head[: max(header, 0)]]
    return replace(grid, delimiter=delimiter, cut=cut, above=above, skipped=unused)


def _measurements(text: str, delimiter: str) -> set[int]:
    """The columns of decimals that, somewhere, change on nearly every row."""
    found = set()
    for at in range(0, len(text), len(text) // 10):
        lines = text[at : at + 20_000].splitlines()[1:-1][: 2 * _MOST_LABELS]
        with suppress(csv.Error):
            rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            for n, cells in enumerate(zip(*rows, strict=False)):
                if (
                    len(set(cells)) > _MOST_LABELS
                    and any("." in c for c in cells)
                    and _NUMBER.fullmatch(cells[0])
                ):
                    found.add(n)
    return found


def _without_bare_na(cells: pa.Array, text: str) -> pa.Array:
    """R quotes all text but its NA, which is then no name."""
    missing = pc.equal(cells, "NA")
    if not pc.any(missing).as_py():
        return cells
    words = (cell for cell in cells.unique().to_pylist() if cell != "NA")
    quoted = f'"{next(words, "NA")}"' in text[:1_000_000]
    return pc.if_else(missing, "", cells) if quoted else cells


def _outline(line: str) -> str:
    """A line with every cell as ``1``, so that no text misleads and a logger's files look alike."""
    cells = _CELL.sub("1", line.rstrip("\r\n"))
    spaced = cells == "1" and re.search(r"\d +-?\d", line)  # spaces between numbers are not prose
    return " ".join("1" * len(line.split())) if spaced else cells


@lru_cache(maxsize=256)
def _delimiter(outline: str) -> str:
    # Commas come last, because they also occur inside numbers and times.
    dialect = clevercsv.Detector().detect(outline, delimiters=list("\t;|, "))
    return (dialect and dialect.delimiter) or " "


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.strip("\r\n ")], delimiter=delimiter, skipinitialspace=True), [])


def _regular(
    text: str, head: list[str], header: int, names: list[str], sep: str, unused: set[int]
) -> Grid | None:
    """Read at Arrow's speed when each line is one row of the same width; None otherwise."""
    if sep == " " or len(head) < header + 2:
        return None
    quoted = '"' in text
    if quoted and f'{sep} "' in text:
        return None
    width = len(_cells(head[header + 1], sep))
    keys = [str(n) for n in range(width)]
    data = pa.py_buffer(text.encode()).slice(len("".join(head[: header + 1]).encode()))
    try:
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                check_utf8=False,
                include_columns=[key for n, key in enumerate(keys) if n not in unused],
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not (width and len(table)) or any(
        pc.any(pc.not_equal(table[key], "")).as_py() for key in keys[len(names) :]
    ):
        return None
    if quoted and _count_lines(text) != header + 1 + len(table):
        return None
    (read,), blank = table.combine_chunks().to_batches(), pa.repeat("", len(table))
    columns = [blank if n in unused or n >= width else read[str(n)] for n in range(len(names))]
    return Grid(names, columns, np.arange(len(table)) + header + 2, header >= 0)


def _count_lines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n") + (text[-1] not in "\r\n")


def _rows(name: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line.lstrip(" ") for line in io.StringIO(text, newline=""))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            # A quotation mark left open swallows the rows that follow it.
            if reader.line_num > line and max(c.count(delimiter) for c in row) >= max(len(row), 2):
                raise csv.Error
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a cell never ends; look for a quotation mark left open"
        ) from None
