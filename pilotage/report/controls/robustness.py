"""The words of the control that repeats the analysis under other settings."""

import numpy as np
import pandas as pd

from pilotage.analyses.controls.record import ALPHA, ControlResult
from pilotage.analyses.controls.robustness import LEAST_SHARE, lapses
from pilotage.paths.frame import RESOLUTION
from pilotage.report.controls.phrases import REFITTING, doubts, number
from pilotage.report.controls.record import Words
from pilotage.report.prose import listing, p_value, span
from pilotage.settings import Settings

_SHARES = {"has_route": "verdicts on routes", "waypoints": "waypoints"}
_TESTS = {"route_gain_bits": "the trend in route gain", "groups": "its difference between groups"}


def robustness(found: ControlResult, settings: Settings) -> Words:
    """Each conclusion, and the variants that it did not survive."""
    question = "Do the conclusions survive other priors, resolutions and indices?"
    if not found.rows:
        return Words(question, "No animal has two usable journeys.")
    table, variants = found.table, found.about["variants"]
    survived = found.verdict == "yes"
    sentences = [f"Yes, under all {len(variants)} variants." if survived else "Not all of them."]
    for measure, broken in lapses(table).items():
        sentences.append(_conclusion(measure, table[table["measure"] == measure], broken))
    if settings.route_model == "pinned offsets":
        waypoints = " and waypoints" * (settings.waypoint_method == "turns")
        sentences.append(f"Verdicts{waypoints} are free of points and index by design.")
    methods = (
        f"The analysis was repeated under {len(variants)} variants ({listing(variants)}), with "
        f"route gain by {REFITTING}. A conclusion counted as surviving if the test of the trend in "
        f"route gain, and of any difference in it between groups, gave the same answer at {ALPHA}, "
        f"and if {LEAST_SHARE}% of the verdicts on routes were unchanged and {LEAST_SHARE}% of the "
        f"waypoints recurred within {RESOLUTION:.0%} of the beeline's length."
    )
    return Words(question, " ".join(sentences) + doubts(found.details["reliable"]), methods)


def _conclusion(measure: str, rows: pd.DataFrame, broken: list[str]) -> str:
    if measure in _SHARES:
        words = f"{span(rows['estimate'], number)}% of {_SHARES[measure]} were unchanged"
    else:
        run, words = rows.iloc[0], f"{_TESTS[measure]} was "
        if np.isfinite(run["estimate"]):
            words += f"{span(rows['estimate'], lambda v: number(v, True))} {run['unit']}, and "
        words += f"{'clear' if run['p'] < ALPHA else 'not clear'} as run ({p_value(run['p'])})"
        words += "" if broken else " and in every variant"
    if broken:
        lapse = f"under {LEAST_SHARE}%" if measure in _SHARES else "otherwise"
        words += f", but {lapse} with {listing(broken)}"
    return f"{words[0].upper()}{words[1:]}."
