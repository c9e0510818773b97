"""Which columns of the choices hold the test, the place chosen and the count."""

import numpy as np

from pilotage.data.cues import columns
from pilotage.data.cues.design import Design
from pilotage.data.cues.individuals import ANIMAL
from pilotage.data.cues.values import Values
from pilotage.data.fields.headers import says_circumstance
from pilotage.data.identity.evidence import refines, size
from pilotage.data.io.values import counts_rows, folded, plain, words
from pilotage.errors import Question, by_columns

COUNT = ("count", "counts", "n", "frequency", "freq", "choices", "chosen")
_OF_COUNTS = {*COUNT, "number", "times", "total", "visits"}
_CHOSEN = ("choice", "chosen", "chosen_feeder", "feeder_chosen")
_FEWEST_ROWS = 10  # for 1, 2, 3 to be row numbers beyond doubt


def test_column(values: Values, design: Design, given: dict[str, str]) -> str:
    """The column that the user names, or that names layouts."""
    table = values.table
    if head := columns.given(table, given, "test"):
        return head
    found = [
        head for head in values.heads if columns.share_among(table, head, design.layouts) > 0.5
    ]
    if not found or columns.find(table, columns.TEST) in found:
        return columns.require(table, columns.TEST)
    if len(found) > 1:
        answers = [values.answer("test", head) for head in found]
        raise Question("more than one column names layouts", answers, table.name)
    return found[0]


def choice_column(values: Values, design: Design, test: str, given: dict[str, str]) -> str:
    """The column of places that the animals decided, rather than the experimenter."""
    table, places = values.table, design.all_places
    if head := columns.given(table, given, "choice", needed=True):
        return head
    called = [head for name in columns.FEEDER for head in values.heads if plain(head) == name]
    if head := columns.given(table, given, "feeder"):
        called = [head, *(other for other in called if other != head)]
    # Under ``chosen``, 1 and 0 are counts.
    called = [h for h in called if h == called[0] or not columns.holds_flags(table, h)]
    held = {head: columns.share_among(table, head, places) for head in values.heads if head != test}
    said = [head for head in called if plain(head) in _CHOSEN]
    named = [head for head in called if held[head] > 0.5 or head in said]
    if called and not named:
        return called[0]  # its cells will be refused by name
    others = [head for head, share in held.items() if share > 0.5 and head not in called]
    others = [head for head in others if not said and _could_be_chosen(values, head, design, named)]
    found = named + others or [columns.require(table, columns.FEEDER)]
    # The baited place, or the start, is the same throughout a test, or changes by design.
    free = [head for head in found if not values.is_balanced(head, test)] or named or found
    if named and not set(free) & set(named):
        free = [*free, *named]
    first = (
        {tuple(table.text(head).to_pylist()): head for head in reversed(free)} if free[1:] else {}
    )
    if len(rivals := [head for head in free if head in first.values()] or free) > 1:
        answers = [values.answer("choice", head) for head in rivals]
        raise Question("more than one column could hold the place chosen", answers, table.name)
    return rivals[0]


def _could_be_chosen(values: Values, head: str, design: Design, named: list[str]) -> bool:
    """Groups A and B, or ages 1 to 3, are named like places but reach fewer of them."""
    if plain(head) in (*COUNT, *ANIMAL) or says_circumstance(head):
        return False
    places = set(map(folded, design.all_places))
    reach = [len(places.intersection(map(folded, values.of(own)))) for own in (head, *named)]
    enough = max(reach[1:], default=0)
    return reach[0] >= (enough if all(map(str.isdecimal, places)) else min(enough, 3))


def count_column(
    values: Values, design: Design, test: str, choice: str, given: dict[str, str]
) -> str | None:
    """The column that counts choices; None if each row is one trial."""
    table = values.table
    if "count" in given:
        return columns.given(table, given, "count", needed=True)
    called = columns.find(table, COUNT, choice)
    if called and (counts_rows(values.numbers(called)) or values.numbers_trials(called)):
        if plain(called) != "n" or len(table) <= _FEWEST_ROWS:
            raise _question(values, [called], f"{called!r} holds 1, 2, 3, as row numbers do")
        called = None
    if called and _bears_out(values, called, test, choice):
        return called
    others = [head for head in values.heads if head not in (test, choice)]
    found = [h for h in others if h == called or _could_be_counts(values, h, test, choice)]
    layouts = [columns.position(name, design.layouts) for name in values.of(test)]
    every_place = size(values.codes(test, choice)) == sum(len(design.places[n]) for n in layouts)
    if found or (every_place and values.is_balanced(choice, test)):
        found = found or [head for head in others if _is_whole(values, head)]
        doubt = "no column 'count', yet the rows could be counts of choices rather than trials"
        raise _question(values, found, doubt)
    return None


def _bears_out(values: Values, head: str, test: str, choice: str) -> bool:
    """Whether a column headed as the count is no sample size, which is the same for each place."""
    if (values.numbers(head) == 1).all() or columns.holds_flags(values.table, head):
        return True
    if plain(head) not in COUNT[:2]:
        return values.is_tally(head, test, choice)
    others = (own for own in values.heads if own not in (head, test, choice))
    same = refines(values.codes(test), values.codes(head))
    return not (same and any(_could_be_counts(values, own, test, choice) for own in others))


def _is_whole(values: Values, head: str) -> bool:
    """Whether a column holds whole numbers, or nothing where it would hold zero."""
    numbers = values.numbers(head)
    return bool(np.isfinite(numbers).any() and not ((numbers < 0) | (numbers % 1 > 0)).any())


def _could_be_counts(values: Values, head: str, test: str, choice: str) -> bool:
    if plain(head) in ANIMAL or not _is_whole(values, head):
        return False
    if counts_rows(values.numbers(head)) or values.numbers_trials(head):
        return False
    if _OF_COUNTS.intersection(words(head)) and not says_circumstance(head):
        others = (own for own in values.heads if own != head)
        if size(values.codes(*others)) == len(values.table) and words(head)[-1] != "number":
            return True
    return values.is_tally(head, test, choice)


def _question(values: Values, heads: list[str], doubt: str) -> Question:
    answers = [
        values.answer("count", head)._replace(
            reading=f"{head!r} counts choices: {np.nansum(values.numbers(head)):,.0f} trials"
        )
        for head in heads
    ]
    answers.append(by_columns(f"each row is one trial: {len(values.table):,} trials", count=""))
    return Question(doubt, answers, values.table.name)
