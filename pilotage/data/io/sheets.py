"""Workbooks, Parquet and DataFrames as columns of cells."""

import hashlib
import io
import json
import zipfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import shapely
from python_calamine import CalamineError, CalamineWorkbook

from pilotage.data import limits
from pilotage.data.io.content import load
from pilotage.data.io.files import partitions
from pilotage.data.io.geometries import with_geometry
from pilotage.data.io.rows import HEAD_ROWS, Grid, Known, find_header, gather
from pilotage.errors import InputError

DAMAGED = (OSError, zipfile.BadZipFile, CalamineError, pa.ArrowException, shapely.GEOSException)
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def split_workbook(name: str, data: bytes, known: Known | None) -> list[Grid]:
    """Every sheet, with each cell as it would be typed."""
    if data.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.check_size(name, sum(member.file_size for member in members))
    book, grids = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for number, title in enumerate(book.sheet_names, 1):
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        rows = [[_spell(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        header, names = find_header(rows[:HEAD_ROWS], known)
        grid = gather(enumerate(rows, 1), header, names)
        grids.append(replace(grid, sheet=title, sheet_number=number, above=rows[: max(header, 0)]))
    return grids


def split_parquet(name: str, data: bytes) -> Grid:
    """The columns of a Parquet or GeoParquet file, with the index that pandas stored in it."""
    return split_frame(name, *_parquet(name, data))


def split_partitions(folder: Path) -> Grid:
    """The Parquet files under a folder as one table. A folder ``animal=007`` gives a column."""
    frames, rows, geometry = [], 0, None
    for path in partitions(folder):
        frame, geometry = _parquet(str(path), load(path)[0])
        pairs = (part.partition("=") for part in path.relative_to(folder.parent).parts[:-1])
        keys = {unquote(k): unquote(v).replace(_NO_PARTITION, "") for k, has, v in pairs if has}
        frames.append(frame.assign(**keys))
        limits.check_count(f"rows ({folder})", rows := rows + len(frame), limits.ROWS)
    return split_frame(str(folder), pd.concat(frames or [pd.DataFrame()]), geometry)


def split_frame(name: str, frame: pd.DataFrame, geometry: tuple[str, Any] | None = None) -> Grid:
    """The columns of a DataFrame, and its index if that has a name or holds times.

    `geometry` is a column of Shapely's shapes and its coordinate system, which a GeoDataFrame
    knows for itself.
    """
    limits.check_count(f"rows ({name})", len(frame), limits.ROWS)
    if column := getattr(type(frame), "active_geometry_name", None) and frame.active_geometry_name:
        geometry = column, frame.crs
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("timestamp")
    if levels := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(levels)
    kept = frame.drop(columns=geometry[0]) if geometry else frame
    # Of several rows of headers, the lowest names the columns.
    *above, names = ([str(n).strip() for n in level] for level in _levels(kept.columns))
    columns = [_to_arrow(column) for _, column in kept.items()]
    grid = Grid(names, columns, np.arange(1, len(frame) + 1), above=above)
    if geometry:
        return with_geometry(name, grid, frame[geometry[0]].to_numpy(), geometry[1])
    return grid


def _levels(headers: pd.Index) -> list[pd.Index]:
    return [headers.get_level_values(level) for level in range(headers.nlevels)]


def _parquet(name: str, data: bytes) -> tuple[pd.DataFrame, tuple[str, Any] | None]:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    limits.check_count(f"rows ({name})", about.num_rows, limits.ROWS)
    stored = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    limits.check_size(name, stored)
    table = file.read()
    frame = table.to_pandas()
    if b"geo" not in (about.metadata or {}):
        return frame, None
    geo = json.loads(about.metadata[b"geo"])
    column = geo["primary_column"]
    if pa.types.is_struct(table[column].type):
        frame[column] = shapely.points(*(axis.to_numpy() for axis in table[column].flatten()[:2]))
    elif geo["columns"][column]["encoding"] == "WKB":
        frame[column] = shapely.from_wkb(frame[column].to_numpy())
    else:
        raise InputError(f"{name}: its geometries must be points, or be written as WKB")
    return frame, (column, geo["columns"][column].get("crs", "OGC:CRS84"))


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
