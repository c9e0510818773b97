"""Work that is done once. Fits, the tables of cues and reports are all kept and found here.

An entry is a set of files under a key, which covers all that they depend on. Its files lie among
the present results, or in the folder's cache if their run has not landed. They are checked against
their hashes, so whatever was damaged or edited is made again.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pilotage.inference.installation import installation
from pilotage.settings.base import Section
from pilotage.study.folder import Folder
from pilotage.study.landing import write_whole
from pilotage.study.replacing import KEYS, file_hash


def key_of(*values: Any) -> str:
    """The SHA-256 of the installed code and of arrays, tables, dataclasses and plain values."""
    found = hashlib.sha256()
    for part in _flatten((installation(), values)):
        found.update(part)
    return found.hexdigest()


def reuse(folder: Folder, entry: str, key: str) -> bool:
    """Put an entry's files into the folder's draft, if all are at hand as made under this key."""
    for index in copies(folder, _index(entry)):
        with suppress(ValueError, KeyError):
            hashes = json.loads(index.read_bytes())[key]
            found = {name: _with_hash(copies(folder, name), hashes[name]) for name in hashes}
            for name, path in found.items():
                folder.include(name, path, hashes[name])
            folder.include(_index(entry), index, file_hash(index))
            return True
    return False


def keep(folder: Folder, entry: str, key: str, files: Mapping[str, bytes]) -> None:
    """Put new files into the folder's draft, and into its cache, which outlasts an interruption."""
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    index = json.dumps({key: hashes}).encode()
    for name, data in {**files, _index(entry): index}.items():
        write_whole(folder.cache / name, data)
        folder.include(name, folder.cache / name, hashlib.sha256(data).hexdigest())


def copies(folder: Folder, name: str) -> list[Path]:
    """The files of this name among the present results and in the cache, under whatever key."""
    return [path for path in (folder.path / name, folder.cache / name) if path.is_file()]


def _index(entry: str) -> str:
    return f"{KEYS}/{entry}.json"


def _with_hash(paths: Iterable[Path], sha256: str) -> Path:
    for path in paths:
        if file_hash(path) == sha256:
            return path
    raise KeyError(sha256)


def _flatten(value: Any) -> Iterator[bytes]:
    """Bytes that depend on values alone. A pickle also depends on which objects are shared."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, pd.DataFrame):
        rows = pd.util.hash_pandas_object(value, index=False).to_numpy() if value.size else None
        yield from _flatten((list(value.columns), rows))
    elif is_dataclass(value):
        names = [field.name for field in fields(value) if field.compare]
        yield from _flatten({name: getattr(value, name) for name in names})
    elif isinstance(value, dict | Section):
        yield from _flatten(list(dict(value).items()))
    elif isinstance(value, tuple | list):
        yield f"[{len(value)}".encode()
        for item in value:
            yield from _flatten(item)
    elif isinstance(value, bytes):
        yield hashlib.sha256(value).digest()
    elif value is None or isinstance(value, str | int | float | Path | np.generic):
        yield f"{value!r},".encode()
    else:
        raise TypeError(f"a key is made of arrays, dataclasses or plain values: {type(value)}")
