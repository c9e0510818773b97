"""What all figures share: journal sizes, colours that everyone can tell apart, panels and keys."""

import functools
import io
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from pilotage.errors import InputError

type Look = dict[str, Any]
"""Keywords for an artist."""

COLUMN, PAGE = 85 / 25.4, 175 / 25.4
"""The widths of one column and of two, in inches."""
DPI = 300

# Okabe and Ito's palette, and viridis from light to dark, which also survives greyscale.
BLUE, RED, ORANGE, SKY = "#0072b2", "#d55e00", "#e69f00", "#56b4e9"
PALETTE = (BLUE, RED, "#009e73", ORANGE, "#cc79a7", SKY)
INK, GREY, PALE = "#1a1a1a", "#777777", "#c8c8c8"
MARKERS = "os^Dv"
DASHED: Look = {"color": INK, "lw": 0.5, "ls": (0, (4, 3))}
"""A line of reference, such as zero or the beeline."""
RELEASES = LinearSegmentedColormap.from_list(
    "releases", matplotlib.colormaps["viridis"](np.linspace(0.92, 0.08, 16))
)

_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Arial Unicode MS", "Noto Sans CJK JP")
_INSTALLED = {font.name for font in font_manager.fontManager.ttflist}
STYLE: Any = {
    "font.family": [name for name in _FONTS if name in _INSTALLED],
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.labelsize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "pdf.fonttype": 42,  # text stays text, which journals ask for
    "savefig.dpi": DPI,
    **{f"{axis}tick.labelsize": 7 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
}


def house_style() -> Any:
    """A context in which figures are drawn and saved."""
    return matplotlib.style.context(["default", STYLE])  # whatever the user's matplotlibrc says


class _Figure(Figure):
    """A figure that saves in the house style, and shows itself in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with house_style():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=130)
        return file.getvalue()


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw in the house style, and leave the caller's own style as it was."""

    @functools.wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with house_style():
            return draw(*args, **kwargs)

    return wrapper


def panels(
    axes: Any, size: tuple[float, float], rows: int = 1, columns: int = 1, **layout: Any
) -> tuple[Figure, list[Axes]]:
    """The caller's axes and their figure, or else a new figure of ``size`` inches."""
    if axes is None:
        figure = _Figure(size, layout="constrained")
        FigureCanvasAgg(figure)
        axes = figure.subplots(rows, columns, **layout)
    flat = list(np.ravel(axes))
    if not all(isinstance(ax, Axes) for ax in flat):
        raise InputError("the second argument is Matplotlib axes: name others, as in animal='A35'")
    if len(flat) < rows * columns:
        raise InputError(f"this figure needs {rows * columns} axes, not {len(flat)}")
    return flat[0].get_figure(root=True), flat[: rows * columns]


def literal(name: object, most: int = 28) -> str:
    """A user's text as a label: on one line, cut to length, and never read as mathematics."""
    text = " ".join(str(name).split())
    if len(text) > most:  # names often differ only at the end: in a number, or the site
        text = f"{text[: most - most // 3 - 1]}…{text[len(text) - most // 3 :]}"
    return text.replace("$", r"\$")


def whole(most: int) -> MaxNLocator:
    """Ticks at whole numbers."""
    return MaxNLocator(most, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def letter(axes: list[Axes], *titles: str) -> None:
    """Title panels (a), (b) and so on."""
    for i, ax in enumerate(axes):
        title = titles[i] if titles else ""
        ax.set_title(f"({chr(97 + i)}) {title}" if len(axes) > 1 else title)


def legend(ax: Axes, marks: Mapping[str, Any] | None = None, columns: int = 3) -> None:
    """A legend for all panels: above a figure of ours, or within one of the caller's axes.

    ``marks`` gives artists by label, and is by default those of the axes.
    """
    handles, labels = (marks.values(), marks) if marks else ax.get_legend_handles_labels()
    if isinstance(ax.figure, _Figure):
        ax.figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    else:
        ax.legend(handles, labels)


def footnote(figure: Figure, text: str) -> None:
    """Small print that stays with a figure wherever it is copied."""
    figure.supxlabel(text, x=0.995, ha="right", fontsize=6.5, color=GREY, style="italic")
