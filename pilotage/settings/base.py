"""What all settings have in common."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator

from pilotage.errors import InputError


def as_path(given: object, name: str) -> Path:
    """A path that the user gave as the argument ``name``, with ``~`` for the home folder."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(given).__name__}")
    try:
        return Path(given).expanduser()
    except RuntimeError:  # "~draft" is a name like any other if there is no such user
        return Path(given)


class Section(BaseModel):
    """Frozen, serialisable settings. The docstring under a field is its help text."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @field_validator("*")
    @classmethod
    def _expand_home(cls, value: object) -> object:
        return as_path(value, "a file") if isinstance(value, Path) else value
