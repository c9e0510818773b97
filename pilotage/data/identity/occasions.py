"""Which fields of the paths say when a journey was made: dates, weeks and running numbers."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from pilotage.data.fields.dates import DAY, is_date, read_dates, with_year
from pilotage.data.fields.headers import is_occasion, meanings, says_circumstance, says_when
from pilotage.data.identity.evidence import Division, divide, joint
from pilotage.data.identity.names import Field, Scheme
from pilotage.data.io.values import whole_number, words

_YEAR = 365.25 * DAY
_MOST_RELEASES = 100  # a series of files that begins at a higher number counts something else
_RELEASE_LETTERS = ("f", "r", "t")  # for flight, release or run, and trial


class Occasions:
    """The fields that order journeys, given each field's value and the time for each journey.

    Attributes
    ----------
    when : the fields that hold dates, or numbered weeks and the like.
    counter : the part of the file names that counts journeys, if there is one.
    letters : a last part that runs a, b, c.
    """

    def __init__(self, scheme: Scheme, values: dict[Field, list[str]], began: np.ndarray) -> None:
        self.scheme, self.values, self.began = scheme, values, began
        self.when = [path for path, own in values.items() if self._says_when(path, own)]
        self.when += [path for path in values if path not in self.when and self._is_time(path)]
        self.numbers = [path for path, own in values.items() if _is_number(own)]
        last = scheme.last if len(values) > 1 else None
        lettered = last and all(len(value) == 1 and value.isalpha() for value in values[last])
        self.letters = last if lettered else None
        ranks = {path: rank for path in self.numbers if (rank := self._as_counter(path))}
        self.counter = max(ranks, key=ranks.__getitem__, default=None)

    def claims(self) -> Division | None:
        """The journeys whose files bear the same number, and the same date if they bear one."""
        named = [
            p for p in self.when if p in self.numbers and not p.in_folder and self._word(p, False)
        ]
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
        return bool(self.when or self.letters) or any(
            other.isdecimal() or not bare for other in others
        )

    def is_contested(self) -> bool:
        """Whether the counter has letters, and another number no word for an animal: ``3_B1``."""
        others = (
            self._word(path) for path in self.numbers if path not in (self.counter, *self.when)
        )
        unknown = any("animal" not in meanings(word) for word in others)
        return bool(self.counter and self._word(self.counter, False)) and unknown

    def is_doubtful(self, path: Field) -> bool:
        """Whether a field may be conditions, dates that no journey confirms, or a, b, c."""
        own = self.values[path]
        unconfirmed = np.isnan(self.began).all() and _as_dates(list(set(own)))
        in_words = _mostly(lambda text: says_circumstance(text) and len(words(text)) == 1, own)
        return bool(unconfirmed) or in_words or path == self.letters

    def _word(self, path: Field, or_before: bool = True) -> str:
        """The word in front of a number, in its own field or else in the one before."""
        return self.values[path][0].rstrip("0123456789") or self.scheme.before(path) * or_before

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

    def _is_time(self, path: Field) -> bool:
        """Whether digits after a date are the time at which the journeys began, in any zone."""
        found = [re.fullmatch(r"[0-2]\d([0-5]\d)([0-5]\d)?", value) for value in self.values[path]]
        after_date = any(not p.in_folder and p.position == path.position - 1 for p in self.when)
        if path.in_folder or not (after_date and all(found)):
            return False
        off = (self.began - [60 * int(time[1]) for time in found if time] + 1800) % 3600 - 1800
        return not np.mean(np.abs(off) > 900) > 0.25

    def _says_when(self, path: Field, values: list[str]) -> bool:
        """Bare digits are dates only if those of the journeys are near, or if they close a name."""
        if _mostly(is_occasion, values) or _mostly(lambda text: is_date(with_year(text)), values):
            return True
        different = list(set(values))
        for times in _as_dates(different):
            if np.isnan(self.began).all():
                return len(different[0]) > 6 or path == self.scheme.last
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
