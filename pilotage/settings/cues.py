"""Settings: the cue model and the trials that it is fitted to."""

from pilotage.settings.base import Section


class CueSettings(Section):
    """The cue model and the trials that it is fitted to."""
