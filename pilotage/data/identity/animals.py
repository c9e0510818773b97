"""Whose journey each one is. Where two credible clues disagree, the user is asked."""

from itertools import takewhile

import numpy as np

from pilotage.data.fields.dates import is_date
from pilotage.data.fields.headers import is_movebank, says_when
from pilotage.data.identity.clues import Clue, Clues, Kind
from pilotage.data.identity.evidence import Division, Evidence, divide, joint, refines, size
from pilotage.data.identity.names import folders_of, series
from pilotage.data.identity.releases import without_strays
from pilotage.data.io.cells import folded, label, listing, whole_number
from pilotage.data.io.files import stem
from pilotage.data.journeys import Journey
from pilotage.data.problems import Problem, files_phrase
from pilotage.errors import Answer, Question, by_columns
from pilotage.settings.tracks import TrackSettings

_IN_PATHS = (Kind.FOLDER, Kind.FILE)
_SURE = (Kind.FOLDER, Kind.TAG, Kind.ID, Kind.FILE)  # enough, if no other clue disagrees


def name_animals(
    journeys: list[Journey], copies: set[Journey], attributes: list[str], settings: TrackSettings
) -> tuple[list[str], list[Problem]]:
    """Give each journey its animal, and say where the names came from. `copies` have no say."""
    given, sources = settings.columns.get("animal", ""), set()
    for journey in journeys:
        journey.animal = journey.labels.get("animal", "")
        if given and "animal" not in journey.listed and (name := journey.value(given)):
            if not journey.animal or given not in (journey.headers.get("animal"), *journey.marks):
                journey.animal = name
                sources.add(f"the column {given!r}")
                continue
        if journey.animal:
            sources.add(journey.origin("animal"))
    telling = without_strays([j for j in journeys if j.site and j not in copies])
    if settings.one_animal:
        names = {journey.animal for journey in telling} - {""}
        name = names.pop() if len(names) == 1 else _sole_name(telling or journeys)
        for journey in journeys:
            journey.animal = name
        return [f"one animal, {name!r}, as given"], []
    if not given and (headed := [j for j in telling if "animal" in j.headers]):
        _check_column(Clues(Evidence(headed), attributes))
    unnamed = [journey for journey in journeys if not journey.animal]
    if not unnamed:
        return sorted(sources), []
    read = [journey for journey in telling if not journey.animal]
    columns = attributes if read else []
    if settings.columns.get("animal") == "":  # that rules out every column but the tag's
        columns = list({journey.headers.get("tag", "") for journey in read}.intersection(columns))
    clue = _choose(Clues(Evidence(read or unnamed), columns), asking=bool(read))
    name = "" if clue else _sole_name(read or unnamed)
    for journey in unnamed:
        journey.animal = label(clue.name(journey) if clue else name)
    if clue or not read:
        return sorted(sources | ({clue.where} if clue and read else set())), []
    sources.add(f"nothing tells animals apart, so the journeys are one animal's, {name!r}")
    if len({series(journey.source) for journey in read}) == 1:
        return sorted(sources), []
    cause = f"no column or folder names the animals, so all journeys are taken to be {name}'s"
    return sorted(sources), [Problem("", None, f"{cause}; if that is wrong, give --pattern")]


def _choose(clues: Clues, asking: bool) -> Clue | None:
    """The clue that names the animals; None if there is one animal, and nothing names it."""
    evidence = clues.evidence
    distinct = _distinct(clues.found)
    grouping = [clue for clue in distinct if evidence.groups(clue.division)]
    grouping = [c for c in grouping if 1.5 * size(c.division) <= len(c.division)] or grouping
    rivals = [clue for clue in grouping if not evidence.follows_sites(clue.division)]
    if not any(clue.kind in _SURE for clue in rivals):
        # Each animal may have a site of its own. A file's name alone is more likely the site's.
        named = any(clue.kind != Kind.FILE for clue in grouping)
        rivals = grouping if named else []
    if not rivals:
        return _without_groups(clues, distinct)
    if possible := [clue for clue in rivals if not _impossible(clue.division, clues)]:
        rivals = possible
    elif evidence.overlaps(rivals[0].division):
        rivals += [
            c for c in distinct if c.kind in _IN_PATHS and size(c.division) == len(c.division)
        ]
    best, *others = [c for c in rivals if not any(_holds(c, fine, clues) for fine in rivals)]
    others = [clue for clue in others if _challenges(clue, best, evidence)]
    if best.kind == Kind.FILE:  # one logger may have served several animals, or one animal
        others += [
            c
            for c in distinct
            if c.kind in _SURE
            and size(c.division) == 1
            and c.column
            and not _impossible(c.division, clues)
        ]
    if asking and (others or best.kind not in _SURE or _could_be_phases(best, clues)):
        raise _question(clues, [best, *others], together=not possible)
    return best


def _distinct(found: list[Clue]) -> list[Clue]:
    """Of the clues that divide the journeys alike, the one that speaks most."""
    first = {clue.division.tobytes(): clue for clue in reversed(found)}
    return [clue for clue in found if clue in first.values()]


def _without_groups(clues: Clues, distinct: list[Clue]) -> Clue | None:
    """Every clue names each journey, or each site, or nothing at all."""
    crowded = clues.evidence.crowded()
    dividing = [clue for clue in distinct if size(clue.division) > 1]
    for clue in dividing:
        names = list(map(clue.name, clues.evidence.journeys))
        if clue.kind in (Kind.FOLDER, Kind.TAG, Kind.ID) or (clue.kind == Kind.FILE and crowded):
            return clue
        if clue.column and (crowded or all(map(str.isalpha, names))):
            raise _question(clues, [clue])
    return next((c for c in distinct if c.kind in (Kind.TAG, Kind.ID) and c not in dividing), None)


def _impossible(division: Division, clues: Clues) -> bool:
    """Whether an animal would be in two places, or have two journeys with one number."""
    if clues.evidence.overlaps(division):
        return True
    if clues.claims is None:
        return False
    return size(joint(division, clues.evidence.sites, clues.claims)) < 0.9 * len(division)


def _holds(coarse: Clue, fine: Clue, clues: Clues) -> bool:
    """Whether the first clue is shown to name groups of the animals that the second names."""
    if fine is coarse or not refines(fine.division, coarse.division):
        return False
    if coarse.kind >= Kind.NAMING:
        return True
    if fine.kind not in _IN_PATHS:
        return False
    if coarse.kind not in _IN_PATHS:
        return fine.kind == Kind.FOLDER
    agreed = sum(np.array_equal(c.division, fine.division) for c in clues.found if c.kind in _SURE)
    unnumbered = coarse.kind == Kind.FILE and fine.kind == Kind.FOLDER and clues.claims is None
    return bool(
        agreed > 1 or unnumbered or clues.evidence.interleaves(fine.division, coarse.division)
    )


def _challenges(other: Clue, best: Clue, evidence: Evidence) -> bool:
    """Whether a second clue is as credible as the first."""
    weak = other.kind == Kind.OTHER or (other.kind == Kind.TAG and best.kind == Kind.FOLDER)
    if not weak or best.kind not in _SURE:
        return True
    # Loggers and conditions change within an animal. They are rivals where they look like animals.
    if refines(other.division, best.division):
        return evidence.interleaves(other.division, best.division) is not False
    return (
        not evidence.interleaves(best.division)
        and evidence.interleaves(other.division) is not False
    )


def _could_be_phases(clue: Clue, clues: Clues) -> bool:
    """Whether the classes follow each other in time while the files' numbers run on."""
    evidence = clues.evidence
    runs_on = clues.claims is not None and size(clues.claims) == len(clues.claims)
    in_turn = evidence.interleaves(clue.division) is False and not evidence.overlaps(
        evidence.together
    )
    return (
        clue.kind in _IN_PATHS and runs_on and in_turn and not evidence.follows_sites(clue.division)
    )


def _check_column(clues: Clues) -> None:
    """Ask if a column headed as the animal may hold a species, or numbers within groups."""
    evidence = clues.evidence
    header, names = evidence.journeys[0].headers["animal"], [j.animal for j in evidence.journeys]
    if is_movebank(header):
        return
    animals, answers = divide(names), []
    for clue in _distinct(clues.found):
        both = joint(animals, clue.division)
        if size(both) == size(animals) or evidence.follows_sites(clue.division):
            continue
        mends = evidence.overlaps(animals) and not evidence.overlaps(both)
        if refines(clue.division, animals):
            if (mends and clue.kind != Kind.OTHER) or _names_individuals(clue, animals, clues):
                answers.append(_answer(clues, clue))
        elif evidence.groups(both) and (mends or _numbers_restart(clue, animals, evidence)):
            reading = f"each value of {clue.where} has animals of its own"
            answers.append(Answer(reading, clues.options(clue, header)))
    if answers:
        own = by_columns(
            f"the column {header!r}: {listing(dict.fromkeys(names), 4)}", animal=header
        )
        raise Question("it is not clear what names the animals", [*answers, own], _files(evidence))


def _names_individuals(clue: Clue, animals: Division, clues: Clues) -> bool:
    """Whether a clue that divides the supposed animals further could name the true ones."""
    evidence = clues.evidence
    if not evidence.groups(clue.division):
        return False
    if _impossible(animals, clues) and not _impossible(clue.division, clues):
        return evidence.overlaps(animals) or clue.kind != Kind.OTHER or size(animals) == 1
    # A name with a number in it, or one that the files bear, is an individual's.
    if all(
        (not j.animal.replace(" ", "").isalpha() and j.animal != "0")
        or (j.from_file and folded(j.animal) in folded(j.source))
        for j in evidence.journeys
    ):
        return False
    if clue.kind in (Kind.TAG, Kind.OTHER):
        return clue.column != "group" and evidence.interleaves(clue.division, animals) is not False
    return True


def _numbers_restart(clue: Clue, animals: Division, evidence: Evidence) -> bool:
    """Whether each class of a clue has an animal 1, and the classes are tested side by side."""
    names = [journey.animal for journey in evidence.journeys]
    if not (clue.column == "group" or all(map(str.isdecimal, names))) or clue.kind == Kind.TAG:
        return False
    ones = clue.division[[whole_number(name) == 1 for name in names]]
    several = np.bincount(joint(animals, clue.division)).mean() >= 2
    side_by_side = evidence.interleaves(clue.division, animals) is not False
    return bool(len(set(ones)) == size(clue.division) and several and side_by_side)


def _question(clues: Clues, rivals: list[Clue], together: bool = False) -> Question:
    answers = [_answer(clues, clue) for clue in rivals]
    if together and len(rivals) == 2 and not refines(rivals[1].division, rivals[0].division):
        answers.append(Answer("the two together", clues.options(*rivals)))
    if not clues.evidence.crowded() or len(answers) == 1:
        answers.append(Answer("all journeys are one animal's", {"one_animal": True}))
    return Question("it is not clear what names the animals", answers, _files(clues.evidence))


def _answer(clues: Clues, clue: Clue) -> Answer:
    names = dict.fromkeys(map(clue.name, clues.evidence.journeys))
    return Answer(f"{clue.where}: {listing(names, 4)}", clues.options(clue))


def _files(evidence: Evidence) -> str:
    return files_phrase(journey.source for journey in evidence.journeys)


def _sole_name(journeys: list[Journey]) -> str:
    """The name for an animal that has none: its file's, or that of the folder over its files."""
    if not all(journey.from_file for journey in journeys):
        return "animal"
    if len(sources := {journey.source for journey in journeys}) == 1:
        return stem(sources.pop())
    levels = zip(*map(folders_of, sources), strict=False)
    shared = [*takewhile(lambda names: len(set(names)) == 1, levels)]
    named = [names[0] for names in shared if not (is_date(names[0]) or _is_occasion(names[0]))]
    return (named or ["animal"])[-1]


def _is_occasion(folder: str) -> bool:
    return says_when(folder) and whole_number(folder) is not None
