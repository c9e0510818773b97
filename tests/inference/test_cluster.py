"""Tasks on a Dask cluster on loopback that lacks workers, or has the wrong ones."""

import subprocess
import sys
import threading
import time

import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info

import pilotage
from pilotage.cli import main
from pilotage.inference.installation import source_hash
from pilotage.inference.tasks import run_tasks
from pilotage.settings import resolve
from pilotage.study.folder import Folder

OTHER_NUMPY = """
from pilotage.inference.installation import installation
installation()["numpy"] = "0.1"
"""


@pytest.fixture
def cluster():
    """A scheduler without workers."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **loopback) as cluster:
        yield cluster


@pytest.fixture
def start_worker(cluster, tmp_path):
    def start(*more):
        program = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        options = ["--no-nanny", "--nthreads", "1", *quiet, *more]
        workers.append(subprocess.Popen([*program, *options], cwd=tmp_path))
        with Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
        return workers[-1]

    workers = []
    yield start
    for worker in workers:
        worker.kill()
        worker.wait()


def absolutes(cluster, count, **options):
    settings = resolve(scheduler=cluster.scheduler_address, progress=False, **options)
    return run_tasks(abs, {str(i): (-i,) for i in range(count)}, settings, "")


def test_without_workers_the_command_says_so_stops_and_frees_the_folder(cluster, tmp_path):
    pilotage.simulate_tracks(1, 3).fixes.to_csv(fixes := tmp_path / "fixes.csv", index=False)
    options = ["--scheduler", cluster.scheduler_address, "--worker-wait", "1", "--no-progress"]
    run = CliRunner().invoke(main, ["routes", str(fixes), "--out", str(tmp_path / "out"), *options])
    assert run.exit_code == 1
    assert run.stderr.count("Waiting up to 1 s") == 1
    assert "no workers for 1 s. The same command resumes" in run.stderr
    with Folder(tmp_path / "out", landing=False):
        assert not (tmp_path / "out/run.json").exists()


@pytest.mark.slow
def test_the_work_stops_when_the_last_worker_has_gone(cluster, start_worker):
    worker, results = start_worker(), absolutes(cluster, 20, worker_wait=1)
    next(results)
    worker.kill()
    with pytest.raises(ConnectionError, match="no workers for 1 s"):
        list(results)


@pytest.mark.slow
def test_a_worker_that_comes_in_time_finishes_the_work(cluster, start_worker, capsys):
    worker, results = start_worker(), absolutes(cluster, 20)
    first = next(results)
    worker.kill()
    (later := threading.Timer(5, start_worker)).start()
    assert dict([first, *results]) == {str(i): i for i in range(20)}
    later.join()
    assert "The cluster has no workers" in capsys.readouterr().err


@pytest.mark.slow
def test_a_worker_with_another_version_of_a_library_stops_the_work(cluster, start_worker, tmp_path):
    (script := tmp_path / "other_numpy.py").write_text(OTHER_NUMPY)
    start_worker("--preload", str(script))
    with pytest.raises(ConnectionError, match=r"numpy is 0\.1 there"):
        next(absolutes(cluster, 3))


@pytest.mark.slow
def test_a_task_that_ends_leaves_its_neighbours_algebra_on_one_thread(cluster, start_worker):
    def threads_after(seconds):
        time.sleep(seconds)
        return {pool["num_threads"] for pool in threadpool_info()}

    start_worker("--nthreads", "2", "--preload", "numpy")
    settings = resolve(scheduler=cluster.scheduler_address, progress=False)
    tasks = {str(i): (0.3 + i / 5,) for i in range(6)}
    assert dict(run_tasks(threads_after, tasks, settings, "")) == {name: {1} for name in tasks}


def test_the_hash_of_the_source_sees_edits_but_not_line_endings(tmp_path):
    def hash_with(text):
        (tmp_path / "a.py").write_bytes(text)
        return source_hash(tmp_path)

    assert hash_with(b"a\nb\n") == hash_with(b"a\r\nb\r\n") != hash_with(b"a\nc\n")
