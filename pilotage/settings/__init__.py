"""Every setting, under one name each: a keyword in Python, a key in TOML and an option."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator

from pilotage.errors import InputError
from pilotage.settings.base import as_path
from pilotage.settings.controls import ControlSettings
from pilotage.settings.cues import CueSettings
from pilotage.settings.forecast import WHOLE_MODEL, ForecastSettings
from pilotage.settings.report import ReportSettings, ViewSettings
from pilotage.settings.routes import RouteSettings
from pilotage.settings.run import RunSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.settings.tracks import TrackSettings
from pilotage.settings.waypoints import WaypointSettings

PUBLISHED = {
    "index": "time",
    "points": 100,
    "route_model": "published",
    "waypoint_method": "information",
    "averaging": "prior",
    "merge_waypoints": False,
    "withhold_waypoints": False,
}
"""What ``published`` fixes. Outside this file, code reads these settings and never the flag."""


class Settings(
    ViewSettings,
    ReportSettings,
    CueSettings,
    ForecastSettings,
    ControlSettings,
    WaypointSettings,
    RouteSettings,
    TrackSettings,
    SamplingSettings,
    RunSettings,
):
    """Every setting, checked and frozen, to pass as ``config``: ``Settings(last_flights=4)``.

    Parameters
    ----------
    **data
        Settings by name, as in a TOML file or ``pilotage COMMAND --help``. For any one of them,
        ``Settings.model_fields[name]`` has its ``default`` and ``description``.
    """

    @model_validator(mode="before")
    @classmethod
    def _apply_published(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("published") is not True:
            return given
        if given.get("forecast_model", WHOLE_MODEL) == WHOLE_MODEL:
            given = given | {"forecast_model": "published"}
        return PUBLISHED | given

    @model_validator(mode="after")
    def _check_published(self) -> Self:
        for name, value in PUBLISHED.items():
            if self.published and getattr(self, name) != value:
                raise ValueError(f"published fixes {name} at {value!r}; leave one of them out")
        return self

    def check_forecast_model(self) -> None:
        """Refuse two choices of model. Only a forecast does, since commands may share a file."""
        if self.published and not self.forecasts_by_route:
            raise InputError("published and forecast_model both choose the model; leave one out")

    def chosen(self) -> dict[str, Any]:
        """The settings that were given, without those that ``published`` filled in."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        filled = PUBLISHED | {"forecast_model": "published"} if self.published else {}
        return {name: value for name, value in given.items() if (name, value) not in filled.items()}


type Config = Settings | str | Path | None


def resolve(config: Config = None, **options: Any) -> Settings:
    """Settings from a TOML file or other settings, overridden by the options that are not None."""
    given = _given(config) | {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None


def _given(config: Config) -> dict[str, Any]:
    if config is None:
        return {}
    if isinstance(config, Settings):
        return config.chosen()
    if isinstance(config, Mapping):
        raise InputError("config takes a TOML file or a Settings; pass a dict as keywords, with **")
    path = as_path(config, "config")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the settings in {config}: {error}") from None


def _explain(problem: Any) -> str:
    name = ".".join(str(part) for part in problem["loc"] if str(part).isidentifier())
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        near = difflib.get_close_matches(name, Settings.model_fields, n=1)
        return f"unknown setting {name!r}" + (f"; did you mean {near[0]!r}?" if near else "")
    return f"setting {name} = {problem['input']!r}: {message}" if name else message
