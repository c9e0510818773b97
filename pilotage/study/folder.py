"""The folder of results: always of one run, and written by one run at a time."""

import atexit
import errno
import hashlib
import json
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout

from pilotage.data.io.files import WRITTEN
from pilotage.errors import InputError
from pilotage.inference.installation import versions
from pilotage.settings import Settings
from pilotage.settings.base import as_path
from pilotage.study.landing import JOURNAL, is_inside, land, undo, write_whole
from pilotage.study.replacing import CACHE, NEW, OLD, RUN, file_hash, next_list, plan_moves

FORMAT = 1
_LOCK = ".pilotage/lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
_FORMULA = re.compile(r"^(?='*\s*(?:[=@]|[-+](?![\d.]*$)))")


class Folder:
    """A context in which to write results.

    Files gather in `draft`, and land together when the context ends without an error. After
    `write_run` they take the place of all earlier results; without it they amend them.

    Parameters
    ----------
    out : without it, the folder is a temporary one that lasts as long as the process.
    landing : if false, the draft is dropped, and only the cache gains anything.
    """

    def __init__(self, out: str | Path | None, *, landing: bool = True) -> None:
        if out is None:
            out = tempfile.mkdtemp(prefix="pilotage-")
            atexit.register(shutil.rmtree, out, ignore_errors=True)
        self.path = as_path(out, "out")
        self.draft, self.cache = self.path / NEW, self.path / CACHE
        self._lock, self._landing = FileLock(self.path / _LOCK), landing
        self._hashes: dict[str, str] = {}
        self._command = ""

    def __enter__(self) -> Self:
        try:
            self.draft.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run that is writing to {self.path}", file=sys.stderr)
            self._lock.acquire()
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise InputError(f"cannot write results to {self.path}: {error.strerror}") from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                raise
            raise InputError(
                f"cannot lock {self.path}, since its file system has no locks. Write the results "
                "to a local disk and copy them afterwards, or have the file system mounted with "
                "locking (flock on Lustre; a lock service or local_lock=all on NFS)"
            ) from None
        try:
            undo(self.path)
        except BaseException:
            self._lock.release()
            raise
        self._drop_drafts()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None and self._landing:
                self._land()
        finally:
            if not (self.path / JOURNAL).exists():  # or whoever comes next needs them to undo it
                self._drop_drafts()
            self._lock.release()

    def write_bytes(self, name: str, data: bytes) -> None:
        """Write a file, whose name is relative to the folder."""
        write_whole(self._drafted(name), data)
        self._hashes[name] = hashlib.sha256(data).hexdigest()

    def include(self, name: str, source: Path, sha256: str) -> None:
        """Make an existing file part of the results, and leave it where it is as well."""
        drafted = self._drafted(name)
        try:
            drafted.hardlink_to(source)
        except OSError:  # some file systems have no links
            shutil.copyfile(source, drafted)
        self._hashes[name] = sha256

    def write_table(self, name: str, table: pd.DataFrame, *, csv: bool = True) -> None:
        """Write the files of `table_files`."""
        for file, data in table_files(name, table, csv=csv).items():
            self.write_bytes(file, data)

    def write_run(self, command: str, settings: Settings, inputs: Any, **extra: Any) -> None:
        """Write run.json. ``inputs`` maps files to hashes; ``extra`` adds entries of any JSON."""
        self._command = command
        record = {
            "format": FORMAT,
            "command": command,
            "seed": settings.seed,
            "settings": settings.model_dump(mode="json"),
            **extra,
            "versions": versions(),
            "inputs": inputs,
        }
        self.write_bytes(RUN, json.dumps(record, indent=2, ensure_ascii=False).encode())

    def _drafted(self, name: str) -> Path:
        if not is_inside(self.path, name):
            raise ValueError(f"{name!r} lies outside {self.path}")
        drafted = self.draft / name
        drafted.parent.mkdir(parents=True, exist_ok=True)
        drafted.unlink(missing_ok=True)
        return drafted

    def _drop_drafts(self) -> None:
        for name in (NEW, OLD):
            shutil.rmtree(self.path / name, ignore_errors=True)

    def _land(self) -> None:
        present = ""
        with suppress(InputError, KeyError):
            present = read_run(self.path)["command"]
        command = self._command or present
        self.write_bytes(WRITTEN, next_list(self.path, command, self._hashes))
        try:
            land(self.path, plan_moves(self.path, command, self._hashes, has_run=bool(present)))
        except PermissionError as error:
            advice = "Close any program that has it open, or make it writable"
            raise PermissionError(f"{error}. {advice}") from error
        for name, sha256 in self._hashes.items():
            if file_hash(self.cache / name) == sha256:
                (self.cache / name).unlink()


def table_files(name: str, table: pd.DataFrame, *, csv: bool = True) -> dict[str, bytes]:
    """NAME.csv, and tables/NAME.parquet for `load_table`, without the index."""
    name = name.removesuffix(".csv")
    files = {f"tables/{name}.parquet": table.to_parquet(index=False)}
    if csv:
        files[f"{name}.csv"] = to_csv(table).encode()
    return files


def to_csv(table: pd.DataFrame) -> str:
    """CSV with true and false, and an apostrophe before text that a spreadsheet would run."""

    def spell(value: Any) -> Any:
        if pd.api.types.is_bool(value):
            return str(value).lower()
        return _FORMULA.sub("'", value) if isinstance(value, str) else value

    cells = table.copy(deep=False)
    for name, column in table.items():
        if column.dtype.kind in "Ob":
            cells[name] = column.map({value: spell(value) for value in column.dropna().unique()})
    return cells.rename(columns=spell).to_csv(index=False, lineterminator="\n")


def safe_name(*parts: str) -> str:
    """A file name that no other parts share, even where the file system ignores case."""
    readable = "_".join(re.sub(r"[^A-Za-z0-9]+", "-", part).strip("-")[:40] for part in parts)
    return f"{readable}_{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:8]}"


def settled(folder: str | Path) -> Path:
    """The path of a folder of results, once a landing has ended or, if it was killed, is undone."""
    path = as_path(folder, "folder")
    while (path / JOURNAL).exists():
        try:
            with FileLock(path / _LOCK, timeout=1):
                undo(path)
        except Timeout:
            continue
        except OSError as error:
            raise InputError(
                f"a run was killed while it replaced the results in {path}, and they cannot be "
                f"put back: {error}. Open a copy of the folder that you may write to"
            ) from None
    return path


def read_run(folder: str | Path) -> dict[str, Any]:
    """The contents of a folder's run.json."""
    path = settled(folder) / RUN
    try:
        record = json.loads(path.read_text("utf-8"))
        newer = record["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} holds no finished results: no readable run.json") from None
    if newer:
        raise InputError(f"{folder} has format {record['format']}: upgrade Pilotage to read it")
    return record


def load_table(folder: str | Path, name: str) -> pd.DataFrame:
    """A table exactly as `Folder.write_table` was given it."""
    path = Path(folder, "tables", f"{name.removesuffix('.csv')}.parquet")
    try:
        return pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the saved table {path}: {error}") from None
