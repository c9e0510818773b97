"""A PyMC model compiled once, and pointed at one data set after another."""

import ctypes
import dataclasses
import threading
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from pilotage.internals import Compiled, compile_model
from pilotage.jit import jit

type Data = Mapping[str, np.ndarray]

_COMPILED: dict[Hashable, tuple[pm.Model, Compiled]] = {}
_LOCK = threading.Lock()  # PyTensor is not thread-safe, and Dask workers may have threads
_POINTER = ctypes.c_void_p
_LOGP = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[_POINTER] * 4)


@dataclasses.dataclass(frozen=True)
class Target:
    """A posterior density. Points are rows on the sampler's unconstrained scale."""

    model: pm.Model
    compiled: Compiled
    data: Data

    @property
    def size(self) -> int:
        """The number of free parameters."""
        return self.compiled.model.n_dim

    @property
    def transformed(self) -> set[str]:
        """The names of the sampler's stand-ins for variables with bounds."""
        return {v.name for v in self.model.value_vars} - {v.name for v in self.model.free_RVs}

    def log_density(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log prior plus log likelihood (point,), and its gradient (point, size).

        This runs the machine code that the sampler runs, so the model is written only once.
        """
        function, data = self.compiled.addresses()
        points = np.array(points, float, order="C", ndmin=2)
        if points.shape[1] != self.size:
            raise ValueError(f"points need {self.size} columns, not {points.shape[1]}")
        return _evaluate(_LOGP(function), data, points)

    def constrain(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """The model's variables at each point, with the point as their first axis."""
        with _LOCK:
            self._load()
            variables = self.compiled.variables(np.array(points, float, ndmin=2))
        return {name: values for name, values in variables.items() if name not in self.transformed}

    def starts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """PyMC's initial point for this data, jittered as PyMC would: shape (count, size)."""
        return self._initial + rng.uniform(-1, 1, (count, self.size))

    @cached_property
    def _initial(self) -> np.ndarray:
        with _LOCK:
            self._load()
            return self.compiled.initial_point()

    def _load(self) -> None:
        for name, values in self.data.items():
            self.model[name].set_value(values)


def target(build: Callable[..., pm.Model], data: Data, *structure: Hashable) -> Target:
    """The posterior of ``build(data, *structure)``, compiled at the first call in a process.

    ``build`` registers each entry of ``data`` under its name with `pymc.Data`. Whatever else
    shapes the model, such as the size of a free variable or its labels, belongs in ``structure``.
    """
    with _LOCK:
        if (build, structure) not in _COMPILED:
            model = build(data, *structure)
            _COMPILED[build, structure] = model, compile_model(model)
    model, compiled = _COMPILED[build, structure]
    data = {name: np.asarray(values, model[name].dtype) for name, values in data.items()}
    return Target(model, compiled.with_data(data), data)


@jit
def _evaluate(function: Any, data: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, gradients = np.empty(len(points)), np.empty(points.shape)
    for i in range(len(points)):
        point, gradient, value = points[i].ctypes, gradients[i].ctypes, values[i:].ctypes
        if function(points.shape[1], point.data, gradient.data, value.data, data):
            values[i], gradients[i] = -np.inf, 0.0
    return values, gradients
