"""From the user's files, folders and DataFrames to recordings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from pilotage.data import limits
from pilotage.data.fields.blocks import BLOCK
from pilotage.data.fields.columns import NotATrack
from pilotage.data.fields.headers import LABEL_ROLES, SPELLINGS, telling
from pilotage.data.identity.manifest import Manifest, is_manifest, read_manifest
from pilotage.data.identity.names import shape
from pilotage.data.identity.patterns import name_reader
from pilotage.data.io.content import decode, detected, load
from pilotage.data.io.files import ENDINGS, find_files
from pilotage.data.io.gpx import GPX_NAMES, is_gpx, parse_gpx
from pilotage.data.io.tables import Source, Table, parse_tables, read_tables
from pilotage.data.io.values import listing, plain
from pilotage.data.origins import Origins
from pilotage.data.problems import Problem, files_phrase
from pilotage.data.recordings import Recording, read_recordings
from pilotage.errors import InputError, Question
from pilotage.settings.base import as_path
from pilotage.settings.tracks import TrackSettings

type Inputs = Source | Iterable[Source]


@dataclass
class Reading:
    """All that the inputs hold. A file that could not be read is a recording with a fault."""

    recordings: list[Recording] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    manifest: Manifest | None = None
    origins: Origins = field(default_factory=Origins)


def read_inputs(inputs: Inputs, settings: TrackSettings) -> Reading:
    """Read every input, going on past those that cannot be read."""
    if isinstance(inputs, str | pd.DataFrame) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    given = [as_path(item, "input") if isinstance(item, str | Path) else item for item in inputs]
    read_name = name_reader(settings.pattern)
    reading, strays, questions, fixes = Reading(), [], [], 0
    for name, source, chosen in _sources(given, settings, reading):
        named = read_name(name) if isinstance(source, Path) else {}
        try:
            if not chosen and Path(name).suffix.lower() not in ENDINGS and not Path(name).is_dir():
                raise NotATrack(f"{name}: not an ending that tracks have")
            recordings = _read(name, source, settings, named or {}, reading)
        except limits.TooLarge:
            raise
        except Question as question:
            questions.append(question)
            continue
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
    # A file with one name in it says little of its encoding; the files of a study share theirs.
    foreign = reading.origins.foreign
    differ = len(set(foreign.values())) > 1 and all(foreign.values())
    if differ and (encoding := detected(b" ".join(foreign))):
        return read_inputs(given, settings.model_copy(update={"encoding": encoding}))
    if questions:
        raise _one_of(questions)
    _sort_out(strays, reading)
    _check_found(reading, settings)
    return reading


def _one_of(questions: list[Question]) -> Question:
    """The first question, for all the files to which its answers apply."""
    first, *others = questions
    options = [answer.options for answer in first.answers]
    alike = [q.where for q in others if [answer.options for answer in q.answers] == options]
    return Question(first.doubt, first.answers, files_phrase([first.where, *alike]))


def _check_found(reading: Reading, settings: TrackSettings) -> None:
    """A file may lack a column that the user named, but not every file."""
    if not (headers := reading.origins.headers):
        return
    fields = {name for r in reading.recordings for name in (*r.labels, *r.marks.fixed)}
    known = {plain(name) for name in (*headers, *fields, BLOCK)}
    for role, given in settings.columns.items():
        names = [given] if plain(given) in known else given.split("+")
        for name in names if role in SPELLINGS else ():
            if name and not name.isdecimal() and plain(name) not in known:
                raise InputError(f"no column {name!r} for the {role}, only {listing(headers)}")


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
    given: list[Source], settings: TrackSettings, reading: Reading
) -> list[tuple[str, Path | pd.DataFrame, bool]]:
    """Each source once: its name, itself, and whether the user chose it rather than its folder."""
    if settings.journeys:
        reading.manifest = read_manifest(settings.journeys, settings.encoding)
    sources: dict[object, tuple[str, Path | pd.DataFrame, bool]] = {}
    listed: list[Path] = []
    real = cache(Path.resolve)
    for number, item in enumerate(given, 1):
        if not isinstance(item, str | Path | pd.DataFrame):
            raise InputError(f"an input must be a path or a DataFrame, not {type(item).__name__}")
        if is_manifest(item):
            reading.manifest = read_manifest(item, settings.encoding)
            listed = reading.manifest.files() if len(given) == 1 else []
        elif isinstance(item, pd.DataFrame):
            sources[number] = f"DataFrame {number}", item, True
        else:
            for path in find_files(root := Path(item), reading.origins.results):
                sources.setdefault((real(path.parent), path.name), (str(path), path, path == root))
                limits.check_count("files", len(sources), limits.FILES)
    if reading.manifest:
        reading.hashes[reading.manifest.name] = reading.manifest.sha256
    if settings.sites:
        reading.hashes[str(settings.sites)] = load(settings.sites)[1]
        sources.pop((real(settings.sites.parent), settings.sites.name), None)
    sources |= {path: (str(path), path, True) for path in listed}
    if not sources:
        raise InputError(f"no files in {', '.join(map(str, given))}" if given else "no input given")
    return list(sources.values())


def _tables(
    name: str, source: Source, settings: TrackSettings, measured: set[str]
) -> tuple[list[Table], str]:
    """The tables of a source, and its hash. Columns known to be `measured` need not be read."""
    if isinstance(source, pd.DataFrame) or Path(source).is_dir():
        tables = read_tables(source, name=name)
        return tables, tables[0].sha256
    data, sha256 = load(Path(source))
    if is_gpx(data):
        return parse_gpx(name, decode(name, data, settings.encoding)[0]), sha256
    known = partial(telling, mapping=settings.columns)
    narrow = not any(given.isdecimal() or "+" in given for given in settings.columns.values())
    try:
        return parse_tables(
            name, data, "", known, settings.encoding, measured if narrow else None
        ), sha256
    except InputError as error:
        if name.lower().endswith((".txt", ".log")) and not isinstance(error, limits.TooLarge):
            raise NotATrack(str(error)) from None
        raise


def _read(
    name: str, source: Source, settings: TrackSettings, named: dict[str, str], reading: Reading
) -> list[Recording]:
    """The recordings of one source. A sheet or track that cannot be read spoils no other."""
    tables, reading.hashes[name] = _tables(name, source, settings, reading.origins.measured)
    if tables[0].names is GPX_NAMES:  # only labels are left to choose
        labels = {role: own for role, own in settings.columns.items() if role in LABEL_ROLES}
        settings = settings.model_copy(update={"columns": labels})
    elif len(tables) > 1:
        tables = [table.with_column("sheet", table.sheet) for table in tables]
    recordings, errors = [], []
    for table in tables:
        try:
            alone = table if len(tables) > 1 else replace(table, sheet="")
            found, problems = read_recordings(alone, settings, named, reading.origins)
        except (limits.TooLarge, Question):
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
