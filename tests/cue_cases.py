"""Cue experiments for tests and benchmarks, and the paper's equations written out plainly."""

import numpy as np
import pandas as pd

from pilotage.data.cues.choices import read_choices
from pilotage.data.cues.layouts import read_layouts
from pilotage.settings import resolve

COLOURS = ["red", "blue", "green", "black", "white", "pink"]
MOVES = {  # how far the array moves, and the place with which A swaps its colour
    "training": (0, 0, 0),
    "conflict": (-40, 0, 5),
    "ex_in": (0, 0, 4),
    "ex_uf": (-80, 0, 2),
    "in_uf": (0, -40, 0),
}


def six_places():
    """Two rows of three places, 40 cm apart, with the reward at the corner A."""
    rows = []
    for test, (dx, dy, swap) in MOVES.items():
        colours = COLOURS.copy()
        colours[0], colours[swap] = colours[swap], colours[0]
        for i, feeder in enumerate("ABCDEF"):
            row, col = divmod(i, 3)
            x, y = 100.0 + dx + 40 * col, 50.0 + dy + 40 * row
            rows.append(
                [test, feeder, x, y, row + 1, col + 1, colours[i], test + feeder == "trainingA"]
            )
    columns = ["test", "feeder", "x_cm", "y_cm", "row", "col", "feature", "rewarded"]
    return pd.DataFrame(rows, columns=columns).astype({"rewarded": int})


def trials_of(choices, layouts, **options):
    settings = resolve(**options)
    return read_choices(choices, read_layouts(layouts, settings), settings).trials


def paper_probabilities(layouts, sigma2, eps_in, eps_uf):
    """Equation 3 for each row of a table of layouts."""
    training = layouts[layouts["test"] == "training"]
    memory = training[training["rewarded"] == 1].iloc[0]
    squared = (layouts["x_cm"] - memory["x_cm"]) ** 2 + (layouts["y_cm"] - memory["y_cm"]) ** 2
    likelihood = np.exp(-squared / (2 * sigma2))
    for column, eps in (("row", eps_in), ("col", eps_in), ("feature", eps_uf)):
        others = training[column].nunique() - 1
        likelihood *= np.where(layouts[column] == memory[column], 1 - eps, eps / others)
    return (likelihood / likelihood.groupby(layouts["test"]).transform("sum")).to_numpy()


def quadrature(trials, model, sd=2.5, nodes=41):
    """The log evidence of a nested model without animals, on a midpoint grid about its mode."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax, logsumexp
    from scipy.stats import norm

    design, totals, used = trials.design, trials.totals(), list(model)
    folded = design.positive[used]

    def joint(weights):
        utility = np.einsum("lpc,nc->nlp", design.support[..., used], weights)
        utility += design.offset[..., used].sum(axis=-1)
        prior = norm.logpdf(weights, scale=sd).sum(axis=1) + np.log(2) * folded.sum()
        return np.sum(log_softmax(utility, axis=-1) * totals, axis=(1, 2)) + prior

    top = minimize(lambda w: -joint(w[None])[0], np.zeros(len(used)))
    reach = 7 * np.sqrt(np.diag(top.hess_inv))
    low = np.where(folded, np.maximum(top.x - reach, 0), top.x - reach)
    steps = (np.maximum(top.x, low) + reach - low) / nodes
    axes = low[:, None] + steps[:, None] * (np.arange(nodes) + 0.5)
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(used))
    return logsumexp(joint(grid)) + np.log(steps).sum()
