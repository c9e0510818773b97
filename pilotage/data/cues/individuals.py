"""Which column of the choices names the animals."""

import numpy as np

from pilotage.data.cues import columns
from pilotage.data.cues.values import Values
from pilotage.data.fields.dates import is_date
from pilotage.data.fields.headers import meanings, says_circumstance, says_identifier
from pilotage.data.fields.labels import is_placeholder
from pilotage.data.identity.evidence import refines
from pilotage.data.io.values import plain
from pilotage.errors import Answer, Question, by_columns

_WHO = ("animal", "subject", "individual", "participant", "squirrel", "bird", "rat", "mouse", "bee")
ANIMAL = tuple(name + ending for name in _WHO for ending in ("", "_id", "_name"))
_FEWEST_NAMES = 4  # fewer values under an unknown header are conditions, such as two colonies


def animal_columns(
    values: Values, free: list[str], counts: np.ndarray, given: dict[str, str], by: str | None
) -> tuple[str, ...]:
    """The column that names the animals, several that do so together, or none.

    Parameters
    ----------
    free : the headers that have no other role.
    counts : (row,) array, the trials in each row.
    """
    table = values.table
    if (name := given.get("animal")) is not None:
        parts = [name] if table.find(name) is not None else name.split("+")
        heads = (columns.given(table, {"animal": part}, "animal", needed=True) for part in parts)
        return tuple(filter(None, heads))
    # An id may number the rows. That is harmless for single trials, which are then not pooled.
    called = columns.find(table, (*ANIMAL, "id", "name") if (counts == 1).all() else ANIMAL)
    if called and all(map(is_placeholder, values.of(called))):
        called = None
    others = [head for head in free if head != called and not says_circumstance(head)]
    answers = [
        values.answer("animal", head)
        for head in others
        if plain(head) != plain(by or "-") and _could_name(values, head, called, counts)
    ]
    answers += _numbered_in_groups(values, called, others) if called else []
    if answers:
        none = by_columns("no column does, so all trials count as independent", animal="")
        answers.append(values.answer("animal", called) if called else none)
        raise Question("it is not clear what names the animals", answers, table.name)
    return (called,) if called else ()


def _could_name(values: Values, head: str, called: str | None, counts: np.ndarray) -> bool:
    """Whether a column could name animals that make several choices each."""
    names, trials = values.of(head), np.bincount(values.codes(head), counts)
    if not 1 < len(names) <= counts.sum() / 1.5 or any(map(is_date, names)):
        return False
    naming = (
        says_identifier(head)
        or plain(head) in ANIMAL
        or bool(meanings(head).keys() & {"animal", "tag"})
    )
    # The values of a measurement, unlike animals, have very different numbers of trials.
    measured = np.isfinite(values.numbers(head)).all() and trials.max() > 2 * trials.min()
    if not (naming or (len(names) >= _FEWEST_NAMES and not measured)):
        return False
    if not called or len(values.of(called)) == len(counts):
        return True
    # The column headed as the animal may hold its species.
    species = values.of(called)
    finer = refines(values.codes(head), values.codes(called)) and len(names) > len(species)
    return finer and (naming or not any(letter.isdigit() for name in species for letter in name))


def _numbered_in_groups(values: Values, called: str, others: list[str]) -> list[Answer]:
    """Animals 1, 2, 3 in each of two groups may be three animals, or six."""
    ones = values.numbers(called) == 1
    if not (all(map(str.isdecimal, values.of(called))) and ones.any()):
        return []
    return [
        by_columns(f"each value of {head!r} has animals of its own", animal=f"{head}+{called}")
        for head in others
        if plain(head) == "group" or np.isnan(values.numbers(head)).all()
        if 1 < len(values.of(head)) == len(set(values.codes(head)[ones]))
        if not any(map(is_date, values.of(head)))
    ]
