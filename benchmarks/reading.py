"""Reading and cleaning against bare pandas, and how time and memory grow with the study.

python benchmarks/reading.py ../shared/data/stonesfield
python benchmarks/reading.py 10000    # so many simulated animals, each with 20 short journeys
"""

import importlib
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas as pd

from pilotage.data import geometry
from pilotage.data.tracks import read_tracks

PATTERN = "{group}_{animal}_{site}_{release}"
ROUNDS = 7


def bare_pandas(folder):
    for path in sorted(folder.rglob("*.csv")):
        table = pd.read_csv(path, skipinitialspace=True)
        pd.to_datetime(table["Date"] + " " + table["Time"], format="%Y/%m/%d %H:%M:%S")


def pilotage(folder):
    return read_tracks(folder, pattern=PATTERN)


def cpu_seconds(read, folder):
    began = time.process_time()
    read(folder)
    return time.process_time() - began


def cost(folder, pattern):
    """Journeys, fixes, CPU seconds and the growth of peak memory in bytes, in a fresh process."""
    read_tracks(next(folder.rglob("*.csv")), pattern=pattern)
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    tracks = read_tracks(folder, pattern=pattern)
    seconds = time.process_time() - began
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    usable = tracks.sites["n_usable"].sum()
    return usable, len(tracks.fixes), seconds, grown * (1 if sys.platform == "darwin" else 1024)


def enlarge(folder, target, copies):
    """Copies of every animal, each in a year of its own so that none is taken for a duplicate."""
    for path in folder.rglob("*.csv"):
        data = path.read_bytes()
        for copy in range(copies):
            name = path.name.replace("_", f"_{copy}", 1)
            (target / name).write_bytes(data.replace(b"2011/", b"%d/" % (2011 + copy)))


def simulate(animals, target, tenths, fixes=30, releases=20):
    """A file for each animal, and an unnamed site for every 30 animals."""
    rng, left = np.random.default_rng(0), np.linspace(1, 0, fixes)
    for animal in range(animals * tenths // 10):
        bends = rng.normal(0, 0.003, (2, releases, 1)) * np.sin(np.pi * left)
        seconds = 86_400 * np.arange(releases)[:, None] + 10 * np.arange(fixes)
        table = {
            "release": np.repeat(np.arange(releases) + 1, fixes),
            "time": np.datetime64("2021-05-13T10:00:00") + seconds.ravel(),
            "latitude": (40 + animal // 30 * 0.05 + 0.04 * left + bends[0]).ravel().round(6),
            "longitude": (1 + 0.03 * left + bends[1]).ravel().round(6),
        }
        pd.DataFrame(table).to_csv(target / f"{animal}.csv", index=False)


def against_pandas(folder):
    rounds = [
        [cpu_seconds(read, folder) for read in (bare_pandas, pilotage)] for _ in range(ROUNDS)
    ]
    bare, ours = map(median, zip(*rounds, strict=True))
    print(f"pandas {bare:.2f} s, read_tracks {ours:.2f} s: ratio {ours / bare:.2f} (target 1.5)")


def against_libraries(folder):
    """What NumPy's median and SciPy's running filters would cost in place of the reader's own."""
    began = time.process_time()
    importlib.import_module("scipy.ndimage")
    print(f"importing scipy.ndimage: {time.process_time() - began:.2f} s")
    users = [module for name, module in sys.modules.items() if name.startswith("pilotage.data")]
    users = [module for module in users if getattr(module, "median", None) is geometry.median]
    rounds = []
    for _ in range(ROUNDS):
        with ExitStack() as patches:
            for module in users:
                patches.enter_context(patch.object(module, "median", np.median))
            with_numpy = cpu_seconds(pilotage, folder)
        rounds.append(with_numpy / cpu_seconds(pilotage, folder))
    print(f"with numpy.median: {median(rounds):.2f} times the time")


def growth(write, pattern):
    costs = []
    for size in (1, 10):
        with (
            tempfile.TemporaryDirectory() as target,
            ProcessPoolExecutor(1, get_context("forkserver")) as fresh,
        ):
            write(Path(target), size)
            journeys, fixes, seconds, memory = fresh.submit(cost, Path(target), pattern).result()
        costs.append((seconds, memory))
        print(f"{journeys:,} journeys, {fixes:,} fixes: {seconds:.2f} s, {memory / 1e6:.0f} MB")
    seconds, memory = (large / small for small, large in zip(*costs, strict=True))
    print(f"ten times the study: {seconds:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1].isdecimal():
        growth(partial(simulate, int(sys.argv[1])), "{animal}")
    else:
        against_pandas(Path(sys.argv[1]))
        against_libraries(Path(sys.argv[1]))
        growth(partial(enlarge, Path(sys.argv[1])), PATTERN)
