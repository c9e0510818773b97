"""Checking a column that is headed as the animal: it may hold a species, or numbers in groups."""

import numpy as np

from pilotage.data.fields.headers import is_movebank
from pilotage.data.identity.clues import Clue, Clues, Kind
from pilotage.data.identity.evidence import Division, Evidence, divide, joint, refines, size
from pilotage.data.io.values import folded, listing, whole_number
from pilotage.data.journeys import Journey
from pilotage.errors import Answer, by_columns


def check_column(clues: Clues) -> None:
    """Ask if another clue divides the supposed animals, and could name the true ones."""
    evidence = clues.evidence
    header, names = evidence.journeys[0].headers["animal"], [j.animal for j in evidence.journeys]
    if is_movebank(header):
        return
    animals, answers = divide(names), []
    for clue in clues.distinct:
        both = joint(animals, clue.division)
        if size(both) == size(animals) or evidence.follows_sites(clue.division):
            continue
        mends = evidence.overlaps(animals) and not evidence.overlaps(both)
        if refines(clue.division, animals):
            if (mends and clue.kind != Kind.OTHER) or _names_individuals(clue, animals, clues):
                answers.append(clues.answer(clue))
        elif evidence.groups(both) and (mends or _numbers_restart(clue, animals, evidence)):
            reading = f"each value of {clue.where} has animals of its own"
            answers.append(Answer(reading, clues.options(clue, header)))
    if answers:
        own = f"the column {header!r}: {listing(dict.fromkeys(names), 4)}"
        raise clues.question([*answers, by_columns(own, animal=header)])


def _names_individuals(clue: Clue, animals: Division, clues: Clues) -> bool:
    evidence = clues.evidence
    if not evidence.groups(clue.division):
        return False
    if clues.rule_out(animals) and clues.is_possible(clue):
        return evidence.overlaps(animals) or clue.kind != Kind.OTHER or size(animals) == 1
    if size(animals) == 1 and clue.kind in (Kind.TAG, Kind.ID):
        return True
    if all(map(_is_individual, evidence.journeys)):
        return False
    if clue.kind in (Kind.TAG, Kind.OTHER):
        return clue.column != "group" and evidence.interleaves(clue.division, animals) is not False
    return True


def _is_individual(journey: Journey) -> bool:
    """A name with a number in it, or one that its file bears, is no species or placeholder."""
    numbered = any(letter in "123456789" for letter in journey.animal)
    return numbered or (journey.from_file and folded(journey.animal) in folded(journey.source))


def _numbers_restart(clue: Clue, animals: Division, evidence: Evidence) -> bool:
    """Whether each class of a clue has an animal 1, or a B1 that is tested alongside."""
    names = [journey.animal for journey in evidence.journeys]
    if clue.kind == Kind.TAG:
        return False
    ones = clue.division[[whole_number(name) == 1 for name in names]]
    several = np.bincount(joint(animals, clue.division)).mean() >= 2
    side_by_side = evidence.interleaves(clue.division, animals) is not False
    bare = all(map(str.isdecimal, names))
    return bool(len(set(ones)) == size(clue.division) and several and (bare or side_by_side))
