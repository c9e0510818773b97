"""Work that is done once: stored in ``fits/``, under a key of its data, settings and code."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pilotage.analyses.outcome import Outcome
from pilotage.errors import InputError
from pilotage.inference import store
from pilotage.inference.diagnostics import diagnostics_table
from pilotage.inference.tasks import TaskFailure, run_tasks
from pilotage.settings import Settings
from pilotage.settings.base import Section
from pilotage.study.folder import Folder, versions

_KEYS = "keys"


@dataclass(frozen=True)
class Piece:
    """The call ``function(*data, settings)``.

    The function sees only the ``sections`` of the settings that are named here, and defaults for
    the rest, so that nothing outside the key can change its result.
    """

    function: Callable[..., Outcome]
    data: tuple[Any, ...]
    sections: tuple[type[Section], ...]

    def settings(self, given: Settings) -> Settings:
        """The settings that the function sees."""
        names = [name for section in self.sections for name in section.model_fields]
        return Settings.model_construct(**{name: getattr(given, name) for name in names})

    def key(self, given: Settings) -> str:
        """A digest of all that the result depends on."""
        digest = hashlib.sha256(f"{_code()}{self.function.__qualname__}".encode())
        for part in _flatten((self.data, self.settings(given).model_dump())):
            digest.update(part)
        return digest.hexdigest()


@dataclass(frozen=True)
class Finished:
    """One file's results by piece and name, and its fits' diagnostics. The draws stay on disk."""

    results: dict[str, dict[str, xr.Dataset]]
    diagnostics: pd.DataFrame
    failures: dict[str, TaskFailure]
    reused: int


def work(
    folder: Folder,
    files: Mapping[str, Mapping[str, Piece]],
    settings: Settings,
    title: str,
    client: Any = None,
) -> Iterator[tuple[str, Finished]]:
    """Bring each ``fits/NAME.nc`` up to date with its pieces, and yield it once it is saved.

    A file is one task. Pieces that it already holds under the same key are not computed again,
    and a piece that fails costs no other. The first fit of the first piece lies at the file's root.
    """
    keys = {file: {name: p.key(settings) for name, p in files[file].items()} for file in files}
    outdated = []
    for file in files:
        stored = _stored(_path(folder, file))
        if set(stored) == set(keys[file].values()):
            yield (
                file,
                _finished({n: stored[key] for n, key in keys[file].items()}, {}, len(stored)),
            )
        else:
            outdated.append(file)

    def arguments(file: str) -> tuple[Any, ...]:
        path = _path(folder, file)
        return dict(files[file]), keys[file], settings, path.read_bytes() if path.exists() else None

    for file, result in run_tasks(_update, _Lazy(outdated, arguments), settings, title, client):
        if isinstance(result, TaskFailure):
            yield file, _finished({}, dict.fromkeys(files[file], result), 0)
        else:
            folder.write_bytes(f"fits/{file}.nc", result[0])
            yield file, result[1]


def _update(
    pieces: dict[str, Piece], keys: dict[str, str], settings: Settings, previous: bytes | None
) -> tuple[bytes, Finished]:
    stored = _stored(previous) if previous else {}
    outcomes, failures = {}, {}
    for name, piece in pieces.items():
        try:
            outcomes[name] = stored.get(keys[name]) or piece.function(
                *piece.data, piece.settings(settings)
            )
        except Exception as error:
            failures[name] = TaskFailure.of(error)
    fits: dict[str, xr.DataTree] = {}
    results: dict[str, xr.Dataset] = {}
    for name, outcome in outcomes.items():
        fits |= outcome.fits
        results |= {f"{keys[name]}/{label}": result for label, result in outcome.results.items()}
    listing = {keys[name]: list(outcome.fits) for name, outcome in outcomes.items()}
    results[_KEYS] = xr.Dataset(attrs={"fits": json.dumps(listing)})
    reused = sum(keys[name] in stored for name in outcomes)
    return store.to_bytes(fits, results), _finished(outcomes, failures, reused)


def _stored(source: Path | bytes) -> dict[str, Outcome]:
    """The outcomes in a file by key; none if it is missing or damaged, so that they are redone."""
    with suppress(InputError, KeyError):
        fits, results = store.read(source)
        return {
            key: Outcome(
                {name: fits[name] for name in names},
                {k.removeprefix(f"{key}/"): v for k, v in results.items() if k.startswith(key)},
            )
            for key, names in json.loads(results[_KEYS].attrs["fits"]).items()
        }
    return {}


def _finished(
    outcomes: dict[str, Outcome], failures: dict[str, TaskFailure], reused: int
) -> Finished:
    fits = {name: fit for outcome in outcomes.values() for name, fit in outcome.fits.items()}
    results = {name: outcome.results for name, outcome in outcomes.items()}
    return Finished(results, diagnostics_table(fits), failures, reused)


def _path(folder: Folder, file: str) -> Path:
    return folder.path / "fits" / f"{file}.nc"


@dataclass(frozen=True)
class _Lazy(Mapping[str, tuple[Any, ...]]):
    names: list[str]
    make: Callable[[str], tuple[Any, ...]]

    def __getitem__(self, name: str) -> tuple[Any, ...]:
        return self.make(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


@cache
def _code() -> str:
    """The libraries' versions and the source of every layer that computes."""
    root = Path(__file__).parents[1]
    layers = ("models", "inference", "analyses")
    paths = [
        root / "data/flights.py",
        *(p for d in layers for p in sorted((root / d).rglob("*.py"))),
    ]
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest() + repr(versions())


def _flatten(value: Any) -> Iterator[bytes]:
    """Bytes that depend on values alone. A pickle also depends on which objects are shared."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif is_dataclass(value) or isinstance(value, dict | Section):
        yield from _flatten(list((value if isinstance(value, dict) else vars(value)).items()))
    elif isinstance(value, tuple | list):
        yield f"[{len(value)}".encode()
        for item in value:
            yield from _flatten(item)
    elif value is None or isinstance(value, str | int | float | Path | np.generic):
        yield f"{value!r},".encode()
    else:
        raise TypeError(
            f"a piece's data must be arrays, dataclasses or plain values: {type(value)}"
        )
