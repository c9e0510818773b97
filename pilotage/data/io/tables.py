"""The one reader of tables: delimited text, gzip, spreadsheets, Parquet and DataFrames."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pilotage.data import limits
from pilotage.data.io.cells import as_numbers, as_text, could_be_thousands, matches
from pilotage.data.io.content import decode, load
from pilotage.data.io.delimited import split_text
from pilotage.data.io.grids import Grid, Known
from pilotage.data.io.sheets import DAMAGED, sha256_of, split_frame, split_parquet, split_workbook
from pilotage.errors import InputError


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
            wrong = np.isnan(values) & ~matches(self.text(column), r"^(|na|nan|n/a|null)$")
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
    source: str | Path | pd.DataFrame, known: Known | None = None, *, name: str = "the table"
) -> Table:
    """Read one table, keeping text as text.

    Parameters
    ----------
    source : path or DataFrame
        Delimited text (also gzipped), a spreadsheet or Parquet, told apart by content.
    known : callable, optional
        Whether (or how strongly) a cell looks like the name of a column that the caller expects.
        It finds the header under title rows, and the right sheet of a workbook.
    name : str
        What messages call a DataFrame.
    """
    tables = read_tables(source, known, name=name)
    table = max(tables, key=lambda t: (sum(map(known, t.names)) if known else 0, len(t) > 0))
    if table.surplus:
        raise InputError(
            f"{table.name}, line {table.surplus[0]}: more cells than the {len(table.names)} "
            "that the header names; put quotation marks round a cell that holds the delimiter"
        )
    return table


def read_tables(
    source: str | Path | pd.DataFrame, known: Known | None = None, *, name: str = "the table"
) -> list[Table]:
    """Like `read_table`, but every sheet, and rows with surplus cells are left to the caller."""
    if isinstance(source, pd.DataFrame):
        grid = split_frame(name, source)
        return [_tidy(Table(**vars(grid), name=name, sha256=sha256_of(grid)))]
    return parse_tables(str(source), *load(Path(source)), known)


def parse_tables(
    name: str, data: bytes, sha256: str, known: Known | None, narrow: bool = False
) -> list[Table]:
    """The tables in the content of a file; `narrow` is for `split_text`."""
    try:
        if data.startswith(b"PAR1"):
            grids = [split_parquet(name, data)]
        elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            grids = split_workbook(name, data, known)
        else:
            text = decode(name, data)
            if len(text) > limits.ROWS:
                limits.check_count(f"rows ({name})", max(map(text.count, "\n\r")), limits.ROWS)
            grids = [split_text(name, text, known, narrow)] if text and not text.isspace() else []
    except DAMAGED as error:
        raise InputError(f"{name}: cannot be read: {error}") from None
    if not any(grid.names for grid in grids):
        raise InputError(f"{name}: the file is empty")
    return [_tidy(Table(**vars(grid), name=name, sha256=sha256)) for grid in grids if grid.names]


def _tidy(table: Table) -> Table:
    """Leave out the rows in which every cell is empty or repeats its column's name."""
    rows = np.arange(len(table))
    if table.columns and table.columns[0].type == pa.string():
        # A row that begins with a digit or a minus is data, which settles most rows at a glance.
        first = table.columns[0]
        if not "-" <= table.names[0] < ":" or not table.has_header:
            numeric = pc.and_(pc.greater_equal(first, "-"), pc.less(first, ":"))
            rows = rows[numeric.to_numpy(zero_copy_only=False) != 1]
    for name, column in zip(table.names, table.columns, strict=True):
        if not rows.size:
            return table
        text = as_text(column if rows.size == len(table) else column.take(rows))
        echo = pc.is_in(pc.utf8_lower(text), pa.array(["", name.lower(), "\ufeff" + name.lower()]))
        rows = rows[echo.to_numpy(zero_copy_only=False)]
    return table.take(~np.isin(np.arange(len(table)), rows))
