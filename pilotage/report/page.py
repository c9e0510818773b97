"""A report as plain records, and its rendering into one page and the files of its figures."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pilotage.report import prose
from pilotage.report.references import cited
from pilotage.report.saving import save


@dataclass(frozen=True)
class Plot:
    """A figure, saved as ``figures/STEM.png`` and ``.pdf``."""

    stem: str
    draw: Callable[[], Figure]
    caption: str


@dataclass(frozen=True)
class Table:
    """A table, cut after ``most`` rows. ``file`` holds all of it; ``flagged`` rows stand out."""

    title: str
    frame: pd.DataFrame
    file: str = ""
    shown: bool = False
    most: int | None = 1000
    flagged: Sequence[bool] = ()


@dataclass(frozen=True)
class Widget:
    """The ``map`` or the ``thumbnails``, which the page's script draws from a chapter's data."""

    name: str


@dataclass(frozen=True)
class Heading:
    """A heading within a section, with a word of verdict."""

    text: str
    verdict: str = ""


type Block = str | Heading | Table | Widget | list[Plot]
"""Text is a paragraph, and a list of plots a row of figures."""


@dataclass(frozen=True)
class Chapter:
    """What one set of results adds to a report. All text is plain, and is escaped on the page."""

    title: str
    origins: list[str]
    findings: list[str]
    cautions: list[str]
    sections: dict[str, list[Block]]
    methods: list[str]
    data: dict[str, Any] = field(default_factory=dict)


def render(chapters: Sequence[Chapter], note: str = "") -> dict[str, bytes]:
    """The contents of report.html and of each file under figures/, by name."""
    blocks = [block for chapter in chapters for own in chapter.sections.values() for block in own]
    plots = [plot for block in blocks if isinstance(block, list) for plot in block]
    saved = dict(zip((plot.stem for plot in plots), save(p.draw for p in plots), strict=True))
    given = {"saved": saved, "cited": cited, "version": version("pilotage")}
    template = _TEMPLATES.get_template("report.html")
    page = template.render(chapters=chapters, note=note, alone=len(chapters) == 1, **given)
    files = {"report.html": page.encode(errors="replace")}
    for stem, own in saved.items():
        files |= {f"figures/{stem}.png": own.png, f"figures/{stem}.pdf": own.pdf}
    return files


def summary_html(findings: list[str], cautions: list[str], table: Table) -> str:
    """Cautions, findings and one table, for a notebook."""
    template = _TEMPLATES.get_template("summary.html")
    return template.render(findings=findings, cautions=cautions, table=table)


def _cells(table: Table) -> dict[str, Any]:
    frame = table.frame.iloc[: table.most]
    columns = {name: _column(str(name), values) for name, values in frame.items()}
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return {
        "header": [(name, frame[name].dtype.kind in "iuf") for name in columns],
        "rows": list(zip(*columns.values(), strict=True)),
        "flagged": set(np.flatnonzero(table.flagged).tolist()),
    }


def _column(name: str, values: pd.Series) -> list[str]:
    def spell(value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if not isinstance(value, float):
            return str(value)
        if name == "r_hat":
            return f"{value:.3f}"
        if 0 < abs(value) < 1e-3:
            return f"{value:.1e}"
        return prose.number(value, sum(abs(value) < size for size in (1, 10, 100)))

    return ["" if gap else spell(v) for v, gap in zip(values.tolist(), values.isna(), strict=True)]


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pilotage.report", "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_TEMPLATES.filters |= {
    "base64": lambda data: base64.b64encode(data).decode(),
    "cells": _cells,
    "kind": lambda block: type(block).__name__,
    "slug": lambda text: re.sub(r"\W+", "-", text.lower()),
}
