"""What was wrong with the input, gathered so that one run can list all of it."""

import re
from typing import NamedTuple, Self

from pilotage.errors import InputError

_SHOWN = 200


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


def refusal(headline: str, problems: list[Problem]) -> InputError:
    """One error that lists the problems, the fatal ones first."""
    lines = [f"  {problem}" for problem in sorted(problems, key=lambda p: not p.fatal)]
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"  and {len(lines) - _SHOWN} more"]
    return InputError("\n".join([f"{headline}:", *lines]))
