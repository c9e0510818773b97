"""Both analyses on built-in examples."""

from pathlib import Path
from typing import Any

from pilotage.settings import Config, resolve
from pilotage.simulation.tracks import Behaviour, simulate_tracks
from pilotage.study.cue_example import squirrel_example
from pilotage.study.cue_results import CueResults
from pilotage.study.cues import analyse_cues
from pilotage.study.folder import Folder
from pilotage.study.reporting import write_report
from pilotage.study.route_results import RouteResults
from pilotage.study.routes import analyse_routes

NOTE = (
    "This is a demonstration. The pigeons are simulated, and the squirrel table is a "
    "reconstruction from published fits. Neither supports any conclusion about real animals."
)


def demo(out: Path, config: Config = None, **options: Any) -> tuple[RouteResults, CueResults]:
    """Analyse simulated pigeons into ``out/routes`` and the squirrel table into ``out/cues``."""
    settings = resolve(config, **options)
    quiet = resolve(settings, report=False)
    pigeons = simulate_tracks(6, 10, Behaviour(learning=3, angles=(25, 55)), prefix="simulated")
    routes = analyse_routes(pigeons.fixes, out=out / "routes", config=quiet)
    cues = analyse_cues(*squirrel_example(), out=out / "cues", config=quiet)
    with Folder(out) as folder:
        write_report(folder, settings, routes, cues, note=NOTE)
        folder.write_run("demo", settings, {}, parts=["routes", "cues"], note=NOTE)
    return routes, cues
