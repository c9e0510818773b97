"""Which account of the choices holds: the models compared, the majority strategy, and checks."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pilotage.analyses.cues.results import PRIOR, CueTables
from pilotage.analyses.cues.strategy import by_distance
from pilotage.report.cues.arrays import (
    best_model,
    marked,
    observed,
    shown,
)
from pilotage.report.prose import probability
from pilotage.report.style import (
    BLUE,
    GREY,
    INK,
    PAGE,
    PALE,
    RED,
    SKY,
    legend,
    letter,
    literal,
    panels,
    styled,
)

MOST_MODELS = 20


@styled
def plot_cue_comparison(results: CueTables, axes: Any = None) -> Figure:
    """The best twenty models and rules, by evidence and by cross-validation.

    Parameters
    ----------
    results : CueResults
    axes : two.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table = results.comparison.nlargest(MOST_MODELS, "log_evidence").reset_index(drop=True)
    figure, grid = panels(axes, (PAGE, 0.95 + 0.15 * len(table)), 1, 2, sharey=True)
    kinds = (
        ("matching", "Probability matching", BLUE, "o"),
        ("rule", "Rule with lapses", RED, "s"),
    )
    measures = (("log_bf", "log_bf_mcse"), ("elpd_diff", "elpd_diff_se"))
    for ax, (value, error) in zip(grid, measures, strict=True):
        for kind, label, colour, marker in kinds:
            rows = table[table["kind"] == kind]
            look: Any = {"fmt": marker, "color": colour, "linewidth": 0.9, "label": label}
            ax.errorbar(rows[value], rows.index, xerr=rows[error], **look)
        ax.axvline(0, color=GREY, linewidth=0.6, zorder=0)
        ax.set_yticks(table.index, [literal(name, 34) for name in table["model"]])
        ax.set_ylim(len(table) - 0.4, -0.6)
        ax.grid(axis="y", color="#eeeeee", linewidth=0.5)
    for y, chance in enumerate(table["posterior_probability"]):
        text = _chance(chance)
        grid[0].annotate(text, (0, y), (5, 0), textcoords="offset points", va="center", size=6.5)
    grid[0].set_xlim(right=0.16 * max(-table["log_bf"].min(), 1))
    grid[0].set_xticks([tick for tick in grid[0].get_xticks()[1:] if tick <= 0])
    grid[0].set_xlabel("Log Bayes factor against the best (nats)")
    grid[1].set_xlabel("Difference in elpd from the best (nats)")
    grid[0].legend(loc="upper left", frameon=True, framealpha=1, edgecolor=PALE, fancybox=False)
    letter(grid, "Evidence and probability", f"Leaving out one {results.about['unit']}")
    return marked(figure, results)


@styled
def plot_cue_majority(results: CueTables, axes: Any = None) -> Figure:
    """The probability of each claim of the majority strategy, and how it depends on d.

    Parameters
    ----------
    results : CueResults
    axes : two; or one, if there are no inequalities with a distance cue.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table, curve = results.majority.dropna(subset="probability").head(16), by_distance(results)
    figure, grid = panels(axes, (PAGE, max(2.1, 0.9 + 0.17 * len(table))), 1, 2 - curve.empty)
    names = [
        f"{literal(row['agreeing'])} wins in {literal(row['test'], 20)}"
        if row["test"]
        else literal(row["claim"], 34)
        for row in table.to_dict("records")
    ]
    colours = np.where(table["test"] == "", BLUE, RED).tolist()
    bars = grid[0].barh(range(len(table)), table["probability"], 0.6, color=colours)
    grid[0].bar_label(bars, fmt=_chance, padding=2, fontsize=6.5)
    grid[0].set_yticks(range(len(table)), names)
    grid[0].set(xlim=(0, 1.16), xticks=[0, 0.5, 1], xlabel="Posterior probability")
    grid[0].invert_yaxis()
    if len(curve):
        distance = results.about["majority_distance"]
        grid[1].plot(curve, color=BLUE)
        grid[1].axvline(distance, color=GREY, linestyle="--", linewidth=0.8)
        grid[1].text(distance, 1.03, " d in (a)", color=GREY, fontsize=7, va="top")
        grid[1].set(xlim=(0, curve.index[-1]), ylim=(-0.02, 1.04), xlabel="Distance d (cm)")
        grid[1].set_ylabel("Probability that all hold")
    letter(grid, "Inequalities and majority places", "The inequalities at other distances")
    return marked(figure, results)


@styled
def plot_cue_checks(results: CueTables, axes: Any = None, *, model: str | None = None) -> Figure:
    """Prior and posterior predictive intervals for the share of choices at each place.

    Parameters
    ----------
    results : CueResults
    axes : one.
    model : a name in ``results.comparison``; by default the most probable model.

    Returns
    -------
    matplotlib.figure.Figure
    """
    model = model or best_model(results)
    prior, table = shown(results, PRIOR), shown(results, model)
    figure, (ax,) = panels(axes, (PAGE, 2.4))
    layout, tests = pd.factorize(table["test"])
    x, width = np.arange(len(table)) + layout, min(7, 280 / (len(table) + len(tests)))
    bands = (prior, "#e2e2e2", 1.4 * width, "Prior"), (table, SKY, 0.8 * width, literal(model, 40))
    for rows, colour, thick, name in bands:
        ax.vlines(x, rows["lower"], rows["upper"], colour, linewidth=thick, label=f"{name}, 95%")
    ax.plot(
        x, table["observed"], "o", color=INK, markersize=3, label=observed(results), clip_on=False
    )
    if len(table) <= 60:
        names = [literal(name, 10) for name in table["feeder"]]
        ax.set_xticks(x, names, rotation=90 * (max(map(len, names)) * len(names) > 70))
    top = ax.secondary_xaxis("top")
    centres = np.bincount(layout, x) / np.bincount(layout)
    top.set_xticks(centres, [literal(test, 100 // len(tests)) for test in tests])
    top.tick_params(length=0)
    top.spines["top"].set_visible(False)
    ax.set(ylim=(0, 1), xlabel="Place", ylabel="Share of choices")
    legend(ax)
    return marked(figure, results)


def _chance(p: float) -> str:
    return probability(p).replace("below ", "<").replace("above ", ">")
