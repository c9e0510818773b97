"""NUTS, with diagnostics on every fit and more effort for those that need it."""

import dataclasses
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import joblib
import numpy as np
import nutpie
import pandas as pd
import pyarrow as pa
import xarray as xr
from arviz_stats.base import array_stats

from pilotage.inference.evidence import bridge
from pilotage.inference.seeds import stream
from pilotage.inference.target import Target
from pilotage.settings.sampling import SamplingSettings

MOST_R_HAT, LEAST_ESS = 1.01, 400
DIAGNOSTICS = ("r_hat", "ess_bulk", "divergences", "converged", "attempts")
CORES: ContextVar[int | None] = ContextVar("CORES", default=None)
"""Threads for the chains of one fit; the task runner lowers it. It changes no draw."""

_STATISTICS = {  # nutpie's names, and ArviZ's
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "maxdepth_reached": "reached_max_treedepth",
}


def sample(
    target: Target, name: str, settings: SamplingSettings, *, evidence: bool = True
) -> xr.DataTree:
    """Draw from a posterior, again with more effort for as long as the diagnostics miss.

    Returns
    -------
    An ArviZ tree of the last attempt. Its attributes hold ``name``, the `DIAGNOSTICS` (worst over
    the parameters) and, unless ``evidence`` is off, ``log_evidence`` and ``log_evidence_mcse``
    in nats. The draws depend only on the target, the settings and the name.
    """
    rng = stream(settings.seed, name)
    for attempt in range(settings.reruns + 1):
        draws, statistics = _run(target, rng, settings, attempt)
        free = [draws[v.name].reshape(*statistics["lp"].shape, -1) for v in target.model.value_vars]
        points = np.concatenate(free, axis=-1)
        summary = diagnose(points, statistics["diverging"])
        if summary["converged"]:
            break
    attrs = {"name": name, **summary, "attempts": attempt + 1}
    if evidence:
        attrs["log_evidence"], attrs["log_evidence_mcse"] = bridge(
            target, points, statistics["lp"], rng
        )
    for transformed in target.compiled.reparameterized_names:
        del draws[transformed]
    groups = {"posterior": _dataset(draws, target), "sample_stats": _dataset(statistics, target)}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **groups})


def diagnose(points: np.ndarray, diverging: np.ndarray) -> dict[str, Any]:
    """ArviZ's rank R-hat and bulk ESS at their worst over (chain, draw, parameter), and a verdict."""
    r_hat = float(np.max(array_stats.rhat(points, chain_axis=0, draw_axis=1)))
    ess = float(np.min(array_stats.ess(points, chain_axis=0, draw_axis=1)))
    divergences = int(diverging.sum())
    converged = int(r_hat <= MOST_R_HAT and ess >= LEAST_ESS and not divergences)
    return {"r_hat": r_hat, "ess_bulk": ess, "divergences": divergences, "converged": converged}


def diagnostics_table(fits: Mapping[str, xr.DataTree]) -> pd.DataFrame:
    """The rows of diagnostics.csv."""
    rows = [[name, *(fit.attrs[key] for key in DIAGNOSTICS)] for name, fit in fits.items()]
    return pd.DataFrame(rows, columns=["fit", *DIAGNOSTICS]).astype({"converged": bool})


def _run(
    target: Target, rng: np.random.Generator, settings: SamplingSettings, attempt: int
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """One run: the draws and the sampler's statistics, each (chain, draw, ...)."""
    tune, draws, key = settings.tune << attempt, settings.draws << attempt, int(rng.integers(2**62))
    compiled = dataclasses.replace(
        target.compiled, initial_point_func=lambda seed: target.starts(stream(key, seed), 1)[0]
    )
    running = nutpie.sample(
        compiled,
        tune=tune,
        draws=draws,
        chains=settings.chains,
        cores=min(settings.chains, CORES.get() or joblib.cpu_count()),
        seed=key,
        target_accept=1 - 0.2 / 2.5**attempt,
        adaptation="low_rank",  # scales and lengths trade off along narrow ridges
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,  # a blocking call would swallow Ctrl-C and return half a fit
    )
    try:
        values, statistics = running.wait().get_arrow_trace()
    except KeyboardInterrupt:
        running.cancel()
        raise

    def column(chains: list[Any], name: str, shape: tuple[int, ...] = ()) -> np.ndarray:
        arrays = [pa.array(chain.column(name)) for chain in chains]
        flat = [(a.flatten() if hasattr(a, "flatten") else a).to_numpy(False) for a in arrays]
        return np.array(flat).reshape(len(chains), tune + draws, *shape)[:, tune:].copy()

    return (
        {name: column(values, name, shape) for name, shape in compiled.shapes.items()},
        {ours: column(statistics, theirs) for theirs, ours in _STATISTICS.items()},
    )


def _dataset(arrays: dict[str, np.ndarray], target: Target) -> xr.Dataset:
    variables, coords = {}, {}
    for name, values in arrays.items():
        unnamed = [f"{name}_dim_{i}" for i in range(values.ndim - 2)]
        dims = ("chain", "draw", *target.model.named_vars_to_dims.get(name, unnamed))
        variables[name] = dims, values
        for dim, size in zip(dims, values.shape, strict=True):
            coords[dim] = np.array(target.model.coords.get(dim) or np.arange(size))
    return xr.Dataset(variables, coords)
