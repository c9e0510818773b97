import inspect
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

import pilotage
from pilotage.cli import main
from pilotage.settings import resolve

PROBE = """
import sys
from pilotage.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""


def imported(*arguments):
    run = subprocess.run([sys.executable, "-c", PROBE, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not imported("routes", "--help") & {"numpy", "pandas", "pymc", "matplotlib"}


def test_tracks_does_not_import_pymc(tmp_path):
    pilotage.simulate_tracks(1, 3).fixes.to_csv(tmp_path / "fixes.csv", index=False)
    modules = imported("tracks", str(tmp_path / "fixes.csv"), "--out", str(tmp_path / "out"))
    assert not modules & {"pymc", "pytensor", "numba"}
    assert (tmp_path / "out/journeys.csv").read_text().count(",ok,") == 3


@pytest.mark.parametrize("command", ["demo", "tracks", "routes", "forecast", "cues"])
def test_every_command_takes_the_common_options(command):
    text = CliRunner().invoke(main, [command, "--help"]).output
    assert all(option in text for option in ("--seed", "--jobs", "--scheduler", "--config"))


def test_a_command_offers_no_option_that_it_would_ignore():
    assert "--underlay" not in CliRunner().invoke(main, ["cues", "--help"]).output
    assert "--draws" not in CliRunner().invoke(main, ["tracks", "--help"]).output


def test_no_report_is_named_if_the_config_file_turns_it_off(tmp_path):
    pilotage.simulate_tracks(1, 3).fixes.to_csv(fixes := tmp_path / "fixes.csv", index=False)
    (config := tmp_path / "settings.toml").write_text("report = false")
    arguments = ["tracks", fixes, "--out", tmp_path / "out", "--config", config]
    output = CliRunner().invoke(main, list(map(str, arguments))).output
    assert output.endswith(f"Results: {tmp_path / 'out'}\n")


def test_options_override_the_file_and_published_sets_the_papers_method(tmp_path):
    path = tmp_path / "settings.toml"
    text = "seed = 3\npublished = true\n[route_priors.noise]\nmedian = 8\n"
    path.write_text(text, encoding="utf-8-sig")
    settings = resolve(path, seed="4", jobs=None)
    assert (settings.seed, settings.index, settings.averaging) == (4, "time", "prior")
    assert settings.route_priors.noise.median == 8
    assert resolve(settings, published=False).index == "distance"


def test_every_public_name_imports_and_describes_its_arguments_and_result():
    public = [getattr(pilotage, name) for name in pilotage.__all__]
    assert all(thing.__doc__ for thing in public)
    for function in filter(inspect.isfunction, public):
        given, _, returned = function.__doc__.partition("Returns\n")
        described = re.findall(r"\w+", given.partition("Parameters\n")[2])
        assert returned and set(inspect.signature(function).parameters) <= set(described), function


def test_redirected_output_survives_a_name_that_its_encoding_lacks(tmp_path):
    (folder := tmp_path / "Łódź").mkdir()
    pilotage.simulate_tracks(1, 3, site="Łódź").fixes.to_csv(folder / "fixes.csv", index=False)
    command = [sys.executable, "-m", "pilotage", "tracks", folder, "--out", folder, "--no-report"]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(command, capture_output=True, encoding="cp1252", env=env)
    assert run.returncode == 0, run.stderr
    assert r"\u0141ód\u017a" in run.stdout
