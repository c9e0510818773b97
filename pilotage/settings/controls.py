"""Settings: the controls that a reviewer will ask for."""

from pilotage.settings.base import Section


class ControlSettings(Section):
    """The controls that a reviewer will ask for."""
