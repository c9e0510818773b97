"""Settings: the comparison of groups, which routes and cues have in common."""

from pilotage.settings.base import Section


class GroupSettings(Section):
    """The comparison of groups."""

    by: str | None = None
    """Compare the values of this column: in learning for routes, and in weights for cues."""
