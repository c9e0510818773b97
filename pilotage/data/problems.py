"""What was wrong with the input, gathered so that one run can list all of it."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from pilotage.data.grouping import grouped
from pilotage.errors import InputError

_SHOWN, _FEW = 200, 3
# Values, paths, names and numbers, in which two problems of one kind differ.
_PARTICULARS = re.compile(
    r"'[^']*'|\(.*?\)|(?<= of )\S+ at \S+|(?<=taken for )\S+|\S*[\d/\\]\S*( k?m\b)?"
)


class Problem(NamedTuple):
    """Something that the user should know. A fatal one would make the results wrong."""

    file: str
    line: int | None
    cause: str
    fatal: bool = False

    def __str__(self) -> str:
        where = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{where}: {self.cause}" if where else self.cause

    @classmethod
    def of(cls, file: str, error: InputError) -> Self:
        """The problem in an error whose message begins with the file and perhaps the line."""
        found = re.fullmatch(r"(?:, line (\d+))?: (.*)", str(error).removeprefix(file), re.DOTALL)
        line, cause = found.groups() if found else (None, str(error))
        return cls(file, int(line) if line else None, cause)


def condensed(problems: Iterable[Problem]) -> list[str]:
    """A line for each problem, or one for all of a kind that many files share."""
    kinds = grouped(problems, lambda problem: _PARTICULARS.sub("#", problem.cause))
    return [
        line
        for own in kinds.values()
        for line in (
            map(str, own) if len(own) <= _FEW else [f"{own[0]} (and {len(own) - 1:,} more like it)"]
        )
    ]


def refusal(headline: str, problems: list[Problem]) -> InputError:
    """One error that lists the problems, the fatal ones first."""
    lines = condensed(sorted(problems, key=lambda problem: not problem.fatal))
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more"]
    return InputError("\n  ".join([f"{headline}:", *lines]))


def files_phrase(files: Iterable[str]) -> str:
    """The first of some files, and how many others there are."""
    first, *others = dict.fromkeys(files)
    return first + f" and {len(others):,} more file{'s' * (len(others) > 1)}" * bool(others)
