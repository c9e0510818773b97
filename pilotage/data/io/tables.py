"""The one reader of tables: delimited text, gzip, spreadsheets, Parquet and DataFrames."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pilotage.data import limits
from pilotage.data.io.content import decode, load
from pilotage.data.io.delimited import split_text
from pilotage.data.io.files import partitions
from pilotage.data.io.geometries import with_text_geometry
from pilotage.data.io.rows import Grid, Known
from pilotage.data.io.sheets import (
    DAMAGED,
    sha256_of,
    split_frame,
    split_parquet,
    split_partitions,
    split_workbook,
)
from pilotage.data.io.units import is_unit, unit_in
from pilotage.data.io.values import as_numbers, as_text, could_be_thousands, matches, plain
from pilotage.errors import InputError
from pilotage.settings.base import as_path

_NOTHING = r"^(|na|nan|n/a|null)$"
_MINUS, _AFTER_NINE = pa.scalar("-"), pa.scalar(":")

type Source = str | Path | pd.DataFrame


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Grid):
    """A grid without empty rows and repeats of the header. `name` is its file, for messages."""

    name: str
    sha256: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, column: str | int) -> pa.Array:
        """A column, by name or position, in the type in which it was stored."""
        return self.columns[self.names.index(column) if isinstance(column, str) else column]

    def unit(self, column: str | int) -> str:
        """What stands for a column's unit, under its header or else in it."""
        name = column if isinstance(column, str) else self.names[column]
        return unit_in(f"({self.units[name]})" if name in self.units else name)

    def find(self, name: str) -> int | None:
        """The position of the column that the user means by a header or a number from 1."""
        if name in self.names:
            return self.names.index(name)
        if plain(name) in (names := [plain(name) for name in self.names]) and plain(name):
            return names.index(plain(name))
        return int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(names) else None

    def option(self, column: int) -> str:
        """The inverse of `find`: the header or, if that would not do, the number."""
        name = self.names[column]
        alone = self.names.count(name) == 1 and plain(name) and not set(name) & set("+#=")
        return name if alone else str(column + 1)

    def text(self, column: str | int) -> pa.Array:
        """A column as trimmed text; an empty cell is ``""``."""
        return as_text(self.cells(column))

    def numbers(self, column: str | int, *, strict: bool = False) -> np.ndarray:
        """A column as floats, with decimal points or commas.

        An empty cell is NaN. So is any other text, unless `strict` makes it an error.
        """
        values = as_numbers(self.cells(column))
        if self.delimiter and np.nanmax(np.abs(values), initial=0) < 1000:
            cause = "could hold a decimal mark or a thousands separator; write 1.2340 or 1234"
            self.refuse(column, could_be_thousands(self.text(column), self.delimiter), cause)
        if strict:
            wrong = np.isnan(values) & ~matches(self.text(column), _NOTHING)
            self.refuse(column, wrong, "is not a number")
        return values

    def refuse(self, column: str | int, rows: np.ndarray, cause: str) -> None:
        """Raise an error that names the first of the marked rows, if there are any."""
        if rows.any():
            row = int(rows.argmax())
            name = column if isinstance(column, str) else self.names[column]
            value = self.text(column)[row].as_py()[:60]
            raise InputError(f"{self.name}, line {self.lines[row]}: {name} {value!r} {cause}")

    def frame(self) -> pd.DataFrame:
        """Every named column as text, indexed by line."""
        text = {name: self.text(name).to_pylist() for name in self.names if name}
        return pd.DataFrame(text, index=pd.Index(self.lines, name="line"), dtype="str")

    def preamble(self) -> dict[str, str]:
        """What rows such as ``Animal: Luna`` over the header say."""
        rows = (
            re.split(r"\s*[:=\t][\s:]*", "\t".join(row).strip("#\t "), maxsplit=1)
            for row in self.above
        )
        return {row[0]: row[1] for row in rows if len(row) == 2 and "\t" not in row[1]}

    def with_column(self, name: str, value: str) -> Self:
        """The table with one more column, which has one value."""
        columns = [*self.columns, pa.repeat(value, len(self))]
        return replace(self, names=[*self.names, name], columns=columns)

    def take(self, rows: np.ndarray) -> Self:
        """The rows that are marked true."""
        if rows.all():
            return self
        return replace(
            self,
            columns=[column.filter(rows) for column in self.columns],
            lines=self.lines[rows],
            cut=self.cut if rows[-1] else None,
        )


def read_table(
    source: Source, known: Known | None = None, encoding: str | None = None, name: str = "the table"
) -> Table:
    """Read one table, keeping text as text.

    Parameters
    ----------
    source : path or DataFrame
        Delimited text (also gzipped), a spreadsheet or Parquet, told apart by content; or a
        folder of partitioned Parquet.
    known : callable, optional
        Whether (or how strongly) a cell looks like the name of a column that the caller expects.
        It finds the header under title rows, and the right sheet of a workbook.
    encoding : str, optional
        That of a text, where it is not to be detected.
    name : str
        What messages call a DataFrame.
    """
    tables = read_tables(source, known, encoding, name)
    table = max(tables, key=lambda t: (sum(map(known, t.names)) if known else 0, len(t) > 0))
    if table.surplus:
        raise InputError(
            f"{table.name}, line {table.surplus[0]}: more cells than the {len(table.names)} "
            "that the header names; put quotation marks round a cell that holds the delimiter"
        )
    return table


def read_tables(
    source: Source, known: Known | None = None, encoding: str | None = None, name: str = "the table"
) -> list[Table]:
    """Like `read_table`, but every sheet, and rows with surplus cells are left to the caller."""
    if isinstance(source, pd.DataFrame):
        grid = split_frame(name, source)
    elif (path := as_path(source, f"{name}, unless a DataFrame,")).is_dir() and partitions(path):
        with _undamaged(name := str(source)):
            grid = split_partitions(path)
    else:
        return parse_tables(str(source), *load(path), known, encoding)
    return [_finished(name, grid, sha256_of(grid))]


def parse_tables(
    name: str,
    data: bytes,
    sha256: str,
    known: Known | None,
    encoding: str | None,
    measured: Container[str] | None = None,
) -> list[Table]:
    """The tables in the content of a file; `measured` is for `split_text`."""
    with _undamaged(name):
        if data.startswith(b"PAR1"):
            grids = [split_parquet(name, data)]
        elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            grids = split_workbook(name, data, known)
        else:
            text, encoding, foreign = decode(name, data, encoding)
            if len(text) > limits.ROWS:
                limits.check_count(f"rows ({name})", max(map(text.count, "\n\r")), limits.ROWS)
            grids = [split_text(name, text, known, measured)] if text and not text.isspace() else []
            grids = [replace(grid, encoding=encoding, foreign=foreign) for grid in grids]
    if not any(grid.names for grid in grids):
        raise InputError(f"{name}: the file is empty")
    return [_finished(name, grid, sha256) for grid in grids if grid.names]


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGED as error:
        raise InputError(f"{name}: cannot be read: {error}") from None


def _finished(name: str, grid: Grid, sha256: str) -> Table:
    table = Table(**vars(with_text_geometry(name, grid)), name=name, sha256=sha256)
    return _with_units(_tidy(table))


def _with_units(table: Table) -> Table:
    """Take the units from the row over the header, or off a first row of words over numbers."""
    if len(table) < 2 or not table.has_header:
        return table
    if table.above and sum(map(is_unit, table.above[-1])) > 1:
        return replace(table, units=_units(table, table.above[-1]))
    if str(table.columns[0][0])[:1].isdigit():
        return table
    first = [str(column[0].as_py() or "").strip() for column in table.columns]
    if any(cell[:1].isdigit() and "/" not in cell for cell in first):
        return table
    filled = [(cell, column) for cell, column in zip(first, table.columns, strict=True) if cell]
    over = [cell for cell, column in filled if matches(as_text(column[1:50]), r"^[-+]?\d").any()]
    # Two coordinates share their unit; words such as NA stand for no unit.
    unknown = (
        len(over) == len(filled) > len(set(over)) and not matches(pa.array(over), _NOTHING).any()
    )
    if not (unknown or {cell for cell, _ in filled} == {"-"} or any(map(is_unit, over))):
        return table
    return replace(table.take(np.arange(len(table)) > 0), units=_units(table, first))


def _units(table: Table, cells: Sequence[str]) -> dict[str, str]:
    units = zip(table.names, (cell.strip("()[] ") for cell in cells), strict=False)
    return {name: unit for name, unit in units if unit.strip("-")}


def _tidy(table: Table) -> Table:
    """Leave out the rows in which every cell is empty or repeats its column's name."""
    rows = np.arange(len(table))
    if table.columns and table.columns[0].type == pa.string():
        # A row that begins with a digit or a minus is data, which settles most rows at a glance.
        first = table.columns[0]
        if not "-" <= table.names[0] < ":" or not table.has_header:
            numeric = pc.and_(pc.greater_equal(first, _MINUS), pc.less(first, _AFTER_NINE))
            rows = rows[numeric.to_numpy(zero_copy_only=False) != 1]
    for name, column in zip(table.names, table.columns, strict=True):
        if not rows.size:
            return table
        text = as_text(column if rows.size == len(table) else column.take(rows))
        echo = pc.is_in(pc.utf8_lower(text), pa.array(["", name.lower(), "\ufeff" + name.lower()]))
        rows = rows[echo.to_numpy(zero_copy_only=False)]
    return table.take(~np.isin(np.arange(len(table)), rows))
