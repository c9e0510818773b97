"""An evidence estimator that shares nothing with the product's: tempering from the prior."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax


def log_evidence(log_likelihood, mu, sd, rng, particles=2000, moves=8):
    """Sequential Monte Carlo under a normal prior, moved by differential evolution."""
    x = rng.normal(mu, sd, (particles, len(mu)))
    value, power, total = log_likelihood(x), 0.0, 0.0

    def log_prior(points):
        return -0.5 * (((points - mu) / sd) ** 2).sum(axis=1)

    def spare(step, value):
        return 1 / (softmax(step * value) ** 2).sum() - 0.7 * np.isfinite(value).sum()

    while power < 1:
        last = spare(1 - power, value) > 0
        step = 1 - power if last else brentq(spare, 1e-14, 1 - power, (value,))
        total += logsumexp(step * value) - np.log(particles)
        power = 1.0 if last else power + step
        kept = rng.choice(particles, particles, p=softmax(step * value))
        x, value = x[kept], value[kept]
        for _ in range(moves):
            difference = rng.permutation(x) - rng.permutation(x)
            new = x + rng.choice([0.15, 0.4, 1.0], (particles, 1)) * difference
            new_value = log_likelihood(new)
            ratio = power * (new_value - value) + log_prior(new) - log_prior(x)
            accept = np.log(rng.random(particles)) < ratio
            x[accept], value[accept] = new[accept], new_value[accept]
    return total
