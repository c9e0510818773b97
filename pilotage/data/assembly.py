"""From recordings to numbered journeys at sites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pilotage.data import limits
from pilotage.data.cleaning.track import Track, clean, split_outings
from pilotage.data.fields.dates import ORDERS, midnight, study_orders
from pilotage.data.identity.animals import name_animals
from pilotage.data.identity.checks import check_places, check_study
from pilotage.data.identity.manifest import as_listed, follow
from pilotage.data.identity.places import Given, read_places
from pilotage.data.identity.releases import number_releases, place_unread
from pilotage.data.identity.sites import Site, find_sites
from pilotage.data.journeys import Journey, cut_journeys, unusable
from pilotage.data.problems import Problem
from pilotage.data.reading import Reading
from pilotage.data.recordings import Recording
from pilotage.settings.tracks import TrackSettings


@dataclass
class Assembly:
    """The journeys of a study, their sites, and what was wrong."""

    journeys: list[Journey] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def assemble(reading: Reading, settings: TrackSettings) -> Assembly:
    """Make the journeys, using up the recordings.

    Where dates can be read in several ways, check that it does not matter.
    """
    clocks = (recording.clock for recording in reading.recordings if recording.clock)
    possible = {recording.orders for recording in reading.recordings}
    orders = [settings.date_order] if settings.date_order else study_orders(clocks, possible)
    doubts = {r.source: doubt for r in reading.recordings[::-1] if (doubt := _doubt(r, orders))}
    if not doubts:
        return _assemble(reading, orders[0], settings, False)
    readings = [
        _assemble(replace(reading, recordings=list(reading.recordings)), order, settings, True)
        for order in orders
    ]
    reading.recordings.clear()
    study = min(readings, key=lambda own: len(own.problems))
    changed = {row[0] for other in readings for row in _outcome(study) ^ _outcome(other)}
    advice = f"give --date-order {' or '.join(orders)}"
    if changed:
        fatal = [doubts[source] for source in sorted(changed & doubts.keys() or doubts)]
        cause = f", which changes the journeys or their order; {advice}"
        study.problems += [Problem(p.file, p.line, p.cause + cause, True) for p in fatal]
        return study
    first = doubts[min(doubts)]
    cause = f"{first.cause}; the journeys are the same either way, but for start_time {advice}"
    study.problems.append(first._replace(cause=cause))
    for journey in study.journeys:
        journey.began = np.nan if journey.source in doubts else journey.began
    return study


def _order(recording: Recording, preferred: str) -> str:
    return next(order for order in (preferred, *ORDERS) if order in recording.orders)


def _doubt(recording: Recording, orders: Sequence[str]) -> Problem | None:
    """The first date of a recording that the remaining orders read differently."""
    own, clock = {_order(recording, order) for order in orders}, recording.clock
    if len(own) < 2 or clock is None or clock.codes is None:
        return None
    days = np.array([[midnight(text, order) for order in own] for text in clock.dates])
    differs = np.fmax.reduce(days, axis=1) > np.fmin.reduce(days, axis=1)
    if not differs.any():
        return None
    row = differs[clock.codes].argmax()
    cause = f"day and month cannot be told apart in the date {clock.dates[clock.codes[row]]!r}"
    return Problem(recording.source, int(recording.lines[row]), cause)


def _outcome(study: Assembly) -> set[tuple]:
    durations = np.nan_to_num([j.measures.get("duration_s", 0) for j in study.journeys])
    rows = [(j.source, j.line, j.animal, j.release, j.reason) for j in study.journeys]
    return {(*row, duration) for row, duration in zip(rows, durations, strict=True)}


def _assemble(reading: Reading, order: str, settings: TrackSettings, in_doubt: bool) -> Assembly:
    study, manifest = Assembly(), reading.manifest
    tracks = _tracks(reading.recordings, order, settings.max_speed)
    if manifest:
        listed = manifest.match({track.source for track in tracks})
        tracks = [as_listed(track, listed.get(track.source, {})) for track in tracks]
    study.journeys = [unusable(track, track.fault) for track in tracks if track.fault]
    tracks = sorted((t for t in tracks if not t.fault), key=lambda t: t.age(by_date=not in_doubt))
    places = (
        read_places(settings, len(tracks[0].points) == 2) if tracks else {"": Given(None, None)}
    )
    study.sites, lost = find_sites(tracks, places)
    study.journeys += [unusable(track, track.fault) for track in lost]
    del tracks
    for site in study.sites:
        for track in _drain(site.tracks):
            journeys, problems = cut_journeys(track, site, settings)
            study.journeys += journeys
            study.problems += problems
            limits.check_count("journeys", len(study.journeys), limits.JOURNEYS)
    if manifest:
        study.problems += follow(manifest, listed, study.journeys)
    study.problems += name_animals(study.journeys)
    study.problems += place_unread(study.journeys)
    timed_order = {journey for journey in study.journeys if journey.release is None}
    study.problems += number_releases(study.journeys, settings.date_order)
    study.problems += check_study(study.journeys, study.sites, timed_order)
    study.problems += check_places(places, study.journeys, str(settings.sites))
    reported = {(problem.file, problem.cause) for problem in reading.problems}
    study.problems += [
        journey.problem(journey.reason)
        for journey in study.journeys
        if journey.reason and (journey.source, journey.reason) not in reported
    ]
    return study


def _tracks(recordings: list[Recording], order: str, max_speed: float | None) -> list[Track]:
    """Cleaned tracks, with a fault on those whose coordinates are of the rarer kind."""
    kinds = Counter(len(r.points) for r in recordings if not r.fault).most_common(1)
    tracks = []
    for recording in _drain(recordings):
        track = clean(recording, _order(recording, order), max_speed)
        if not track.fault and len(track.points) != kinds[0][0]:
            track.fault = "x and y cannot be mixed with latitude and longitude"
        tracks += split_outings(track)
    return tracks


def _drain[T](items: list[T]) -> Iterator[T]:
    """Take each item off its list in turn, so that a study's fixes are never held twice."""
    items.reverse()
    while items:
        yield items.pop()
