import errno
import itertools
import os
import shutil
from contextlib import suppress

import pandas as pd
import pytest

from pilotage.errors import InputError
from pilotage.settings import resolve
from pilotage.study.folder import Folder, load_table, read_run, safe_name
from pilotage.study.landing import JOURNAL
from tests.study.folders import visible


def write(out, command, **files):
    with Folder(out) as folder:
        for name, text in files.items():
            folder.write_bytes(f"{name}.csv", text.encode())
        folder.write_run(command, resolve(), {})


def texts(folder):
    return sorted(path.read_text() for path in folder.glob("*.csv"))


def test_a_rerun_replaces_its_own_files_and_removes_those_it_no_longer_writes(tmp_path):
    write(tmp_path, "routes", a="old", b="stale")
    write(tmp_path, "routes", a="new")
    assert texts(tmp_path) == ["new"]
    assert not (tmp_path / "replaced").exists()


def test_files_of_the_user_or_of_another_command_are_set_aside(tmp_path):
    write(tmp_path, "routes", a="ours", b="ours too", d="stale", e="stale too")
    (tmp_path / "a.csv").write_text("edited")
    (tmp_path / "c.csv").write_text("the user's")
    (tmp_path / "e.csv").write_text("edited too")
    (tmp_path / "notes.csv").write_text("not in the way")
    write(tmp_path, "forecast", a="1", b="2", c="3")
    assert texts(tmp_path) == ["1", "2", "3", "not in the way"]
    aside = ["edited", "edited too", "ours too", "stale", "the user's"]
    assert texts(tmp_path / "replaced") == aside


def test_a_name_that_results_once_had_is_the_users_again(tmp_path):
    write(tmp_path, "routes", a="old", b="stale")
    write(tmp_path, "routes", a="new")
    (tmp_path / "b.csv").write_text("the user's")
    write(tmp_path, "routes", a="newer")
    assert texts(tmp_path) == ["newer", "the user's"]


class Killed(BaseException):
    """After this, the process can move nothing."""


@pytest.mark.parametrize("stop", [PermissionError, Killed])
def test_a_landing_that_stops_at_any_move_leaves_the_earlier_results(stop, tmp_path, monkeypatch):
    def write_new(out):
        write(out, "tracks", a="new a", c="new c", mine="new mine", same="same")

    def stopping(source, target):
        turn = next(turns)
        if turn == moment or (turn > moment and stop is Killed):
            raise stop
        replace(source, target)

    write(old := tmp_path / "old", "routes", a="old a", b="old b", same="same")
    (old / "mine.csv").write_text("the user's")
    write_new(new := shutil.copytree(old, tmp_path / "new"))
    replace, undone = os.replace, 0
    for moment in itertools.count():
        out, turns = shutil.copytree(old, tmp_path / str(moment)), itertools.count()
        with monkeypatch.context() as patch, suppress(stop):
            patch.setattr(os, "replace", stopping)
            write_new(out)
            break
        left = set(texts(out))
        assert left <= set(texts(old)) or left <= set(texts(new))
        if visible(out) != visible(old):
            assert stop is Killed and not (out / "run.json").exists()
            undone += 1
        assert read_run(out)["command"] == "routes"
        assert visible(out) == visible(old)
        write_new(out)
        assert visible(out) == visible(new)
    assert moment > 10
    assert bool(undone) == (stop is Killed)


def test_a_journal_moves_nothing_from_outside_the_folder(tmp_path):
    write(out := tmp_path / "out", "routes")
    (tmp_path / "notes.txt").write_text("private")
    (out / JOURNAL).write_text('[["taken.txt", "../notes.txt"]]')
    read_run(out)
    assert (tmp_path / "notes.txt").exists() and not (out / "taken.txt").exists()


def test_a_file_system_without_locks_is_explained(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with pytest.raises(InputError, match=r"has no locks.*local disk"):
        write(tmp_path, "routes", a="new")


def test_a_run_that_fails_changes_nothing(tmp_path):
    write(tmp_path, "routes", a="old")
    with pytest.raises(KeyboardInterrupt), Folder(tmp_path) as folder:
        folder.write_bytes("a.csv", b"new")
        raise KeyboardInterrupt
    assert texts(tmp_path) == ["old"]


def test_text_stays_text(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-2+3", "+x", "'=a", "-5", "007", "NA", 'é,"x']
    table = pd.DataFrame({"animal": names, "=x": -1.5, "yes": True})
    with Folder(tmp_path) as folder:
        folder.write_table("t", table)
    cells = pd.read_csv(tmp_path / "t.csv", dtype=str, keep_default_na=False)
    assert list(cells["animal"]) == [f"'{name}" for name in names[:5]] + names[5:]
    assert cells.iloc[0, 1:].to_dict() == {"'=x": "-1.5", "yes": "true"}
    assert load_table(tmp_path, "t").equals(table)


def test_names_stay_inside_the_folder_and_apart(tmp_path):
    parts = [("../x", "a"), ("x", "a"), ("X", "a"), ("x_a", ""), ("CON", "é" * 500), ("鳩", "鳥")]
    names = [safe_name(*part) for part in parts]
    assert len({name.lower() for name in names}) == len(parts)
    assert all(
        name.replace("_", "").replace("-", "").isalnum() and len(name) < 99 for name in names
    )
    with pytest.raises(ValueError, match="outside"), Folder(tmp_path / "out") as folder:
        folder.write_bytes("../x", b"")


def test_a_file_in_place_of_the_folder_and_a_newer_format_are_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="cannot write results"):
        write(tmp_path / "run.json", "routes")
    with pytest.raises(InputError, match="upgrade"):
        read_run(tmp_path)
