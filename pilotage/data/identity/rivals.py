"""Which clue names the animals, where no header or pattern says. If two are credible, it asks.

A clue is ruled out if it would put an animal on two journeys at once, give it two journeys of
one number, or merely name the sites or groups of the animals that another clue names.
"""

import numpy as np

from pilotage.data.fields.headers import is_occasion
from pilotage.data.identity.clues import IN_PATHS, SURE, Clue, Clues, Kind
from pilotage.data.identity.evidence import joint, refines, size
from pilotage.data.identity.names import unnumbered
from pilotage.errors import Answer

_FEWEST_EACH = 1.5  # journeys, on average, for a clue to be more than a name for each journey


def choose(clues: Clues) -> Clue | None:
    """The clue that names the animals; None if there is one animal, and nothing names it."""
    if not (candidates := _candidates(clues)):
        return _without_groups(clues)
    possible = [clue for clue in candidates if clues.is_possible(clue)]
    rivals = possible or candidates + _single_journeys(clues)
    rivals = [clue for clue in rivals if not any(_holds(clue, fine, clues) for fine in rivals)]
    best, *others = rivals
    further = _sole_loggers(clues) if best.kind == Kind.FILE else []
    further += [
        c
        for c in clues.distinct
        if c.kind == Kind.FILE and c not in rivals and _are_words(c, clues)
    ]
    if (
        _is_enough(best, clues)
        and not further
        and not any(_challenges(c, best, clues) for c in others)
    ):
        return best
    answers = [clues.answer(clue) for clue in rivals + further]
    if not possible and len(rivals) == 2 and not refines(others[0].division, best.division):
        answers.append(Answer("the two together", clues.options(*sorted(rivals, key=_place))))
    raise clues.question(answers, or_one=True)


def _place(clue: Clue) -> tuple:
    """Where a clue stands: from left to right in the paths, and then in the columns."""
    return (not clue.path.in_folder, clue.path.position) if clue.path else (2, 0)


def _candidates(clues: Clues) -> list[Clue]:
    """The clues that give animals several journeys each, and not by naming their sites."""
    evidence = clues.evidence
    grouping = [clue for clue in clues.distinct if evidence.groups(clue.division)]
    grouping = [
        c for c in grouping if _FEWEST_EACH * size(c.division) <= len(c.division)
    ] or grouping
    apart = [clue for clue in grouping if not evidence.follows_sites(clue.division)]
    # If nothing else speaks for animals, each may have a site of its own.
    return apart if any(clue.kind in SURE for clue in apart) else grouping


def _single_journeys(clues: Clues) -> list[Clue]:
    """The parts of paths that give each journey a name of its own."""
    alone = (clue for clue in clues.distinct if size(clue.division) == len(clue.division))
    return [clue for clue in alone if clue.kind in IN_PATHS and clues.evidence.crowded()]


def _are_words(clue: Clue, clues: Clues) -> bool:
    """Whether a clue gives each journey a word of its own, as if each were another animal's."""
    names = [clue.name(journey) for journey in clues.evidence.journeys]
    words = all(name.isalpha() and len(name) > 1 and not is_occasion(name) for name in names)
    return words and size(clue.division) == len(names)


def _sole_loggers(clues: Clues) -> list[Clue]:
    """A logger that made every track was on one animal, or on several in turn."""
    same = (clue for clue in clues.distinct if clue.kind in SURE and size(clue.division) == 1)
    return [clue for clue in same if clue.column and clues.is_possible(clue)]


def _without_groups(clues: Clues) -> Clue | None:
    """Every clue names each journey, or nothing at all."""
    crowded = clues.evidence.crowded()
    dividing = [clue for clue in clues.distinct if size(clue.division) > 1]
    for clue in dividing:
        if clue.kind in (Kind.FOLDER, Kind.TAG, Kind.ID) or (clue.kind == Kind.FILE and crowded):
            return clue
        if _are_words(clue, clues) or (clue.column and crowded):
            raise clues.question([clues.answer(clue)], or_one=True)
    return next((clue for clue in clues.distinct if clue.kind in (Kind.TAG, Kind.ID)), None)


def _holds(coarse: Clue, fine: Clue, clues: Clues) -> bool:
    """Whether the first clue is shown to name groups of the animals that the second names."""
    if fine is coarse or not refines(fine.division, coarse.division):
        return False
    if coarse.kind not in SURE:
        return fine.kind in SURE
    if fine.kind not in IN_PATHS:
        return False
    if coarse.kind not in IN_PATHS:
        return fine.kind == Kind.FOLDER
    agreeing = [
        c for c in clues.found if c.kind in SURE and np.array_equal(c.division, fine.division)
    ]
    prefix = coarse.kind == Kind.FILE and fine.kind == Kind.FOLDER and clues.claims is None
    by_turns = clues.evidence.interleaves(fine.division, coarse.division)
    return bool(len(agreeing) > 1 or prefix or by_turns)


def _is_enough(clue: Clue, clues: Clues) -> bool:
    """Whether a clue can be believed alone, against one animal in several phases or sites."""
    evidence = clues.evidence
    if clue.kind not in IN_PATHS or evidence.overlaps(evidence.together):
        return clue.kind in SURE
    if evidence.follows_sites(clue.division):
        return clue.kind == Kind.FOLDER
    numbers_run_on = clues.claims is not None and size(clues.claims) == len(clues.claims)
    return not (numbers_run_on and evidence.interleaves(clue.division) is False)


def _challenges(other: Clue, best: Clue, clues: Clues) -> bool:
    """Whether a second clue is as credible as the first."""
    evidence = clues.evidence
    weak = other.kind == Kind.OTHER or (other.kind == Kind.TAG and best.kind == Kind.FOLDER)
    weak = weak or (other.kind == Kind.NAMING and not other.path and _counts(other, clues))
    if not weak or (best.kind == Kind.TAG and other.column and not _counts(other, clues)):
        return True
    # Loggers and conditions change within an animal. They are rivals where they look like animals.
    if refines(other.division, best.division):
        by_turns = evidence.interleaves(other.division, best.division)
        return by_turns is not False or (other.kind == Kind.OTHER and _parts_files(other, clues))
    if _parts_files(other, clues):
        return True
    return (
        not evidence.interleaves(best.division)
        and evidence.interleaves(other.division) is not False
    )


def _parts_files(clue: Clue, clues: Clues) -> bool:
    """Whether a column tells the journeys of a file apart, other than by counting them."""
    return not (refines(clues.evidence.files, clue.division) or _counts(clue, clues))


def _counts(clue: Clue, clues: Clues) -> bool:
    """Whether a column numbers the journeys of each file, or their days, in order of time."""
    evidence, names = clues.evidence, set(map(clue.name, clues.evidence.journeys))
    each = size(joint(clue.division, evidence.files)) == len(clue.division)
    days = all(name.isdecimal() and int(name) <= len(clue.division) for name in names)
    numbered = days or (each and len(set(map(unnumbered, names))) == 1)
    return numbered and evidence.interleaves(clue.division, evidence.files) is False
