"""From a table of choices to a folder of results."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from pilotage.analyses.cues.results import TABLES, CueTables
from pilotage.data.cues.choices import Choices, read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.errors import InputError
from pilotage.inference import store
from pilotage.inference.tasks import TaskFailure, run_tasks
from pilotage.models.cues.priors import Priors
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.cues import CueSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.study.cue_example import is_reconstruction
from pilotage.study.cue_results import FITS, CueResults
from pilotage.study.folder import Folder, read_run
from pilotage.study.keys import code, digest
from pilotage.study.reporting import write_report


def analyse_cues(
    choices: str | Path | pd.DataFrame,
    layouts: str | Path | pd.DataFrame,
    *,
    out: str | Path | None = None,
    config: Config = None,
    client: Any = None,
    **options: Any,
) -> CueResults:
    """Fit and compare the cue models of Waisman et al. (2011) and their rivals.

    Parameters
    ----------
    choices : path or DataFrame
        Columns ``test`` and ``feeder``, with ``count`` unless each row is one trial, and
        ``animal`` where animals are named.
    layouts : path or DataFrame
        Columns ``test, feeder, x_cm, y_cm, row, col, feature, rewarded``.
    out : a folder for the tables, fits, figures and report. If it already holds the results for
        the same data and settings, nothing is fitted again.
    config : a TOML file of settings, or a `Settings`.
    client : a Dask client. The fits depend on each other, so one worker runs them all.
    **options : any setting, such as ``where="season=summer"``, ``by="experiment"`` or ``seed``.

    Returns
    -------
    CueResults
        The tables, with the findings as sentences and the fits as ArviZ trees.

    Examples
    --------
    >>> results = analyse_cues(*squirrel_example(), where="experiment!=1", by="season")
    >>> results.differences
    """
    settings = resolve(config, **options)
    read = read_choices(choices, read_layouts(layouts, settings), settings)
    priors = Priors.of(read.trials.design, settings)
    sections = {*CueSettings.model_fields, *SamplingSettings.model_fields}
    key = digest(code("**/*.py"), read, settings.model_dump(include=sections))
    saved = None if out is None else _saved(out, key)
    tables = saved or _fit(read, priors, settings, client)
    with Folder(out) as folder:
        given: dict[str, Any] = vars(tables) | {"settings": settings, "folder": folder.path}
        results = CueResults(**given)
        if out is None:
            return results
        label = {"data": "reconstruction"} if results.reconstruction else {}
        for name in TABLES:
            table = getattr(results, name)
            folder.write_table(name, table.assign(**label), csv=not table.empty)
        write_report(folder, settings, results)
        # Last, since it lands at once. Another run may have replaced it before this had the lock.
        if saved is None or _saved(out, key) is None:
            results.trees[results.about["full_model"]].attrs["key"] = key
            folder.write_bytes(FITS, store.to_bytes(results.trees))
        inputs = {read.source: read.sha256, read.trials.design.source: read.trials.design.sha256}
        folder.write_run("cues", settings, inputs, about=results.about, key=key)
    return results


def _saved(out: str | Path, key: str) -> CueResults | None:
    """The results in a folder, if both its tables and its draws were made under this key."""
    with suppress(InputError):
        if read_run(out).get("key") == key:
            results = CueResults.load(out)
            if next(iter(results.trees.values())).attrs.get("key") == key:
                return results
    return None


def _fit(read: Choices, priors: Priors, settings: Settings, client: Any) -> CueTables:
    from pilotage.analyses.cues.experiment import analyse  # a rerun need not wait for PyMC

    example = is_reconstruction(read.unpicked) or is_reconstruction(read.trials.totals())
    task = {"cues": (read, priors, example, settings)}
    tables = dict(run_tasks(analyse, task, settings, "Fitting cue models", client))["cues"]
    if isinstance(tables, TaskFailure):
        raise RuntimeError(f"the cue models were not fitted: {tables.message}\n{tables.details}")
    return tables
