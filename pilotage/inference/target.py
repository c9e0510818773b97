"""A PyMC model compiled once, and pointed at one data set after another."""

import ctypes
import dataclasses
import threading
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from pilotage.jit import jit

type Data = Mapping[str, np.ndarray]

_COMPILED: dict[Hashable, tuple[pm.Model, Any]] = {}
_LOCK = threading.Lock()  # PyTensor is not thread-safe, and Dask workers may have threads
_POINTER = ctypes.c_void_p
_LOGP = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[_POINTER] * 4)


@dataclasses.dataclass(frozen=True)
class Target:
    """A posterior density. Points are rows on the sampler's unconstrained scale."""

    model: pm.Model
    compiled: Any
    data: Data

    @property
    def size(self) -> int:
        """The number of free parameters."""
        return self.compiled.n_dim

    def log_density(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log prior plus log likelihood (point,), and its gradient (point, size).

        This runs the machine code that the sampler runs, so the model is written only once.
        """
        function = _LOGP(self.compiled.compiled_logp_func.address)
        points = np.array(points, float, order="C", ndmin=2)
        if points.shape[1] != self.size:
            raise ValueError(f"points need {self.size} columns, not {points.shape[1]}")
        return _evaluate(function, self.compiled.user_data.ctypes.data, points)

    def constrain(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """The model's variables at each point, with the point as their first axis."""
        expand = self.compiled.expand_func
        with _LOCK:
            self._load()
            rows = np.array([expand(point)[0] for point in np.array(points, float, ndmin=2)])
        return {
            name: rows[:, where].reshape(len(rows), *shape)
            for name, where, shape in zip(*self.compiled.shape_info, strict=True)
            if name not in self.compiled.reparameterized_names
        }

    def starts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """PyMC's initial point for this data, jittered as PyMC would: shape (count, size)."""
        return self._initial + rng.uniform(-1, 1, (count, self.size))

    @cached_property
    def _initial(self) -> np.ndarray:
        with _LOCK:
            self._load()
            return self.compiled.initial_point_func(0)

    def _load(self) -> None:
        for name, values in self.data.items():
            self.model[name].set_value(values)


def target(build: Callable[..., pm.Model], data: Data, *structure: Hashable) -> Target:
    """The posterior of ``build(data, *structure)``, compiled at the first call in a process.

    ``build`` registers each entry of ``data`` under its name with `pymc.Data`. Whatever else
    shapes the model, such as the size of a free variable or its labels, belongs in ``structure``.
    """
    from pilotage.inference.compiler import compile_model  # and with it, nutpie

    with _LOCK:
        if (build, structure) not in _COMPILED:
            model = build(data, *structure)
            _COMPILED[build, structure] = model, compile_model(model)
    model, compiled = _COMPILED[build, structure]
    data = {name: np.asarray(values, model[name].dtype) for name, values in data.items()}
    used = {variable.name for variable in compiled.shared_var_keys}
    return Target(model, compiled.with_data(**{k: data[k] for k in data.keys() & used}), data)


@jit
def _evaluate(function: Any, data: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, gradients = np.empty(len(points)), np.empty(points.shape)
    for i in range(len(points)):
        point, gradient, value = points[i].ctypes, gradients[i].ctypes, values[i:].ctypes
        if function(points.shape[1], point.data, gradient.data, value.data, data):
            values[i], gradients[i] = -np.inf, 0.0
    return values, gradients
