"""Which fields of the paths say when a journey was made: dates, weeks and running numbers."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from pilotage.data.fields.dates import DAY, is_date, read_dates
from pilotage.data.fields.headers import meanings, says_circumstance, says_when
from pilotage.data.identity.evidence import Division, divide, joint
from pilotage.data.identity.names import Field, Scheme
from pilotage.data.io.cells import whole_number

_YEAR = 365.25 * DAY
_MOST_RELEASES = 100  # a series of files that begins at a higher number counts something else
_RELEASE_LETTERS = ("f", "r", "t")  # for flight, release or run, and trial


class Occasions:
    """The fields that order journeys, given each field's value and the time for each journey.

    Attributes
    ----------
    when : the fields that hold dates, or numbered weeks and the like.
    counter : the part of the file names that counts journeys, if there is one.
    """

    def __init__(self, scheme: Scheme, values: dict[Field, list[str]], began: np.ndarray) -> None:
        self.scheme, self.values, self.began = scheme, values, began
        self.when = [path for path, own in values.items() if self._says_when(own)]
        self.numbers = [path for path, own in values.items() if _is_number(own)]
        ranks = {path: rank for path in self.numbers if (rank := self._as_counter(path))}
        self.counter = max(ranks, key=ranks.__getitem__, default=None)

    def claims(self) -> Division | None:
        """The journeys whose files bear the same number, and the same date if they bear one."""
        named = [path for path in self.when if path in self.numbers and not path.in_folder]
        if not (self.counter or named):
            return None
        return joint(*(divide(self.values[path]) for path in [*self.when, self.counter] if path))

    def may_count_animals(self) -> bool:
        """Whether the counter could number the animals, and another field the journeys."""
        if self.counter is None:
            return False
        word = self._word(self.counter)
        if says_when(word) or word.lower() in _RELEASE_LETTERS:
            return False
        others = [self.values[path][0] for path in self.numbers if path != self.counter]
        bare = self.values[self.counter][0].isdecimal()
        return bool(self.when) or any(other.isdecimal() or not bare for other in others)

    def is_contested(self) -> bool:
        """Whether the names hold a bare number before one with letters, as ``3_B1`` does."""
        bare = [p for p in self.numbers if not p.in_folder and self.values[p][0].isdecimal()]
        return bool(bare) and self.counter not in bare

    def is_doubtful(self, path: Field) -> bool:
        """Whether a field speaks of conditions, or may be dates that no journey confirms."""
        own = self.values[path]
        unconfirmed = np.isnan(self.began).all() and _as_dates(list(set(own)))
        return bool(unconfirmed) or _mostly(says_circumstance, own)

    def _word(self, path: Field) -> str:
        return self.values[path][0].rstrip("0123456789") or self.scheme.before(path)

    def _as_counter(self, path: Field) -> tuple | None:
        """A number's claim to count journeys: by its word, by starting at 1, or as the last."""
        if path.in_folder or path in self.when:
            return None
        word = self._word(path)
        first = min(n for n in map(whole_number, set(self.values[path])) if n is not None)
        # ``bird_2`` is a bird if something else tells its files apart, else its second file.
        counts_animals = meanings(word).keys() & {"animal", "tag"} and len(self.values) > 1
        if says_when(word) or (first < _MOST_RELEASES and not counts_animals):
            return says_when(word), first <= 1, path.position
        return None

    def _says_when(self, values: list[str]) -> bool:
        """Bare digits are dates only if those of the journeys are near."""
        if _mostly(says_when, values) or _mostly(is_date, values):
            return True
        different = list(set(values))
        for times in _as_dates(different):
            of = dict(zip(different, times, strict=True))
            if np.mean(np.abs([of[value] for value in values] - self.began) < _YEAR) > 0.9:
                return True
        return False


def _as_dates(values: list[str]) -> list[list[float]]:
    """The times that bare digits would be as years or as dates, in each possible order."""
    if all(re.fullmatch(r"(19|20)\d\d", value) for value in values):
        return [[(int(value) - 1969.5) * _YEAR for value in values]]
    return list(read_dates(values).values()) if all(map(str.isdecimal, values)) else []


def _mostly(test: Callable[[str], bool], values: list[str]) -> bool:
    different = list(dict.fromkeys(values))[:100]
    return 2 * sum(map(test, different)) >= len(different)


def _is_number(values: list[str]) -> bool:
    """Whether nearly all are numbers, alone or after one and the same word."""
    uses = Counter(values)
    numbers = [value for value in uses if whole_number(value) is not None]
    prefixes = {value.rstrip("0123456789").casefold() for value in numbers}
    return len(prefixes) == 1 and sum(map(uses.__getitem__, numbers)) > len(values) / 2
