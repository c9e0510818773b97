"""Run independent tasks here, in worker processes or on a Dask cluster, all in the same way."""

import gc
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import joblib
from joblib.externals import loky
from rich import progress
from rich.console import Console
from threadpoolctl import threadpool_limits

from pilotage.inference.cluster import LOST, Workers, connected
from pilotage.inference.installation import installation
from pilotage.settings.run import RunSettings

CORES: ContextVar[int | None] = ContextVar("CORES", default=None)
"""The cores that the current task may use for its chains. They change no draw."""

_POOLS: dict[int, Any] = {}  # at most one, under its size; not joblib's, which the user may need
_RECOUNT_S = 2  # between counts of the workers, while no task ends


class _WrongWorker(ConnectionError):
    """A worker whose results would be stored as those of other code."""


@dataclass(frozen=True)
class TaskFailure:
    """Stands in for the result of a task that raised an error or took its worker down."""

    message: str
    details: str = ""

    @classmethod
    def of(cls, error: Exception) -> Self:
        """The record of an error, with its traceback as the details."""
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


def run_tasks(
    function: Callable[..., Any],
    tasks: Mapping[str, tuple[Any, ...]],
    settings: RunSettings,
    title: str,
    client: Any = None,
) -> Iterator[tuple[str, Any]]:
    """Yield ``name, function(*tasks[name])``, or a `TaskFailure`, as each task finishes.

    A task's arguments are looked up only when a worker is about to be free, so a lazy mapping
    keeps memory flat. They should be arrays and settings, never models. A `ConnectionError` says
    that the work cannot go on: no scheduler or workers are left, or a worker runs other code.
    """
    if not tasks:
        return
    jobs = settings.jobs or joblib.cpu_count()
    workers = min(jobs, len(tasks))
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    bar = progress.Progress(*columns, console=Console(stderr=True), disable=not settings.progress)
    with connected(client, settings.scheduler) as cluster, bar:
        if cluster:
            submit = cluster.get_executor(pure=False).submit
            threads = Workers(cluster, settings.worker_wait).threads
            results = _gather(submit, function, tasks, 1, lambda: 2 * threads() + 2)
        elif workers > 1:
            submit = partial(_submit, workers)
            results = _gather(submit, function, tasks, jobs, lambda: workers + 1)
        else:
            results = ((name, _call(function, tasks[name], jobs)) for name in tasks)
        try:
            yield from bar.track(results, total=len(tasks), description=title)
        except BaseException:
            release_workers()  # a busy process cannot be asked to stop
            raise


def _call(function: Callable[..., Any], arguments: tuple[Any, ...], cores: int) -> Any:
    token = CORES.set(cores)
    try:
        with threadpool_limits(1):  # threads change how linear algebra rounds
            return function(*arguments)
    except Exception as error:
        return TaskFailure.of(error)
    finally:
        CORES.reset(token)


def _call_if_alike(expected: dict[str, str], *call: Any) -> Any:
    found = installation()
    if differing := [name for name in expected if found.get(name) != expected[name]]:
        listed = "; ".join(f"{n} is {found.get(n)} there and {expected[n]} here" for n in differing)
        raise _WrongWorker(f"a worker has other versions ({listed}): install the same everywhere")
    threadpool_limits(1)  # for good, or a task that ends would lift the limit under its neighbours
    return _call(*call)


def _gather(
    submit: Callable[..., futures.Future],
    function: Callable[..., Any],
    tasks: Mapping[str, tuple[Any, ...]],
    jobs: int,
    capacity: Callable[[], int],
) -> Iterator[tuple[str, Any]]:
    """Keep the workers fed. A dying process takes its pool along; those tasks rerun singly."""
    waiting, suspects = deque(tasks), deque[str]()
    running: dict[futures.Future, tuple[str, bool]] = {}
    try:
        while waiting or suspects or running:
            alone = bool(suspects) or any(alone for _, alone in running.values())
            queue, room = (suspects, 1) if alone else (waiting, capacity())
            while queue and len(running) < room:
                name = queue.popleft()
                cores = max(1, jobs // (len(waiting) + 1))  # the last get those that fall idle
                future = submit(_call_if_alike, installation(), function, tasks[name], cores)
                running[future] = name, alone
            for future in futures.wait(running, _RECOUNT_S, futures.FIRST_COMPLETED).done:
                if future.cancelled():
                    raise ConnectionError(LOST)
                (name, alone), error = running.pop(future), future.exception()
                if error is None:
                    yield name, future.result()
                elif isinstance(error, _WrongWorker):
                    raise error
                elif isinstance(error, futures.BrokenExecutor) and not alone:
                    suspects.append(name)
                else:
                    yield name, TaskFailure(f"its worker failed: {error}")
    finally:
        for future in running:
            future.cancel()


def _submit(workers: int, *call: Any) -> futures.Future:
    """Submit to processes that outlive one run of tasks, so that their compiled models do too."""
    with suppress(KeyError, futures.BrokenExecutor):
        return _POOLS[workers].submit(*call)
    release_workers()
    options = {"timeout": 300, "initializer": _follow, "initargs": (os.getpid(),)}
    _POOLS[workers] = loky.ProcessPoolExecutor(workers, **options)
    return _POOLS[workers].submit(*call)


def release_workers() -> None:
    """End the local worker processes and free their memory. Later tasks start new ones."""
    while _POOLS:
        _POOLS.popitem()[1].shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(10_000)  # or it searches for cycles all through the imports
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
