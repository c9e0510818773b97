"""The errors that Pilotage raises on purpose."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple


class InputError(ValueError):
    """Bad files, tables or settings. The message names the cause; the command exits with 2."""


class Answer(NamedTuple):
    """One way to read the input, and the settings that choose it."""

    reading: str
    options: dict[str, Any]


def by_columns(reading: str, **roles: str) -> Answer:
    """The answer that gives columns their roles."""
    return Answer(reading, {"columns": roles})


class Question(InputError):
    """Input that can be read in more than one way.

    Attributes
    ----------
    doubt : str
        What cannot be told.
    answers : list of (reading, options)
        Each rival reading in words, and the keywords that choose it: ``**answer.options``.
    where : str
        The file that raised it, and how many others do.
    """

    def __init__(self, doubt: str, answers: Sequence[Answer], where: str = "") -> None:
        super().__init__(doubt, answers, where)
        self.doubt, self.answers, self.where = doubt, list(answers), where

    def __str__(self) -> str:
        flags = dict.fromkeys(_flag(name) for answer in self.answers for name in answer.options)
        keywords = [", ".join(map(_keyword, own.options.items())) for own in self.answers]
        return f"{self._listing('keyword', keywords)}\n(The command calls it {' or '.join(flags)}.)"

    def for_command(self) -> str:
        """The message with options in place of keywords."""
        options = [" ".join(map(_option, own.options.items())) for own in self.answers]
        return self._listing("option", options)

    def _listing(self, form: str, pastes: list[str]) -> str:
        lines = [f"{self.where}{': ' * bool(self.where)}{self.doubt}. Answer with the {form}:"]
        for answer, paste in zip(self.answers, pastes, strict=True):
            lines += [f"  {answer.reading}", f"      {paste}"]
        return "\n".join(lines)


@contextmanager
def keeping(columns: Mapping[str, str]) -> Iterator[None]:
    """Put the roles that were already given into each answer, since it will replace them."""
    try:
        yield
    except Question as question:
        for _, options in question.answers:
            if "columns" in options:
                options["columns"] = {**columns, **options["columns"]}
        raise


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return ",".join(f"{role}={column}" for role, column in value.items())
    return value


def _keyword(setting: tuple[str, Any]) -> str:
    return f"{setting[0]}={_typed(setting[1])!r}"


def _option(setting: tuple[str, Any]) -> str:
    name, value = setting
    return _flag(name) if value is True else f"{_flag(name)} {shlex.quote(_typed(value))}"
