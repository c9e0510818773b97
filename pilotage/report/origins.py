"""What was read from where: the lines with which every command and report opens."""

from collections.abc import Mapping

from pilotage.data.tracks import Tracks


def origin_lines(origins: Tracks | Mapping[str, str]) -> list[str]:
    """A line for each thing that was read: ``Animal: the column 'bird'.``"""
    if isinstance(origins, Tracks):
        origins = dict(zip(origins.origins["what"], origins.origins["source"], strict=True))
    return [
        f"{what[0].upper()}{what[1:]}: {source}{'.' * (not source.endswith('.'))}"
        for what, source in origins.items()
    ]
