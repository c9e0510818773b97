"""The likelihood of flights about a habitual route, as a PyMC distribution."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pytensor.tensor.random.op import RandomVariable

from pilotage.internals import register_draw
from pilotage.jit import DIGEST, callee
from pilotage.models.matern.likelihood import check_shapes
from pilotage.models.matern.op import FlightsLogp
from pilotage.models.matern.process import draw_flights


class _HabitualRouteRV(RandomVariable):
    name = "habitual_route"
    signature = "(n),(n),(n,c),(h),(f),(f)->(n,c)"
    dtype = "floatX"
    _print_name = ("HabitualRoute", "\\operatorname{HabitualRoute}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, *args: Any) -> np.ndarray:
        *params, size = args
        cores = (1, 1, 2, 1, 1, 1)
        shapes = [
            (p.shape[: p.ndim - n], p.shape[p.ndim - n :])
            for p, n in zip(params, cores, strict=True)
        ]
        batch = np.broadcast_shapes(*(b for b, _ in shapes)) if size is None else tuple(size)
        params = [
            np.broadcast_to(p, batch + core) for p, (_, core) in zip(params, shapes, strict=True)
        ]
        draws = np.empty(params[2].shape)
        for i in np.ndindex(batch):
            t, flight, mean, hyper, spread, route = (p[i] for p in params)
            draws[i] = mean + draw_flights(rng, t, flight, hyper, spread, route, mean.shape[1])
        return draws


@callee
def _draw(rng: Any, t: Any, flight: Any, mean: Any, hyper: Any, spread: Any, route: Any) -> Any:
    check_shapes(t, flight, mean, hyper, spread, route)
    return mean + draw_flights(rng, t, flight, hyper, spread, route, mean.shape[1])


register_draw(_HabitualRouteRV, _draw, DIGEST)


class HabitualRoute(pm.distributions.Continuous):
    """Flights scattered about a habitual route that is integrated out (equations 2.3-2.4).

    The value has a row for each fix of every flight, and a column for each coordinate. The
    density is exact and costs time linear in the fixes. Flights may have different grids, with
    ties and gaps, in any order; `Flights.stacked` gives them in the quickest one. Like the
    density, predictive draws integrate the route out, so each draw follows a new route.

    Parameters
    ----------
    t : (fix,)
        Each fix's index; in the paper, the share of its flight's duration.
    flight : (fix,) of int
        Each fix's flight, numbered from 0.
    mean : (fix, coordinate)
        The route's prior mean at each fix, such as the beeline s(t), in metres.
    route_scale, route_length
        The output scale (metres) and input scale (units of t) of the route: theta in the paper.
    flight_scale, flight_length
        The same for each flight's deviation from the route: phi in the paper.
    noise
        The standard deviation of a fix's error in metres: eta in the paper.
    spread : (flight,), optional
        A factor on each flight's deviation and noise. Default: 1, as in the paper.
    route : (flight,) of int, optional
        Flights with the same number share a route. Default: all do, as in the paper.

    Examples
    --------
    >>> t, flight, xy = flights.stacked()  # doctest: +SKIP
    >>> with pm.Model():  # doctest: +SKIP
    ...     scale = pm.HalfNormal("scale", 500)
    ...     HabitualRoute(
    ...         "xy", t=t, flight=flight, mean=flights.beeline(t), route_scale=scale,
    ...         route_length=0.3, flight_scale=100, flight_length=0.1, noise=5, observed=xy,
    ...     )
    """

    rv_op = _HabitualRouteRV()

    @classmethod
    def dist(
        cls,
        t: Any,
        flight: Any,
        mean: Any,
        route_scale: Any,
        route_length: Any,
        flight_scale: Any,
        flight_length: Any,
        noise: Any,
        spread: Any = None,
        route: Any = None,
        **kwargs: Any,
    ) -> Any:
        t, flight, mean = map(pt.as_tensor, (t, flight, mean))
        hyper = (route_scale, route_length, flight_scale, flight_length, noise)
        if (t.ndim, flight.ndim, mean.ndim) != (1, 1, 2) or any(
            pt.as_tensor(h).ndim for h in hyper
        ):
            raise ValueError(
                "t and flight need the shape (fix,) and mean (fix, coordinate); scales, lengths "
                "and noise are single numbers (for a value a flight, use spread)"
            )
        if not flight.dtype.startswith(("int", "uint")):
            raise ValueError("flight must hold whole numbers from 0")
        given = [pt.as_tensor(x) for x in (route, spread) if x is not None]
        flights = given[0].shape[0] if given else flight.max() + 1
        spread = pt.ones(flights) if spread is None else spread
        route = pt.zeros(flights, "int32") if route is None else route
        stacked = pt.stack([pt.as_tensor(h).astype("float64") for h in hyper])
        return super().dist([t, flight, mean, stacked, spread, route], **kwargs)

    def support_point(rv: Any, size: Any, t: Any, flight: Any, mean: Any, *_: Any) -> Any:
        return pt.broadcast_to(mean, rv.shape)

    def logp(
        value: Any, t: Any, flight: Any, mean: Any, hyper: Any, spread: Any, route: Any
    ) -> Any:
        residual = value - mean
        if residual.ndim > 2:
            batched = pt.vectorize(_logp, "(n),(n),(n,c),(h),(f),(f)->()")
            result = batched(t, flight, residual, hyper, spread, route)
        else:
            result = _logp(t, flight, residual, hyper, spread, route)
        return check_parameters(result, hyper > 0, spread > 0, msg="scales, lengths and noise > 0")


def _logp(t: Any, flight: Any, residual: Any, *parameters: Any) -> Any:
    if isinstance(t, pt.TensorConstant) and isinstance(flight, pt.TensorConstant):
        order = np.lexsort((flight.data, t.data))  # once here, rather than at every call
        if (np.diff(order) < 0).any():
            t, flight, residual = t.data[order], flight.data[order], residual[order]
    return FlightsLogp()(t, flight, residual, *parameters)[0]
