"""Reading layouts, and deriving from them each cue's distances, perturbations and matches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pilotage.data.cells import distinct, matches, plain
from pilotage.data.cues import columns
from pilotage.data.cues.design import Cue, Design, Kind
from pilotage.data.tables import Table
from pilotage.errors import InputError

MOST_CUES, MOST_LAYOUTS, MOST_PLACES = 6, 500, 200

_COLUMN = re.compile(
    r"(?:(?P<cue>.+?)_)??(?:(?P<axis>[xy])(?:_(?P<unit>cm|mm|m))?"
    r"|(?P<part>row|col|feature|perturbations|match)(?:umn|s)?)"
)
_CENTIMETRES = {None: 1.0, "cm": 1.0, "mm": 0.1, "m": 100.0}
_PARTS: dict[Kind, tuple[str, ...]] = {
    "distance": ("x", "y"),
    "grid": ("row", "col", "perturbations"),
    "feature": ("feature", "match"),
}
_KIND = {part: kind for kind, parts in _PARTS.items() for part in parts}
_PAPER: dict[Kind, str] = {"distance": "EX", "grid": "IN", "feature": "UF"}
_YES, _NO = r"^(1|1[.,]0+|true|yes|y|x)$", r"^(|0|0[.,]0+|false|no|n|na|-)$"
_OTHER = ("rewarded", "training", "ex_nearest", "note", "notes", "comment", "comments", "")
_LACKING = (
    "No place has the trained value of {!r} in {}, so that cue points nowhere there. If this was "
    "not intended, check its spelling."
)
_UNREAD = (
    "These columns of the layouts were not used: {}. To make one a cue, call it NAME_feature, or "
    "give NAME_x_cm and NAME_y_cm, or NAME_row and NAME_col."
)


def read_layouts(source: str | Path | pd.DataFrame, cues: Sequence[str] = ()) -> Design:
    """Read a table with one row for each place in each layout.

    Parameters
    ----------
    source : path or DataFrame
    cues : the cues to keep. Default: EX, IN, UF and every further cue that has columns.
    """
    table = columns.read(source, _known, "layouts")
    test, feeder = columns.require(table, columns.TEST), columns.require(table, columns.FEEDER)
    if not len(table):
        raise InputError(f"{table.name}: there are no rows under the header")
    names, layout = columns.labels(table, test)
    feeders, codes = columns.labels(table, feeder, fold=False)
    rows = pd.DataFrame({"layout": layout, "feeder": codes})
    table.refuse(feeder, rows.duplicated().to_numpy(), "appears twice in its layout")
    sizes, place = np.bincount(layout), rows.groupby("layout").cumcount().to_numpy()
    if len(names) > MOST_LAYOUTS or sizes.max() > MOST_PLACES:
        raise InputError(
            f"{table.name}: the limit is {MOST_LAYOUTS} layouts of {MOST_PLACES} places"
        )
    table.refuse(test, sizes[layout] < 2, "has only one place, so there is nothing to choose")

    found = _cue_columns(table)
    sheet = _Sheet(table, layout, _remembered(table, test, names, layout))
    shape = (len(names), sizes.max())
    chosen, support, offset, drawn = [], [], [], np.zeros((*shape, 2))
    drawn[layout, place, 0] = place
    notes = []
    for name, kind in _wanted(table, found, cues):
        cue, values, shift = _READERS[kind](sheet, name, found.get((name, kind), {}))
        chosen.append(cue)
        support.append(np.zeros(shape))
        offset.append(np.zeros(shape))
        best = pd.Series(values).groupby(layout).transform("max").to_numpy()
        support[-1][layout, place] = np.nan_to_num(values - best)
        offset[-1][layout, place] = shift
        if head := found.get((name, kind), {}).get("feature"):
            lacking = np.unique(layout[(best == 0) & ~matches(table.text(head), "^$")])
            if len(lacking):
                notes.append(_LACKING.format(head, columns.listing([names[i] for i in lacking])))
    if {"x", "y"} <= found.get(("EX", "distance"), {}).keys():
        xy = sheet.positions(found["EX", "distance"])
        drawn[layout, place] = np.where(np.isnan(xy), drawn[layout, place], xy)

    read = {test, feeder, *(head for parts in found.values() for head in parts.values())}
    unread = [head for head in table.names if head not in read and plain(head) not in _OTHER]
    trained = () if sheet.remembered is None else np.unique(layout[sheet.remembered]).tolist()
    return Design(
        tuple(chosen),
        tuple(names),
        tuple(tuple(feeders[f] for f in codes[layout == i]) for i in range(len(names))),
        drawn,
        np.stack(support, axis=-1),
        np.stack(offset, axis=-1),
        training=tuple(names[i] for i in trained),
        notes=(*notes, *[_UNREAD.format(columns.listing(unread))] * bool(unread)),
        source=table.name,
        sha256=table.sha256,
    )


def _known(head: str) -> bool:
    name = plain(head)
    return name in (*columns.TEST, *columns.FEEDER, "rewarded") or bool(_COLUMN.fullmatch(name))


def _cue_columns(table: Table) -> dict[tuple[str, Kind], dict[str, str]]:
    """The header of each part (x, row, feature, ...) of each cue."""
    found: dict[tuple[str, Kind], dict[str, str]] = {}
    for head in table.names:
        if match := _COLUMN.fullmatch(plain(head)):
            part = match["axis"] or match["part"]
            kind, name = _KIND[part], match["cue"]
            if name in (None, _PAPER[kind].lower(), "grid" if kind == "grid" else None):
                name = _PAPER[kind]
            elif typed := re.search(re.escape(name), head, re.IGNORECASE):
                name = typed[0]
            name = next((other for other, _ in found if other.lower() == name.lower()), name)
            if part in found.setdefault((name, kind), {}):
                twin = found[name, kind][part]
                raise InputError(f"{table.name}: columns {twin!r} and {head!r} mean the same")
            found[name, kind][part] = head
    return found


def _wanted(
    table: Table, found: dict[tuple[str, Kind], dict[str, str]], names: Sequence[str]
) -> list[tuple[str, Kind]]:
    cues = list(dict.fromkeys([*((name, kind) for kind, name in _PAPER.items()), *found]))
    known = [name.casefold() for name, _ in cues]
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"{table.name} has no columns for a cue called {name!r}")
    if twice := [name for name in known if known.count(name) > 1 or name == "chance"]:
        raise InputError(f"{table.name}: the cue name {twice[0]!r} is taken; rename its columns")
    if names:
        cues = [cue for cue in cues if cue[0].casefold() in map(str.casefold, names)]
    if len(cues) > MOST_CUES:
        raise InputError(f"{table.name}: more than {MOST_CUES} cues; pick some with --cues")
    return cues


def _flags(table: Table, column: str) -> np.ndarray:
    yes = matches(table.text(column), _YES)
    table.refuse(column, ~yes & ~matches(table.text(column), _NO), "should be 1 or 0")
    return yes


def _remembered(table: Table, test: str, names: list[str], layout: np.ndarray) -> np.ndarray | None:
    """For each row, the row of the place where its animals were rewarded in training."""
    link, default = columns.find(table, ["training"]), columns.position("training", names)
    if link is None and default < 0:
        if columns.find(table, ["rewarded"]):
            raise InputError(f"{table.name}: no layout in column {test!r} is called 'training'")
        return None
    rewarded = columns.require(table, ["rewarded"])
    marked, trained = _flags(table, rewarded), np.full(len(table), default)
    if link:
        given, codes = distinct(table.text(link))
        trained = np.array([columns.position(name, names) for name in given])[codes]
        empty = matches(table.text(link), "^$")
        own = np.isin(layout, trained) | (default < 0) & np.isin(layout, layout[marked])
        trained = np.where(empty, np.where(own, layout, default), trained)
        table.refuse(link, trained < 0, "does not name a layout")
        first = np.unique(layout, return_index=True)[1][layout]
        table.refuse(link, trained != trained[first], "differs from the rest of its layout")
    remembered = np.zeros(len(table), int)
    for one in np.unique(trained):
        rows = np.flatnonzero(marked & (layout == one))
        if len(rows) != 1:
            line = table.lines[rows[1] if len(rows) else (layout == one).argmax()]
            raise InputError(
                f"{table.name}, line {line}: {rewarded} must be 1 for exactly one place of "
                f"the layout {names[one]!r}, and it is for {len(rows)}"
            )
        remembered[trained == one] = rows[0]
    return remembered


@dataclass(frozen=True)
class _Sheet:
    """The rows of the table. Each reader gives a cue, and its support and offset in every row."""

    table: Table
    layout: np.ndarray
    remembered: np.ndarray | None

    def distance(self, name: str, parts: dict[str, str]) -> tuple[Cue, np.ndarray, float]:
        self._require(name, parts, {"x": "x_cm", "y": "y_cm"})
        xy = self.positions(parts)
        squares, spacings, leads = np.sum(xy**2, axis=1), [], []
        for one in np.unique(self.layout[~np.isnan(squares)]):
            here = self.layout == one
            apart = np.sum((xy[here, None] - xy[here]) ** 2, axis=-1)
            if apart.any():
                spacings.append(np.median(np.where(apart > 0, apart, np.inf).min(axis=1)))
                leads.append(np.diff(np.sort(squares[here])[:2])[0])
        # The unit is the spacing of the places, unless the array lies so far from the remembered
        # place that neighbours differ by more than that.
        unit = float(max(np.median(spacings), np.median(leads))) if spacings else 1.0
        return Cue(name, "distance", unit), -squares / unit, 0.0

    def grid(self, name: str, parts: dict[str, str]) -> tuple[Cue, np.ndarray, np.ndarray | float]:
        remembered, given = self.remembered, None
        gridded = {"row", "col"} <= parts.keys()
        if "perturbations" in parts and (remembered is None or not gridded):
            given = self._numbers(parts["perturbations"])
            wrong = ~np.isin(given, [0, 1, 2]) & ~np.isnan(given)
            self.table.refuse(parts["perturbations"], wrong, "should be 0, 1 or 2")
            if not gridded:
                return Cue(name, "grid", 1.0), -given, 0.0
            nearest = pd.Series(given).fillna(3).groupby(self.layout).idxmin().to_numpy()
            remembered = nearest[self.layout]
        self._require(name, parts, {"row": "row", "col": "col"})
        remembered = self._trained(name, "perturbations") if remembered is None else remembered
        cells = np.column_stack([self._codes(parts[axis], whole=True) for axis in ("row", "col")])
        wrong_cells = np.maximum(cells.max(axis=0), 1)
        mismatch = (cells != cells[remembered]) & (cells >= 0)
        # An axis of m cells costs ln((m - 1)(1 - eps) / eps); the weight is the axes' mean cost.
        varied = cells.max(axis=0) > 0
        mean = np.log(wrong_cells[varied]).mean() if varied.any() else 0.0
        cue = Cue(name, "grid", float(np.exp(mean)))
        if given is not None and not np.array_equal(given, mismatch.sum(axis=1)):
            return cue, -given, 0.0
        return cue, -1.0 * mismatch.sum(axis=1), mismatch @ (mean - np.log(wrong_cells))

    def feature(self, name: str, parts: dict[str, str]) -> tuple[Cue, np.ndarray, float]:
        if "match" in parts and (self.remembered is None or "feature" not in parts):
            features = int(np.bincount(self.layout).max())
            match = _flags(self.table, parts["match"])
        else:
            self._require(name, parts, {"feature": "feature"})
            remembered, codes = self._trained(name, "match"), self._codes(parts["feature"])
            features = len(np.unique(codes[np.isin(self.layout, self.layout[remembered])]))
            match = codes == codes[remembered]
        return Cue(name, "feature", max(features - 1.0, 1.0)), 1.0 * match, 0.0

    def positions(self, parts: dict[str, str]) -> np.ndarray:
        """Centimetres (row, 2) from the remembered place; NaN where the cue is hidden."""
        heads = parts["x"], parts["y"]
        units = [match["unit"] for head in heads if (match := _COLUMN.fullmatch(plain(head)))]
        xy = np.column_stack([self._numbers(head) for head in heads])
        for head, empty in zip(heads, np.isnan(xy).T, strict=True):
            self.table.refuse(head, empty & ~np.isnan(xy).all(axis=1), "is empty")
        xy = xy * [_CENTIMETRES[unit] for unit in units]
        return xy if self.remembered is None else xy - xy[self.remembered]

    def _numbers(self, head: str) -> np.ndarray:
        values = self.table.numbers(head, strict=True)
        self._refuse_gaps(head, np.isnan(values))
        self.table.refuse(head, np.abs(values) > 1e12, "is too large")
        return values

    def _codes(self, head: str, whole: bool = False) -> np.ndarray:
        """A number from 0 for each different value, and -1 for an empty cell."""
        text = pd.Series(self.table.text(head).to_pylist()).map(columns.folded)
        text = text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        codes = pd.factorize(text.where(text != ""))[0]
        if whole:
            self._refuse_gaps(head, codes < 0)
        return codes

    def _refuse_gaps(self, head: str, empty: np.ndarray) -> None:
        """A cue may be hidden in a whole test layout, but not at one place or in training."""
        needed = np.isin(self.layout, self.layout[~empty]) | empty.all()
        if self.remembered is not None:
            needed |= np.isin(self.layout, self.layout[self.remembered])
        self.table.refuse(head, empty & needed, "is empty")

    def _require(self, name: str, parts: dict[str, str], needed: dict[str, str]) -> None:
        for part, column in needed.items():
            if part not in parts:
                advice = f"; if there was no {name} cue, list those there were with --cues"
                prefix = "" if name in _PAPER.values() else f"{name}_"
                raise columns.missing(self.table, prefix + column, "" if parts else advice)

    def _trained(self, name: str, ready: str) -> np.ndarray:
        if self.remembered is None:
            advice = (
                "; add it, or a layout called 'training' with a column 'rewarded' that is 1 at "
                "the remembered place"
            )
            raise columns.missing(self.table, f"{name.lower()}_{ready}", advice)
        return self.remembered


_READERS = {"distance": _Sheet.distance, "grid": _Sheet.grid, "feature": _Sheet.feature}
