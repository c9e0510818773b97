"""The report of `pilotage cues`."""

from functools import partial

from pilotage.analyses.cues.results import CueTables
from pilotage.report.cues import wording
from pilotage.report.cues.figures import cue_figures
from pilotage.report.fits.section import fit_section
from pilotage.report.page import Block, Chapter, Plot, Table

_TABLES = {
    "Choices": {
        "predictions": "Observed and predicted shares",
        "places": "The places of each layout",
    },
    "Posteriors": {
        "cues": "The probability that each cue is used",
        "weights": "Weights in log odds, with 95% intervals",
        "parameters": "The same in the terms of Waisman et al.",
        "animals": "Each animal's weights",
    },
    "Models": {"comparison": "Model comparison", "tests": "Likelihood-ratio tests"},
    "Majority": {"majority": "The majority strategy"},
    "Groups": {"differences": "Differences in weight", "groups": "Each group's weights"},
    "Checks": {"checks": "Predictive p-values", "sensitivity": "Under narrower and wider priors"},
}
_SHOWN = ("cues", "sensitivity")
_FIGURES = {  # any other figure goes with the choices
    "weights": "Posteriors",
    "animals": "Posteriors",
    "comparison": "Models",
    "models": "Models",
    "majority": "Majority",
    "differences": "Groups",
    "predictive": "Checks",
}


def cue_chapter(results: CueTables) -> Chapter:
    """Choices, posteriors, the comparison of models, the majority strategy and diagnostics."""
    sections: dict[str, list[Block]] = {title: [] for title in _TABLES}
    for stem, (draw, caption) in cue_figures(results).items():
        plot = Plot(stem, partial(draw, results), caption)
        sections[_FIGURES.get(stem, "Choices")].append([plot])
    for title, tables in _TABLES.items():
        sections[title] += [
            Table(heading, getattr(results, name), f"{name}.csv", shown=name in _SHOWN)
            for name, heading in tables.items()
            if len(getattr(results, name))
        ]
    sections["Diagnostics"] = fit_section(
        "cue_chains", results.diagnostics, lambda row: results.trees.get(row["fit"])
    )
    return Chapter(
        "Cues",
        wording.findings(results),
        wording.cautions(results),
        sections,
        wording.methods(results),
    )
