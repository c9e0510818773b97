"""Finding and reading the columns of the two tables."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pilotage.data.io.cells import distinct, matches, plain
from pilotage.data.io.tables import Table, read_table, read_tables
from pilotage.errors import InputError

TEST = ("test", "layout", "test_type")
FEEDER = ("feeder", "place", "choice", "chosen", "chosen_feeder", "feeder_chosen", "location")
_YES, _NO = r"^(1|1[.,]0+|true|yes|y|x)$", r"^(|0|0[.,]0+|false|no|n|na|-)$"
_FILL = "fill it in on every row, even where it repeats the row above or cells were merged"
_HOLDS = {
    "test": "; give that name, or 'layout', to the column that names each row's layout",
    "feeder": "; give that name, or 'place', to the column that names each row's place",
}
_OF_LAYOUTS = ("x_cm", "x", "col", "feature", "in_perturbations", "uf_match")


def read(source: str | Path | pd.DataFrame, known: Callable[[str], bool], name: str) -> Table:
    """The table called ``choices`` or ``layouts``, which may be two sheets of one workbook."""
    table = read_table(source, known, name=f"the {name}")
    if not table.sheet:
        return table
    sheets = [
        sheet
        for sheet in read_tables(source, known)
        if len(sheet) and find(sheet, TEST) and find(sheet, FEEDER)
    ]
    if len(sheets) > 1:
        sheets = [s for s in sheets if bool(find(s, _OF_LAYOUTS)) == (name == "layouts")] or sheets
    if len(sheets) > 1:
        raise InputError(
            f"{table.name}: the sheets {listing(sheet.sheet for sheet in sheets)} could each be "
            f"the {name}; put the rows on one sheet"
        )
    return sheets[0] if sheets else table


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
        raise missing(table, names[0], _HOLDS.get(names[0], ""))
    return head


def missing(table: Table, name: str, advice: str = "") -> InputError:
    """The error for a column that is not there."""
    return InputError(
        f"{table.name}: no column {name!r} in the header row, "
        f"which has {listing(table.names, 20)}{advice}"
    )


def refuse_empty(table: Table, column: str, rows: np.ndarray, advice: str = _FILL) -> None:
    """Raise an error that names the first of the marked rows, whose cell is empty."""
    if rows.any():
        line = table.lines[rows.argmax()]
        raise InputError(f"{table.name}, line {line}: the cell under {column!r} is empty; {advice}")


def flags(table: Table, column: str) -> np.ndarray:
    """A column of 1 and 0, yes and no, or marks and gaps."""
    yes = matches(table.text(column), _YES)
    table.refuse(column, ~yes & ~matches(table.text(column), _NO), "should be 1 or 0")
    return yes


def folded(name: str) -> str:
    """A name without what typing varies: letter case, runs of spaces and Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def labels(table: Table, column: str, fold: bool = True) -> tuple[list[str], np.ndarray]:
    """The different names in a column that may have no gaps, and which of them each row holds.

    With ``fold``, names that differ only as `folded` ignores are one, under their first spelling.
    """
    names, codes = distinct(table.text(column))
    if "" in names:
        refuse_empty(table, column, codes == names.index(""))
    merged = pd.factorize(np.array([folded(name) if fold else name for name in names], object))[0]
    return [names[i] for i in np.unique(merged, return_index=True)[1]], merged[codes]


def position(name: str, known: Sequence[str]) -> int:
    """Where a name is among the known ones, in any letter case if that is unambiguous; else -1."""
    if name in known:
        return known.index(name)
    near = [i for i, other in enumerate(known) if folded(other) == folded(name)]
    return near[0] if len(near) == 1 else -1


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
