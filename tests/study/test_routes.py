"""The route pipeline from files to tables, and what it keeps when things go wrong."""

import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

import pilotage
from pilotage.cli import main

QUICK = {"pattern": "{site}_{animal}_{release}", "points": 40, "report": False, "progress": False}
FLAGS = ["--pattern", QUICK["pattern"], "--points", "40", "--no-report", "--no-progress"]
CACHED = ".pilotage/cache/fits/*.nc"
COLUMNS = {
    "journeys": "site animal release source status reason n_fixes duration_s length_m efficiency",
    "learning": "site animal release mig_bits mig_mcse route_gain_bits route_gain_mcse "
    "nearest_neighbour_m",
    "routes": "site animal route_bits has_route n_waypoints",
    "waypoints": "site animal rank t longitude latitude terminal mig_bits log_bf stability",
    "diagnostics": "fit r_hat ess_bulk divergences converged",
}


def write_files(folder, fixes):
    folder.mkdir(exist_ok=True)
    for key, journey in fixes.groupby(["site", "animal", "release"]):
        name = "_".join(map(str, key))
        journey[["time", "latitude", "longitude"]].to_csv(folder / f"{name}.csv", index=False)
    return folder


def analyse(inputs, out, **options):
    return pilotage.analyse_routes(inputs, out=out, **QUICK | {"jobs": 1} | options)


def tables(out):
    return {name: (out / f"{name}.csv").read_text() for name in COLUMNS}


def pieces(out):
    return json.loads((out / "run.json").read_text())["pieces"]


@pytest.fixture(scope="module")
def fixes():
    return pilotage.simulate_tracks(6, 5, pilotage.Behaviour(interval_s=3), seed=1).fixes


@pytest.fixture(scope="module")
def data(fixes, tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("data"), fixes.query("release < 5"))


@pytest.fixture(scope="module")
def done(data, tmp_path_factory):
    """The folder of an uninterrupted run on one core."""
    return analyse(data, tmp_path_factory.mktemp("done")).folder


def command(data, out, *flags):
    program = [sys.executable, "-m", "pilotage"]
    return [*program, "routes", str(data), "--out", str(out), *FLAGS, *flags]


def wait_for_fits(out, count, process):
    while len(list(out.glob(CACHED))) < count:
        assert process.poll() is None, "the run ended early"
        time.sleep(0.005)


def test_the_folder_holds_the_promised_tables_and_fits(done):
    read = {name: pd.read_csv(done / f"{name}.csv") for name in COLUMNS}
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(read[name])
    assert list(read["learning"]["release"]) == [3, 4] * 6
    assert read["routes"]["has_route"].all()
    assert read["routes"]["n_waypoints"].sum() == len(read["waypoints"])
    assert read["diagnostics"]["converged"].all()
    results = pilotage.RouteResults.load(done)
    fits = results.fits("bird02")
    assert list(fits) == list(results.diagnostics.query("animal == 'bird02'")["fit"])
    assert all(len(az.summary(fit)) == 5 for fit in fits.values())
    run = json.loads((done / "run.json").read_text())
    assert run["priors"]["heath"]["noise"]["median"] == pytest.approx(5, rel=0.02)
    assert len(run["inputs"]) == 24


def test_only_what_depends_on_a_change_is_fitted_again(fixes, data, done, tmp_path):
    out, folder = shutil.copytree(done, tmp_path / "out"), shutil.copytree(data, tmp_path / "data")
    analyse(folder, out, jobs=2)
    assert pieces(out) == {"computed": 0, "reused": 18}

    write_files(folder, fixes.query("release == 5 and animal == 'bird01'"))
    analyse(folder, out)
    assert pieces(out) == {"computed": 2, "reused": 17}  # its new window, and its route

    changed = fixes.query("release == 4 and animal == 'bird02'")
    write_files(folder, changed.drop(changed.index[40:60]))
    analyse(folder, out)
    assert pieces(out) == {"computed": 2, "reused": 17}

    next(out.glob("fits/*bird03*")).write_bytes(b"damaged")
    results = analyse(folder, out, route_threshold=1000)
    assert pieces(out) == {"computed": 8, "reused": 11}  # every route, and the damaged file
    assert results.waypoints.empty
    assert not results.routes["has_route"].any()


@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_animals_failure_costs_no_other(data, done, tmp_path):
    tracks = pilotage.read_tracks(data, pattern=QUICK["pattern"])
    journey = tracks.journeys.query("animal == 'bird04' and release == 4").index[0]
    spoilt = tracks.fixes.assign(x=lambda f: f["x"].where(f["journey"] != journey, np.nan))
    out = shutil.copytree(done, tmp_path / "out")
    results = analyse(dataclasses.replace(tracks, fixes=spoilt), out, controls="none")
    assert list(results.failures["piece"]) == ["route", "release 4"]
    assert set(results.failures["animal"]) == {"bird04"}
    assert (len(results.routes), len(results.learning)) == (5, 11)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["{empty}"], "no "),
        (["{words}"], "latitude"),
        (["{data}/heath_bird01_1.csv"], "two usable journeys"),
        (["{data}", "--start", "51.78,-1.32", "--goal", "51.78,-1.32"], "start"),
        (["{data}", "--config", "{words}/c.toml"], "unknown setting 'pionts'"),
        (["{data}", "--published", "--index", "distance"], "published fixes index"),
        (["{data}", "--points", "3"], "points"),
    ],
)
def test_bad_input_is_explained_and_overwrites_nothing(arguments, message, data, done, tmp_path):
    for name in ("empty", "words"):
        (tmp_path / name).mkdir()
    (tmp_path / "words/a.csv").write_text("colour,weight\nred,3\nblue,4\n")
    (tmp_path / "words/c.toml").write_text("pionts = 50")
    before = {path: path.stat().st_mtime_ns for path in done.rglob("*")}
    places = {"empty": tmp_path / "empty", "words": tmp_path / "words", "data": data}
    arguments = [argument.format(**places) for argument in arguments]
    result = CliRunner().invoke(main, ["routes", *arguments, "--out", str(done)])
    assert result.exit_code == 2
    assert message in result.output
    assert {path: path.stat().st_mtime_ns for path in done.rglob("*")} == before


@pytest.mark.slow
def test_after_ctrl_c_and_kill_9_the_run_resumes(data, done, tmp_path):
    for stop in (signal.SIGINT, signal.SIGKILL):
        run = subprocess.Popen(
            command(data, tmp_path, "--jobs", "2"),
            stderr=subprocess.PIPE,
            text=True,
            # Tests that run in the background would hand down a deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for_fits(tmp_path, len(list(tmp_path.glob(CACHED))) + 1, run)
        workers = psutil.Process(run.pid).children()
        run.send_signal(stop)
        error = run.communicate(timeout=60)[1]  # the workers share the pipe, so they have ended too
        assert len(workers) >= 2
        assert not (tmp_path / "run.json").exists()
        if stop == signal.SIGINT:
            assert run.returncode == 1
            assert "resumes" in error
            assert "Traceback" not in error
    analyse(data, tmp_path)
    assert pieces(tmp_path)["reused"] >= 6
    assert tables(tmp_path) == tables(done)


@pytest.mark.slow
def test_a_second_run_waits_for_the_first(data, done, tmp_path):
    first = subprocess.Popen(command(data, tmp_path, "--jobs", "1"))
    wait_for_fits(tmp_path, 1, first)
    analyse(data, tmp_path)
    assert first.wait() == 0
    assert pieces(tmp_path)["computed"] == 0
    assert tables(tmp_path) == tables(done)


def with_mounts(script, *arguments, **options):
    """Run a shell script that may mount file systems of its own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this system does not let a test mount a file system")
    arguments = ["unshare", "-rm", "sh", "-c", script, "sh", *map(str, arguments)]
    return subprocess.run(arguments, capture_output=True, text=True, **options)


@pytest.mark.slow
def test_after_a_full_disk_the_run_resumes(data, done, tmp_path):
    disk, out = tmp_path / "disk", tmp_path / "out"
    disk.mkdir()
    room = sum(path.stat().st_size for path in done.glob("fits/*.nc")) // 2
    script = f'mount -t tmpfs -o size={room} disk disk && "$@"; echo $?; cp -r disk out'
    run = with_mounts(script, *command(data, disk, "--jobs", "1"), cwd=tmp_path)
    assert run.stdout.splitlines()[-1] == "1"
    assert "No space left" in run.stderr
    assert "Traceback" not in run.stderr
    analyse(data, out)
    assert pieces(out)["reused"] > 0
    assert tables(out) == tables(done)


@pytest.mark.slow
def test_a_bare_script_on_a_cold_cache_and_a_read_only_installation(data, done, tmp_path):
    source = Path(pilotage.__file__).parent
    shutil.copytree(
        source, tmp_path / "site/pilotage", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "script.py").write_text(
        "import pilotage\n"
        "print(pilotage.__file__)\n"
        f"pilotage.analyse_routes({str(data)!r}, out='out', jobs=2, **{QUICK})\n"
    )
    caches = ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "PYTENSOR_FLAGS")
    env = {name: value for name, value in os.environ.items() if name not in caches}
    env |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path / "site")}
    script = 'mount --bind -o ro site site && ! touch site/x && "$@"'
    run = with_mounts(script, sys.executable, "script.py", cwd=tmp_path, env=env)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == [str(tmp_path / "site/pilotage/__init__.py")]
    assert tables(tmp_path / "out") == tables(done)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_tables(data, done, tmp_path):
    from distributed import Client

    def dask(role, *arguments):
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        module = f"distributed.cli.dask_{role}"
        return subprocess.Popen([sys.executable, "-m", module, *arguments, *quiet], cwd=tmp_path)

    where, out = ["--scheduler-file", str(tmp_path / "scheduler.json")], tmp_path / "out"
    processes = [dask("scheduler", "--port", "0", *where)]
    processes += [dask("worker", "--no-nanny", "--nthreads", threads, *where) for threads in "12"]
    try:
        with Client(scheduler_file=where[1], timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            run = subprocess.Popen(command(data, out, "--scheduler", client.scheduler.address))
            processes.append(run)
            wait_for_fits(out, 1, run)
            processes[1].kill()
            assert run.wait(timeout=300) == 0
            assert tables(out) == tables(done)
            analyse(data, tmp_path / "again", client=client)
            assert tables(tmp_path / "again") == tables(done)
            lost = command(data, tmp_path / "lost", "--scheduler", client.scheduler.address)
        processes.append(run := subprocess.Popen(lost, stderr=subprocess.PIPE, text=True))
        wait_for_fits(tmp_path / "lost", 1, run)
        processes[0].kill()
        message = run.communicate(timeout=120)[1]
        assert run.returncode == 1
        assert "The same command resumes" in message
    finally:
        for process in processes:
            process.kill()
            process.wait()
