"""The words that travel inside a cue experiment's tables and fits."""

from dataclasses import replace

import pandas as pd

from pilotage.analyses.cues.results import CueTables

RECONSTRUCTION = (
    "These counts are a reconstruction, not observations: they were found by search to match the "
    "fits printed by Waisman et al. (2011), and support no conclusion about squirrels."
)


def annotated(tables: CueTables) -> CueTables:
    """An analysis with its notes written out, and its fits labelled if they are of the example."""
    trees = {name: tree.copy() for name, tree in tables.trees.items()}
    if tables.reconstruction:
        for tree in trees.values():
            tree.attrs["data"] = RECONSTRUCTION
    differences = tables.differences
    if not differences.empty:
        notes = differences["tangles"].map(_by_group)
        differences = differences.drop(columns="tangles").assign(note=notes)
    return replace(tables, cues=with_notes(tables.cues), differences=differences, trees=trees)


def with_notes(table: pd.DataFrame) -> pd.DataFrame:
    """A table with a ``note`` on why a cue's weight is unknown, in place of its ``tangle``."""
    return table.drop(columns="tangle").assign(note=table["tangle"].map(_note))


def _by_group(tangles: dict[str, tuple[str, ...]]) -> str:
    return "; ".join(f"in {group}, {_note(tangle)}" for group, tangle in tangles.items() if tangle)


def _note(tangle: tuple[str, ...]) -> str:
    if not tangle:
        return ""
    cue, *others = tangle
    if not others:
        return f"{cue} favours no place over another in these layouts"
    return f"these layouts cannot tell {cue} from {' and '.join(others)}"
