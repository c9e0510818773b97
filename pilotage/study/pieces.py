"""Work that is done once: stored in ``fits/``, under a key of its data, settings and code."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pilotage.analyses.outcome import Outcome
from pilotage.errors import InputError
from pilotage.inference import store
from pilotage.inference.diagnostics import diagnostics_table
from pilotage.inference.tasks import TaskFailure, run_tasks
from pilotage.settings import Settings
from pilotage.settings.base import Section
from pilotage.study.folder import Folder
from pilotage.study.keys import code, digest, source

_KEYS = "keys"
_SOURCES = [
    f"{layer}/**/*.py"
    for layer in ("settings", "data", "paths", "models", "simulation", "inference", "analyses")
]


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
        return Settings.model_construct(**{name: getattr(given, name) for name in self._names()})

    def key(self, given: Settings) -> str:
        """A digest of all that the result depends on."""
        seen = given.model_dump(include=set(self._names()))
        return digest(code(*_SOURCES), self.function.__qualname__, self.data, seen)

    def _names(self) -> list[str]:
        return [name for section in self.sections for name in section.model_fields]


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
        stored = _stored(_path(folder, file), draws=False)
        if set(stored) == set(keys[file].values()):
            outcomes = {name: stored[key] for name, key in keys[file].items()}
            yield file, _finished(outcomes, {}, len(stored))
        else:
            outdated.append(file)

    def arguments(file: str) -> tuple[Any, ...]:
        path = _path(folder, file)
        previous = path.read_bytes() if path.exists() else None
        return dict(files[file]), keys[file], settings, previous, source(*_SOURCES)

    for file, result in run_tasks(_update, _Lazy(outdated, arguments), settings, title, client):
        if isinstance(result, TaskFailure):
            yield file, _finished({}, dict.fromkeys(files[file], result), 0)
        else:
            folder.write_bytes(f"fits/{file}.nc", result[0])
            yield file, result[1]


def _update(
    pieces: dict[str, Piece],
    keys: dict[str, str],
    settings: Settings,
    previous: bytes | None,
    expected: str,
) -> tuple[bytes, Finished]:
    if source(*_SOURCES) != expected:  # its results would be stored under this version's keys
        raise RuntimeError("the worker has another version of Pilotage")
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


def _stored(file: Path | bytes, draws: bool = True) -> dict[str, Outcome]:
    """The outcomes in a file by key; none if it is missing or damaged, so that they are redone."""
    with suppress(InputError, KeyError):
        fits, results = store.read(file, draws=draws)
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
