"""Settings: the controls that a reviewer will ask for."""

from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from pilotage.settings.grouping import GroupSettings

QUICK = ("learning", "groups", "own_route", "fidelity", "shared_waypoints", "features")
COSTLY = ("shuffled_order", "own_past", "robustness")


class ControlSettings(GroupSettings):
    """The controls that a reviewer will ask for."""

    controls: str = "quick"
    """The controls to run: quick, all, none, or the quick ones and any of shuffled_order, own_past
    and robustness, which refit the route model (separate names with commas)."""
    features: Path | None = None
    """GeoJSON points, lines or polygons: test whether waypoints lie nearer to them than chance."""
    features_by: str | None = None
    """A property of those features, such as highway, whose values are also tested one by one."""
    shuffles: int = Field(19, ge=1, le=10_000)
    """Random orders of each animal's journeys that the control shuffled_order refits."""

    @field_validator("controls", mode="before")
    @classmethod
    def _known_controls(cls, given: Any) -> str:
        text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        names = text.lower().replace("-", "_").replace(",", " ").split()
        if names != ["none"] and not (names and set(names) <= {"quick", "all", *QUICK, *COSTLY}):
            raise ValueError(f"choose none, quick, all or some of {', '.join(COSTLY)}")
        return ",".join(names)

    @property
    def chosen_controls(self) -> tuple[str, ...]:
        """The names that ``controls`` stands for, and those that another setting asks for."""
        names = self.controls.split(",")
        if names == ["none"]:
            return ("groups",) * bool(self.by) + ("features",) * bool(self.features)
        return QUICK + tuple(name for name in COSTLY if {name, "all"} & set(names))
