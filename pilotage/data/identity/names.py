"""The paths of a study's files as fields: folder levels, and the parts of file names."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from pilotage.data.fields.dates import DATE, SPELLED_DATE, is_date, with_year
from pilotage.data.io.files import stem
from pilotage.data.io.values import label

_GLUED = re.compile(r"(.*?[^\W\d]|.*\d(?=[-.]|[a-z]$))([-.]?)(\d+|(?<=\d)[a-z])")
_LAST_NUMBER = re.compile(r"\d+(?=\D*$)")
# A hyphen parts two words, or a word and a date, but not a ring number such as K-07.
_HYPHEN = r"(?<=[^\W\d]{2})[-.+](?=[^\W\d]{2})|[-.](?=\0)|(?<=\0)[-.]"
_SEPARATORS = (rf"[-,]*[_ ][-_ ]*|{_HYPHEN}", "_", " ")


class Field(NamedTuple):
    """One level of the folders, or one part of the names. `read` gives it for any file."""

    in_folder: bool
    position: int
    read: Callable[[str], str]


def shape(source: str) -> str:
    """A file's name without its numbers: the tracks of a study have few shapes."""
    return re.sub(r"\d+", "#", stem(source).casefold())


def series(source: str) -> str:
    """A file's name without its date and last number: one animal's files at a site share it."""
    return _LAST_NUMBER.sub("#", DATE.sub("0", stem(source).casefold()))


def unnumbered(name: str) -> str:
    """What stands before the date or the last number in a name, or else after it."""
    name = re.sub(r"\s*\(\d+\)$", "", name)
    found = SPELLED_DATE.search(name) or _LAST_NUMBER.search(name)
    sides = (name[: found.start()], name[found.end() :]) if found else (name,)
    return next(filter(None, (re.sub(r"^[\W_]+|[\W_]+$", "", side) for side in sides)), "")


def folders_of(source: str) -> tuple[str, ...]:
    """The folders over a file, from the root."""
    return _folders(os.path.dirname(os.path.abspath(source)))  # noqa: PTH100, PTH120


@lru_cache(maxsize=1024)
def _folders(path: str) -> tuple[str, ...]:
    return tuple(re.sub(r"(?i)\.zip$", "", part) for part in Path(path).parts)


class Scheme:
    """The fields in which some files' paths differ, and patterns that name those fields.

    Parameters
    ----------
    sources : the files, each once.
    one_each : whether they hold a journey each, so that ``anna3`` is a name and a number.
    """

    def __init__(self, sources: Sequence[str], one_each: bool) -> None:
        self.example, self.whole = sources[0], Field(False, -1, stem)
        # Where all files have one name, that of a journey's folder takes its place: anna_3/gps.csv
        leaves = [folders_of(source)[-1] for source in sources]
        compound = len(set(leaves)) > len(set(map(unnumbered, leaves))) > 1 and one_each
        self._in_leaf = compound and len(set(map(stem, sources))) == 1
        depths = {len(folders_of(source)) - self._in_leaf for source in sources}
        self.depth, self.even = max(depths), len(depths) == 1
        names = list(map(self._name, sources))
        self._split = _splitter(names, one_each)
        count = len(self._split(names[0])) // 2
        fields = [self._level(n) for n in range(self.depth)] + [*map(self._part, range(count))]
        self.fields = [field for field in fields if len(set(map(field.read, sources))) > 1]
        self.last = next(
            (f for f in self.fields[-1:] if not f.in_folder and f.position == count - 1), None
        )

    def before(self, field: Field) -> str:
        """The word in front of a part of the names, such as ``bird`` in ``bird_12``."""
        return "" if field.in_folder else self._part(field.position - 1).read(self.example)

    def pattern(self, names: Mapping[Field, str]) -> str:
        """The pattern in which these fields have names, and the others none."""
        levels = {field.position: name for field, name in names.items() if field.in_folder}
        parts = {field.position: name for field, name in names.items() if not field.in_folder}
        top = min(levels, default=self.depth)
        text = "".join(f"{{{levels.get(n, '')}}}/" for n in range(top, self.depth))
        if not parts or -1 in parts:
            return f"{text}{{{parts.get(-1, '')}}}"
        pieces = self._split(self._name(self.example))
        for n, piece in enumerate(pieces):
            if n % 2 == 0:
                text += piece.replace("{", "{{").replace("}", "}}")
            elif name := parts.get(n // 2):
                text += f"{{{name}{':d' * (n > 1 and not pieces[n - 1] and piece.isdecimal())}}}"
            elif piece.isdecimal() or SPELLED_DATE.search(piece):
                text += re.sub(
                    r"[^\W_]+", lambda word: "{:d}" if word[0].isdecimal() else "{}", piece
                )
            else:
                text += "{}" * bool(piece)
        return text + "/{}" * self._in_leaf

    def _name(self, source: str) -> str:
        return folders_of(source)[-1] if self._in_leaf else stem(source)

    def _level(self, n: int) -> Field:
        def read(source: str) -> str:
            folders = folders_of(source)
            return label(folders[min(n, len(folders) - 1)])

        return Field(True, n, read)

    def _part(self, n: int) -> Field:
        def read(source: str) -> str:
            return label("".join(self._split(self._name(source))[1::2][n : n + 1]))

        return Field(False, n, read)


def _splitter(names: list[str], one_each: bool) -> Callable[[str], list[str]]:
    """The way to part names that gives all as many parts: separators and parts by turns."""
    for separator in _SEPARATORS:
        parted = [_pieces(name, separator) for name in names]
        counts = set(map(len, parted))
        if len(counts) == 1 and (separator == _SEPARATORS[0] or counts != {3}):
            glued = _ends_in_a_count([pieces[1::2] for pieces in parted], one_each)
            return cache(partial(_unglued if glued else _pieces, separator=separator))
    return cache(_head_and_tail)


def _pieces(name: str, separator: str) -> list[str]:
    """A date stays whole."""
    masked = SPELLED_DATE.sub(lambda date: "\0" * len(date[0]), name)
    edges = [edge for gap in re.finditer(separator, masked) for edge in gap.span()]
    pieces = ["", *(name[a:b] for a, b in zip([0, *edges], [*edges, None], strict=True)), ""]
    return pieces if pieces[-2] or len(pieces) == 3 else pieces[:-2]


def _ends_in_a_count(parts: list[list[str]], one_each: bool) -> bool:
    """Whether the last part is a word and a number, and no other part counts the journeys."""
    found = [glued for own in parts if (glued := _GLUED.fullmatch(own[-1]))]
    if all(is_date(with_year(own[-1]), whole=True) for own in parts):
        return False
    if len(found) < len(parts) or any(p.isdecimal() or DATE.fullmatch(p) for p in parts[0][:-1]):
        return False
    numbers = [glued[3] for glued in found]
    different = len(set(map(tuple, parts)))
    from_one = any(number.lstrip("0") in ("", "1", "a") for number in numbers)
    counts = from_one and len(set(numbers)) < different
    dated = all(map(DATE.fullmatch, numbers))
    # The same names in several folders are whole names, such as rings.
    alone = one_each and different == len(parts)
    return len({glued[1] for glued in found}) > 1 and (alone or counts or dated)


def _unglued(name: str, separator: str) -> list[str]:
    pieces = _pieces(name, separator)
    found = _GLUED.fullmatch(pieces[-2])
    return [*pieces[:-2], *found.groups(), pieces[-1]] if found else pieces


def _head_and_tail(name: str) -> list[str]:
    """Names of no one form, as their words and their date or last number."""
    number = SPELLED_DATE.search(name) or _LAST_NUMBER.search(name)
    head = unnumbered(name)
    between = name[len(head) : number.start()] if number and name.startswith(head) else ""
    return ["", head, between, number[0] if number else "", ""]
