"""The sampling of any run in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from pilotage.inference.diagnostics import LEAST_ESS, MOST_R_HAT
from pilotage.report.prose import count, listing
from pilotage.settings.sampling import SamplingSettings


def failure_cautions(failures: pd.DataFrame) -> Iterator[str]:
    """Work that ended in an error."""
    if len(failures):
        yield (
            f"{count(len(failures), 'piece')} of work failed, so the results are incomplete (see "
            f"failures.csv). The first error: {failures['error'].iloc[0]}"
        )


def fit_cautions(diagnostics: pd.DataFrame) -> Iterator[str]:
    """Fits that did not converge."""
    if len(missed := diagnostics.loc[~diagnostics["converged"].astype(bool), "fit"]):
        yield (
            f"{len(missed):,} of {count(len(diagnostics), 'fit')} did not converge: "
            f"{listing(missed, 3)}. Raise draws, tune or reruns."
        )


def sampling_methods(settings: SamplingSettings, diagnostics: pd.DataFrame) -> str:
    """How the fits were sampled and checked."""
    reruns = (
        f" Those that missed were rerun with more effort, up to {count(settings.reruns, 'time')}."
    )
    return (
        "Models were fitted in Pilotage with PyMC (Abril-Pla et al. 2023) and the No-U-Turn "
        f"sampler (Hoffman and Gelman 2014) of nutpie: {settings.chains} chains of at least "
        f"{settings.tune} tuning steps and {settings.draws} draws, seed {settings.seed}. Fits "
        f"needed R-hat of at most {MOST_R_HAT}, a bulk effective sample size of at least "
        f"{LEAST_ESS} and no divergences (Vehtari et al. 2021), as computed by ArviZ (Martin et "
        f"al. 2026).{reruns * bool(settings.reruns)} Of {count(len(diagnostics), 'fit')}, "
        f"{int(diagnostics['converged'].sum()):,} passed."
    )
