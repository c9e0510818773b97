"""What every control returns, and the phrases that its answer is made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from pilotage.analyses.prose import p_value, sentences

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


@dataclass(frozen=True, eq=False, repr=False)
class Control:
    """One question and its answer.

    Attributes
    ----------
    verdict : ``yes``; ``no``, if the data show the opposite; ``unclear``, if chance could explain
        them, which does not show that there is no effect; or ``too few`` animals to tell.
    answer : the finding in plain sentences, with its uncertainty.
    methods : sentences for a paper's methods section.
    table : a row an effect: its `estimate`, 95% interval (`lower`, `upper`), value by `chance`
        and `p`. `p_adjusted` allows for the other tests of the same family, by Holm's method.
    details : the values of each animal, or waypoint, behind the table.
    series : the values of each journey, where the question is about change over releases.
    """

    name: str
    question: str
    verdict: Verdict
    answer: str
    methods: str = ""
    table: pd.DataFrame = field(default_factory=effects)
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    series: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __repr__(self) -> str:
        return f"{self.question} {self.answer}"


def opening(verdict: Verdict, animals: int) -> str:
    """The first words of an answer."""
    if verdict == "too few":
        return f"Too few animals to tell ({animals}; it takes {LEAST_ANIMALS} at the least)."
    if verdict == "unclear" and animals < FEW_ANIMALS:
        return f"Not shown, but {animals} animals could show only a large effect."
    return {"yes": "Yes.", "no": "No.", "unclear": "Not shown."}[verdict]


def judge(p: float, animals: int) -> Verdict:
    """The verdict of a test that looks in one direction."""
    return "too few" if animals < LEAST_ANIMALS else "yes" if p < ALPHA else "unclear"


def number(value: float, sign: bool = False) -> str:
    """Two significant digits, or a whole number."""
    decimals = int(np.clip(1 - np.floor(np.log10(abs(value))), 0, 6)) if abs(value) > 0 else 0
    return f"{value:{'+' * sign}.{decimals}f}"


def estimate(row: Row, sign: bool = False, p: str = "") -> str:
    """An effect with its unit and interval, and the p-value in the column that ``p`` names."""
    notes = []
    if np.isfinite(row["lower"]):
        notes.append(f"95% CI {number(row['lower'], sign)} to {number(row['upper'], sign)}")
    if p and np.isfinite(row[p]):
        notes.append(("adjusted " if p == "p_adjusted" else "") + p_value(row[p]))
    unit = row["unit"] if row["unit"].startswith("%") else f" {row['unit']}".rstrip()
    return number(row["estimate"], sign) + unit + (f" ({'; '.join(notes)})" if notes else "")


def reservation(verdict: Verdict, row: Row) -> str:
    """A sentence to end an answer with, if a permutation test passes but its interval does not."""
    if verdict == "yes" and row["lower"] <= row["chance"]:
        return " That holds for these animals; for others like them, the interval includes chance."
    return ""


def methods(controls: Iterable[Control]) -> list[str]:
    """A paragraph for each control, without the sentences of those before it."""
    said: set[str] = set()
    paragraphs = []
    for control in controls:
        own = sentences(control.methods)
        paragraphs.append(" ".join(sentence for sentence in own if sentence not in said))
        said.update(own)
    return list(filter(None, paragraphs))
