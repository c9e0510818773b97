"""Finding the files under the user's folders and archives."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath

from pilotage.data.io.content import members
from pilotage.errors import InputError

ENDINGS = {".csv", ".tsv", ".tab", ".txt", ".dat", ".log", ".gpx", ".gz"}
ENDINGS |= {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".geoparquet", ".pq"}
_HIDDEN = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_RESULT_FOLDERS = {"tables", "fits", "figures", "controls", "replaced"}
_RESULT_TABLES = (
    "journeys sites problems learning summary routes bands waypoints trace controls diagnostics "
    "failures forecast forecast_scores forecast_skipped forecast_parameters"
)
RESULT_FILES = {"run.json", "report.html", "routes.geojson"}
RESULT_FILES |= {f"{name}.csv" for name in _RESULT_TABLES.split()}
WRITTEN = ".pilotage/written"
"""The list of the present results' files, each with its command and its hash."""
_PART = re.compile(r"(part[-.]\d.*|data_\d+|[0-9a-f]{32}(-\d+)?)\.parquet")


def find_files(path: Path, results: list[Path]) -> Iterator[Path]:
    """The file itself, or those under a folder or in an archive, without hidden files.

    A folder of partitioned Parquet counts as one file. What an earlier run wrote is passed over,
    and its folder added to `results`.
    """
    if path.is_file():
        yield from _unpacked(path)
        return
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    visited: set[Path] = set()
    written: set[Path] = set()
    for folder, folders, files in os.walk(path, onerror=_cannot_list, followlinks=True):
        here = Path(folder)
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        if partitions(here):
            folders.clear()
            yield here
            continue
        if "run.json" in files and (".pilotage" in folders or "journeys.csv" in files):
            results.append(here)
            written |= _written(here)
        folders[:] = sorted(
            (f for f in folders if _is_shown(f) and here / f not in written), key=natural
        )
        for name in sorted(filter(_is_shown, files), key=natural):
            if not (written and here / name in written):
                yield from _unpacked(here / name)


def _written(folder: Path) -> set[Path]:
    """The results in a folder, among which the user may keep data, even under ``controls/``."""
    names = {*RESULT_FILES, "replaced"}
    if (listed := folder / WRITTEN).is_file():
        names |= {line.split("\t")[-1] for line in listed.read_text("utf-8").splitlines()}
        return {folder / name for name in names} | set(folder.glob("fits/**/*.nc"))
    return {folder / name for name in names | _RESULT_FOLDERS}


def partitions(folder: Path) -> list[Path]:
    """The files of a Parquet table that is split over a folder; none if it holds anything else."""
    found = []
    for entry in folder.iterdir():
        if not _is_shown(entry.name) or entry.name.startswith("_"):
            continue
        in_table = "=" in folder.name and entry.suffix == ".parquet"
        if in_table or _PART.fullmatch(entry.name):
            found.append(entry)
        elif "=" in entry.name and entry.is_dir() and (below := partitions(entry)):
            found += below
        else:
            return []
    return sorted(found, key=lambda path: natural(str(path)))


@lru_cache(maxsize=1024)
def natural(name: str) -> tuple[tuple[str | int, ...], str]:
    """A sorting key under which ``flight2`` precedes ``flight10``."""
    pieces = re.split(r"([0-9]{1,30})", name.casefold())
    return tuple(int(piece) if n % 2 else piece for n, piece in enumerate(pieces)), name


@lru_cache(maxsize=1024)
def stem(source: str) -> str:
    """A file's name without its ending, which may be double: ``.csv.gz``."""
    return re.sub(r"(?i)(\.[a-z][a-z0-9]{1,9})?(\.gz)?$", "", Path(source).name, count=1)


def _unpacked(file: Path) -> Iterator[Path]:
    """The files in an archive, but for results; any other file as it is."""
    paths = [PurePosixPath(name) for name in members(file)] if file.suffix.lower() == ".zip" else []
    if not paths:
        yield file
    results = {path.parent for path in paths if path.name == "run.json"}
    for path in sorted(paths, key=lambda path: natural(str(path))):
        written = path.name in RESULT_FILES or _RESULT_FOLDERS.intersection(path.parts)
        if all(map(_is_shown, path.parts)) and not (written and results.intersection(path.parents)):
            yield file / str(path).lstrip("/")


def _is_shown(name: str) -> bool:
    return not name.startswith(_HIDDEN) and not name.endswith("~")


def _cannot_list(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be listed: {error.strerror}")
