"""From recordings to numbered journeys at sites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from pilotage.data import limits
from pilotage.data.cleaning.outings import split_outings, split_restarts
from pilotage.data.cleaning.track import Track, clean
from pilotage.data.fields.dates import DAY, ORDERS, midnight, order_question, span_of, study_orders
from pilotage.data.fields.spellings import one_spelling
from pilotage.data.identity.animals import name_animals
from pilotage.data.identity.checks import check_places, check_study
from pilotage.data.identity.copies import find_copies, judge_copies
from pilotage.data.identity.manifest import as_listed, follow
from pilotage.data.identity.places import Given, read_places
from pilotage.data.identity.releases import number_releases, place_unread
from pilotage.data.identity.sites import Site, find_sites
from pilotage.data.journeys import Journey, cut_journeys, unusable
from pilotage.data.origins import Origins
from pilotage.data.problems import Problem, files_phrase
from pilotage.data.reading import Reading
from pilotage.data.recordings import Recording
from pilotage.errors import Question
from pilotage.settings.tracks import TrackSettings

_SEASON = 300 * DAY


@dataclass
class Assembly:
    """The journeys of a study, their sites, and what was wrong.

    Attributes
    ----------
    attributes : the headers of the columns that are constant within journeys.
    origins : for the animal, the site and the order, where they came from.
    """

    journeys: list[Journey] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    origins: dict[str, list[str]] = field(default_factory=dict)


def assemble(reading: Reading, settings: TrackSettings) -> Assembly:
    """Make the journeys, using up the recordings.

    Where dates can be read in several ways, check that it does not matter.
    """
    dates = {date for r in reading.recordings if r.clock for date in r.clock.dates}
    possible = {recording.orders for recording in reading.recordings}
    orders = [settings.date_order] if settings.date_order else study_orders(dates, possible)
    doubts = {r.source: doubt for r in reading.recordings[::-1] if (doubt := _doubt(r, orders))}
    if not doubts:
        return _assemble(reading, orders[0], settings, False)
    readings: dict[str, Assembly] = {}
    questions = []
    for order in orders:
        try:
            again = replace(reading, recordings=list(reading.recordings))
            readings[order] = _assemble(again, order, settings, True)
        except Question as question:
            questions.append(question)
    reading.recordings.clear()
    if not readings:
        raise questions[0]
    study = min(readings.values(), key=lambda own: len(own.problems))
    changed = {row[0] for other in readings.values() for row in _outcome(study) ^ _outcome(other)}
    if changed or questions:
        sources = sorted(changed & doubts.keys() or doubts)
        line, date = doubts[sources[0]]
        where = files_phrase([f"{sources[0]}, line {line}", *sources[1:]])
        cause = f"day and month cannot be told apart in {date!r}, which changes the journeys"
        raise order_question(f"{cause} or their order", date, orders, where)
    # The same day of the same month, year after year, is no rival to one season.
    seasons = [order for order in orders if span_of(dates, order) < _SEASON]
    if seasons == ["ymd"]:
        return readings["ymd"]
    line, date = doubts[source := min(doubts)]
    cause = (
        f"day and month cannot be told apart in the date {date!r}; the journeys are the same "
        f"either way, but for start_time give --date-order {' or '.join(orders)}"
    )
    study.problems.append(Problem(source, line, cause))
    for journey in study.journeys:
        journey.began = np.nan if journey.source in doubts else journey.began
    return study


def _order(recording: Recording, preferred: str) -> str:
    return next(order for order in (preferred, *ORDERS) if order in recording.orders)


def _doubt(recording: Recording, orders: Sequence[str]) -> tuple[int, str] | None:
    """The line and text of the first date that the remaining orders read differently."""
    own, clock = {_order(recording, order) for order in orders}, recording.clock
    if len(own) < 2 or clock is None or clock.codes is None:
        return None
    days = np.array([[midnight(text, order) for order in own] for text in clock.dates])
    differs = np.fmax.reduce(days, axis=1) > np.fmin.reduce(days, axis=1)
    if not differs.any():
        return None
    row = differs[clock.codes].argmax()
    return int(recording.lines[row]), clock.dates[clock.codes[row]]


def _outcome(study: Assembly) -> set[tuple]:
    durations = np.nan_to_num([j.measures.get("duration_s", 0) for j in study.journeys])
    rows = [(j.source, j.line, j.animal, j.release, j.reason) for j in study.journeys]
    return {(*row, duration) for row, duration in zip(rows, durations, strict=True)}


def _assemble(reading: Reading, order: str, settings: TrackSettings, in_doubt: bool) -> Assembly:
    study, manifest = Assembly(), reading.manifest
    tracks = _tracks(reading.recordings, order, settings)
    if manifest:
        listed = manifest.match({track.source for track in tracks})
        tracks = [as_listed(track, listed.get(track.source, {})) for track in tracks]
    _spell_sites(tracks, settings)
    study.journeys = [unusable(track, track.fault) for track in tracks if track.fault]
    tracks = sorted((t for t in tracks if not t.fault), key=lambda t: t.age(by_date=not in_doubt))
    places = (
        read_places(settings, tracks[0].points.shape[1] == 2) if tracks else {"": Given(None, None)}
    )
    study.sites, lost = find_sites(tracks, places)
    study.journeys += [unusable(track, track.fault) for track in lost]
    del tracks
    for site in study.sites:
        for track in _drain(site.tracks):
            study.journeys += cut_journeys(track, site, settings)
            limits.check_count("journeys", len(study.journeys), limits.JOURNEYS)
    if manifest:
        study.problems += follow(manifest, listed, study.journeys)
    study.attributes = _constant_columns(study.journeys, reading.origins)
    _identify(study, settings)
    study.problems += check_places(places, study.journeys, str(settings.sites))
    reported = {(problem.file, problem.cause) for problem in reading.problems}
    study.problems += [
        journey.problem(journey.reason)
        for journey in study.journeys
        if journey.reason and (journey.source, journey.reason) not in reported
    ]
    return study


def _identify(study: Assembly, settings: TrackSettings) -> None:
    """Give the journeys their animals and releases, and leave out copies."""
    copies, notes = find_copies(study.journeys, study.sites)
    animals, problems = name_animals(study.journeys, set(copies), study.attributes, settings)
    study.problems += [*notes, *problems, *judge_copies(copies, study.journeys)]
    journeys = study.journeys = [journey for journey in study.journeys if journey not in copies]
    if not journeys:
        return
    where = files_phrase(journey.source for journey in journeys)
    spelled = one_spelling((j.animal for j in journeys), "animal", settings.similar_names, where)
    for journey in journeys:
        journey.animal = spelled[journey.animal]
    study.problems += place_unread(journeys)
    timed_order = {journey for journey in journeys if journey.release is None}
    orders, problems = number_releases(journeys, study.attributes, settings)
    study.problems += problems + check_study(journeys, timed_order)
    unlabelled = "the table of sites" if settings.sites else "where the journeys start and end"
    sites = {
        j.origin("site")
        if "site" in j.labels and not (settings.sites and "site" not in j.headers)
        else unlabelled
        for j in journeys
        if j.site
    }
    study.origins = {"animal": animals, "site": sorted(sites), "order": orders}


def _constant_columns(journeys: list[Journey], origins: Origins) -> list[str]:
    """The columns that hold one value in each usable journey, other than its own labels."""
    marks = [journey.marks for journey in journeys if not journey.reason]
    changing = {name for own in marks for name, value in own.items() if value is None}
    filled = {name for own in marks for name, value in own.items() if value}
    names = [*filter(filled.__contains__, origins.headers), *sorted(filled - set(origins.headers))]
    roles = {j.headers.get(role) for j in journeys for role in ("animal", "site", "release")}
    groups = {journey.headers.get("group") for journey in journeys}
    kept = (name for name in names if name not in changing | origins.measured | roles | groups)
    return [*["group"] * bool(groups - {None}), *kept]


def _spell_sites(tracks: list[Track], settings: TrackSettings) -> None:
    if labelled := [track for track in tracks if "site" in track.labels]:
        names, where = (
            (t.labels["site"] for t in labelled),
            files_phrase(t.source for t in labelled),
        )
        spelled = one_spelling(names, "site", settings.similar_names, where)
        for track in labelled:
            track.labels = track.labels | {"site": spelled[track.labels["site"]]}


def _tracks(recordings: list[Recording], order: str, settings: TrackSettings) -> list[Track]:
    """Cleaned tracks, with a fault on those whose coordinates are of the rarer kind."""
    kinds = Counter(r.points.shape[1] for r in recordings if not r.fault).most_common(1)
    tracks = []
    parts = (split_restarts(whole, settings.cutting) for whole in _drain(recordings))
    for recording in chain.from_iterable(parts):
        track = clean(recording, _order(recording, order), settings.max_speed)
        if not track.fault and track.points.shape[1] != kinds[0][0]:
            track.fault = "x and y cannot be mixed with latitude and longitude"
        tracks += split_outings(track, settings.cutting)
    return tracks


def _drain[T](items: list[T]) -> Iterator[T]:
    """Take each item off its list in turn, so that a study's fixes are never held twice."""
    items.reverse()
    while items:
        yield items.pop()
