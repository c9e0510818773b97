"""The repertoire model in PyMC. `following` holds its equations."""

from collections.abc import Sequence

import numpy as np
import pymc as pm

from pilotage.models import shapes
from pilotage.models.following import BROAD, DETAIL
from pilotage.models.following_kernel import FollowingLogp
from pilotage.models.repertoire import Options

DETAILED = 16
"""The flights that the detail is learnt from. Each has 93 numbers to give nine parameters."""


def following_data(
    lessons: Sequence[tuple[Options, np.ndarray]], prior: np.ndarray
) -> dict[str, np.ndarray]:
    """Everything in which one fit differs from another: `Repertoire.lessons`, `prior_moments`."""
    stacked = Options(*map(np.array, zip(*(options for options, _ in lessons), strict=True)))
    columns = [stacked.choice, stacked.open, stacked.habitual, shapes.broad(stacked.shapes)]
    residual = np.column_stack(
        [
            shapes.detail(shape) - options.expected_detail(shapes.broad(shape))
            for options, shape in lessons[:DETAILED]
        ]
    )
    return {
        "options": np.dstack(columns),
        "spread_features": stacked.spread,
        "texture": stacked.texture[:DETAILED],
        "amplitudes": np.array([shapes.broad(shape) for _, shape in lessons]),
        "residuals": np.array([residual.real, residual.imag]),
        "prior": prior,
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
            shapes.INDEX,
            given["texture"],
            logp=lambda value, p, _, *rest: FollowingLogp("detail")(p, value, *rest)[0],
            signature="(p),(t),(f,a)->(a,t,f)",
            observed=given["residuals"],
        )
    return model
