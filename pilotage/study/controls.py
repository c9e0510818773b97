"""Running the controls of a study of routes."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pilotage.analyses.controls.features import landscape
from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.groups import grouping
from pilotage.data.tracks import Tracks
from pilotage.errors import InputError
from pilotage.inference.tasks import TaskFailure
from pilotage.report.controls.record import Control
from pilotage.settings import Settings, resolve
from pilotage.settings.controls import ControlSettings
from pilotage.settings.routes import RouteSettings
from pilotage.settings.run import RunSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.settings.waypoints import WaypointSettings
from pilotage.study.calculations import Calculation, calculate
from pilotage.study.control_registry import COSTLY, QUICK, worded
from pilotage.study.folder import Folder, safe_name

type Failures = list[dict[str, str]]


def check_controls(tracks: Tracks, settings: Settings) -> dict[str, str]:
    """Refuse a column or features that the controls could not use; give the features' SHA-256."""
    grouping(tracks, settings.by)
    landscape(tracks, settings)
    if "features" in settings.controls and settings.features is None:
        raise _lacking("features")
    if "groups" in settings.controls and grouping(tracks, settings.by) is None:
        raise _lacking("groups")
    files = [settings.features] if settings.features else []
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def run_controls(
    tracks: Tracks,
    tables: Mapping[str, pd.DataFrame],
    settings: Settings,
    folder: Folder,
    client: Any = None,
) -> tuple[dict[str, Control], pd.DataFrame]:
    """The chosen controls that apply, and ``tables["failures"]`` with any failures of theirs."""
    findings, controls = _findings(tracks, tables), {}
    failures: Failures = []
    for name in settings.chosen_controls:
        try:
            if name in QUICK:
                controls[name] = _quick(name, findings, settings)
            else:
                controls[name] = _costly(name, findings, settings, folder, client, failures)
        except ConnectionError:  # the cluster has gone, and the same command resumes
            raise
        except Exception as error:  # it must not cost the user the results that it checks
            failures.append(_failure("", "", f"control {name}", TaskFailure.of(error)))
    table = pd.concat([tables["failures"], pd.DataFrame(failures)]) if failures else None
    done = {name: control for name, control in controls.items() if control}
    return done, tables["failures"] if table is None else table.reset_index(drop=True)


def run_control(name: str, results: Any, options: dict[str, Any], client: Any = None) -> Control:
    """One control of a `RouteResults`. A costly one keeps its refits in the results' folder."""
    settings = resolve(results.settings, **options)
    if fixed := set(options) - {"seed", *ControlSettings.model_fields, *RunSettings.model_fields}:
        raise InputError(f"a control cannot change {', '.join(sorted(fixed))}: run the study again")
    if name not in (*QUICK, *COSTLY):
        raise InputError(f"no control {name!r}; there are {', '.join((*QUICK, *COSTLY))}")
    findings = _findings(results.tracks, vars(results))
    if name in QUICK:
        if control := _quick(name, findings, settings):
            return control
        raise _lacking(name)
    failures: Failures = []
    with Folder(results.folder, landing=False) as folder:
        control = _costly(name, findings, settings, folder, client, failures)
    if failures:
        raise RuntimeError(f"{len(failures)} refits failed; the first: {failures[0]}")
    return control


def _lacking(name: str) -> InputError:
    return InputError(f"the control {name} needs the setting {QUICK[name].needs}")


def _findings(tracks: Tracks, tables: Mapping[str, pd.DataFrame]) -> Findings:
    found = (tables[name] for name in ("learning", "routes", "waypoints"))
    return Findings(tracks, tracks.all_flights(), *found)


def _quick(name: str, findings: Findings, settings: Settings) -> Control | None:
    found = QUICK[name].analyse(findings, settings)
    return None if found is None else worded(name, found, settings)


def _costly(
    name: str, findings: Findings, settings: Settings, folder: Folder, client: Any, failed: Failures
) -> Control:
    sections = (SamplingSettings, RouteSettings, WaypointSettings)
    files: dict[str, dict[str, Calculation]] = defaultdict(dict)
    owners, parts = {}, defaultdict(list)
    for refit in COSTLY[name].plan(findings, settings):
        file = f"controls/{name}/{safe_name(refit.site, refit.animal)}"
        files[file][refit.label] = Calculation(refit.function, refit.data, sections)
        owners[file] = refit.site, refit.animal
    finished = dict(calculate(folder, files, settings, f"Control: {name}", client))
    for file, (site, animal) in owners.items():  # in the plan's order, not that of finishing
        for label, failure in finished[file].failures.items():
            failed.append(_failure(site, animal, f"control {name}: {label}", failure))
        for label, results in finished[file].results.items():
            for table, rows in results.items():
                names = pd.DataFrame(
                    {"site": site, "animal": animal, "label": label}, rows["index"]
                )
                parts[table].append(names.join(rows.to_dataframe()))
    if files and not parts:
        raise RuntimeError(f"every refit failed; the first: {failed[-1]['error']}")
    done = {table: pd.concat(rows, ignore_index=True) for table, rows in parts.items()}
    return worded(name, COSTLY[name].conclude(findings, done, settings), settings)


def _failure(site: str, animal: str, piece: str, failure: TaskFailure) -> dict[str, str]:
    names = {"site": site, "animal": animal, "piece": piece}
    return names | {"error": failure.message, "details": failure.details}
