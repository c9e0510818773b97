"""Settings: how tables are read, whether they hold tracks or a cue experiment."""

import re
from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from pilotage.settings.base import Section


class TableSettings(Section):
    """How tables are read. Each setting answers a question that the files leave open."""

    columns: dict[str, str] = Field(default_factory=dict)
    """Which column holds what, by name or number, as ROLE=COLUMN pairs: 'animal=Taube'."""
    encoding: str | None = None
    """The encoding of text files, such as cp1250. Default: detected."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read dates such as 03/04/11. Default: from the dates that can be read one way only."""
    length_unit: Literal["mm", "cm", "m", "km", "in", "ft"] | PositiveFloat | None = None
    """The unit of x and y where the file names none, or the metres in one unit, such as a pixel."""
    similar_names: Literal["same", "different"] | None = None
    """Whether names such as Anna, anna and Anna. are one name. Default: ask."""

    @field_validator("columns", mode="before")
    @classmethod
    def _read_columns(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = re.split(r",(?=\s*\w+\s*=)", given)
        if isinstance(given, list | tuple):
            if not all("=" in str(pair) for pair in given):
                raise ValueError("give ROLE=COLUMN pairs, such as latitude=2,longitude=3")
            given = dict(str(pair).split("=", 1) for pair in given)
        if not isinstance(given, dict):
            return given
        return {str(role).strip().lower(): str(name).strip() for role, name in given.items()}

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, given: str | None) -> str | None:
        try:
            b"a".decode(given or "ascii", errors="replace")
        except LookupError:
            raise ValueError("give an encoding such as utf-8, cp1250 or mac-roman") from None
        return given
