"""Settings: how routes and waypoints are judged."""

from pilotage.settings.base import Section


class WaypointSettings(Section):
    """How routes and waypoints are judged."""
