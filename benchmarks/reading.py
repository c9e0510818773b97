"""Reading and cleaning against bare pandas, and how time and memory grow with the study.

python benchmarks/reading.py ../shared/data/stonesfield
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import pandas as pd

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


def cost(folder):
    """Fixes, CPU seconds and the growth of peak memory in bytes; needs a fresh process."""
    pilotage(next(folder.rglob("*.csv")))
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    fixes = len(pilotage(folder).fixes)
    seconds = time.process_time() - began
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return fixes, seconds, grown * (1 if sys.platform == "darwin" else 1024)


def enlarge(folder, target, copies):
    """Copies of every animal, each in a year of its own so that none is taken for a duplicate."""
    for path in folder.rglob("*.csv"):
        data = path.read_bytes()
        for copy in range(copies):
            name = path.name.replace("_", f"_{copy}", 1)
            (target / name).write_bytes(data.replace(b"2011/", b"%d/" % (2011 + copy)))


def main(folder):
    rounds = [
        [cpu_seconds(read, folder) for read in (bare_pandas, pilotage)] for _ in range(ROUNDS)
    ]
    bare, ours = map(median, zip(*rounds, strict=True))
    print(f"pandas {bare:.2f} s, read_tracks {ours:.2f} s: ratio {ours / bare:.2f} (target 1.5)")
    costs = []
    for copies in (1, 10):
        with (
            tempfile.TemporaryDirectory() as target,
            ProcessPoolExecutor(1, get_context("forkserver")) as fresh,
        ):
            enlarge(folder, Path(target), copies)
            fixes, seconds, memory = fresh.submit(cost, Path(target)).result()
        costs.append((seconds, memory))
        print(f"{copies:2} x: {fixes:,} fixes, {seconds:.2f} s, {memory / 1e6:.0f} MB")
    seconds, memory = (large / small for small, large in zip(*costs, strict=True))
    print(f"ten times the fixes: {seconds:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
