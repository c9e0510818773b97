"""The section on diagnostics, which all fitted results share."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import xarray as xr

from pilotage.inference.diagnostics import LEAST_ESS, MOST_R_HAT
from pilotage.report.fits.figures import plot_chains, worst_first
from pilotage.report.page import Block, Plot, Table
from pilotage.report.prose import count

MOST_FITS = 3


def fit_section(
    stem: str, diagnostics: pd.DataFrame, find: Callable[[dict], xr.DataTree | None]
) -> list[Block]:
    """One table of all fits, and plots of the worst whose draws ``find`` can give for their row."""
    table = worst_first(diagnostics).astype({"converged": bool})
    if table.empty:
        return ["No fit was sampled."]
    fits: dict[str, xr.DataTree] = {}
    for row in table.head(20 * MOST_FITS).to_dict("records"):
        if len(fits) < MOST_FITS and (fit := find(row)) is not None:
            fits[row["fit"]] = fit
    which = "one fit" if len(fits) == 1 else f"{len(fits)} worst fits"
    caption = (
        f"Ranks and energies of the {which} with saved draws. Chains that mixed have flat rank "
        "histograms, at the dashed line. The two energy distributions should be about as wide as "
        "each other, with BFMI above 0.3."
    )
    return [
        f"{table['converged'].sum():,} of {count(len(table), 'fit')} converged: R-hat at most "
        f"{MOST_R_HAT}, bulk effective sample size (ESS) at least {LEAST_ESS}, and no divergences.",
        Table(
            "All fits, worst first",
            table.drop(columns=["site", "animal"], errors="ignore"),
            "diagnostics.csv",
            shown=True,
            most=10_000,
            flagged=(~table["converged"]).tolist(),
        ),
        [Plot(stem, partial(plot_chains, fits), caption)] if fits else [],
    ]


def failure_table(failures: pd.DataFrame) -> Table:
    """The work that ended in an error."""
    brief = failures.drop(columns="details", errors="ignore")
    return Table("Work that failed", brief, "failures.csv", True, flagged=[True] * len(brief))
