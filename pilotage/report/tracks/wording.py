"""What was made of the input files, in plain sentences."""

import os
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PurePath

import numpy as np
import pandas as pd

from pilotage.data.cleaning.rests import RADIUS
from pilotage.data.cleaning.trimming import ARRIVAL
from pilotage.data.problems import Problem, condensed
from pilotage.data.tracks import Tracks
from pilotage.report.prose import count, listing, metres, number, seconds, span
from pilotage.report.results import keys, label
from pilotage.settings.tracks import TrackSettings

FATES = {
    "waiting": "before departure",
    "after_arrival": "after arrival",
    "rest": "at rest",
    "repeated": "repeated",
    "spike": "spikes",
    "flagged": "flagged in the file",
    "no_position": "without a position",
    "no_time": "without a time",
    "excluded": "in excluded journeys",
}
"""Why fixes were dropped, as words that follow a count."""


def usable(tracks: Tracks) -> pd.DataFrame:
    """The journeys that were not excluded."""
    return tracks.journeys[tracks.journeys["status"] == "ok"]


def excluded(tracks: Tracks) -> pd.DataFrame:
    """The journeys that were."""
    return tracks.journeys[tracks.journeys["status"] != "ok"]


def doubts(tracks: Tracks) -> pd.DataFrame:
    """The problems that do not merely repeat why a journey was excluded."""
    said = set(zip(excluded(tracks)["source"], excluded(tracks)["reason"], strict=True))
    found = zip(tracks.problems["file"], tracks.problems["cause"], strict=True)
    return tracks.problems[np.array([pair not in said for pair in found], bool)]


def short_names(tracks: Tracks, files: Iterable[str]) -> list[str]:
    """File names without the folders that all the inputs share."""
    folders = zip(*(PurePath(file).parts[:-1] for file in tracks.inputs["file"]), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, folders)]
    prefix = str(PurePath(*shared)).rstrip(os.sep) + os.sep if shared else ""
    return [file.removeprefix(prefix) for file in files]


def scope(tracks: Tracks) -> str:
    """How many journeys, animals and sites there are, as a phrase."""
    journeys, sites = usable(tracks), tracks.sites[tracks.sites["n_usable"] > 0]
    lengths = span(sites["beeline_m"], lambda length: metres(length, 3))
    return (
        f"{count(len(journeys), 'journey')} by {count(journeys['animal'].nunique(), 'animal')} at "
        f"{count(len(sites), 'site')}, {lengths} from start to goal"
    )


def findings(tracks: Tracks) -> list[str]:
    """What was read and kept."""
    journeys = usable(tracks)
    each, took = journeys.groupby(["site", "animal"]).size(), journeys["duration_s"].dropna()
    lasts = f" and takes {seconds(took.median())}" if len(took) else ""
    return [
        f"Usable: {scope(tracks)}, with {span(each)} for each "
        f"animal{' and site' * (len(tracks.sites) > 1)}.",
        *ends(tracks),
        f"The median journey is {metres(journeys['length_m'].median())} long{lasts}; its "
        f"efficiency (beeline over path length) is {number(journeys['efficiency'].median(), 2)}.",
        trimming(tracks),
    ]


def ends(tracks: Tracks, most: int = 4) -> list[str]:
    """Where each site's journeys begin and end."""

    def place(site: dict, end: str) -> str:
        axes, form = (("x", "y"), ".8g") if tracks.planar else (("latitude", "longitude"), ".5f")
        first, second = (format(site[f"{end}_{axis}"], form) for axis in axes)
        return f"{first}, {second} ({site[f'{end}_from']})"

    if len(tracks.sites) > most:
        return [f"Check each site's start and goal on the map: {listing(tracks.sites['site'])}."]
    return [
        f"At {site['site']}, journeys run from {place(site, 'start')} to {place(site, 'goal')}."
        for site in tracks.sites.to_dict("records")
        if site["n_usable"]
    ]


def trimming(tracks: Tracks) -> str:
    """How many fixes were kept, and why the others were not."""
    totals = tracks.journeys.sum(numeric_only=True).filter(regex="^(n_|dropped_)").astype(int)
    why = [f"{n:,} {words}" for fate, words in FATES.items() if (n := totals[f"dropped_{fate}"])]
    dropped = f" Dropped: {listing(why, len(FATES))}." if why else ""
    return f"Of {totals['n_read']:,} fixes, {totals['n_fixes']:,} were kept.{dropped}"


def cautions(tracks: Tracks) -> list[str]:
    """What was left out or is in doubt."""
    said, gone, doubtful = [], excluded(tracks), doubts(tracks)
    if len(gone):
        files = short_names(tracks, gone["source"])
        why = [
            f"{f'{part} of ' * bool(part)}{file} ({reason})"
            for file, part, reason in zip(files, gone["part"], gone["reason"], strict=True)
        ]
        said.append(
            f"{len(gone):,} of {count(len(tracks.journeys), 'journey')} "
            f"{'was' if len(gone) == 1 else 'were'} excluded: {listing(why, 2)}. Each has its "
            "reason in journeys.csv."
        )
    if lost := set(keys(gone[(gone["animal"] != "") & (gone["site"] != "")])) - set(
        keys(usable(tracks))
    ):
        said.append(
            f"No journey is usable for {listing(label(tracks, key) for key in sorted(lost))}."
        )
    if len(doubtful):
        file, cause = short_names(tracks, doubtful["file"][:1])[0], doubtful["cause"].iloc[0]
        said.append(
            f"Reading raised {count(len(doubtful), 'other ' * bool(said) + 'doubt')} (see "
            f"problems.csv){', the first' * (len(doubtful) > 1)}: "
            f"{file + ': ' if file else ''}{cause.rstrip('.')}."
        )
    return said


def summary(tracks: Tracks, most: int = 30) -> str:
    """The problems and the findings, as the command prints them."""
    rows = tracks.problems.astype(object).where(tracks.problems.notna(), None)
    said = condensed(Problem(*row) for row in rows.itertuples(index=False))
    lines = [f"Problem: {line}" for line in said[:most]]
    if (more := len(said) - most) > 0:
        lines.append(f"See problems.csv for {count(more, 'more problem')}.")
    gone = len(excluded(tracks))
    return "\n".join([*lines, *findings(tracks), f"Excluded: {count(gone, 'journey')}."])


def methods(tracks: Tracks, settings: TrackSettings) -> str:
    """How the journeys were prepared."""
    starts, goals = (
        " or ".join(sorted(set(tracks.sites[f"{end}_from"]))) for end in ("start", "goal")
    )
    known = f"were {starts} and goals {goals}" if starts != goals else f"and goals were {goals}"
    plane = "Positions were projected onto an azimuthal plane about each site's goal. "
    arrival, rest, speed = settings.arrival_radius, settings.rest_radius, settings.max_speed
    near = metres(arrival, 6) if arrival else f"{100 * ARRIVAL:g}% of the beeline's length"
    still = metres(rest, 6) if rest else f"{100 * RADIUS:g}% of the beeline"
    rests = f"rests (within {still}), " * (rest != 0)
    fast = f"{speed:g} m/s" if speed else "four times the track's pace"
    gone = (
        f" Of the {len(tracks.journeys):,} journeys found, we excluded {len(excluded(tracks)):,}; "
        "the others kept their release numbers."
    )
    return (
        f"We analysed {scope(tracks)}. {plane * (not tracks.planar)}Starts {known}"
        f"{' from the tracks' * ('inferred' in goals)}. Fixes before departure and after arrival, "
        f"{rests}repeated times and spikes (beyond {fast}) were removed. A journey had to come "
        f"within {near} of the goal.{gone * bool(len(excluded(tracks)))}"
    )
