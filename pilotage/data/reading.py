"""From the user's files, folders and DataFrames to recordings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from pilotage.data import limits
from pilotage.data.fields.columns import NotATrack, check_mapping, telling
from pilotage.data.identity.manifest import Manifest, is_manifest, read_manifest
from pilotage.data.io.content import decode, load
from pilotage.data.io.files import ENDINGS, find_files, name_reader, shape
from pilotage.data.io.gpx import is_gpx, parse_gpx
from pilotage.data.io.tables import Table, parse_tables, read_tables
from pilotage.data.problems import Problem
from pilotage.data.recordings import Recording, read_recordings
from pilotage.errors import InputError
from pilotage.settings.tracks import TrackSettings

type Source = str | Path | pd.DataFrame
type Inputs = Source | Iterable[Source]


@dataclass
class Reading:
    """All that the inputs hold. A file that could not be read is a recording with a fault."""

    recordings: list[Recording] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    manifest: Manifest | None = None


def read_inputs(inputs: Inputs, settings: TrackSettings) -> Reading:
    """Read every input, going on past those that cannot be read."""
    mapping, read_name = check_mapping(settings.columns), name_reader(settings.pattern)
    reading, strays, fixes = Reading(), [], 0
    for name, source, chosen in _sources(inputs, settings, reading):
        named = read_name(name) if isinstance(source, Path) else {}
        try:
            if not chosen and Path(name).suffix.lower() not in ENDINGS:
                raise NotATrack(f"{name}: not an ending that tracks have")
            recordings = _read(name, source, mapping, named or {}, reading)
        except limits.TooLarge:
            raise
        except InputError as error:
            problem = Problem.of(name, error)
            recordings = [Recording(name, labels=named or {}, fault=problem.cause)]
            if isinstance(error, NotATrack) and not chosen:
                strays.append((recordings[0], problem))
                continue
            reading.problems.append(problem)
        else:
            if named is None:
                cause = f"the name does not fit the pattern {settings.pattern!r}"
                reading.problems.append(Problem(name, None, cause))
                recordings = [replace(recording, fault=cause) for recording in recordings]
        reading.recordings += recordings
        fixes += sum(len(recording.fate) for recording in recordings)
        limits.check_count("fixes", fixes, limits.FIXES)
        limits.check_count("journeys", len(reading.recordings), limits.JOURNEYS)
    _sort_out(strays, reading)
    return reading


def _sort_out(strays: list[tuple[Recording, Problem]], reading: Reading) -> None:
    """A file named like the tracks is a damaged one, and holds its place; others are ignored."""
    series = {mark for r in reading.recordings if strays and not r.fault for mark in _marks(r)}
    for recording, problem in strays:
        if _marks(recording) & series and Path(recording.source).suffix.lower() in ENDINGS:
            reading.recordings.append(recording)
            reading.problems.append(problem)
        else:
            reading.hashes.pop(recording.source, None)
            reading.problems.append(problem._replace(cause=f"ignored: {problem.cause}"))


def _marks(recording: Recording) -> set[str | tuple[str, str]]:
    """What a file's name may share with the others of a series."""
    named = recording.labels.items() if "release" in recording.labels else ()
    return {shape(recording.source), *(pair for pair in named if pair[0] in ("site", "animal"))}


def _sources(
    inputs: Inputs, settings: TrackSettings, reading: Reading
) -> list[tuple[str, Path | pd.DataFrame, bool]]:
    """Each source once: its name, itself, and whether the user chose it rather than its folder."""
    given = [inputs] if isinstance(inputs, str | Path | pd.DataFrame) else list(inputs)
    if settings.journeys:
        reading.manifest = read_manifest(settings.journeys)
    sources: dict[object, tuple[str, Path | pd.DataFrame, bool]] = {}
    listed: list[Path] = []
    for number, item in enumerate(given, 1):
        if not isinstance(item, str | Path | pd.DataFrame):
            raise InputError(f"an input must be a path or a DataFrame, not {type(item).__name__}")
        if is_manifest(item):
            reading.manifest = read_manifest(item)
            listed = reading.manifest.files() if len(given) == 1 else []
        elif isinstance(item, pd.DataFrame):
            sources[number] = f"DataFrame {number}", item, True
        else:
            for path in find_files(root := Path(item).expanduser()):
                sources.setdefault(path.resolve(), (str(path), path, path == root))
                limits.check_count("files", len(sources), limits.FILES)
    if reading.manifest:
        reading.hashes[reading.manifest.name] = reading.manifest.sha256
    if settings.sites:
        reading.hashes[str(settings.sites)] = load(settings.sites)[1]
        sources.pop(settings.sites.resolve(), None)
    sources |= {path: (str(path), path, True) for path in listed}
    if not sources:
        raise InputError(f"no files in {', '.join(map(str, given))}" if given else "no input given")
    return list(sources.values())


def _tables(name: str, data: bytes, mapping: dict[str, str]) -> list[Table]:
    try:
        return parse_tables(name, data, "", partial(telling, mapping=mapping), not mapping)
    except InputError as error:
        if name.lower().endswith((".txt", ".log")) and not isinstance(error, limits.TooLarge):
            raise NotATrack(str(error)) from None
        raise


def _read(
    name: str, source: Source, mapping: dict[str, str], named: dict[str, str], reading: Reading
) -> list[Recording]:
    """The recordings of one source. A sheet or track that cannot be read spoils no other."""
    tables: list[Table]
    if isinstance(source, pd.DataFrame):
        tables = read_tables(source, name=name)
        reading.hashes[name] = tables[0].sha256
    else:
        data, reading.hashes[name] = load(Path(source))
        if is_gpx(data):
            tables, mapping = parse_gpx(name, decode(name, data)), {}
        else:
            tables = _tables(name, data, mapping)
    recordings, errors = [], []
    for table in tables:
        try:
            alone = table if len(tables) > 1 else replace(table, sheet="")
            found, problems = read_recordings(alone, mapping, named)
        except limits.TooLarge:
            raise
        except InputError as error:
            errors.append((table.sheet, error))
        else:
            recordings += found
            reading.problems += problems
    if not recordings:
        raise min(errors, key=lambda failure: isinstance(failure[1], NotATrack))[1]
    for sheet, failure in errors:
        if not isinstance(failure, NotATrack):
            problem = Problem.of(name, failure)
            reading.problems.append(problem._replace(cause=f"{sheet}: {problem.cause}"))
            recordings.append(Recording(name, sheet, named, fault=problem.cause))
    return recordings
