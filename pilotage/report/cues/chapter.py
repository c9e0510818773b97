"""The report of `pilotage cues`."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from pilotage.analyses.cues.results import CueTables
from pilotage.report.cues import arrays, figures, weights, wording
from pilotage.report.cues.cautions import cautions
from pilotage.report.fits.section import fit_section
from pilotage.report.origins import origin_lines
from pilotage.report.page import Block, Chapter, Plot, Table


def cue_chapter(results: CueTables) -> Chapter:
    """Choices, posteriors, the comparison of models, the majority strategy and diagnostics."""
    label = " The counts are a reconstruction, not observations." * results.reconstruction
    most = f" Only the {arrays.MOST_LAYOUTS} layouts with most trials are shown."
    most *= results.about["layouts"] > arrays.MOST_LAYOUTS

    def plot(draw: Callable[..., Figure], caption: str, needs: str = "cues") -> Block:
        drawn = Plot(draw.__name__.removeprefix("plot_"), partial(draw, results), caption + label)
        return [drawn] if len(getattr(results, needs)) else []

    def table(name: str, title: str, shown: bool = False) -> Block:
        return Table(title, getattr(results, name), f"{name}.csv", shown)

    sections: dict[str, list[Block]] = {
        "Choices": [
            plot(
                arrays.plot_cue_choices,
                "Choices on each layout, and the posterior prediction of the most probable model. "
                "Positions are measured from the remembered place, and each place is labelled "
                f"with the cues that point to it.{most}",
            ),
            table("predictions", "Observed and predicted shares"),
            table("places", "The places of each layout"),
        ],
        "Posteriors": [
            plot(
                weights.plot_cue_weights,
                "Each cue's weight in the model with every cue: its prior, and its posterior with "
                "the median and 95% interval. A weight of zero is an unused cue.",
            ),
            plot(
                weights.plot_cue_animals,
                "Each animal's partially pooled weights (median and 95% interval), over the 95% "
                "interval of the typical weight.",
                needs="animals",
            ),
            table("cues", "The probability that each cue is used", shown=True),
            table("weights", "Weights in log odds, with 95% intervals"),
            table("parameters", "The same in the terms of Waisman et al."),
            table("animals", "Each animal's weights"),
        ],
        "Models": [
            plot(
                figures.plot_cue_comparison,
                f"Up to {figures.MOST_MODELS} models against the best: (a) by evidence, with "
                f"posterior probabilities, and (b) by predicting a left-out "
                f"{results.about['unit']}, with one standard error.",
            ),
            plot(
                arrays.plot_cue_predictions,
                f"The choices that each model predicts at its maximum likelihood.{most}",
            ),
            table("comparison", "Model comparison"),
            table("tests", "Likelihood-ratio tests"),
        ],
        "Majority": [
            plot(
                figures.plot_cue_majority,
                "The majority strategy in the model with every cue: whether the other cues "
                "together can outweigh each one (blue), and whether the place that most cues "
                "point to is the likeliest (red).",
            ),
            table("majority", "The majority strategy"),
        ]
        * bool(len(results.majority)),
        "Groups": [
            plot(
                weights.plot_cue_differences,
                "(a) Each group's weights and (b) their differences: medians and 95% intervals.",
            ),
            table("differences", "Differences in weight"),
            table("groups", "Each group's weights"),
        ]
        * bool(len(results.groups)),
        "Checks": [
            plot(
                figures.plot_cue_checks,
                "Choices beside the 95% intervals of repeated experiments, under the prior and "
                f"under the posterior of the most probable model.{most}",
            ),
            table("checks", "Predictive p-values"),
            table("sensitivity", "Under narrower and wider priors", shown=True),
        ],
        "Diagnostics": fit_section(
            "cue_chains", results.diagnostics, lambda row: results.trees.get(row["fit"])
        ),
    }
    findings, methods = wording.findings(results), wording.methods(results)
    return Chapter(
        "Cues",
        origin_lines(results.about.get("origins", {})),
        findings,
        cautions(results),
        sections,
        methods,
    )
