"""Finding the columns that the two tables share."""

from collections.abc import Iterable, Sequence

import numpy as np

from pilotage.data.cells import distinct, plain
from pilotage.data.tables import Table
from pilotage.errors import InputError

TEST = ("test", "layout", "test_type")
FEEDER = ("feeder", "place", "choice", "chosen", "chosen_feeder", "feeder_chosen", "location")


def find(table: Table, names: Sequence[str], taken: str | None = None) -> str | None:
    """The header of the first of these columns that the table has."""
    for name in names:
        found = [head for head in table.names if plain(head) == name and head != taken]
        if len(found) > 1:
            raise InputError(f"{table.name}: {len(found)} columns are called {found[0]!r}")
        if found:
            return found[0]
    return None


def require(table: Table, names: Sequence[str]) -> str:
    """Like `find`, but a missing column is an error."""
    if (head := find(table, names)) is None:
        raise missing(table, names[0])
    return head


def missing(table: Table, name: str, advice: str = "") -> InputError:
    """The error for a column that is not there."""
    return InputError(
        f"{table.name}: no column {name!r} in the header row, "
        f"which has {listing(table.names, 20)}{advice}"
    )


def labels(table: Table, column: str) -> tuple[list[str], np.ndarray]:
    """The different names in a column that may have no gaps, and which of them each row holds."""
    names, codes = distinct(table.text(column))
    if "" in names:
        table.refuse(column, codes == names.index(""), "is empty")
    return names, codes


def position(name: str, known: Sequence[str]) -> int:
    """Where a name is among the known ones, in any letter case if that is unambiguous; else -1."""
    if name in known:
        return known.index(name)
    near = [i for i, other in enumerate(known) if other.casefold() == name.casefold()]
    return near[0] if len(near) == 1 else -1


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
