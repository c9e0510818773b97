"""Settings: what the report shows."""

from pilotage.settings.base import Section


class ReportSettings(Section):
    """What the report shows."""
