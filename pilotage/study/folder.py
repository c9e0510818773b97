"""The folder of results: written by one run at a time, all or nothing, and losing no one's file."""

import atexit
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout

from pilotage.errors import InputError
from pilotage.settings import Settings

FORMAT = 1
LIBRARIES = ("pilotage", "pymc", "pytensor", "nutpie", "arviz-stats", "numba", "numpy", "scipy")
_FORMULA = re.compile(r"^(?='*\s*(?:[=@]|[-+](?![\d.]*$)))")


class Folder:
    """A context in which to write results.

    Files wait in ``.pilotage/`` until the context ends without an error, except for those under
    ``fits/``, which land at once so that an interrupted run can resume. A file in the way is moved
    to ``replaced/``, unless this same command wrote it and nobody has changed it since.
    Without ``out``, the folder is a temporary one that lasts as long as the process.
    """

    def __init__(self, out: str | Path | None) -> None:
        if out is None:
            out = tempfile.mkdtemp(prefix="pilotage-")
            atexit.register(shutil.rmtree, out, ignore_errors=True)
        self.path = Path(out)
        self._staging, self._log = self.path / ".pilotage/new", self.path / ".pilotage/written"
        self._lock = FileLock(self.path / ".pilotage/lock")
        self._staged: dict[str, Path] = {}
        self._command, self._amending = "", False

    def __enter__(self) -> Self:
        try:
            self._log.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run that is writing to {self.path}", file=sys.stderr)
            self._lock.acquire()
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise InputError(f"cannot write results to {self.path}: {error.strerror}") from None
        shutil.rmtree(self._staging, ignore_errors=True)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)
            self._lock.release()

    def write_bytes(self, name: str, data: bytes) -> None:
        """Write a file, whose name is relative to the folder."""
        if not (self.path / name).resolve().is_relative_to(self.path.resolve()):
            raise ValueError(f"{name!r} lies outside {self.path}")
        staged = self._staging / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        with staged.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if name.startswith("fits/"):
            self._land(name, staged)
        else:
            self._staged[name] = staged

    def write_table(self, name: str, table: pd.DataFrame, *, csv: bool = True) -> None:
        """Write NAME.csv, and tables/NAME.parquet for `load_table`, without the index."""
        name = name.removesuffix(".csv")
        self.write_bytes(f"tables/{name}.parquet", table.to_parquet(index=False))
        if csv:
            self.write_bytes(f"{name}.csv", to_csv(table).encode())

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
        self.write_bytes("run.json", json.dumps(record, indent=2, ensure_ascii=False).encode())

    def amend(self, command: str) -> None:
        """In place of `write_run`: rewrite some of a command's files, and leave the rest."""
        self._command, self._amending = command, True

    def _publish(self) -> None:
        lines = set(self._log.read_text("utf-8").splitlines() if self._log.exists() else ())
        now = [self._entry(name, staged) for name, staged in self._staged.items()]
        with self._log.open("a", encoding="utf-8") as log:  # first, in case the run is killed
            log.write("\n".join(["", *now, ""]))
        earlier = {line.split("\t")[-1] for line in lines if line.startswith(f"{self._command}\t")}
        for name in sorted(set(self._staged).union(() if self._amending else earlier)):
            old = self.path / name
            if not old.is_file() or not old.resolve().is_relative_to(self.path.resolve()):
                continue
            entry = self._entry(name, old)
            if entry in lines and name not in self._staged:
                old.unlink()
            elif name in self._staged and entry not in lines and entry not in now:
                kept = Path("replaced", name).with_stem(f"{old.stem}-{_hash(old)[:8]}")
                self._land(kept.as_posix(), old)
        for name in sorted(self._staged, key=lambda name: name == "run.json"):
            self._land(name, self._staged[name])

    def _entry(self, name: str, path: Path) -> str:
        return f"{self._command}\t{_hash(path)}\t{name}"

    def _land(self, name: str, source: Path) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        source.replace(self.path / name)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    """The versions that results depend on."""
    return {"python": sys.version.split()[0]} | {name: version(name) for name in LIBRARIES}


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


def read_run(folder: str | Path) -> dict[str, Any]:
    """The contents of a folder's run.json."""
    try:
        record = json.loads(Path(folder, "run.json").read_text("utf-8"))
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
