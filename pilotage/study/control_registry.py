"""Every control: the analysis that gives its numbers, and the function that words them.

A control's name also stands in ``settings/controls.py``, which checks it without importing these.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from pilotage.analyses.controls import own_past, robustness, shuffled_order
from pilotage.analyses.controls.features import features
from pilotage.analyses.controls.fidelity import fidelity
from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.groups import groups
from pilotage.analyses.controls.learning import learning
from pilotage.analyses.controls.own_route import own_route
from pilotage.analyses.controls.record import ControlResult
from pilotage.analyses.controls.refits import Refit
from pilotage.analyses.controls.shared_waypoints import shared_waypoints
from pilotage.report.controls import groups as group_words
from pilotage.report.controls import individuals, places, trends
from pilotage.report.controls import robustness as robustness_words
from pilotage.report.controls.record import Control, Words
from pilotage.settings import Settings


@dataclass(frozen=True)
class Quick:
    """A control that fits nothing. Its analysis gives None without the setting that it `needs`."""

    analyse: Callable[[Findings, Settings], ControlResult | None]
    describe: Callable[[ControlResult, Settings], Words]
    needs: str = ""


@dataclass(frozen=True)
class Costly:
    """A control that plans refits, and concludes from the tables that they give."""

    plan: Callable[[Findings, Settings], list[Refit]]
    conclude: Callable[[Findings, dict[str, pd.DataFrame], Settings], ControlResult]
    describe: Callable[[ControlResult, Settings], Words]


QUICK = {
    "learning": Quick(learning, trends.learning),
    "groups": Quick(groups, group_words.groups, needs="by, a column to compare"),
    "own_route": Quick(own_route, individuals.own_route),
    "fidelity": Quick(fidelity, places.fidelity),
    "shared_waypoints": Quick(shared_waypoints, places.shared_waypoints),
    "features": Quick(features, places.features, needs="features, a GeoJSON file"),
}
COSTLY = {
    "shuffled_order": Costly(shuffled_order.plan, shuffled_order.conclude, trends.shuffled_order),
    "own_past": Costly(own_past.plan, own_past.conclude, individuals.own_past),
    "robustness": Costly(robustness.plan, robustness.conclude, robustness_words.robustness),
}


def worded(name: str, found: ControlResult, settings: Settings) -> Control:
    """The numbers of a control, joined with their sentences."""
    question, answer, methods = (QUICK | COSTLY)[name].describe(found, settings)
    tables = found.table, found.details, found.series
    return Control(name, question, found.verdict, answer, methods, *tables)
