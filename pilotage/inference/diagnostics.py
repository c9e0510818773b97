"""Whether a fit can be trusted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats

MOST_R_HAT, LEAST_ESS = 1.01, 400
DIAGNOSTICS = ("r_hat", "ess_bulk", "divergences", "converged", "attempts")
_TYPES = dict(zip(("fit", *DIAGNOSTICS), (str, float, float, int, bool, int), strict=True))


def diagnose(points: np.ndarray, diverging: np.ndarray) -> dict[str, Any]:
    """ArviZ's worst rank R-hat and bulk ESS for (chain, draw, parameter), and a verdict."""
    r_hat = float(np.max(array_stats.rhat(points, chain_axis=0, draw_axis=1)))
    ess = float(np.min(array_stats.ess(points, chain_axis=0, draw_axis=1)))
    divergences = int(diverging.sum())
    converged = int(r_hat <= MOST_R_HAT and ess >= LEAST_ESS and not divergences)
    return {"r_hat": r_hat, "ess_bulk": ess, "divergences": divergences, "converged": converged}


def diagnostics_table(fits: Mapping[str, xr.DataTree]) -> pd.DataFrame:
    """The rows of diagnostics.csv."""
    rows = [[name, *(fit.attrs[key] for key in DIAGNOSTICS)] for name, fit in fits.items()]
    return pd.DataFrame(rows, columns=["fit", *DIAGNOSTICS]).astype(_TYPES)
