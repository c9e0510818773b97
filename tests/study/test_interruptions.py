"""Every command, stopped on its way: the earlier results stay whole, and no work is repeated."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import pilotage
from pilotage.cli import main
from pilotage.study import calculations, cues, reporting
from tests.study.folders import visible

TINY = ["--chains", "2", "--tune", "100", "--draws", "100", "--reruns", "0", "--no-report"]
CHANGES = {
    "routes": ["--points", "30"],
    "forecast": ["--seed", "7"],
    "cues": ["--seed", "7"],
    "tracks": ["--underlay", "mast.geojson"],
}
MAST = '{"type": "Point", "coordinates": [-1.31, 51.81]}'
KILL_AT_MOVE = """
import os, pathlib, signal, sys
from pilotage.cli import main

def replace_and_die(source, target, replace=os.replace):
    replace(source, target)
    if pathlib.Path(target).match(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)

os.replace = replace_and_die
main(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    fixes = pilotage.simulate_tracks(2, 3, pilotage.Behaviour(interval_s=5), seed=1).fixes
    fixes.to_csv(folder / "fixes.csv", index=False)
    (folder / "mast.geojson").write_text(MAST)
    return folder


@pytest.fixture(autouse=True)
def in_the_study(study, monkeypatch):
    monkeypatch.chdir(study)


def arguments(command, out, *more):
    choices, layouts = pilotage.squirrel_example()
    own = {
        "routes": ["fixes.csv", "--points", "20", "--controls", "own_past", *TINY],
        "forecast": ["fixes.csv", "--from-release", "2", "--forecast-draws", "10", *TINY],
        "cues": [choices, "--layouts", layouts, *TINY],
        "tracks": ["fixes.csv"],
    }
    common = ["--out", out, "--jobs", "1", "--no-progress"]
    return [str(part) for part in (command, *own[command], *common, *more)]


def run(command, out, *more):
    return CliRunner().invoke(main, arguments(command, out, *more), catch_exceptions=False)


def finished(command, changed=False):
    """The folder of an uninterrupted run, which is made only once."""
    out = Path(f"{command}-{changed}")
    if not out.exists():
        assert run(command, out, *CHANGES[command] * changed).exit_code == 0
    return out


def tables(out):
    return {name: data for name, data in visible(out).items() if name.endswith((".csv", ".html"))}


def assert_whole(out, earlier):
    results = pilotage.load_results(out)
    assert visible(out) == visible(earlier)
    if not isinstance(results, pilotage.Tracks):
        sizes = {fit.attrs["ess_bulk"] for fit in results.fits().values()}
        assert sizes and sizes <= set(results.diagnostics["ess_bulk"])


def forbid_work(monkeypatch):
    def no_tasks(function, tasks, *_):
        assert not tasks
        return ()

    monkeypatch.setattr(calculations, "run_tasks", no_tasks)
    monkeypatch.setattr(cues, "run_tasks", no_tasks)
    monkeypatch.setattr(reporting, "draw_report", None)


@pytest.mark.parametrize("command", CHANGES)
def test_a_file_that_is_held_open_costs_neither_run(command, tmp_path, monkeypatch):
    def held(source, target, replace=os.replace):
        if out / name in (source, target):
            raise PermissionError(13, "The file is in use", str(source))
        replace(source, target)

    earlier, later = finished(command), finished(command, changed=True)
    out = shutil.copytree(earlier, tmp_path / "out")
    name = "report.html" if command == "tracks" else "diagnostics.csv"
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", held)
        stopped = run(command, out, *CHANGES[command])
    assert stopped.exit_code == 1
    assert name in stopped.output and "Close any program" in stopped.output
    assert visible(out) == visible(earlier)
    assert_whole(out, earlier)

    forbid_work(monkeypatch)
    assert run(command, out).exit_code == 0
    assert run(command, out, *CHANGES[command]).exit_code == 0
    assert tables(out) == tables(later) != tables(earlier)
    assert set(visible(out)) == set(visible(later))
    assert not [path for path in (out / ".pilotage/cache").rglob("*") if path.is_file()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "move"),
    [
        ("routes", "cache/fits/*.nc"),
        ("routes", "out/fits/*.nc"),
        ("forecast", "cache/fits/*.nc"),
        ("cues", "out/fits/*.nc"),
        ("tracks", "out/report.html"),
    ],
)
def test_after_kill_9_the_earlier_results_load_and_the_run_resumes(
    command, move, tmp_path, monkeypatch
):
    earlier, later = finished(command), finished(command, changed=True)
    out = shutil.copytree(earlier, tmp_path / "out")
    script = [sys.executable, "-c", KILL_AT_MOVE, move]
    killed = subprocess.run([*script, *arguments(command, out, *CHANGES[command])], timeout=600)
    assert killed.returncode == -signal.SIGKILL
    assert_whole(out, earlier)

    if move.startswith("out"):
        forbid_work(monkeypatch)
    assert run(command, out, *CHANGES[command]).exit_code == 0
    assert tables(out) == tables(later)
    if command == "routes":
        assert '"reused": 0' not in (out / "run.json").read_text()


@pytest.mark.parametrize(
    ("first", "second"),
    [("routes", "tracks"), ("routes", "forecast"), ("forecast", "cues"), ("cues", "routes")],
)
@pytest.mark.parametrize("hidden_files", [True, False])
def test_another_command_leaves_only_its_own_results(first, second, hidden_files, tmp_path):
    out = shutil.copytree(finished(first), tmp_path / "out")
    if not hidden_files:
        shutil.rmtree(out / ".pilotage")
    mine = {"notes.csv": b"mine", "fits/mine.nc": b"mine too"}
    for name, data in (mine | {"diagnostics.csv": b"edited"}).items():
        (out / name).write_bytes(data)
    assert run(second, out).exit_code == 0
    now = {name for name in visible(out) if not name.startswith("replaced/")}
    assert now == {*visible(finished(second)), *mine}
    assert b"edited" in visible(out / "replaced").values()


def test_fits_outlast_another_command(tmp_path, monkeypatch):
    out = shutil.copytree(finished("routes"), tmp_path / "out")
    assert run("tracks", out, "--no-report").exit_code == 0
    forbid_work(monkeypatch)
    assert run("routes", out).exit_code == 0
    assert set(pilotage.load_results(out).fits()) == set(
        pilotage.load_results(finished("routes")).fits()
    )


def test_tables_in_memory_refuse_the_draws_of_a_later_run(tmp_path):
    out = shutil.copytree(finished("routes"), tmp_path / "out")
    results = pilotage.load_results(out)
    shutil.copytree(finished("routes", changed=True), out, dirs_exist_ok=True)
    with pytest.raises(pilotage.InputError, match="another run"):
        results.fits()


def test_a_control_asked_afterwards_changes_no_result(tmp_path):
    out = shutil.copytree(finished("routes"), tmp_path / "out")
    assert pilotage.load_results(out).control("own_past", seed=5).answer
    assert visible(out) == visible(finished("routes"))
