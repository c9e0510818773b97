"""What every control returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

type Verdict = Literal["yes", "no", "unclear", "too few"]
type Row = Mapping[str, Any]

ALPHA = 0.05
LEAST_ANIMALS = 3
"""With fewer, no control generalises to other animals."""
FEW_ANIMALS = 6
ALL = "all"
"""In the column ``site``: the row pools every site."""

_TEXT = ("site", "measure", "comparison", "unit")
_COLUMNS = "site measure comparison estimate lower upper chance unit p p_adjusted n_animals".split()  # noqa: SIM905


def effects(rows: Iterable[Row] = ()) -> pd.DataFrame:
    """The table of a control, which has the same columns whatever the question."""
    table = pd.DataFrame([{"site": ALL, "unit": ""} | dict(row) for row in rows], columns=_COLUMNS)
    kinds = {name: str if name in _TEXT else float for name in _COLUMNS}
    return table.astype(kinds | {"n_animals": int})


@dataclass(frozen=True, eq=False)
class ControlResult:
    """The verdict and tables of a `Control`, which describes them. No rows mean no test.

    Attributes
    ----------
    about : what the answer or the methods state and no table holds.
    """

    verdict: Verdict
    table: pd.DataFrame = field(default_factory=effects)
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    series: pd.DataFrame = field(default_factory=pd.DataFrame)
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def rows(self) -> list[Any]:
        """The rows of the table."""
        return self.table.to_dict("records")


def judge(p: float, animals: int) -> Verdict:
    """The verdict of a test that looks in one direction."""
    return "too few" if animals < LEAST_ANIMALS else "yes" if p < ALPHA else "unclear"


def judged(rows: Sequence[Row], details: pd.DataFrame, **about: Any) -> ControlResult:
    """The result of a control whose verdict is that of its first row."""
    verdict = judge(rows[0]["p"], rows[0]["n_animals"])
    return ControlResult(verdict, effects(rows), details, about=about)
