import json
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.figure import Figure

from pilotage import Behaviour, InputError, RouteResults, analyse_routes, plot
from pilotage.analyses.controls import fidelity, own_past
from pilotage.analyses.controls.refits import route_gain
from pilotage.data.tracks import read_tracks
from pilotage.report.controls.figures import control_plots
from pilotage.settings import resolve
from pilotage.settings.controls import COSTLY, QUICK
from pilotage.simulation.tracks import simulate_tracks
from pilotage.study import control_registry
from pilotage.study.controls import run_controls
from pilotage.study.folder import Folder

QUIET = {"jobs": 1, "progress": False, "report": False, "points": 30}


@pytest.fixture(scope="module")
def truth():
    return simulate_tracks(6, 4, Behaviour(interval_s=4), seed=2)


@pytest.fixture(scope="module")
def tracks(truth):
    tracks = read_tracks(truth.fixes)
    tracks.journeys["group"] = tracks.journeys["animal"].map(
        lambda a: ("_$x$", "007")[a > "bird03"]
    )
    return tracks


@pytest.fixture(scope="module")
def results(tracks, truth, tmp_path_factory):
    folder = tmp_path_factory.mktemp("controls")
    turns = truth.waypoints[["longitude", "latitude"]].to_numpy().tolist()
    (folder / "map.json").write_text(json.dumps({"type": "MultiPoint", "coordinates": turns}))
    return analyse_routes(tracks, out=folder / "out", features=folder / "map.json", **QUIET)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sex"}, "cannot compare by 'sex'"),
        ({"features": "absent.geojson"}, "cannot read absent.geojson"),
        ({"controls": "robust"}, "choose none, quick, all"),
        ({"controls": "features"}, "needs the setting features"),
    ],
)
def test_bad_values_are_refused_before_anything_is_written(tracks, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        analyse_routes(tracks, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_choosing_controls():
    assert resolve().chosen_controls == QUICK
    assert resolve(controls="all").chosen_controls == QUICK + COSTLY
    assert resolve(controls=["Own-Past"]).chosen_controls == (*QUICK, "own_past")
    assert resolve(controls="none", by="sex").chosen_controls == ("groups",)


def test_the_settings_know_the_names_in_the_registry():
    assert tuple(control_registry.QUICK) == QUICK
    assert tuple(control_registry.COSTLY) == COSTLY


@pytest.mark.slow
def test_a_quick_control_of_saved_results_needs_neither_pymc_nor_matplotlib(results):
    script = (
        "import sys, pilotage\n"
        f"pilotage.load_results({str(results.folder)!r}).control('learning')\n"
        "assert not {'pymc', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_the_quick_controls_run_by_default_and_load_as_they_were(results):
    assert results.failures.empty
    assert tuple(results.controls) == QUICK
    assert results.controls["own_route"].verdict == results.controls["features"].verdict == "yes"
    loaded = RouteResults.load(results.folder)
    for name, control in results.controls.items():
        for again in (loaded.controls[name], loaded.control(name)):
            assert again.answer == control.answer
            pd.testing.assert_frame_equal(again.table, control.table)
    assert list(pd.read_csv(results.folder / "controls.csv")["name"]) == list(QUICK)
    inputs = json.loads((results.folder / "run.json").read_text())["inputs"]
    assert str(results.settings.features) in inputs
    with pytest.raises(InputError, match="cannot change points"):
        loaded.control("learning", points=50)


@pytest.mark.slow
def test_importance_sampling_gives_the_route_gain_of_nuts(results):
    window = results.tracks.flights("bird01")[:3]
    bits, reliable = route_gain(window, results.settings)
    assert reliable
    assert bits == pytest.approx(results.learning["route_gain_bits"][0], abs=0.5)


@pytest.mark.slow
def test_costly_controls_resume_and_leave_the_animals_fits_alone(results, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in results.folder.glob("fits/*.nc")}

    before, first = files(), results.control("own_past")
    assert first.verdict == "yes"
    monkeypatch.setattr(own_past, "route_gain", None)
    assert results.control("own_past").answer == first.answer
    assert files() == before
    assert (results.folder / "controls.csv").exists()
    assert isinstance(plot.control(first), Figure)


@pytest.mark.slow
def test_shuffles_and_variants_start_from_the_runs_own_trend(results):
    results = replace(results, settings=resolve(results.settings, chains=2, draws=50, reruns=0))
    trend = results.controls["learning"].table["estimate"][0]
    shuffled, robust = results.control("shuffled_order", shuffles=3), results.control("robustness")
    assert shuffled.verdict == "unclear"
    assert shuffled.table["estimate"][0] == pytest.approx(trend, abs=0.3)
    trends = robust.table.query("measure == 'route_gain_bits'")["estimate"]
    assert trends.iloc[0] == trend
    assert trends.nunique() == 8
    assert (robust.details.groupby("variant")["animal"].nunique() == 6).all()
    assert [len(plot.control(control).axes) for control in (shuffled, robust)] == [1, 2]


@pytest.mark.slow
def test_a_failing_control_is_listed_and_costs_no_other(results, monkeypatch):
    monkeypatch.setattr(fidelity, "align", None)
    controls, failures = run_controls(results.tracks, vars(results), results.settings, Folder(None))
    assert set(QUICK) - set(controls) == {"fidelity"}
    assert list(failures["piece"]) == ["control fidelity"]


@pytest.mark.slow
def test_figures_draw_on_their_own_or_the_callers_axes(results):
    plots = [plot for control in results.controls.values() for plot in control_plots(control)]
    assert len(plots) == len(QUICK)
    assert all(ax.has_data() for plot in plots for ax in plot.draw().axes)
    figure = Figure()
    axes = figure.subplots(1, 2)
    assert plot.control(results.controls["groups"], axes, measure="efficiency") is figure
    assert len(axes[0].get_legend().get_texts()) == 2
