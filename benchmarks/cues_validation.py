"""The cue analysis on simulated animals whose truth is known.

python -m benchmarks.cues_validation [evidence] [calibration] [confusion] [planning]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from pilotage.analyses.cues.comparison import Candidates, fit_candidates
from pilotage.analyses.cues.planning import approximate_log_bf
from pilotage.analyses.cues.posterior import Fitter
from pilotage.analyses.cues.separability import nested_models
from pilotage.models.cues.priors import Priors
from pilotage.settings import resolve
from pilotage.simulation.choices import choose, matching_shares
from pilotage.study.cue_example import squirrel_example
from pilotage.study.cue_planning import simulate_choices
from tests.cue_cases import quadrature, six_places, trials_of

SQUIRRELS = squirrel_example()[1]
WEIGHTS = {"EX": 1.6, "IN": 0.8, "UF": 0.7}


def matching_only(trials, priors, seed):
    fitter, models = Fitter(resolve(seed=seed)), nested_models(trials.design)[1:]
    return Candidates(
        trials, priors, {m: fitter.fit(trials, m, priors, str(m)) for m in models}, []
    )


def evidence(seeds=10):
    """Bridge sampling against quadrature, for every nested model of the example."""
    trials = trials_of(*squirrel_example())
    priors = Priors.of(trials.design, resolve())
    exact = {model: quadrature(trials, model) for model in nested_models(trials.design)[1:]}
    fits = [
        fit for s in range(seeds) for fit in matching_only(trials, priors, s).posteriors.values()
    ]
    errors = np.array([fit.log_evidence - exact[fit.model] for fit in fits])
    z = errors / [fit.mcse for fit in fits]
    print(
        f"{len(fits)} evidences: largest error {np.abs(errors).max():.3f} nats, root mean square "
        f"{np.sqrt(np.mean(errors**2)):.4f}; errors over stated errors have sd {z.std():.2f}"
    )


def calibration():
    """Simulation-based calibration: ranks of weights drawn from the prior among posterior draws."""
    cases = (
        ("squirrel layouts", SQUIRRELS, 45, None, 400),
        ("six places", six_places(), 4, 12, 150),
    )
    for title, layouts, each, animals, repeats in cases:
        blank = trials_of(simulate_choices(layouts, each, {}, animals=animals), layouts)
        design, rng, ranks, converged = blank.design, np.random.default_rng(0), [], 0
        priors = Priors.of(design, resolve())
        for seed in range(repeats):
            weight = priors.weights_at(rng.normal(size=3))
            spread = np.abs(rng.normal(0, priors.spread_sd, 3)) * bool(animals)
            own = np.tile(weight, (animals or 1, 1))
            counts = choose(
                np.array(each), matching_shares(design, design.full, own, spread, rng), rng
            )
            trials = replace(blank, counts=counts[blank.animal, blank.layout].astype(float))
            fit = Fitter(resolve(seed=seed)).draw(trials, design.full, priors, "calibration")
            draws = np.column_stack([fit.weight[:, 0], fit.spread])
            ranks.append(
                np.mean(draws < np.concatenate([weight, spread])[: draws.shape[1]], axis=0)
            )
            converged += fit.tree.attrs["converged"]
        ranks = np.array(ranks)
        names = [f"{what} {cue.name}" for what in ("weight", "spread") for cue in design.cues]
        table = {
            "uniform_p": stats.kstest(ranks, "uniform").pvalue,
            "in_50": np.mean(np.abs(ranks - 0.5) < 0.25, axis=0),
            "in_95": np.mean(np.abs(ranks - 0.5) < 0.475, axis=0),
        }
        print(f"{title}, {animals or 'unnamed'} animals: {converged} of {repeats} converged")
        print(pd.DataFrame(table, names[: ranks.shape[1]]).round(3))


def confusion():
    """Which class is the most probable, for animals that follow each rule."""
    truths = {
        "chance": {"weights": {}},
        "matching": {"weights": WEIGHTS},
        "EX first": {"rule": "EX>UF>IN"},
        "IN first": {"rule": "IN>EX>UF"},
        "UF first": {"rule": "UF>IN>EX"},
        "majority": {"rule": "majority"},
        "most probable": {
            "rule": "most probable place",
            "weights": {"EX": 1.2, "IN": 1, "UF": 0.8},
        },
    }
    classes = {f"hierarchy {cue}": f"{cue} first" for cue in WEIGHTS}
    classes |= {name: name for name in ("chance", "majority", "most probable")}
    for each, animals, repeats in ((48, None, 20), (4, 12, 4)):
        table = pd.DataFrame(0, list(truths), list(truths))
        for i, (truth, how) in enumerate(truths.items()):
            for seed in range(1000 * i, 1000 * i + repeats):
                choices = simulate_choices(
                    SQUIRRELS, each, lapse=0.2, animals=animals, seed=seed, **how
                )
                trials, settings = trials_of(choices, SQUIRRELS), resolve(seed=seed)
                fitted = fit_candidates(
                    trials, Priors.of(trials.design, settings), Fitter(settings)
                )
                best = fitted.evidence()["log_evidence"].idxmax()
                found = (name for start, name in classes.items() if best.startswith(start))
                table.loc[truth, next(found, "matching")] += 1
        print(f"192 trials, {animals or 'unnamed'} animals (rows: truth; columns: most probable)")
        print(table.to_string())


def planning():
    """The approximation that planning uses, against the full analysis of the same experiments."""
    layouts = six_places()
    for each, animals, repeats in ((30, None, 40), (4, 12, 15)):
        pairs = []
        for seed in range(repeats):
            weights = {"EX": 1.3, "IN": 0.5, "UF": 0.7}
            choices = simulate_choices(layouts, each, weights, animals=animals, seed=seed)
            trials = trials_of(choices, layouts)
            priors = Priors.of(trials.design, resolve())
            counts = np.array([trials.totals(trials.animal == a) for a in range(animals or 1)])
            quick = approximate_log_bf(trials.design, counts[..., None], priors)[:, 0]
            fitted = matching_only(trials, priors, seed)
            pairs += [(quick[cue], fitted.log_odds((cue,))[0]) for cue in (1, 2)]
        quick, full = np.array(pairs).T
        verdicts, near = expit([quick, full]) > 0.95, np.abs(full) < 6
        print(
            f"{animals or 'unnamed'} animals: the same verdict on IN and UF in "
            f"{np.sum(verdicts[0] == verdicts[1])} of {len(pairs)} (detected in "
            f"{verdicts.sum(1)}); log Bayes factors under 6 differ by a median of "
            f"{np.median(np.abs(quick - full)[near]):.2f}"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("evidence", "calibration", "confusion", "planning"):
        print(f"\n{part}", flush=True)
        globals()[part]()
