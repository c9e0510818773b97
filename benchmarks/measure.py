"""Clocks and a memory gauge for the benchmarks."""

import subprocess
import sys
import time
import timeit
from contextlib import suppress

import psutil


def quickest(function, seconds=1.0):
    """The seconds that one call takes, at best, after a first call that is not timed."""
    function()
    timer = timeit.Timer(function)
    number = max(1, int(0.02 / timer.timeit(1)))
    times, end = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        times.append(timer.timeit(number) / number)
    return min(times)


def timed(function, *arguments, **options):
    """One call's result and its seconds."""
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def command(*arguments, env=None, module="pilotage"):
    """A command's seconds, and the peak megabytes of it and its workers together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", module, *map(str, arguments)], stdout=subprocess.DEVNULL, env=env
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.25)
    if process.returncode:
        raise RuntimeError(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, peak / 1e6


def show(work, ours, against=None, theirs=None, note=""):
    """Print one line of the table."""
    ratio = f"{against} {duration(theirs)}: {theirs / ours:.3g}x" if against else ""
    print(f"{work:<52}{duration(ours):>10}   {ratio} {note}".rstrip(), flush=True)


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:,.{int(seconds * scale < 100)}f} {unit}"
