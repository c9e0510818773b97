"""Pilotage and its peers side by side. Every comparison first checks that both sides agree.

    python -m benchmarks.speed [PART ...]

Parts: likelihood, sampler, study, cores, scaling, large, calls, cues, reading, cluster. Together
they take 40 minutes on two cores. Nothing else should be running.
"""

import os
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import pilotage
from benchmarks import cues_speed, peers
from benchmarks import reading as reader
from benchmarks.measure import command, duration, quickest, show, timed
from pilotage.analyses.learning import windows
from pilotage.analyses.prediction import hyperparameters
from pilotage.analyses.route import route_target, sample_route
from pilotage.inference.nuts import sample
from pilotage.inference.target import target
from pilotage.inference.tasks import CORES, run_tasks
from pilotage.models.matern.process import draw_flights
from pilotage.models.route import build_route_model, route_data
from pilotage.paths.loops import as_fitted
from pilotage.settings import resolve

HYPER = np.array([400, 0.3, 120, 0.1, 5.0])
PATTERN = ["--pattern", "{site}_{animal}_{release}", "--no-progress"]
SETTINGS = resolve()
QUICK = ("learning", "own_route", "fidelity", "shared_waypoints")
_SCRATCH = tempfile.TemporaryDirectory()


def scratch():
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def drawn(n, fixes, common=False):
    """Flights from the model, on one grid or each on its own."""
    rng, goal = np.random.default_rng(n), np.array([5000.0, 0])
    grids = [np.r_[0, np.sort(rng.random(fixes - 2)), 1] for _ in range(n)]
    grids = [np.linspace(0, 1, fixes)] * n if common else grids
    t, flight = np.concatenate(grids), np.arange(n).repeat(fixes)
    xy = np.outer(t, goal) + draw_flights(rng, t, flight, HYPER, np.ones(n), np.zeros(n))
    return pilotage.Flights(tuple(grids), tuple(np.split(xy, n)), 0 * goal, goal, tuple(range(n)))


def pigeons(animals, releases, **behaviour):
    how = pilotage.Behaviour(learning=4, **behaviour)
    return pilotage.simulate_tracks(animals, releases, how, seed=7).fixes


def files(fixes):
    """A logger file a journey."""
    folder = scratch()
    for key, journey in fixes.groupby(["site", "animal", "release"]):
        path = folder / ("_".join(map(str, key)) + ".csv")
        journey[["time", "latitude", "longitude"]].to_csv(path, index=False, float_format="%.6f")
    return folder


def compiled(model):
    """PyMC's own compiled log density and gradient, as its samplers call it."""
    function = model.logp_dlogp_function(ravel_inputs=True)
    function.set_extra_values({})
    function(np.log(HYPER))
    return function._pytensor_function


def likelihood():
    """The likelihood and its gradient, through the compiled PyMC model."""
    point = np.log(HYPER)
    for n in (3, 5, 20):
        data = route_data(drawn(n, 1000), SETTINGS.route_priors)
        ours, compiling = timed(compiled, build_route_model(data))
        given = data["t"], data["flight"], data["xy"] - data["beeline"]
        floor = np.r_[0, 0, 0, 0, np.exp(data["prior_mu"][4] - 7)]
        here, offset = np.log(HYPER - floor), point - data["prior_mu"]
        value, gradient = ours(here)  # the peers have no priors, so take ours off
        value = value + 0.5 * offset @ offset + 2.5 * np.log(2 * np.pi) + np.sum(point - here)
        gradient = (gradient - 1) * HYPER / (HYPER - floor) + 1 + offset
        seconds = quickest(lambda: ours(here))
        for name, peer in (
            ("celerite2", peers.celerite2_likelihood(*given)),
            ("celerite2 without the lengths' gradient", peers.celerite2_likelihood(*given, 2)),
            ("tinygp", peers.tinygp_likelihood(*given)),
        ):
            (their_value, theirs), first = timed(peer, point)
            assert_allclose(value, their_value, rtol=1e-9)
            assert_allclose(gradient[np.isfinite(theirs)], theirs[np.isfinite(theirs)], atol=1e-3)
            note = f"(first calls: {duration(compiling)} and {duration(first)})"
            their_seconds = quickest(lambda: peer(point))
            show(f"likelihood, {n} flights x 1,000 fixes", seconds, name, their_seconds, note)
    flights = drawn(3, 100, common=True)
    data = route_data(flights, SETTINGS.route_priors)
    ours, dense = compiled(build_route_model(data)), compiled(peers.dense_model(data))
    for mine, theirs in zip(ours(point), dense(point), strict=True):
        assert_allclose(mine, theirs, rtol=1e-6)
    times = quickest(lambda: ours(point)), quickest(lambda: dense(point))
    show("likelihood, 3 x 100, called from Python", times[0], "dense PyMC", times[1])
    points = np.tile(point, (50, 1))
    both = route_target(flights, SETTINGS), target(lambda _: peers.dense_model(data), {})
    times = [quickest(lambda: posterior.log_density(points)) / 50 for posterior in both]
    show("likelihood, 3 x 100, as the sampler calls it", times[0], "dense PyMC", times[1])


def some_windows(count):
    every = pilotage.read_tracks(pigeons(count, 20)).all_flights()
    chosen = [windows(flights)[3 + 17 * i // (count - 1)] for i, flights in enumerate(every)]
    return [as_fitted(window, SETTINGS) for window in chosen]


def sampler():
    """The time for 1,000 effective draws of the worst parameter, on one core."""
    token, ours, whole, theirs = CORES.set(1), [], [], []
    for window in some_windows(12):
        sample_route(window, SETTINGS)
        fit, seconds = timed(sample_route, window, SETTINGS)
        whole.append(1000 * seconds / fit.attrs["ess_bulk"])
        posterior = route_target(window, SETTINGS)
        _, seconds = timed(sample, posterior, fit.attrs["name"], SETTINGS, evidence=False)
        ours.append(1000 * seconds / fit.attrs["ess_bulk"])  # the same draws
        logs, data = np.log(hyperparameters(fit, 1600)), posterior.data
        with threadpool_limits(1):
            rng = np.random.default_rng(0)
            chain, seconds = timed(peers.metropolis, data, logs[-1], np.cov(logs.T), 20_000, rng)
        assert_allclose(chain.mean(axis=0), logs.mean(axis=0), atol=0.25 * logs.std(axis=0).max())
        theirs.append(1000 * seconds / min(az.ess(column.reshape(4, -1)) for column in chain.T))
    CORES.reset(token)
    show("1,000 effective draws, 3 x 100", np.mean(ours), "Metropolis-Hastings", np.mean(theirs))
    show("the same, with the evidence too", np.mean(whole), "its draws alone", np.mean(theirs))


def study():
    """31 animals x 20 releases from files to report, against the NUTS fits alone in stock PyMC."""
    folder, out = files(pigeons(31, 20)), scratch()
    seconds, _ = command("routes", folder, "--out", out, *PATTERN, "--jobs", 2)
    fits = pd.read_csv(out / "diagnostics.csv")
    dense = []
    for window in some_windows(10):
        effort = {"tune": SETTINGS.tune, "draws": SETTINGS.draws, "chains": 4, "cores": 2}
        options = {
            "nuts_sampler": "nutpie",
            "nuts": {"adaptation": "low_rank"},
            "progressbar": False,
        }
        with peers.dense_model(route_data(window, SETTINGS.route_priors)), threadpool_limits(1):
            fit, taken = timed(pm.sample, **effort, **options, random_seed=0)
        ours, theirs = (
            np.log(hyperparameters(f, 1600)) for f in (sample_route(window, SETTINGS), fit)
        )
        assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.35 * ours.std(axis=0)).all()
        dense.append(taken)
    note = f"({len(fits)} fits, {fits['converged'].mean():.1%} converged)"
    show("routes, 31 x 20, two cores", seconds, "dense pm.sample", np.mean(dense) * len(fits), note)


def cores():
    """The same study on two cores and on one, and again with nothing to fit."""
    run = "routes", files(pigeons(31, 20)), *PATTERN, "--out"
    for name, options in (("routes", ()), ("without the report", ("--no-report",))):
        seconds, memory = command(*run, out := scratch(), *options, "--jobs", 2)
        one_core, _ = command(*run, scratch(), *options, "--jobs", 1)
        show(f"{name}, 31 x 20, two cores", seconds, "one core", one_core, f"({memory:,.0f} MB)")
        show("the same again, with nothing to fit", command(*run, out, *options)[0])


def scaling():
    """Ten times the fixes, with every fix fitted; ten times the animals."""
    cases = {
        "fixes": [(files(pigeons(2, 4, interval_s=s)), "--points", "all") for s in (2, 0.2)],
        "animals": [(files(pigeons(animals, 6)),) for animals in (12, 120)],
    }
    for name, both in cases.items():
        runs = [("routes", *case, "--out", scratch(), *PATTERN) for case in both]
        small, large = (command(*run) for run in runs)
        note = f"({small[1]:,.0f} MB, then {large[1]:,.0f} MB)"
        show(f"routes, before ten times the {name}", small[0], "after", large[0], note)
    small, large = (command(*run, "--no-report")[0] for run in runs)
    show("the client's own time for an animal of 6 releases", (large - small) / 108)


def large():
    """Many flights, and long ones."""
    pilotage.fit_route(drawn(3, 100))
    fit, seconds = timed(pilotage.fit_route, drawn(200, 100, common=True), index="time")
    show("fit, 200 flights x 100 points", seconds, note=f"(converged: {fit.attrs['converged']})")
    flights = drawn(3, 100_000)
    posterior = route_target(flights, SETTINGS)
    show("likelihood, 3 x 100,000 fixes", quickest(lambda: posterior.log_density(np.log(HYPER))))
    brief = {"tune": 20, "draws": 20, "chains": 2, "reruns": 0}  # any draws will do for timing
    fit = pilotage.fit_route(flights, points="all", index="time", **brief)
    show("its route and band", timed(pilotage.habitual_route, fit)[1])
    show("ten new flights of 100,000 fixes", timed(pilotage.predict_flight, fit, 100_000, 10)[1])
    print(f"peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB")


def calls():
    """Everything else that users call, on a small study and a larger one."""
    show("pilotage --help", command("--help")[0])
    cache = scratch()
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
    for state in ("cold", "warm"):
        show(
            f"pilotage demo, {state} cache",
            command("demo", "--out", scratch(), "--no-progress", env=env)[0],
        )
    for animals, releases in ((2, 5), (12, 12)):
        folder, out, size = files(pigeons(animals, releases)), scratch(), f"{animals} x {releases}"
        for name, where in (("tracks", scratch()), ("forecast", scratch()), ("routes", out)):
            seconds, memory = command(name, folder, "--out", where, *PATTERN)
            show(f"pilotage {name}, {size}", seconds, note=f"({memory:,.0f} MB)")
        show(f"pilotage report, {size}", command("report", out)[0])
        results = pilotage.RouteResults.load(out)
        flights = results.tracks.flights("bird01")
        for what, call in {
            "read_tracks": lambda: pilotage.read_tracks(folder, pattern=PATTERN[1]),
            "load_results": lambda: pilotage.load_results(out),
            "results.fits": lambda: results.fits("bird01"),
            "fit_route, one animal": lambda: pilotage.fit_route(flights),
            "learning_curve, one animal": lambda: pilotage.learning_curve(flights),
            "find_waypoints, one animal": lambda: pilotage.find_waypoints(flights),
            "simulate_tracks": lambda: pigeons(animals, releases),
            "forecast_routes": lambda: pilotage.forecast_routes(results.tracks, progress=False),
            "saving, with nothing to fit": lambda: pilotage.analyse_routes(
                results.tracks, out=out, report=False
            ),
            "the four quick controls": lambda: [results.control(name) for name in QUICK],
        }.items():
            show(f"{what}, {size}", quickest(call, 0))
        for name in ("shuffled_order", "own_past", "robustness"):
            show(f"control {name}, {size}", timed(results.control, name, progress=False)[1])


def cues():
    """The example through the command, then against a loop of pm.sample."""
    choices, layouts = pilotage.squirrel_example()
    show("pilotage cues", command("cues", choices, "--layouts", layouts, "--out", scratch())[0])
    cues_speed.main()


def reading():
    """Real logger files against pandas, if they are at hand; then ten times the journeys."""
    if (folder := Path(__file__).parents[2] / "shared/data/stonesfield").exists():
        reader.against_pandas(folder)
    reader.growth(partial(reader.simulate, 10_000), "{animal}")


def cluster():
    """What Dask adds to a task that takes an animal's flights and returns its file of fits."""
    from distributed import Client, LocalCluster

    def animal(flights, size):
        return bytes(size)

    flights = pilotage.read_tracks(pigeons(1, 20)).all_flights()[0]
    tasks, quiet = {str(i): (flights, 2_500_000) for i in range(400)}, resolve(progress=False)
    local = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local) as client:
        seconds = quickest(lambda: sum(1 for _ in run_tasks(animal, tasks, quiet, "", client)), 0)
    show("Dask's overhead for one animal", seconds / len(tasks))


if __name__ == "__main__":
    every = (likelihood, sampler, study, cores, scaling, large, calls, cues, reading, cluster)
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()
