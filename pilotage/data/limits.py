"""How much input Pilotage accepts. Below these limits, time and memory are linear."""

from pilotage.errors import InputError

FILE_BYTES = 500_000_000
ROWS = 20_000_000  # in one file or DataFrame
FIXES = 100_000_000
JOURNEYS = 250_000
FILES = 250_000
FEWEST_FIXES = 5  # in a journey


class TooLarge(InputError):
    """Input beyond a limit. Unlike one unreadable file, it stops the study."""


def check_size(name: str, size: int) -> None:
    """Refuse a file that holds this many bytes once decompressed."""
    if size > FILE_BYTES:
        raise TooLarge(
            f"{name}: larger than the limit of {FILE_BYTES / 1e6:g} MB a file (after "
            "decompression); split it, or leave out the columns that are not needed"
        )


def check_count(what: str, count: int, limit: int) -> None:
    """Refuse a study with more than `limit` fixes or journeys."""
    if count > limit:
        raise TooLarge(f"more than the limit of {limit:,} {what}; split it up")
