"""What users hand to the public functions: paths under ``~``, and things of the wrong kind."""

import shutil
from pathlib import Path

import pytest

import pilotage
from pilotage import InputError, plot

STORED = Path(__file__).parent / "study/stored/format-1.zip"


@pytest.fixture(scope="module")
def fixes():
    return pilotage.simulate_tracks(1, 3).fixes


def test_a_tilde_is_the_home_folder(fixes, tmp_path, monkeypatch):
    home, here = tmp_path / "home", tmp_path / "here"
    shutil.unpack_archive(STORED, home)
    here.mkdir()
    monkeypatch.chdir(here)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    fixes.to_csv(home / "fixes.csv", index=False)
    (home / "mast.geojson").write_text('{"type": "Point", "coordinates": [-1.31, 51.81]}')
    (home / "quiet.toml").write_text('report = false\nunderlay = "~/mast.geojson"')

    pilotage.check_tracks("~/fixes.csv", out="~/x", config="~/quiet.toml")
    tracks = pilotage.load_results("~/x")
    assert len(tracks.journeys) == len(pilotage.read_tracks("~/x/journeys.csv").journeys) == 3
    assert pilotage.rebuild_report("~/x") == home / "x/report.html"
    pilotage.report_server("~/x").server_close()
    assert plot.journeys(tracks, underlay="~/mast.geojson").axes
    assert pilotage.Settings(features="~/mast.geojson").features == home / "mast.geojson"
    assert pilotage.RouteResults.load("~/routes").fits()
    assert pilotage.load_fits("~/cues/fits/cues.nc")
    assert not list(here.iterdir())


@pytest.mark.parametrize("name", plot.__all__)
def test_a_figure_says_what_it_draws(name, fixes):
    for wrong in (None, fixes, {"a": 1}):
        with pytest.raises(InputError, match=rf"plot\.{name} draws .*, not {type(wrong).__name__}"):
            getattr(plot, name)(wrong)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fixes: plot.learning(pilotage.read_tracks(fixes)), "analyse_routes, not Tracks"),
        (lambda fixes: pilotage.read_tracks(fixes, config={"seed": 1}), "as keywords"),
        (lambda fixes: pilotage.read_tracks(fixes, config=3), "config must be a path"),
        (lambda fixes: pilotage.check_tracks(fixes, out=3), "out must be a path"),
        (lambda fixes: pilotage.analyse_routes(fixes, client="a name"), "Dask client"),
        (lambda _: pilotage.read_tracks(None), "path or a DataFrame, not NoneType"),
        (lambda _: pilotage.analyse_cues(None, None), "must be a path, not NoneType"),
        (lambda _: pilotage.load_results(None), "folder must be a path"),
        (lambda _: pilotage.load_fits(None), "must be a path"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_explained(call, message, fixes):
    with pytest.raises(InputError, match=message):
        call(fixes)
