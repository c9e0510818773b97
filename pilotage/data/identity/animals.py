"""Whose journey each one is."""

from itertools import takewhile
from operator import attrgetter

from pilotage.data.fields.dates import is_date
from pilotage.data.fields.headers import says_when
from pilotage.data.grouping import grouped
from pilotage.data.identity.clues import Clues
from pilotage.data.identity.evidence import Evidence
from pilotage.data.identity.headed import check_column
from pilotage.data.identity.names import folders_of, series
from pilotage.data.identity.releases import without_strays
from pilotage.data.identity.rivals import choose
from pilotage.data.io.files import stem
from pilotage.data.io.values import folded, label, whole_number
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem
from pilotage.settings.tracks import TrackSettings


def name_animals(
    journeys: list[Journey], copies: set[Journey], attributes: list[str], settings: TrackSettings
) -> tuple[list[str], list[Problem]]:
    """Give each journey its animal, and say where the names came from. `copies` have no say."""
    given = settings.columns.get("animal")
    sources = sorted({_name_as_labelled(journey, given) for journey in journeys} - {""})
    telling = without_strays([j for j in journeys if j.site and j not in copies])
    if settings.one_animal:
        names = {journey.animal for journey in telling} - {""}
        name = names.pop() if len(names) == 1 else _sole_name(telling or journeys)
        for journey in journeys:
            journey.animal = name
        return [f"one animal, {name!r}, as given"], []
    if not given and (headed := [journey for journey in telling if "animal" in journey.headers]):
        check_column(Clues(Evidence(headed), attributes))
    _name_like_neighbours(journeys)
    unnamed = [journey for journey in journeys if not journey.animal]
    read = [journey for journey in telling if not journey.animal]
    if not read:
        return sources, []
    if given == "":  # that rules out every column but the tag's
        attributes = list({j.headers.get("tag", "") for j in read}.intersection(attributes))
    clue, name = choose(Clues(Evidence(read), attributes)), _sole_name(read)
    for journey in unnamed:
        journey.animal = label(clue.name(journey) if clue else name)
    if clue:
        return [*sources, clue.where], []
    sources.append(f"nothing tells animals apart, so the journeys are one animal's, {name!r}")
    if len({series(journey.source) for journey in read}) == 1:
        return sources, []
    cause = f"no column or folder names the animals, so all journeys are taken to be {name}'s"
    return sources, [Problem("", None, f"{cause}; if that is wrong, give --pattern")]


def _name_as_labelled(journey: Journey, given: str | None) -> str:
    """Take the name from a table, a pattern or a column, and say from which; empty if none."""
    journey.animal = journey.labels.get("animal", "")
    # The reader has used a plain column, but not two that are joined, or a field of the pattern.
    used = journey.animal and given in (journey.headers.get("animal"), *journey.marks)
    if given and not used and "animal" not in journey.listed and (name := journey.value(given)):
        journey.animal = name
        return f"the column {given!r}"
    return journey.origin("animal") if journey.animal else ""


def _name_like_neighbours(journeys: list[Journey]) -> None:
    """A file that names no animal, such as ``anna_3``, is hers if her own are named like it."""
    if all(journey.animal for journey in journeys):
        return
    for alike in grouped(filter(attrgetter("from_file"), journeys), _series).values():
        owners = {journey.animal for journey in alike} - {""}
        if len(owners) == 1 and folded(owner := owners.pop()) in folded(alike[0].source):
            for journey in alike:
                journey.animal = owner


def _series(journey: Journey) -> tuple:
    return folders_of(journey.source), series(journey.source)


def _sole_name(journeys: list[Journey]) -> str:
    """The name for an animal that has none: its file's, or that of the folder over its files."""
    if not all(journey.from_file for journey in journeys):
        return "animal"
    if len(sources := {journey.source for journey in journeys}) == 1:
        return stem(sources.pop())
    levels = zip(*map(folders_of, sources), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    return next((name for name in reversed(shared) if not _is_occasion(name)), "animal")


def _is_occasion(folder: str) -> bool:
    return is_date(folder, whole=True) or (says_when(folder) and whole_number(folder) is not None)
