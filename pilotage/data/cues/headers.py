"""Which cues a table of layouts describes, going by its headers."""

import re
from collections.abc import Mapping, Sequence

from pilotage.data.cues import columns
from pilotage.data.cues.design import Kind
from pilotage.data.io.tables import Table
from pilotage.data.io.units import METRES, PIXELS
from pilotage.data.io.values import listing, plain
from pilotage.errors import InputError

type Found = dict[tuple[str, Kind], dict[str, str]]

MOST_CUES = 6
_COLUMN = re.compile(
    rf"(?:(?P<cue>.+?)_)??(?:(?P<axis>[xy])(?:_?(?:{'|'.join([*METRES, *PIXELS])}))?"
    r"|(?P<part>row|col|feature|perturbations|match)(?:umn|s)?)"
)
_PARTS: dict[Kind, tuple[str, ...]] = {
    "distance": ("x", "y"),
    "grid": ("row", "col", "perturbations"),
    "feature": ("feature", "match"),
}
_KIND = {part: kind for kind, parts in _PARTS.items() for part in parts}
PAPER: dict[Kind, str] = {"distance": "EX", "grid": "IN", "feature": "UF"}


def known(head: str) -> bool:
    """Whether a header belongs to a table of layouts."""
    name = plain(head)
    return name in (*columns.TEST, *columns.FEEDER, "rewarded") or bool(_COLUMN.fullmatch(name))


def cue_columns(table: Table, mapping: Mapping[str, str]) -> Found:
    """The header of each part (x, row, feature, ...) of each cue."""
    found: Found = {}
    given = {part: columns.given(table, mapping, part, needed=True) for part in _KIND}
    for head in table.names:
        if head not in given.values() and (match := _COLUMN.fullmatch(plain(head))):
            part = match["axis"] or match["part"]
            kind, name = _KIND[part], match["cue"]
            if name in (None, PAPER[kind].lower(), "grid" if kind == "grid" else None):
                name = PAPER[kind]
            elif typed := re.search(re.escape(name), head, re.IGNORECASE):
                name = typed[0]
            name = next((other for other, _ in found if other.lower() == name.lower()), name)
            if part in found.setdefault((name, kind), {}):
                twins = [found[name, kind][part], head]
                if (
                    part not in "xy"
                    or len(best := [h for h in twins if table.unit(h) in METRES]) != 1
                ):
                    raise InputError(f"{table.name}: columns {listing(twins)} mean the same")
                head = best[0]  # a position in a unit, beside one in none
            found[name, kind][part] = head
    for part, chosen in given.items():
        if chosen:
            found.setdefault((PAPER[_KIND[part]], _KIND[part]), {})[part] = chosen
    return found


def wanted(table: Table, found: Found, names: Sequence[str]) -> list[tuple[str, Kind]]:
    """The cues with these names or, without names, those of the paper and all that were found."""
    cues = list(dict.fromkeys([*((name, kind) for kind, name in PAPER.items()), *found]))
    folded = [name.casefold() for name, _ in cues]
    for name in names:
        if name.casefold() not in folded:
            raise InputError(f"{table.name} has no columns for a cue called {name!r}")
    if twice := [name for name in folded if folded.count(name) > 1 or name == "chance"]:
        raise InputError(f"{table.name}: the cue name {twice[0]!r} is taken; rename its columns")
    if names:
        cues = [cue for cue in cues if cue[0].casefold() in map(str.casefold, names)]
    if len(cues) > MOST_CUES:
        raise InputError(f"{table.name}: more than {MOST_CUES} cues; pick some with --cues")
    return cues
