"""The cue comparison against a plain loop of pm.sample, and its cost as trials grow.

Each timing is a fresh process with warm disk caches. It includes compiling, and excludes imports.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm

from pilotage.analyses.cues.separability import nested_models
from pilotage.data.cues.choices import read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.models.cues.priors import Priors
from pilotage.models.cues.rules import rule_classes
from pilotage.settings import resolve
from pilotage.study.cue_example import squirrel_example
from pilotage.study.cues import analyse_cues

CHOICES, LAYOUTS = squirrel_example()
NESTED = {}
DRAWS = 650
"""A chain's draws in the plain loop, which give it the effective sample size of ours."""


def timed(function):
    wall, cpu = time.perf_counter(), time.process_time()
    ess = function()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "ess": ess}


def plain_loop():
    """One PyMC model and one pm.sample for each row of the comparison, on counts, with nutpie."""
    settings, start = resolve(), (time.perf_counter(), time.process_time())
    trials = read_choices(CHOICES, read_layouts(LAYOUTS), settings).trials
    design, counts, sizes = trials.design, trials.totals().astype(int), []

    def finish(shares):
        pm.Multinomial("choices", counts.sum(axis=1), shares, observed=counts)
        fit = pm.sample(DRAWS, tune=200, chains=4, random_seed=0, progressbar=False, quiet=True)
        sizes.append(float(az.ess(fit).to_dataset().to_dataarray().min()))

    for model in nested_models(design)[1:]:
        with pm.Model():
            utility = 0
            for cue in model:
                prior = pm.HalfNormal if design.positive[cue] else pm.Normal
                utility += prior(design.cues[cue].name, sigma=2.5) * design.support[..., cue]
            finish(pm.math.softmax(utility, axis=-1))
    NESTED.update(wall=time.perf_counter() - start[0], cpu=time.process_time() - start[1])
    for rules in rule_classes(design, Priors.of(design, settings)):
        with pm.Model():
            lapse = pm.Beta("lapse", 1, 3)
            shares = (1 - lapse) * rules.patterns + lapse / counts.shape[1]
            if len(rules.prior) == 1:
                finish(shares[0])
            else:  # one pattern governs every layout, so the sum is over whole tables
                each = pm.math.sum(counts * pm.math.log(shares), axis=(1, 2))
                pm.Potential("choices", pm.math.logsumexp(each + np.log(rules.prior)))
                pm.sample(DRAWS, tune=200, chains=4, random_seed=0, progressbar=False, quiet=True)
    return float(np.median(sizes[:7]))


def ours(choices=CHOICES):
    return float(analyse_cues(choices, LAYOUTS).diagnostics["ess_bulk"][:7].median())


def by_trial(size, folder):
    counts = pd.read_csv(CHOICES)
    path = Path(folder, f"{size}.csv")
    rows = counts.sample(size, replace=True, weights="count", random_state=0)
    rows[["test", "feeder"]].to_csv(path, index=False)
    return path


def fresh(*arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main():
    fresh("ours"), fresh("plain")  # fill the caches of both
    product, plain = fresh("ours"), fresh("plain")
    with tempfile.TemporaryDirectory() as folder:
        few, many = (fresh("ours", by_trial(size, folder)) for size in (186, 100_000))
    for clock in ("wall", "cpu"):
        ratio, nested = plain[clock] / product[clock], plain["nested"][clock] / product[clock]
        print(
            f"{clock}: {product[clock]:.1f} s (ESS {product['ess']:.0f}) against "
            f"{plain[clock]:.1f} s (ESS {plain['ess']:.0f}): {ratio:.1f}x (target 5x), or "
            f"{nested:.1f}x if the loop leaves out the rivals.\n"
            f"  100,000 trials cost {many[clock] / few[clock]:.2f}x what 186 do, and "
            f"{many['again'][clock] / few['again'][clock]:.2f}x once compiled (target at most 2x; "
            f"{few['again'][clock]:.2f} s)."
        )


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    elif sys.argv[1] == "plain":
        print(json.dumps(timed(plain_loop) | {"nested": NESTED}))
    else:
        first, again = (timed(lambda: ours(*sys.argv[2:])) for _ in range(2))
        print(json.dumps(first | {"again": again}))
