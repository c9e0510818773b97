"""From recordings to numbered journeys at sites."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pilotage.data import limits
from pilotage.data.checks import check_study
from pilotage.data.cleaning import Track, clean, split_outings
from pilotage.data.dates import ORDERS, midnight, study_orders
from pilotage.data.files import whole_number
from pilotage.data.identity import name_animals, number_releases, place_unread
from pilotage.data.journeys import Journey, cut_journeys, swapped_against, unusable
from pilotage.data.manifest import UNLISTED, Entry, Manifest, as_listed
from pilotage.data.problems import Problem
from pilotage.data.reading import Reading
from pilotage.data.recordings import Recording
from pilotage.data.sites import Site, find_sites, why_no_site
from pilotage.settings.tracks import TrackSettings


@dataclass
class Assembly:
    """The journeys of a study, their sites, and what was wrong."""

    journeys: list[Journey] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def assemble(reading: Reading, settings: TrackSettings) -> Assembly:
    """Make the journeys; where dates can be read in several ways, check that it does not matter."""
    clocks = [recording.clock for recording in reading.recordings if recording.clock]
    possible = [recording.orders for recording in reading.recordings]
    orders = [settings.date_order] if settings.date_order else study_orders(clocks, possible)
    doubts = {r.source: doubt for r in reading.recordings[::-1] if (doubt := _doubt(r, orders))}
    if not doubts:
        return _assemble(reading, orders[0], settings, False)
    readings = [_assemble(reading, order, settings, True) for order in orders]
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
    for code, row in zip(*np.unique(clock.codes, return_index=True), strict=True):
        days = {midnight(clock.dates[code], order) for order in own}
        if len({day for day in days if not np.isnan(day)}) > 1:
            cause = f"day and month cannot be told apart in the date {clock.dates[code]!r}"
            return Problem(recording.source, int(recording.lines[row]), cause)
    return None


def _outcome(study: Assembly) -> set[tuple]:
    return {
        (
            j.source,
            j.line,
            j.animal,
            j.release,
            j.reason,
            np.nan_to_num(j.measures.get("duration_s", 0)),
        )
        for j in study.journeys
    }


def _assemble(reading: Reading, order: str, settings: TrackSettings, in_doubt: bool) -> Assembly:
    study = Assembly()
    tracks = [replace(t, dates_in_doubt=in_doubt) for t in _tracks(reading, order, settings)]
    if reading.manifest:
        listed = reading.manifest.match({track.source for track in tracks})
        tracks = [as_listed(track, listed.get(track.source, {})) for track in tracks]
    if usable := [track for track in tracks if not track.fault]:
        study.sites, lost = find_sites(usable, settings)
        study.journeys += [unusable(track, why_no_site(track)) for track in lost]
    study.journeys += [unusable(track, track.fault) for track in tracks if track.fault]
    for site in study.sites:
        for track in site.tracks:
            journeys, problems = cut_journeys(track, site, settings)
            study.journeys += journeys
            study.problems += problems
            limits.check_count("journeys", len(study.journeys), limits.JOURNEYS)
        site.tracks = []
    if reading.manifest:
        study.problems += _follow(reading.manifest, listed, study.journeys)
    study.problems += name_animals(study.journeys)
    study.problems += place_unread(study.journeys)
    timed_order = {journey for journey in study.journeys if journey.release is None}
    study.problems += number_releases(study.journeys, settings.date_order)
    study.problems += check_study(study.journeys, study.sites, timed_order)
    reported = {(problem.file, problem.cause) for problem in reading.problems}
    study.problems += [
        journey.problem(journey.reason)
        for journey in study.journeys
        if journey.reason and (journey.source, journey.reason) not in reported
    ]
    return study


def _tracks(reading: Reading, order: str, settings: TrackSettings) -> list[Track]:
    """Cleaned tracks, with a fault on those that do not fit the rest of the study."""
    kinds = Counter(len(r.points) for r in reading.recordings if not r.fault)
    tracks = []
    for recording in reading.recordings:
        track = clean(recording, _order(recording, order), settings.max_speed)
        if not track.fault and len(track.points) != kinds.most_common(1)[0][0]:
            track = replace(track, fault="x and y cannot be mixed with latitude and longitude")
        elif not track.fault and bool(settings.start) != bool(settings.goal):
            track = replace(track, fault=swapped_against(track, settings.start or settings.goal))
        tracks += split_outings(track)
    return tracks


def _follow(
    manifest: Manifest, listed: dict[str, dict[str, Entry]], journeys: list[Journey]
) -> list[Problem]:
    """Label and exclude journeys as the table says."""
    problems, used = [], set()
    for journey in journeys:
        if (entry := listed.get(journey.source, {}).get(journey.part)) is None:
            journey.exclude(UNLISTED)
            continue
        used.add(entry.line)
        journey.labels = journey.labels | entry.labels
        journey.release = whole_number(entry.labels.get("release", ""))
        journey.site = journey.site or entry.labels.get("site", "")
        if entry.reason:
            journey.exclude(entry.reason)
        elif entry.labels["site"] != journey.site:
            cause = f"journeys cut from one track share a site, here {journey.site!r}"
            problems.append(Problem(manifest.name, entry.line, cause, True))
    return problems + manifest.unused(used)
