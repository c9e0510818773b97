"""NUTS, with diagnostics on every fit and more effort for those that need it."""

from typing import Any

import joblib
import numpy as np
import pyarrow as pa
import xarray as xr

from pilotage.inference.diagnostics import diagnose
from pilotage.inference.evidence import bridge
from pilotage.inference.seeds import stream
from pilotage.inference.target import Target
from pilotage.inference.tasks import CORES
from pilotage.internals import arrow_batches
from pilotage.settings.sampling import SamplingSettings

_FEW = 8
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
    rng, rejection = stream(settings.seed, name), 0.2
    for attempt in range(settings.reruns + 1):
        draws, statistics = _run(target, rng, settings, attempt, 1 - rejection)
        free = [draws[v.name].reshape(*statistics["lp"].shape, -1) for v in target.model.value_vars]
        points = np.concatenate(free, axis=-1)
        summary = diagnose(points, statistics["diverging"])
        if summary["converged"]:
            break
        if summary["divergences"] or attempt:  # a first miss without them needs only more draws
            rejection /= 2.5
    attrs = {"name": name, **summary, "attempts": attempt + 1}
    if evidence:
        attrs["log_evidence"], attrs["log_evidence_mcse"] = bridge(
            target, points, statistics["lp"], rng
        )
    for transformed in target.transformed:
        del draws[transformed]
    groups = {"posterior": _dataset(draws, target), "sample_stats": _dataset(statistics, target)}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **groups})


def _run(
    target: Target,
    rng: np.random.Generator,
    settings: SamplingSettings,
    attempt: int,
    acceptance: float,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """One run: the draws and the sampler's statistics, each (chain, draw, ...)."""
    import nutpie  # it takes seconds, which a process that only hands out tasks need not spend

    tune, draws, key = settings.tune << attempt, settings.draws << attempt, int(rng.integers(2**62))
    compiled = target.compiled.starting_at(lambda seed: target.starts(stream(key, seed), 1)[0])
    # With few parameters the whole mass matrix can be learned, and only untuned paths are long.
    few = {"mass_matrix_eigval_cutoff": 1.01, "maxdepth": min(5 + 2 * attempt, 10)}
    running = nutpie.sample(
        compiled,
        tune=tune,
        draws=draws,
        chains=settings.chains,
        cores=min(settings.chains, CORES.get() or joblib.cpu_count()),
        seed=key,
        target_accept=acceptance,
        adaptation="low_rank",  # scales and lengths trade off along narrow ridges
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,  # a blocking call would swallow Ctrl-C and return half a fit
        **(few if target.size <= _FEW else {}),
    )
    try:
        values, statistics = arrow_batches(running.wait())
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
