"""What each cue says about each place: its distances, perturbations or matches."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilotage.data.cues import columns
from pilotage.data.cues.design import Cue
from pilotage.data.cues.headers import PAPER
from pilotage.data.fields.positions import metres_in, unit_question
from pilotage.data.io.tables import Table
from pilotage.data.io.values import folded, matches

_HOLDS = {
    "x": "each place's x in the room",
    "y": "each place's y in the room",
    "row": "each place's row within the array",
    "col": "each place's column within the array",
    "feature": "what is on each place, such as a colour",
}


@dataclass(frozen=True)
class Sheet:
    """The rows of a table of layouts.

    There is a method for each `Kind`, which gives the cue, and its support and offset in every row.

    Attributes
    ----------
    layout : (row,) array, the layout of each row.
    remembered : (row,) array, the row of the rewarded place; None if the cues are ready-made.
    length_unit : that of positions whose header names none.
    """

    table: Table
    layout: np.ndarray
    remembered: np.ndarray | None
    length_unit: str | float | None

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
        axes = [axis for axis in ("row", "col") if axis in parts]
        axes = [
            axis for axis in axes if not matches(self.table.text(parts[axis]), "^$").all()
        ] or axes
        gridded = len(axes) == 2 or (bool(axes) and "perturbations" not in parts)
        if "perturbations" in parts and (remembered is None or not gridded):
            given = self._numbers(parts["perturbations"])
            wrong = ~np.isin(given, [0, 1, 2]) & ~np.isnan(given)
            self.table.refuse(parts["perturbations"], wrong, "should be 0, 1 or 2")
            if not gridded:
                return Cue(name, "grid", 1.0), -given, 0.0
            nearest = pd.Series(given).fillna(3).groupby(self.layout).idxmin().to_numpy()
            remembered = nearest[self.layout]
        if not axes:
            self._require(name, parts, {"row": "row", "col": "col"})
        remembered = self._trained(name, "perturbations") if remembered is None else remembered
        cells = np.column_stack([self._codes(parts[axis], whole=True) for axis in axes])
        if len(axes) == 1:  # a line or ring of places
            self._refuse_shared_cells(name, parts, axes[0], cells[:, 0])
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
            match = columns.flags(self.table, parts["match"])
        else:
            self._require(name, parts, {"feature": "feature"})
            remembered, codes = self._trained(name, "match"), self._codes(parts["feature"])
            features = len(np.unique(codes[np.isin(self.layout, self.layout[remembered])]))
            match = codes == codes[remembered]
        return Cue(name, "feature", max(features - 1.0, 1.0)), 1.0 * match, 0.0

    def positions(self, parts: dict[str, str]) -> np.ndarray:
        """Centimetres (row, 2) from the remembered place; NaN where the cue is hidden."""
        heads = parts["x"], parts["y"]
        xy = np.column_stack([self._numbers(head) for head in heads])
        for head, empty in zip(heads, np.isnan(xy).T, strict=True):
            columns.refuse_empty(self.table, head, empty & ~np.isnan(xy).all(axis=1))
        xy = xy * [100 * self.metres(head) for head in heads]
        return xy if self.remembered is None else xy - xy[self.remembered]

    def metres(self, head: str) -> float:
        """How many there are in the unit of a column of positions."""
        if not (size := metres_in(self.table, self.table.names.index(head), self.length_unit)):
            raise unit_question(self.table, f"the positions under {head!r} have no unit")
        return size

    def _numbers(self, head: str) -> np.ndarray:
        values = self.table.numbers(head, strict=True)
        self._refuse_gaps(head, np.isnan(values))
        self.table.refuse(head, np.abs(values) > 1e12, "is too large")
        return values

    def _codes(self, head: str, whole: bool = False) -> np.ndarray:
        """A number from 0 for each different value, and -1 for an empty cell."""
        text = pd.Series(self.table.text(head).to_pylist()).map(folded)
        codes = pd.factorize(text.where(text != ""))[0]
        if whole:
            self._refuse_gaps(head, codes < 0)
        return codes

    def _refuse_gaps(self, head: str, empty: np.ndarray) -> None:
        """A cue may be hidden in a whole test layout, but not at one place or in training."""
        needed = np.isin(self.layout, self.layout[~empty]) | empty.all()
        if self.remembered is not None:
            needed |= np.isin(self.layout, self.layout[self.remembered])
        columns.refuse_empty(self.table, head, empty & needed)

    def _refuse_shared_cells(
        self, name: str, parts: dict[str, str], axis: str, cells: np.ndarray
    ) -> None:
        """Places that share their only coordinate stand in a grid, whose other axis is missing."""
        shared = pd.DataFrame({"layout": self.layout, "cell": cells}).duplicated().to_numpy()
        if (shared & (cells >= 0)).any():
            other = "row" if axis == "col" else "col"
            self._require(name, parts, {other: other})

    def _require(self, name: str, parts: dict[str, str], needed: dict[str, str]) -> None:
        for part, column in needed.items():
            if part not in parts:
                advice = f"; give that name, or --columns {part}=NAME, for {_HOLDS[part]}"
                if not parts:
                    advice += f", or, if there was no {name} cue, list those there were with --cues"
                prefix = "" if name in PAPER.values() else f"{name}_"
                raise columns.missing(self.table, prefix + column, advice)

    def _trained(self, name: str, ready: str) -> np.ndarray:
        if self.remembered is None:
            advice = (
                "; add it, or a layout called 'training' with a column 'rewarded' that is 1 at "
                "the remembered place"
            )
            raise columns.missing(self.table, f"{name.lower()}_{ready}", advice)
        return self.remembered
