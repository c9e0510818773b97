"""Settings: how journeys are forecast."""

from pilotage.settings.base import Section


class ForecastSettings(Section):
    """How journeys are forecast."""
