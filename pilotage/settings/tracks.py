"""Settings: how files become journeys."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from pilotage.settings.base import Section
from pilotage.settings.tables import TableSettings


class Cutting(Section):
    """When a track is cut into outings, and when a journey has too few fixes."""

    pause_ticks: float = Field(default=50, gt=1)
    """The logger was off if it missed so many fixes."""
    long_pause_s: PositiveFloat = 1800
    """After so long off, an animal that is back at its start was carried there."""
    overnight_s: PositiveFloat = 21_600
    """After so long off, an animal that is far away, and not on its way, was carried there."""
    far_share: PositiveFloat = 0.25
    """What is far, as a share of the way that the animal travels."""
    longest_gap_share: PositiveFloat = 0.5
    """A journey is excluded if it has no fixes for this share of the beeline."""


class TrackSettings(TableSettings):
    """How files become journeys."""

    pattern: str | None = None
    """What file names mean, without their ending: '{site}_{animal}_{release}'."""
    one_animal: bool = False
    """All journeys are by one animal, whatever the folders, names and columns suggest."""
    journeys: Path | None = None
    """An edited journeys.csv that sets each journey's site, animal, release and status."""
    start: tuple[float, float] | None = None
    """Where all journeys start, as LAT,LON (X,Y for planar tracks). Default: inferred."""
    goal: tuple[float, float] | None = None
    """Where all journeys end, as LAT,LON (X,Y for planar tracks). Default: inferred."""
    sites: Path | None = None
    """A table of each site's start (site, latitude, longitude), or an edited sites.csv."""
    time_unit: Literal["ns", "us", "ms", "s", "min", "h", "d", "digits"] | None = None
    """The unit of times that are bare numbers; digits are a date and time run together."""
    timezone: str | None = None
    """The zone of times that name none, or an unknown one: Asia/Tokyo or UTC+9."""
    arrival_radius: PositiveFloat | None = None
    """Metres from the goal within which a journey has arrived. Default: 7.5% of the beeline."""
    rest_radius: float | None = Field(None, ge=0)
    """Metres within which a resting animal stays; 0 keeps rests. Default: 0.25% of the beeline."""
    max_speed: PositiveFloat | None = None
    """Metres a second beyond which a fix is a spike. Default: 4 times the track's own pace."""
    cutting: Cutting = Field(default_factory=Cutting)
    """When a track is cut into outings, and when a journey has too few fixes."""

    @field_validator("start", "goal", mode="before")
    @classmethod
    def _read_place(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        text = given.strip("()[] ").replace("\N{MINUS SIGN}", "-")
        for separator in (";", r",?\s+", ","):
            if len(parts := re.split(separator, text)) == 2:
                try:
                    return tuple(float(part.replace(",", ".")) for part in parts)
                except ValueError:
                    continue
        raise ValueError("give two signed decimal numbers, such as 51.78,-1.32")
