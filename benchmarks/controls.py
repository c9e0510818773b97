"""How often each control says yes, in simulated studies with and without the effect that it seeks.

    python benchmarks/controls.py [--studies 300] [--only learning,groups]

Animals come from `simulate_tracks`, and are fitted once. Each study draws its animals at random
from those pools, so the rates are unbiased but somewhat noisier than binomial.
"""

import argparse
import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from pilotage.analyses.controls import own_past, shuffled_order
from pilotage.analyses.controls.features import features
from pilotage.analyses.controls.fidelity import fidelity
from pilotage.analyses.controls.findings import Findings
from pilotage.analyses.controls.groups import groups
from pilotage.analyses.controls.learning import learning
from pilotage.analyses.controls.own_route import own_route
from pilotage.analyses.controls.shared_waypoints import shared_waypoints
from pilotage.analyses.learning import windows
from pilotage.analyses.route import integrate_route
from pilotage.analyses.waypoints.turns import find_turns
from pilotage.data.tracks import read_tracks
from pilotage.paths.frame import to_frame, to_plane
from pilotage.paths.loops import as_fitted
from pilotage.settings import Settings
from pilotage.simulation.tracks import Behaviour, simulate_tracks

SETTINGS = Settings()
TURNS = ((0.3, 0.15), (0.65, -0.1))
POOLS = {  # animals, releases, behaviour
    "steady": (100, 8, Behaviour()),
    "erratic": (40, 8, Behaviour(habit="erratic")),
    "fast": (60, 8, Behaviour(learning=3)),
    "slow": (40, 8, Behaviour(learning=12)),
    "common": (60, 5, Behaviour(waypoints=TURNS)),
    "sloppy": (60, 5, Behaviour(waypoints=TURNS, scatter=0.04, wobble=0.03)),
    "wander": (200, 5, Behaviour(habit="wander")),
    "crowd": (600, 3, Behaviour(waypoints=TURNS)),
}


@cache
def pool(name):
    """The tracks of a pool, and the turning points that were planted."""
    animals, releases, behaviour = POOLS[name]
    truth = simulate_tracks(animals, releases, behaviour, seed=list(POOLS).index(name), prefix=name)
    return read_tracks(truth.fixes, start=truth.start, goal=truth.goal), truth.waypoints


@cache
def flights(name, animal):
    return pool(name)[0].flights(animal)


@cache
def scores(name, animal):
    """An animal's rows of learning.csv, by importance sampling."""
    rows = []
    for release, cleaned in windows(flights(name, animal)).items():
        window = as_fitted(cleaned, SETTINGS, known=2)
        parts = [(window, None), (window, [0, 0, 1]), (window[:2], None), (window[2], None)]
        z = [integrate_route(f, SETTINGS, route).log_evidence / np.log(2) for f, route in parts]
        rows.append((release, z[0] - z[1], z[0] - z[2] - z[3]))
    return pd.DataFrame(rows, columns=["release", "route_gain_bits", "mig_bits"])


@cache
def found(name, animal):
    """An animal's waypoints, as a run finds them."""
    steps = find_turns(flights(name, animal)[-5:], SETTINGS).table
    return steps[steps["kept"]].assign(rank=lambda kept: np.arange(len(kept)) + 1)


@cache
def planted(name, animal):
    """An animal's true turning points."""
    tracks, truth = pool(name)
    own = truth[truth["animal"] == animal]
    x, y = tracks.to_plane("heath", own["longitude"], own["latitude"]).T
    return pd.DataFrame({"rank": own["order"], "x": x, "y": y, "terminal": False})


@cache
def shuffles(name, animal):
    return shuffled_order.shuffle(flights(name, animal), 5, SETTINGS).results["slopes"].to_pandas()


def names(name, most=None):
    return sorted(set(pool(name)[0].journeys["animal"]))[:most]


def choose(rng, *sizes, most=None):
    """Distinct animals as (pool, animal, group), from a (pool, size) for each group."""
    left = {name: iter(rng.permutation(names(name, most)).tolist()) for name, _ in sizes}
    return [(name, next(left[name]), i) for i, (name, n) in enumerate(sizes) for _ in range(n)]


def gather(chosen, table):
    return pd.concat(table(name, a).assign(site="heath", animal=a) for name, a, _ in chosen)


def study(chosen, bits=None, waypoints=None, bend=lambda own: own):
    """The findings for some animals, with these functions for their tables."""
    group = {animal: str(i) for _, animal, i in chosen}
    journeys = pd.concat(pool(name)[0].journeys for name in {name for name, *_ in chosen})
    journeys = journeys.assign(group=journeys["animal"].map(group)).dropna(subset="group")
    none = journeys[["site", "animal", "release"]].assign(route_gain_bits=np.nan, mig_bits=np.nan)
    return Findings(
        replace(pool(chosen[0][0])[0], journeys=journeys),
        [bend(flights(name, animal)) for name, animal, _ in chosen],
        gather(chosen, bits) if bits else none.astype({"release": int}),
        pd.DataFrame(),
        gather(chosen, waypoints) if waypoints else pd.DataFrame(),
    )


def pinch(own):
    """Flights drawn halfway in towards the beeline about its middle."""
    paths = [to_frame(own, xy) for xy in own.xy]
    for path in paths:
        path[:, 1] *= 1 - 0.5 * np.exp(-0.5 * ((path[:, 0] - 0.5) / 0.07) ** 2)
    return replace(own, xy=tuple(to_plane(own, path) for path in paths))


def yes(control, findings):
    return control(findings, SETTINGS).verdict == "yes"


def any_trend(findings):
    return learning(findings, SETTINGS).verdict in ("yes", "no")


def by_window(findings):
    """The test to avoid: every window as an independent observation."""
    table = findings.learning
    centred = table["route_gain_bits"] - table.groupby("animal")["route_gain_bits"].transform(
        "mean"
    )
    return stats.spearmanr(table["release"], centred).pvalue < 0.05


def shuffled_distance(findings):
    table = learning(findings, SETTINGS).table
    return table.query("measure == 'nearest_neighbour_m'")["p"].iloc[-1] < 0.05


def by_distance(findings):
    """The test to avoid: are an animal's journeys nearer to each other than to others'?"""
    each = own_route(findings, SETTINGS).details
    return (
        stats.ttest_1samp(np.log(each["others_m"] / each["own_m"]), 0, alternative="greater")[1]
        < 0.05
    )


def near_features(rng, chosen, waypoints, share=0.0):
    """The test with 30 points scattered at random, and others at a share of the true turns."""
    findings, turns = study(chosen, waypoints=waypoints), gather(chosen, planted)
    scattered = np.c_[rng.uniform(-0.1, 1.1, 30), rng.uniform(-0.4, 0.4, 30)]
    turns = turns[["x", "y"]].round(-1).drop_duplicates().to_numpy()
    xy = np.vstack(
        [to_plane(findings.flights[0], scattered), turns[rng.random(len(turns)) < share]]
    )
    points = np.column_stack(list(findings.tracks.coordinates("heath", xy).values()))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "features.geojson")
        path.write_text(json.dumps({"type": "MultiPoint", "coordinates": points.tolist()}))
        return features(findings, Settings(features=path)).verdict == "yes"


def refitted(control, chosen, key, table):
    findings = study(chosen, bend=lambda own: own[-3:])
    return control.conclude(findings, {key: gather(chosen, table)}, SETTINGS).verdict == "yes"


def trial(test, *sizes, **tables):
    return lambda rng: test(study(choose(rng, *sizes), **tables))


def control_trial(control, *sizes, **tables):
    return trial(lambda findings: yes(control, findings), *sizes, **tables)


def features_trial(size, share=0.0):
    return lambda rng: near_features(rng, choose(rng, size), found, share)


def shuffle_trial(size, most=None):
    return lambda rng: refitted(shuffled_order, choose(rng, size, most=most), "slopes", shuffles)


def past_trial(size):
    def run(rng):
        chosen = choose(rng, size)
        company = [flights(name, animal)[-3:] for name, animal, _ in chosen]

        def pasts(name, animal):
            outcome = own_past.score(flights(name, animal)[-3:], company, SETTINGS)
            return outcome.results["gains"].to_pandas()

        return refitted(own_past, chosen, "gains", pasts)

    return run


BITS, FOUND = {"bits": scores}, {"waypoints": found}
MIXED, UNEQUAL = [("common", 6), ("sloppy", 6)], [("steady", 12), ("erratic", 4)]
CASES = {  # (control, whether there is an effect, case)
    ("learning", False, "4 animals"): trial(any_trend, ("steady", 4), **BITS),
    ("learning", False, "12 animals"): trial(any_trend, ("steady", 12), **BITS),
    ("learning", False, "12, shuffled distances"): trial(shuffled_distance, ("steady", 12)),
    ("learning", False, "12, NOT USED: windows as units"): trial(by_window, ("steady", 12), **BITS),
    ("learning", True, "4 learners"): control_trial(learning, ("fast", 4), **BITS),
    ("learning", True, "12 slow learners"): control_trial(learning, ("slow", 12), **BITS),
    ("groups", False, "3 x 8 learners"): control_trial(groups, *[("fast", 8)] * 3, **BITS),
    ("groups", False, "12 steady, 4 erratic"): control_trial(groups, *UNEQUAL, **BITS),
    ("groups", True, "8 fast, 8 slow"): control_trial(groups, ("fast", 8), ("slow", 8), **BITS),
    ("own_route", False, "12 on one route"): control_trial(own_route, ("common", 12)),
    ("own_route", False, "6 precise, 6 sloppy"): control_trial(own_route, *MIXED),
    ("own_route", False, "the same, NOT USED: own against others"): trial(by_distance, *MIXED),
    ("own_route", True, "4 on their own routes"): control_trial(own_route, ("steady", 4)),
    ("fidelity", False, "12 wanderers"): control_trial(fidelity, ("wander", 12)),
    ("fidelity", True, "middle halved"): control_trial(fidelity, ("wander", 12), bend=pinch),
    ("fidelity", True, "middle quartered"): control_trial(
        fidelity, ("wander", 12), bend=lambda own: pinch(pinch(own))
    ),
    ("shared_waypoints", False, "12 on their own routes"): control_trial(
        shared_waypoints, ("steady", 12), **FOUND
    ),
    ("shared_waypoints", True, "4 of 12 on one route"): control_trial(
        shared_waypoints, ("steady", 8), ("common", 4), **FOUND
    ),
    ("features", False, "12 on their own routes"): features_trial(("steady", 12)),
    ("features", False, "12 on one route"): features_trial(("common", 12)),
    ("features", True, "12, features at half their turns"): features_trial(("steady", 12), 0.5),
    ("shuffled_order", False, "6 animals"): shuffle_trial(("steady", 6)),
    ("shuffled_order", True, "6 learners"): shuffle_trial(("fast", 6), 10),
    ("own_past", False, "6 on one route"): past_trial(("crowd", 6)),
    ("own_past", True, "6 on their own routes"): past_trial(("steady", 6)),
}


def rate(case, studies, seed=0):
    """The share of studies in which a trial says yes."""
    return np.mean([case(np.random.default_rng([seed, i])) for i in range(studies)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=300, help="without an effect; a third with")
    parser.add_argument("--only", default="", help="names of controls, separated by commas")
    given = parser.parse_args()
    for (control, effect, label), case in CASES.items():
        if control in (given.only or control).split(","):
            share = rate(case, given.studies // (3 if effect else 1))
            kind = "power" if effect else "false positives"
            print(f"{control:17}{label:40}{kind:16}{share:6.1%}", flush=True)


if __name__ == "__main__":
    main()
