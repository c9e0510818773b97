import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import pilotage
from pilotage.cli import main
from tests.study.folders import visible


@pytest.fixture
def copy(results, tmp_path):
    return shutil.copytree(results.folder, tmp_path / "copy")


def test_names_stay_inside_the_folder_and_stay_text(results):
    assert list(results.folder.parent.iterdir()) == [results.folder]
    assert ",'=1+1" in (results.folder / "routes.csv").read_text("utf-8")


def test_a_rebuilt_report_is_the_one_that_the_run_wrote(results, copy):
    (copy / "report.html").unlink()
    (copy / "figures/figure2_route.pdf").unlink()
    run = json.loads((copy / "run.json").read_text("utf-8"))
    run["settings"]["underlay"] = "long gone.geojson"
    (copy / "run.json").write_text(json.dumps(run))
    assert CliRunner().invoke(main, ["report", str(copy)]).exit_code == 0
    before, after = visible(results.folder), visible(copy)
    assert set(before) == set(after)
    assert [name for name in before if before[name] != after[name]] == ["run.json"]


def test_a_rerun_draws_again_only_if_something_has_changed(fixes, tmp_path):
    def run(fixes):
        pilotage.check_tracks(fixes, out=tmp_path)
        return (tmp_path / "report.html").read_bytes()

    fixes.to_csv(source := tmp_path / "fixes.csv", index=False)
    first = run(source)
    script = (
        "import sys, pilotage\n"
        f"pilotage.check_tracks({str(source)!r}, out={str(tmp_path)!r})\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (tmp_path / "report.html").read_bytes() == first
    assert (tmp_path / "figures/journeys.pdf").exists()
    (tmp_path / "report.html").write_text("edited")
    assert run(source) == first
    fixes[fixes["release"] < 4].to_csv(source, index=False)
    assert run(source) != first


def test_a_report_takes_another_case_study_and_does_without_the_draws(copy):
    shutil.rmtree(copy / "fits")
    page = pilotage.rebuild_report(copy, case_study="heath/../x").read_text("utf-8")
    assert "journeys of ../x at heath" in page
    assert "no saved draws" in page
    assert not (copy / "replaced").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"case_study": "nobody"}, "nobody"),
        ({"underlay": __file__}, "not GeoJSON"),
        ({"seed": 1}, "seed"),
    ],
)
def test_a_refused_rebuild_changes_nothing(results, copy, options, cause):
    with pytest.raises(pilotage.InputError, match=cause):
        pilotage.rebuild_report(copy, **options)
    assert visible(copy) == visible(results.folder)


def test_bad_options_are_refused_before_anything_is_fitted_or_written(fixes, tmp_path):
    with pytest.raises(pilotage.InputError, match=r"missing\.geojson"):
        pilotage.analyse_routes(fixes, out=tmp_path / "out", underlay=tmp_path / "missing.geojson")
    for command in ("report", "view"):
        assert CliRunner().invoke(main, [command, str(tmp_path / "out")]).exit_code == 2
    assert not list(tmp_path.iterdir())


def test_the_report_of_tracks_needs_no_pymc(fixes, tmp_path):
    fixes.to_csv(tmp_path / "fixes.csv", index=False)
    script = (
        "import sys, pilotage\n"
        "pilotage.check_tracks('fixes.csv', out='out')\n"
        "assert len(pilotage.load_results('out').journeys) == 13\n"
        "assert not {'pymc', 'numba', 'arviz_stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert "never arrives" in (tmp_path / "out/report.html").read_text("utf-8")
