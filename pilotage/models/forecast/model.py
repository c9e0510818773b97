"""The repertoire model in PyMC, and the density of a held-out flight under the same likelihood."""

import numpy as np
import pymc as pm

from pilotage.models.forecast.equations import BROAD, DETAIL
from pilotage.models.forecast.history import Lessons, Options
from pilotage.models.forecast.likelihood import FollowingLogp, compiled
from pilotage.paths import shapes

DETAILED = 16
"""The flights that the detail is learnt from. Each has 93 numbers to give nine parameters."""


def following_data(lessons: Lessons, prior: np.ndarray) -> dict[str, np.ndarray]:
    """Everything in which one fit differs from another; ``prior`` is from `prior_moments`."""
    return _arrays(lessons, lessons.envelope()) | {"prior": prior}


def _arrays(lessons: Lessons, envelope: np.ndarray) -> dict[str, np.ndarray]:
    stacked = Options(*map(np.array, zip(*lessons.options, strict=True)))
    columns = [stacked.choice, stacked.open, stacked.habitual, shapes.broad(stacked.shapes)]
    residual = lessons.residuals()[:DETAILED].T
    pinned, points = shapes.PINNED[1] * envelope, np.arange(shapes.POINTS)
    lags = np.abs(np.subtract.outer(points, points))
    return {
        "options": np.dstack(columns),
        "spread_features": stacked.spread,
        "texture": stacked.texture[:DETAILED],
        "amplitudes": shapes.broad(lessons.shapes),
        "residuals": np.ascontiguousarray(residual),
        "envelope": envelope,
        "pins": np.array([pinned @ (lags == lag) @ pinned.T for lag in points]),
    }


def build_following_model(data: dict[str, np.ndarray]) -> pm.Model:
    """Equations F.1-F.4 over the arrays of `following_data`."""
    coords, n = {"broad_term": BROAD, "detail_term": DETAIL}, len(BROAD)
    with pm.Model(coords=coords, check_bounds=False) as model:
        given = {name: pm.Data(name, values) for name, values in data.items()}
        mean, sd = given["prior"][0], given["prior"][1]
        broad = pm.Normal("broad", mean[:n], sd[:n], dims="broad_term", shape=n)
        detail = pm.Normal("detail", mean[n:], sd[n:], dims="detail_term", shape=len(DETAIL))
        pm.CustomDist(
            "broad_shapes",
            broad,
            shapes.ORDERS,
            given["options"],
            given["spread_features"],
            logp=lambda value, p, _, *rest: FollowingLogp("broad")(p, value, *rest)[0],
            signature="(p),(w),(f,o,c),(f,s)->(f,w)",
            observed=given["amplitudes"],
        )
        pm.CustomDist(
            "details",
            detail,
            given["envelope"],
            given["pins"],
            given["texture"],
            logp=lambda value, p, *rest: FollowingLogp("detail")(p, value, *rest)[0],
            signature="(p),(t),(t,k,k),(f,a)->(a,t,f)",
            observed=given["residuals"],
        )
    return model


def held_out_log_density(
    draws: np.ndarray, envelope: np.ndarray, options: Options, shape: np.ndarray
) -> np.ndarray:
    """The log density (draw,) of one shape's broad amplitudes and free detail.

    Parameters
    ----------
    draws : (draw, parameter) values of `PARAMETERS`.
    envelope : (point,) the factor on the detail, from the flights that the draws were fitted to.
    """
    data = _arrays(Lessons([options], shape[None]), envelope)
    draws = np.ascontiguousarray(draws)
    data = {name: np.ascontiguousarray(values) for name, values in data.items()}
    of_broad = [data[name] for name in ("amplitudes", "options", "spread_features")]
    of_detail = [data[name] for name in ("residuals", "envelope", "pins", "texture")]
    broad = [compiled("broad")(p[: len(BROAD)], *of_broad)[0] for p in draws]
    detail = [compiled("detail")(p[len(BROAD) :], *of_detail)[0] for p in draws]
    return np.add(broad, detail)
