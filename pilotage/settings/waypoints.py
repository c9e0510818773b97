"""Settings: how routes and waypoints are judged."""

from typing import Literal

from pydantic import Field

from pilotage.settings.base import Section


class WaypointSettings(Section):
    """How routes and waypoints are judged."""

    last_flights: int = Field(5, ge=2, le=1000)
    """How many of an animal's latest journeys its route and waypoints are judged on."""
    route_threshold: float = 5.0
    """The route bits above which an animal counts as having a habitual route."""
    route_model: Literal["pinned offsets", "published"] = "pinned offsets"
    """The model that gives the route bits: of the journeys' sideways offsets, or the paper's."""
    waypoint_method: Literal["turns", "information"] = "turns"
    """Waypoints are where the route turns, or the points that best predict it, as in the paper."""
    averaging: Literal["posterior", "prior"] = "posterior"
    """Whether the waypoints' information gain averages hyperparameters over their posterior given
    all flights or, as in the paper, over their prior."""
    merge_waypoints: bool = True
    """Make one waypoint of each cluster of the points that the method 'information' picks."""
    withhold_waypoints: bool = True
    """Give no waypoints to an animal without a habitual route."""
