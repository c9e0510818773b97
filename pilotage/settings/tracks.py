"""Settings: how files become journeys."""

from pilotage.settings.base import Section


class TrackSettings(Section):
    """How files become journeys."""
