"""Keys that say whether saved work is still up to date."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pilotage.settings.base import Section
from pilotage.study.folder import versions


def digest(*values: Any) -> str:
    """The SHA-256 of arrays, tables, dataclasses, settings and plain values, however nested."""
    found = hashlib.sha256()
    for part in _flatten(values):
        found.update(part)
    return found.hexdigest()


@cache
def code(*patterns: str) -> str:
    """A digest of the libraries' versions and of `source`."""
    return digest(versions(), source(*patterns))


@cache
def source(*patterns: str) -> str:
    """A digest of the package's files that match these globs."""
    root = Path(__file__).parents[1]
    paths = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    return digest([path.read_bytes() for path in paths])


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
