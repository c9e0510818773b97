"""The route likelihood and its gradient in other libraries, each in the best form that we found.

Each ``*_likelihood(t, flight, residual)`` returns a function from the logarithms of the five
hyperparameters to the log-likelihood and its gradient.
"""

import numpy as np

ROOT3 = np.sqrt(3)


def celerite2_likelihood(t, flight, residual, rank=3):
    """The low-level routines with preallocated work arrays, and one factorisation for x and y.

    Two columns a process give the value. But with more than four columns in all, celerite2 0.3.3
    keeps too little of its forward pass, and its gradients for U and c are wrong. A third column,
    with U = t^2 and V = 0, lets the gradient for V carry the lengths' too. ``rank=2`` shows the
    speed that celerite2 would have without that fault; its gradient for the lengths is NaN.
    """
    from celerite2 import backprop

    size, columns = residual.shape
    width, powers = rank * (flight.max() + 2), t[:, None] ** np.arange(rank)
    shared = np.arange(size)[:, None] * width + np.arange(rank)  # places in the flattened arrays
    own = shared + rank * (flight[:, None] + 1)
    u, v, w, d_u, d_v, d_w = (np.zeros((size, width)) for _ in range(6))
    u.put(shared, powers), u.put(own, powers)
    s, f = np.zeros((size, width, width)), np.empty((size, width, columns))
    d, d_t, d_a = (np.empty(size) for _ in range(3))
    z, d_y, d_c = np.empty_like(residual), np.empty_like(residual), np.empty(width)
    places = [np.ascontiguousarray(at.T) for at in (shared, own)]

    def evaluate(x):
        variances, rates = np.exp(2 * x[[0, 2, 4]]), ROOT3 / np.exp(x[[1, 3]])
        c, diagonal = rates.repeat([rank, width - rank]), np.full(size, variances.sum())
        for at, variance, a in zip(places, variances, rates, strict=False):
            v.put(at[0], variance * (1 - a * t)), v.put(at[1], variance * a)
        backprop.factor_fwd(t, c, diagonal, u, v, d, w, s)
        backprop.solve_lower_fwd(t, c, u, w, residual, z, f)
        alpha = z / d[:, None]
        value = -0.5 * (np.vdot(alpha, z) + columns * np.log(2 * np.pi * d).sum())
        d_d = 0.5 * (np.einsum("ij,ij->i", alpha, alpha) - columns / d)
        backprop.solve_lower_rev(t, c, u, w, residual, z, f, -alpha, d_t, d_c, d_u, d_w, d_y)
        backprop.factor_rev(t, c, diagonal, u, v, d, w, s, d_d, d_w, d_t, d_c, d_a, d_u, d_v)
        trace, gradient = d_a.sum(), []
        for at, variance, a in zip(places, variances, rates, strict=False):
            g = d_v.take(at)
            lags = g[0] @ t**2 - 2 * g[1] @ t + g[2].sum() if rank == 3 else np.nan
            gradient += [2 * variance * (trace + g[0] @ (1 - a * t) + a * g[1].sum())]
            gradient += [variance * a**2 * lags]
        return value, np.array([*gradient, 2 * variances[2] * trace])

    return evaluate


def tinygp_likelihood(t, flight, residual):
    """A sum of quasiseparable kernels, each silent on other flights, compiled by JAX."""
    import jax
    import jax.numpy as jnp
    from tinygp import GaussianProcess
    from tinygp.kernels import quasisep

    jax.config.update("jax_enable_x64", True)

    class Owned(quasisep.Wrapper):
        owner: int  # -1 for the route

        def coord_to_sortable(self, point):
            return point[0]

        def observation_model(self, point):
            heard = (self.owner < 0) | (point[1] == self.owner)
            return heard * self.kernel.observation_model(point[0])

    def value(x):
        route_scale, route_length, flight_scale, flight_length, noise = jnp.exp(x)
        kernel = Owned(quasisep.Matern32(route_length, route_scale), -1)
        for i in range(flight.max() + 1):
            kernel += Owned(quasisep.Matern32(flight_length, flight_scale), i)
        solver = GaussianProcess(kernel, (t, flight), diag=noise**2, assume_sorted=True).solver
        white = solver.solve_triangular(residual)
        return -0.5 * jnp.sum(white**2) - residual.shape[1] * solver.normalization()

    compiled = jax.jit(jax.value_and_grad(value))
    return lambda x: tuple(map(np.asarray, compiled(x)))


def dense_model(data):
    """Equations 2.3-2.4 in stock PyMC, over the arrays of `route_data` and with our priors."""
    import pymc as pm

    from pilotage.models.route import hyperpriors

    t, flight, route = data["t"], data["flight"], data["route"][data["flight"]]
    with pm.Model() as model:
        h = hyperpriors(data["prior_mu"], data["prior_sd"])
        shared = h["route_scale"] ** 2 * pm.gp.cov.Matern32(1, h["route_length"])
        own = h["flight_scale"] ** 2 * pm.gp.cov.Matern32(1, h["flight_length"])
        covariance = (
            (route[:, None] == route) * shared(t[:, None])
            + (flight[:, None] == flight) * own(t[:, None])
            + h["noise"] ** 2 * np.eye(len(t))
        )
        pm.MvNormal("flights", data["beeline"].T, covariance, observed=data["xy"].T)
    return model


def metropolis(data, start, covariance, steps, rng):
    """The paper's sampler: a random walk on the dense covariance of flights that share a grid.

    It starts in the posterior and is handed the optimal proposal, so it pays nothing for tuning.
    """
    from scipy.linalg import lapack

    n, residual = len(data["route"]), data["xy"] - data["beeline"]
    lag = ROOT3 * np.abs(np.subtract.outer(data["t"][::n], data["t"][::n]))
    y = np.concatenate([residual[i::n] for i in range(n)])
    matrix = np.empty((n, len(lag), n, len(lag)))

    def log_density(x):
        route_scale, route_length, flight_scale, flight_length, noise = np.exp(x)
        own = flight_scale**2 * (1 + lag / flight_length) * np.exp(-lag / flight_length)
        own.flat[:: len(lag) + 1] += noise**2
        matrix[:] = (route_scale**2 * (1 + lag / route_length) * np.exp(-lag / route_length))[
            :, None
        ]
        for i in range(n):
            matrix[i, :, i] += own
        factor, _ = lapack.dpotrf(matrix.reshape(len(y), -1).T, lower=1, clean=0, overwrite_a=1)
        white, _ = lapack.dtrtrs(factor, y, lower=1)
        prior = np.sum(((x - data["prior_mu"]) / data["prior_sd"]) ** 2)
        return -0.5 * (np.sum(white**2) + prior) - 2 * np.log(factor.diagonal()).sum()

    jumps = rng.multivariate_normal(np.zeros(5), 2.38**2 / 5 * covariance, steps)
    chain, here, height = np.empty((steps, 5)), start, log_density(start)
    for i, jump in enumerate(jumps):
        proposed = log_density(here + jump)
        if np.log(rng.random()) < proposed - height:
            here, height = here + jump, proposed
        chain[i] = here
    return chain
