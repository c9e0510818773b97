"""Simulation-based calibration of the route model (Talts et al. 2018).

    python benchmarks/route_calibration.py [--studies 400] [--seed 0] [--cases 3] [--figure FILE]

Hyperparameters are drawn from the default prior, and flights from dense covariance matrices that
share no code with the state-space likelihood. If the posterior is right, the rank of each true
value among its draws is uniform.
"""

import argparse

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from pilotage.analyses.prediction import hyperparameters
from pilotage.analyses.route import integrate_route, route_target, sample_route
from pilotage.models.matern.likelihood import HYPERPARAMETERS, flights_logp
from pilotage.models.matern.process import draw_route
from pilotage.paths.flights import Flights
from pilotage.settings import Settings

DRAWS = 99
QUANTITIES = (*HYPERPARAMETERS, "log_likelihood", "route_midway")
BEELINE = 5000.0


def dense_draw(rng, t, scale, length):
    z = np.sqrt(3) * np.abs(t[:, None] - t) / length
    values, vectors = np.linalg.eigh((1 + z) * np.exp(-z))
    return scale * (vectors * np.sqrt(values.clip(0))) @ rng.standard_normal((len(t), 2))


def simulate(rng, grids):
    """Flights on these grids, their hyperparameters and the route's easting midway."""
    priors = Settings().route_priors.resolved(BEELINE)
    hyper = np.array([rng.lognormal(np.log(prior.median), prior.sd) for _, prior in priors])
    times, where = np.unique(np.concatenate([*grids, [0.5]]), return_inverse=True)
    route = dense_draw(rng, times, *hyper[:2])[where]
    *followed, midway = np.split(route, np.cumsum([len(t) for t in grids]))
    goal = np.array([0.0, BEELINE])
    xy = [
        np.outer(t, goal)
        + own
        + dense_draw(rng, t, *hyper[2:4])
        + rng.normal(0, hyper[4], own.shape)
        for t, own in zip(grids, followed, strict=True)
    ]
    releases = tuple(range(len(grids)))
    flights = Flights(tuple(grids), tuple(xy), np.zeros(2), goal, releases, "", str(rng.random()))
    return flights, hyper, midway[0, 0]


def ranks(rng, flights, hyper, midway, draws):
    """The ranks, from 0 to `DRAWS`, of the true `QUANTITIES`."""
    t, flight, xy = flights.stacked()
    data, n = (t, flight, xy - flights.beeline(t)), len(flights)
    logp = [flights_logp(*data, h, np.ones(n), np.zeros(n))[0] for h in (hyper, *draws)]
    routes = [draw_route(rng, np.array([0.5]), *data, h)[0, 0] for h in draws]
    return (np.column_stack([draws, logp[1:], routes]) < [*hyper, logp[0], midway]).sum(axis=0)


def calibrate(studies, flights=3, points=100, *, ragged=False, nuts=True, settings=None, seed=0):
    """A row of ranks for each simulated study, and whether its fit passed the diagnostics."""
    settings, rows = settings or Settings(), []
    for study in range(studies):
        rng = np.random.default_rng([seed, flights, points, nuts, study])
        even = np.linspace(0, 1, points)
        grids = [np.sort(rng.random(points)) if ragged else even for _ in range(flights)]
        data, hyper, midway = simulate(rng, grids)
        if nuts:
            fit = sample_route(data, settings)
            draws, passed = hyperparameters(fit, DRAWS), bool(fit.attrs["converged"])
        else:
            integral = integrate_route(data, settings)
            values = route_target(data, settings).constrain(integral.resample(rng, DRAWS))
            draws, passed = np.column_stack([values[n] for n in HYPERPARAMETERS]), integral.precise
        rows.append([*ranks(rng, data, hyper, midway, draws), passed])
    return pd.DataFrame(rows, columns=[*QUANTITIES, "passed"])


def summarise(table):
    """For each quantity: a chi-squared test of uniform ranks in ten bins, and two coverages."""
    values = table[list(QUANTITIES)]
    return pd.DataFrame(
        {
            "p_uniform": values.apply(lambda r: stats.chisquare(np.bincount(r // 10, None, 10))[1]),
            "in_50": values.apply(lambda r: r.between(25, 74).mean()),
            "in_90": values.apply(lambda r: r.between(5, 94).mean()),
        }
    )


def draw(tables, path):
    figure = Figure(figsize=(12, 1.9 * len(tables)), layout="constrained")
    grid = figure.subplots(len(tables), len(QUANTITIES), sharex=True, sharey="row", squeeze=False)
    for row, (case, table) in zip(grid, tables.items(), strict=True):
        row[0].set_ylabel(case.replace(", ", "\n"), fontsize=9)
        for axes, name in zip(row, QUANTITIES, strict=True):
            axes.axhspan(*stats.binom.interval(0.99, len(table), 0.1), color="0.88")
            axes.hist(table[name], np.arange(0, 101, 10), histtype="step", linewidth=1.5)
            axes.set_title(name if axes in grid[0] else "", fontsize=10)
    figure.supxlabel("Rank of the true value among 99 draws (grey: 99% of uniform counts)")
    figure.savefig(path, dpi=80)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=3, help="how many of the cases to run")
    parser.add_argument("--figure")
    given = parser.parse_args()
    cases = {
        "NUTS, 3 x 100 points": {},
        "NUTS, 5 x 20 uneven points": {"flights": 5, "points": 20, "ragged": True},
        "importance sampling, 3 x 100 points": {"nuts": False},
    }
    tables = {}
    for case, design in list(cases.items())[: given.cases]:
        tables[case] = table = calibrate(given.studies, seed=given.seed, **design)
        print(f"\n{case}: {table['passed'].sum()} of {len(table)} passed the diagnostics")
        print(summarise(table).round(3).to_string(), flush=True)
    if given.figure:
        draw(tables, given.figure)
