"""Workbooks, Parquet and DataFrames as columns of cells."""

import hashlib
import io
import zipfile
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from pilotage.data import limits
from pilotage.data.io.grids import HEAD_ROWS, Grid, Known, find_header, gather

DAMAGED = (OSError, zipfile.BadZipFile, CalamineError, pa.ArrowException)


def split_workbook(name: str, data: bytes, known: Known | None) -> list[Grid]:
    """Every sheet, with each cell as it would be typed."""
    if data.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.check_size(name, sum(member.file_size for member in members))
    book, grids = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for title in book.sheet_names:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        rows = [[_spell(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        grid = gather(enumerate(rows, 1), *find_header(rows[:HEAD_ROWS], known))
        grids.append(replace(grid, sheet=title))
    return grids


def split_parquet(name: str, data: bytes) -> Grid:
    """The columns of a Parquet file, with the index that pandas stored in it."""
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    limits.check_count(f"rows ({name})", about.num_rows, limits.ROWS)
    stored = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    limits.check_size(name, stored)
    return split_frame(name, file.read().to_pandas())


def split_frame(name: str, frame: pd.DataFrame) -> Grid:
    """The columns of a DataFrame, and its index if that has a name or holds times."""
    limits.check_count(f"rows ({name})", len(frame), limits.ROWS)
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("timestamp")
    if levels := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_to_arrow(column) for _, column in frame.items()]
    names = [str(label).strip() for label in frame.columns]
    return Grid(names, columns, np.arange(1, len(frame) + 1))


def sha256_of(grid: Grid) -> str:
    """A hash of names and cells, for a table that has no file."""
    digest = hashlib.sha256(repr(grid.names).encode())
    for column in grid.columns:
        digest.update(pd.util.hash_pandas_object(column.to_pandas(), index=False).to_numpy())
    return digest.hexdigest()


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif column.dtype.kind not in "iufbM" and not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(_spell, na_action="ignore").astype("str")
    cells = pa.array(column, from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _spell(cell: Any) -> str:
    """A spreadsheet or Python value as it would be typed."""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
