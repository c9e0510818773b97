"""Delimited text as columns of cells, each row with its line number."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pilotage.errors import InputError

type Known = Callable[[str], int]

HEAD_ROWS = 100
_DELIMITERS = ",;\t|"
_WORD = re.compile(r"[^\W\d]")
_TWO_WORDS = re.compile(r"[A-Za-z][^,;\t|]*[,;\t|][^A-Za-z]*[A-Za-z]")
_VALUE = re.compile(r"[-+]?[\d.,]*\d")


class Grid(NamedTuple):
    """The rows under a header. `surplus` are the lines with more cells than there are names."""

    names: list[str]
    columns: list[pa.Array]
    lines: np.ndarray
    has_header: bool = True
    surplus: Sequence[int] = ()


def split_text(name: str, text: str, known: Known | None, narrow: bool) -> tuple[Grid, str]:
    """The table in a text, and its delimiter."""
    head = list(islice(io.StringIO(text[:32_000], newline=""), HEAD_ROWS))
    delimiter = _delimiter(head, known)
    header, names = find_header((_cells(line, delimiter) for line in head), known)
    used = [n for n, cell in enumerate(names) if known(cell)] if narrow and known else []
    unused = set(range(1, len(names))) - {*used, *(n + 1 for n in used)} if used else set()
    grid = _regular(text, head, header, names, delimiter, unused)
    return grid or gather(_rows(name, text, delimiter), header, names), delimiter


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


def last_row(text: str, delimiter: str) -> list[str]:
    """The cells of the last line, if the text stops before that line's end."""
    tail = text[-4000:]
    return [] if tail.endswith(("\n", "\r")) else _cells(tail.splitlines()[-1], delimiter)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.strip("\r\n ")], delimiter=delimiter, skipinitialspace=True), [])


def _delimiter(head: list[str], known: Known | None) -> str:
    """The one that splits out a header of known names, else the one that the rows suggest."""
    if known:
        wordy = [line for line in head if line.lower() != line.upper() and _TWO_WORDS.search(line)]
        hints = [
            ([hint for hint in map(known, _cells(line, delimiter)) if hint], delimiter)
            for line in wordy
            for delimiter in _DELIMITERS
            if delimiter in line
        ]
        if scores := [(sum(own), delimiter) for own, delimiter in hints if len(own) > 1]:
            return max(scores)[1]
    sample = "\n".join([line.rstrip("\r\n")[:500] for line in head if line.strip()][-12:])
    # Tabs and semicolons come first, because commas also occur inside numbers and times.
    for candidates in ("\t;|", ","):
        if present := [d for d in candidates if 2 * sample.count(d) > sample.count("\n")]:
            dialect = clevercsv.Detector().detect(sample, delimiters=present)
            if dialect and dialect.delimiter in present:
                return str(dialect.delimiter)
    return "," if "," in sample else " "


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
    if not width or any(pc.any(pc.not_equal(table[key], "")).as_py() for key in keys[len(names) :]):
        return None
    if quoted and _count_lines(text) != header + 1 + len(table):
        return None
    read, blank = (
        dict(zip(table.column_names, table.columns, strict=True)),
        pa.repeat("", len(table)),
    )
    columns = [_whole(read[str(n)]) if str(n) in read else blank for n in range(len(names))]
    return Grid(names, columns, np.arange(len(table)) + header + 2, header >= 0)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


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
