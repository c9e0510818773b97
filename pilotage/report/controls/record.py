"""A control as the user gets it: its numbers, and the sentences about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from pilotage.analyses.controls.record import Verdict, effects
from pilotage.report.prose import sentences


class Words(NamedTuple):
    """The sentences of a `Control`."""

    question: str
    answer: str
    methods: str = ""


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


def methods(controls: Iterable[Control]) -> list[str]:
    """A paragraph for each control, without the sentences of those before it."""
    said: set[str] = set()
    paragraphs = []
    for control in controls:
        own = sentences(control.methods)
        paragraphs.append(" ".join(sentence for sentence in own if sentence not in said))
        said.update(own)
    return list(filter(None, paragraphs))
