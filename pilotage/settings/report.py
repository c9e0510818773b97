"""Settings: what the report shows, and how it is served."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from pilotage.settings.base import Section


class DrawingSettings(Section):
    """What the report shows. None of these changes a result."""

    underlay: Path | None = None
    """A GeoJSON file, such as roads or woods, to draw under the maps."""
    case_study: str | None = None
    """The animal of figures 2 and 3, as ANIMAL or SITE/ANIMAL. Default: the strongest route."""


class ReportSettings(DrawingSettings):
    """Whether a run ends in a report, and what that shows."""

    report: bool = True
    """Write report.html and the figures."""


class ViewSettings(Section):
    """How a report is served. Tile addresses may hold a key, so these are never saved."""

    tiles: str = Field("https://tile.openstreetmap.org/{z}/{x}/{y}.png", exclude=True)
    """Address of the background tiles, with {z}, {x} and {y}, or 'none'."""
    tiles_credit: str | None = Field(None, exclude=True)
    """The credit shown on the map. Default: OpenStreetMap's for its tiles, or else the host."""
    port: int = Field(0, ge=0, le=65535, exclude=True)
    """The port on 127.0.0.1; 0 takes a free one."""

    @field_validator("tiles")
    @classmethod
    def _check_address(cls, given: str) -> str:
        if given.lower() in ("none", ""):
            return ""
        address = urlsplit(given)
        placed = all(part in given for part in ("{z}", "{x}", "{y}"))
        if address.scheme not in ("http", "https") or not address.hostname or not placed:
            raise ValueError("give an http or https address that holds {z}, {x} and {y}, or 'none'")
        return given
