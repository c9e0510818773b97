"""How good the forecasts are: on the two pigeon sets, and on simulated animals.

python benchmarks/forecasts.py ../shared              the default and the published model
python benchmarks/forecasts.py ../shared --parts      the model without each of its parts
python benchmarks/forecasts.py ../shared --early      releases 2 and 3, with and without exploring
python benchmarks/forecasts.py --simulated            animals whose flights are not the model's own

The pigeon sets are scored by the folder's own tools/score_forecast.py, from the raw files.
"""

import argparse
import contextlib
import io
import json
import runpy
import tempfile
import time
from pathlib import Path

import pandas as pd

from pilotage.data.tracks import read_tracks
from pilotage.settings.forecast import ForecastPriors
from pilotage.simulation.tracks import Behaviour, simulate_tracks
from pilotage.study.forecast import forecast_routes
from pilotage.study.forecast_comparison import VARIANTS

PATTERNS = {
    "bladon": "{site}_{animal}_{release}",
    "stonesfield": "{group}_{animal}_{site}_{release}",
}
COMMON = {"from_release": 4, "jobs": 1, "progress": False, "report": False}
LIGHT = {"chains": 2, "tune": 100, "draws": 50, "reruns": 0}
WIDE = {name: {"sd": 2 * prior.sd} for name, prior in ForecastPriors()}
MODELS = {"repertoire": {}, "published": {"published": True}}
PARTS = {name: {"forecast_model": name, **LIGHT} for name in VARIANTS if name != "published"}
OFF = {  # parts that have no variant are switched off through their priors
    "no analogue": {"analogue": 0},
    "no wandering": {"wandering": 0, "surprise": 0},
    "no exploring": {"exploring": -20},
}
for part, values in OFF.items():
    held = {name: {"mean": value, "sd": 0.01} for name, value in values.items()}
    PARTS[part] = {"forecast_priors": held, **LIGHT}
PARTS["priors twice as wide"] = {"forecast_priors": WIDE, **LIGHT}
ANIMALS = {  # how many, their releases and how they behave
    "learning a route": (12, 8, Behaviour(learning=4)),
    "knowing a route": (12, 8, Behaviour()),
    "sharing one route": (12, 8, Behaviour(learning=4, shared=1)),
    "with no route": (12, 8, Behaviour(habit="wander")),
    "alone": (1, 24, Behaviour(learning=4)),
}


def pigeons(shared, models):
    score = runpy.run_path(str(shared / "tools/score_forecast.py"))["main"]
    print("set          model                  CRPS m  50%   90%   energy m  last five m  CPU s")
    for name, pattern in PATTERNS.items():
        data = shared / "data" / name
        tracks = read_tracks(data, pattern=pattern)
        for model, options in models.items():
            began = time.process_time()
            results = forecast_routes(tracks, **COMMON, **options)
            seconds = time.process_time() - began
            with tempfile.TemporaryDirectory() as folder:
                results.forecast.to_csv(table := Path(folder, "forecast.csv"), index=False)
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    score(data, table)
            scores, fits = json.loads(printed.getvalue()), results.diagnostics["converged"]
            crps, cover50, cover90 = scores["forecast"].values()
            print(
                f"{name:12} {model:22} {crps:6.1f}  {cover50:.2f}  {cover90:.2f}  "
                f"{results.scores['energy_m'].mean():8.1f}  "
                f"{scores['last_five_flights']['crps_m']:11.1f}  {seconds:5.0f}  "
                f"({scores['flights']} flights; {fits.sum()} of {len(fits)} fits converged)",
                flush=True,
            )


def early(shared):
    for name, pattern in PATTERNS.items():
        tracks = read_tracks(shared / "data" / name, pattern=pattern)
        for model in ("repertoire", "no exploring"):
            scores = forecast_routes(tracks, **COMMON | PARTS[model] | {"from_release": 2}).scores
            means = scores.query("release < 4").groupby("release")[["crps_m", "cover50", "cover90"]]
            print(name, model, means.mean().round(2), sep="\n", flush=True)


def simulated():
    print("animals             flights  energy m  last five m  50%   90%")
    studies = {name: simulate_tracks(*design, seed=7).fixes for name, design in ANIMALS.items()}
    newcomers = simulate_tracks(40, 1, Behaviour(learning=4), seed=8, prefix="new").fixes
    known = studies["learning a route"].query("release < 4")
    studies["never seen"] = pd.concat([known, newcomers.assign(release=4)])
    for name, fixes in studies.items():
        scores = forecast_routes(fixes, **COMMON, **LIGHT).scores
        mean = scores.mean(numeric_only=True)
        print(
            f"{name:19} {len(scores):7}  {mean['energy_m']:8.1f}  {mean['last_five_m']:11.1f}  "
            f"{mean['cover50']:.2f}  {mean['cover90']:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path, nargs="?", help="the folder with data/ and tools/")
    parser.add_argument("--parts", action="store_true")
    parser.add_argument("--early", action="store_true")
    parser.add_argument("--simulated", action="store_true")
    arguments = parser.parse_args()
    if arguments.simulated or not arguments.shared:
        simulated()
    if arguments.shared and arguments.early:
        early(arguments.shared)
    elif arguments.shared:
        pigeons(arguments.shared, PARTS if arguments.parts else MODELS)
