"""The phrases that the answers of several controls are made of."""

import numpy as np
import pandas as pd

from pilotage.analyses.controls.record import FEW_ANIMALS, LEAST_ANIMALS, Row, Verdict
from pilotage.report.prose import p_value

LABELS = {
    "route_gain_bits": "route gain",
    "mig_bits": "MIG",
    "nearest_neighbour_m": "distance from the previous journey",
    "efficiency": "efficiency",
}
"""The words for each measure of learning."""
REFITTING = "adaptive importance sampling, checked by Pareto k"


def opening(verdict: Verdict, animals: int) -> str:
    """The first words of an answer."""
    if verdict == "too few":
        return f"Too few animals to tell ({animals}; it takes {LEAST_ANIMALS} at the least)."
    if verdict == "unclear" and animals < FEW_ANIMALS:
        return f"Not shown, but {animals} animals could show only a large effect."
    return {"yes": "Yes.", "no": "No.", "unclear": "Not shown."}[verdict]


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


def doubts(reliable: pd.Series) -> str:
    """A sentence to end an answer with, if some of the work missed its diagnostics."""
    missed = int((~reliable.astype(bool)).sum())
    return f" {missed} of {len(reliable)} refits missed their diagnostics." if missed else ""
