"""Finding and reading the columns of the two tables."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from pilotage.data.io.tables import Source, Table, read_table, read_tables
from pilotage.data.io.values import distinct, folded, listing, matches, plain
from pilotage.errors import InputError
from pilotage.settings.tables import TableSettings

TEST = ("test", "layout", "test_type")
FEEDER = ("feeder", "place", "choice", "chosen", "chosen_feeder", "feeder_chosen", "location")
_YES, _NO = r"^(1|1[.,]0+|true|yes|y|x)$", r"^(|0|0[.,]0+|false|no|n|na|-)$"
_FILL = "fill it in on every row, even where it repeats the row above or cells were merged"
_HOLDS = {
    "test": "; name the column of each row's layout with --columns test=NAME",
    "feeder": "; name the column of each row's place with --columns feeder=NAME",
}
_OF_LAYOUTS = ("x_cm", "x_m", "x", "row", "col", "feature", "in_perturbations", "uf_match")


def read(source: Source, known: Callable[[str], bool], name: str, settings: TableSettings) -> Table:
    """The table called ``choices`` or ``layouts``, which may be two sheets of one workbook."""
    named = {plain(head) for head in settings.columns.values() if not head.isdecimal()} - {""}

    def expected(head: str) -> bool:
        return known(head) or plain(head) in named

    table = read_table(source, expected, settings.encoding, f"the {name}")
    if not table.sheet:
        return table
    cues = {*_OF_LAYOUTS, *(plain(settings.columns.get(role, "x")) for role in _OF_LAYOUTS)}
    sheets = [sheet for sheet in read_tables(source, expected) if len(sheet)]
    # Each test in turn keeps the sheets that pass it, if any do.
    for fits in (
        lambda sheet: any(map(expected, sheet.names)),
        lambda sheet: cues.isdisjoint(map(plain, sheet.names)) != (name == "layouts"),
        lambda sheet: find(sheet, TEST) and find(sheet, FEEDER),
        lambda sheet: sum(map(expected, sheet.names)) > 1,
    ):
        sheets = list(filter(fits, sheets)) or sheets
    if len(sheets) > 1:
        raise InputError(
            f"{table.name}: the sheets {listing(sheet.sheet for sheet in sheets)} could each be "
            f"the {name}; put the rows on one sheet"
        )
    return sheets[0] if sheets else table


def given(table: Table, mapping: Mapping[str, str], role: str, needed: bool = False) -> str | None:
    """The header that the user gave for a role. Unless `needed`, it may be the other table's."""
    if not (name := mapping.get(role)):
        return None
    if (column := table.find(name)) is None and needed:
        raise missing(table, name)
    return None if column is None else table.names[column]


def share_among(table: Table, column: str | int, names: Sequence[str]) -> float:
    """The share of a column's filled cells that hold one of these names."""
    values, codes = distinct(table.text(column))
    known = set(map(folded, names))
    rows = dict(zip(values, np.bincount(codes).tolist(), strict=True))
    filled = len(codes) - rows.get("", 0)
    return sum(n for value, n in rows.items() if folded(value) in known) / max(filled, 1)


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


def holds_flags(table: Table, column: str) -> bool:
    """Whether a column holds both yes and no, in any spelling, and nothing else."""
    yes, no = (matches(table.text(column), words) for words in (_YES, _NO))
    return bool((yes | no).all() and yes.any() and no.any())


def flags(table: Table, column: str) -> np.ndarray:
    """A column of 1 and 0, yes and no, or marks and gaps."""
    yes = matches(table.text(column), _YES)
    table.refuse(column, ~yes & ~matches(table.text(column), _NO), "should be 1 or 0")
    return yes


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
