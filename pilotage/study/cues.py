"""From a table of choices to a folder of results."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from pilotage.analyses.cues.results import TABLES, CueTables
from pilotage.data.cues.choices import Choices, read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.inference import store
from pilotage.inference.cluster import connected
from pilotage.inference.tasks import TaskFailure, run_tasks
from pilotage.models.cues.priors import Priors
from pilotage.report.cues.notes import annotated
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.cues import CueSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.study.cache import keep, key_of, reuse
from pilotage.study.cue_example import is_reconstruction
from pilotage.study.cue_results import FITS, CueResults
from pilotage.study.folder import Folder, table_files, to_csv
from pilotage.study.reporting import write_report

_ABOUT = ".pilotage/about.json"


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
    key = key_of(read, settings.model_dump(include=sections))
    with connected(client, settings.scheduler) as cluster, Folder(out) as folder:
        if reuse(folder, "cues", key):
            about = json.loads((folder.draft / _ABOUT).read_bytes())
            tables = CueResults._read(folder.draft, {"about": about})
        else:
            fitted = _fit(read, priors, settings, cluster)
            tables = vars(fitted)
            if out is not None:
                keep(folder, "cues", key, _files(fitted))
        given: dict[str, Any] = tables | {"settings": settings, "folder": folder.path}
        results, design = CueResults(**given), read.trials.design
        if out is not None:
            for name, table in _labelled(results).items():
                if not table.empty:
                    folder.write_bytes(f"{name}.csv", to_csv(table).encode())
            write_report(folder, settings, results)
            inputs = {read.source: read.sha256, design.source: design.sha256}
            folder.write_run("cues", settings, inputs, about=results.about, key=key)
    return results


def _files(tables: CueTables) -> dict[str, bytes]:
    """All that spares fitting again. The CSV files are left out, since people edit them."""
    files = {FITS: store.to_bytes(tables.trees), _ABOUT: json.dumps(tables.about).encode()}
    for name, table in _labelled(tables).items():
        files |= table_files(name, table, csv=False)
    return files


def _labelled(tables: CueTables) -> dict[str, pd.DataFrame]:
    label = {"data": "reconstruction"} if tables.reconstruction else {}
    return {name: getattr(tables, name).assign(**label) for name in TABLES}


def _fit(read: Choices, priors: Priors, settings: Settings, client: Any) -> CueTables:
    from pilotage.analyses.cues.experiment import analyse  # a rerun need not wait for PyMC

    example = is_reconstruction(read.unpicked) or is_reconstruction(read.trials.totals())
    task = {"cues": (read, priors, example, settings)}
    tables = dict(run_tasks(analyse, task, settings, "Fitting cue models", client))["cues"]
    if isinstance(tables, TaskFailure):
        raise RuntimeError(f"the cue models were not fitted: {tables.message}\n{tables.details}")
    return annotated(tables)
