import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from pilotage.data.tracks import read_tracks
from pilotage.errors import InputError
from pilotage.simulation.tracks import Behaviour, simulate_tracks
from pilotage.study.forecast import forecast_routes
from pilotage.study.forecast_comparison import compare_forecasts
from pilotage.study.forecast_results import TABLES, ForecastResults

QUICK = {
    "chains": 2,
    "tune": 100,
    "draws": 50,
    "reruns": 0,
    "jobs": 1,
    "progress": False,
    "report": False,
}
LEARNERS = Behaviour(learning=3, interval_s=3)


@pytest.fixture(scope="module")
def study():
    return simulate_tracks(3, 5, LEARNERS, seed=1)


def run(study, fixes=None, **options):
    ends = {"start": study.start, "goal": study.goal}
    return forecast_routes(study.fixes if fixes is None else fixes, **QUICK | ends | options)


def made(results):
    return sorted(set(zip(results.forecast["animal"], results.forecast["release"], strict=True)))


@pytest.mark.parametrize("published", [False, True])
def test_nothing_from_the_release_or_a_later_one_enters_its_forecast(study, published):
    def fourth(fixes, **options):
        table = run(study, fixes, published=published, forecast_draws=20, **options).forecast
        return table.query("release == 4").reset_index(drop=True)

    early = study.fixes.query("release < 4")
    others = simulate_tracks(3, 5, Behaviour(habit="erratic", interval_s=1), seed=2).fixes
    whole = fourth(study.fixes, from_release=4)
    assert whole["animal"].nunique() == 3
    assert whole.equals(fourth(pd.concat([early, others.query("release >= 4")]), from_release=4))
    assert whole.equals(fourth(early, from_release=4))
    assert whole.equals(fourth(early))
    changed = pd.concat([early.query("release < 3"), others.query("release == 3")])
    assert not whole.equals(fourth(changed))


def mean_scores(behaviour):
    scores = run(
        simulate_tracks(30, 7, behaviour, seed=3), from_release=6, forecast_draws=60
    ).scores
    assert len(scores) == 60
    return scores.mean(numeric_only=True)


@pytest.mark.parametrize("habit", ["route", "wander"])
def test_forecasts_of_steady_animals_are_calibrated(habit):
    mean = mean_scores(Behaviour(habit=habit, interval_s=3))
    assert 0.4 <= mean["cover50"] <= 0.6
    assert 0.85 <= mean["cover90"] <= 0.95


def test_forecasts_of_quick_learners_err_on_the_wide_side_and_still_win():
    mean = mean_scores(LEARNERS)
    assert mean["cover50"] >= 0.5
    assert mean["cover90"] >= 0.9
    assert mean["energy_m"] < 0.9 * mean["last_five_m"]


@pytest.mark.slow
def test_a_run_converges_and_its_folder_loads_back(study, tmp_path):
    results = forecast_routes(study.fixes, from_release=5, out=tmp_path, jobs=1, progress=False)
    assert (tmp_path / "report.html").exists()
    assert list(results.diagnostics["converged"]) == [True]
    written = pd.read_csv(tmp_path / "forecast.csv")
    assert list(written) == ["site", "animal", "release", "draw", "longitude", "latitude"]
    assert written["draw"].nunique() == 200
    flights, paths = results.tracks.flights("bird02"), results.paths("bird02", 5)
    assert np.abs(paths[:, [0, -1]] - [flights.start, flights.goal]).max() < 1
    loaded = ForecastResults.load(tmp_path)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(results, name))
    assert str(loaded) == str(results)
    assert list(loaded.fits()) == list(loaded.diagnostics["fit"])
    assert "Gneiting" in loaded.methods() and "4 chains" in loaded.methods()
    (fit,) = loaded.fits(loaded.diagnostics["release"][0]).values()
    assert fit["posterior"].sizes["chain"] == 4
    assert "Journeys forecast: 3" in loaded.findings()[0]
    unscored = dataclasses.replace(loaded, scores=loaded.scores[:0])
    assert "--from-release" in unscored.findings()[1] and "--from-release" not in str(loaded)


def test_newcomers_are_forecast_and_first_releases_are_not(study):
    fixes = study.fixes.query("release < 4 and (animal != 'bird03' or release == 3)")
    results = run(study, fixes, from_release=1, forecast_draws=10)
    assert made(results) == [(f"bird0{n}", release) for n in (1, 2, 3) for release in (2, 3)]
    assert set(results.skipped["release"]) == {1}
    assert list(results.scores.query("animal == 'bird03'")["earlier"]) == [0]
    assert np.isfinite(results.scores[["energy_m", "elpd"]]).all(axis=None)
    assert any("no animal has an earlier" in note for note in results.cautions())


def test_each_animal_has_its_own_next_release(study):
    fixes = study.fixes.query("release < 3 or animal == 'bird01'")
    results = run(study, fixes, forecast_draws=10)
    assert made(results) == [("bird01", 6), ("bird02", 3), ("bird03", 3)]
    assert results.scores.empty


def walks(corners, size, noise, seed=0):
    """One animal's planar journeys, without times."""
    rng, corners = np.random.default_rng(seed), np.array(corners)
    flown = np.cumsum([0, *np.abs(np.diff(corners))])
    tables = []
    for release in range(1, 7):
        missed = corners + noise * np.pad(rng.normal(size=(len(corners) - 2, 2)) @ [1, 1j], 1)
        path = size * np.interp(np.linspace(0, flown[-1], 300), flown, missed)
        labels = {"animal": "ant", "release": release}
        tables.append(pd.DataFrame(labels | {"x": path.real, "y": path.imag}))
    return pd.concat(tables, ignore_index=True)


MAZE = [0, -0.5, -0.5 + 0.8j, 1.5 + 0.8j, 1.5, 1]


@pytest.mark.parametrize(("size", "noise"), [(0.5, 0.01), (2e5, 0.01), (100, 1e-4)])
def test_a_lone_animal_on_a_route_that_leads_away_from_the_goal(size, noise):
    fixes = walks(MAZE, size, noise)
    results = forecast_routes(fixes, forecast_draws=50, **QUICK)
    assert list(results.forecast)[-2:] == ["x", "y"]
    real = fixes.query("release == 6")[["x", "y"]].to_numpy()
    gaps = [cdist(path, real) / size for path in results.paths("ant", 7)]
    strays, misses = (np.median([gap.min(axis).max() for gap in gaps]) for axis in (1, 0))
    assert strays < 0.06
    assert misses < 0.1


@pytest.mark.slow
def test_the_comparison_finds_that_flights_follow_recent_ones():
    before, after = (simulate_tracks(4, 8, Behaviour(interval_s=3), seed=s) for s in (4, 5))
    fixes = pd.concat([before.fixes.query("release < 5"), after.fixes.query("release >= 5")])
    variants = ["no_recency", "repertoire"]
    table = compare_forecasts(fixes, variants, from_release=7, forecast_draws=50, **QUICK)
    assert list(table.index) == variants[::-1]
    assert table.loc["no_recency", "energy_diff"] > 2 * table.loc["no_recency", "dse"]
    assert set(table["flights"]) == {8}


def test_a_prior_can_be_changed_by_its_mean_alone(study):
    fixes = study.fixes.query("release == 1")
    results = run(study, fixes, forecast_priors={"recency": {"mean": 3}}, forecast_draws=2)
    row = results.parameters.set_index("parameter").loc["recency"]
    assert list(row[["lower", "upper"]]) == pytest.approx([2.67, 3.33], abs=0.1)
    assert results.diagnostics.empty


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (forecast_routes, {"published": True}, "fewer than two earlier"),
        (forecast_routes, {"from_release": 1}, "no animal has an earlier"),
        (forecast_routes, {"published": True, "forecast_model": "one_route"}, "leave one out"),
        (forecast_routes, {"forecast_model": "best"}, "forecast_model"),
        (compare_forecasts, {"variants": ["best"]}, "the variants are"),
        (compare_forecasts, {"from_release": 2}, "no flight to hold out"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_written(
    study, tmp_path, call, options, message
):
    out = {"out": tmp_path / "out"} if call is forecast_routes else {}
    with pytest.raises(InputError, match=message):
        call(read_tracks(study.fixes.query("release == 1")), **options, **out)
    assert not list(tmp_path.iterdir())
