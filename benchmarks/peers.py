"""The route likelihood and its gradient in other libraries, each in the best form that we found.

Each ``*_likelihood(t, flight, residual)`` returns a function from the logarithms of the five
hyperparameters to the log-likelihood and its gradient.
"""

import numpy as np

ROOT3 = np.sqrt(3)


def celerite2_likelihood(t, flight, residual):
    """The low-level routines with preallocated work arrays, and one factorisation for x and y."""
    from celerite2 import backprop

    size, columns = residual.shape
    rows, own = np.arange(size), 2 * flight + 2
    width = own.max() + 2
    u, v, w, d_u, d_v, d_w, e_u = (np.zeros((size, width)) for _ in range(7))
    u[:, 0], u[:, 1], u[rows, own], u[rows, own + 1] = 1, t, 1, t
    s, f = np.empty((size, width, width)), np.empty((size, width, columns))
    d, d_t, d_a = (np.empty(size) for _ in range(3))
    z, d_y, d_c, e_c = np.empty_like(residual), np.empty_like(residual), *np.empty((2, width))
    at = rows * width + own
    flat_v, pair = v.reshape(-1), np.column_stack([at, at + 1])

    def evaluate(x):
        route, flown, noise = np.exp(2 * x[[0, 2, 4]])
        a, b = ROOT3 / np.exp(x[[1, 3]])
        c = np.r_[a, a, np.full(width - 2, b)]
        v[:, 0], v[:, 1] = route * (1 - a * t), route * a
        flat_v[at], flat_v[at + 1] = flown * (1 - b * t), flown * b
        diagonal = np.full(size, route + flown + noise)
        backprop.factor_fwd(t, c, diagonal, u, v, d, w, s)
        backprop.solve_lower_fwd(t, c, u, w, residual, z, f)
        alpha = z / d[:, None]
        value = -0.5 * (np.vdot(alpha, z) + columns * np.log(2 * np.pi * d).sum())
        d_d = 0.5 * (np.einsum("ij,ij->i", alpha, alpha) - columns / d)
        backprop.solve_lower_rev(t, c, u, w, residual, z, f, -alpha, d_t, e_c, e_u, d_w, d_y)
        backprop.factor_rev(t, c, diagonal, u, v, d, w, s, d_d, d_w, d_t, d_c, d_a, d_u, d_v)
        # factor_rev's gradient for c is wrong from eight columns on (0.3.3), so take it from
        # dU/dc = -t U and dV/dc = t V, which costs next to nothing.
        trace, gradient = d_a.sum(), []
        for variance, rate, first, second, via_u in (
            (route, a, d_v[:, 0], d_v[:, 1], d_u[:, :2] + e_u[:, :2]),
            (flown, b, d_v.take(at), d_v.take(at + 1), d_u.take(pair) + e_u.take(pair)),
        ):
            slope = variance * (second - first * t)
            via_v = variance * first + rate * slope
            gradient += [2 * (variance * trace + via_v.sum())]
            gradient += [-rate * (t @ (via_v - via_u[:, 0] - t * via_u[:, 1]) + slope.sum())]
        return value, np.array([*gradient, 2 * noise * trace])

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

    from pilotage.models.routes import hyperpriors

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
