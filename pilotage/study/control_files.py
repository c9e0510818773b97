"""The controls of a study of routes, as files in its folder."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pilotage.report.controls.record import Control
from pilotage.study.folder import Folder, load_table

_WORDS = ("name", "question", "verdict", "answer", "methods")
_TABLES = {"table": "", "details": "_details", "series": "_series"}


def write_controls(folder: Folder, controls: Iterable[Control]) -> None:
    """Write controls.csv, with a row a question, and each control's tables under controls/."""
    words = []
    for control in controls:
        words.append([getattr(control, name) for name in _WORDS])
        for part, ending in _TABLES.items():
            table = getattr(control, part)
            folder.write_table(f"controls/{control.name}{ending}", table, csv=not table.empty)
    folder.write_table("controls", pd.DataFrame(words, columns=list(_WORDS)))


def load_controls(folder: str | Path) -> dict[str, Control]:
    """The controls that a run saved."""
    controls = {}
    for name, *words in load_table(folder, "controls").itertuples(index=False):
        tables = [load_table(folder, f"controls/{name}{ending}") for ending in _TABLES.values()]
        controls[name] = Control(name, *words, *tables)
    return controls
