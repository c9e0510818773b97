"""Calculations that fit models, run as tasks and cached in ``fits/``, several to a file."""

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
from pilotage.study.cache import copies, keep, key_of, reuse
from pilotage.study.folder import Folder

_KEYS = "keys"


@dataclass(frozen=True)
class Calculation:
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
        return key_of(self.function.__qualname__, self.data, seen)

    def _names(self) -> list[str]:
        return [name for section in self.sections for name in section.model_fields]


@dataclass(frozen=True)
class Finished:
    """One file's results by calculation and name, and its fits' diagnostics, without the draws."""

    results: dict[str, dict[str, xr.Dataset]]
    diagnostics: pd.DataFrame
    failures: dict[str, TaskFailure]
    reused: int


def calculate(
    folder: Folder,
    files: Mapping[str, Mapping[str, Calculation]],
    settings: Settings,
    title: str,
    client: Any = None,
) -> Iterator[tuple[str, Finished]]:
    """Put each ``fits/NAME.nc`` into the folder's draft, and yield it once it is saved.

    A file is one task. A calculation that an earlier copy of the file holds is not repeated, and
    one that fails costs no other. The first fit of the first calculation lies at the file's root.
    """
    keys = {file: {name: c.key(settings) for name, c in files[file].items()} for file in files}
    outdated = []
    for file in files:
        if reuse(folder, _name(file), key_of(list(keys[file].values()))):
            stored = _stored(folder.draft / _name(file), draws=False)
            outcomes = {name: stored[key] for name, key in keys[file].items()}
            yield file, _finished(outcomes, {}, len(outcomes))
        else:
            outdated.append(file)

    def arguments(file: str) -> tuple[Any, ...]:
        earlier = [path.read_bytes() for path in copies(folder, _name(file))]
        return dict(files[file]), keys[file], settings, earlier

    for file, result in run_tasks(_update, _Lazy(outdated, arguments), settings, title, client):
        if isinstance(result, TaskFailure):
            yield file, _finished({}, dict.fromkeys(files[file], result), 0)
        else:
            contents, finished = result
            key = key_of([keys[file][name] for name in finished.results])
            keep(folder, _name(file), key, {_name(file): contents})
            yield file, finished


def _update(
    calculations: dict[str, Calculation],
    keys: dict[str, str],
    settings: Settings,
    earlier: list[bytes],
) -> tuple[bytes, Finished]:
    stored = {key: outcome for contents in earlier for key, outcome in _stored(contents).items()}
    outcomes, failures = {}, {}
    for name, calculation in calculations.items():
        try:
            outcomes[name] = stored.get(keys[name]) or calculation.function(
                *calculation.data, calculation.settings(settings)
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


def _name(file: str) -> str:
    return f"fits/{file}.nc"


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
