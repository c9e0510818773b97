"""The kernel as a PyTensor operation with a gradient."""

from functools import cache
from typing import Any

import llvmlite.binding
import numba
import numpy as np
import pytensor.tensor as pt
from numba import carray, types
from pytensor.gradient import DisconnectedType, grad_not_implemented, grad_undefined
from pytensor.graph import Apply, Op, node_rewriter
from pytensor.tensor.rewriting.basic import register_specialize

from pilotage.internals import register_op
from pilotage.jit import DIGEST, callee, versioned
from pilotage.models.matern.likelihood import accumulate_logp, check_shapes, flights_logp

_FLOATS, _INTS = types.CPointer(types.float64), types.CPointer(types.int32)
_SIGNATURE = types.float64(*[types.intp] * 4, _FLOATS, _INTS, *[_FLOATS] * 3, _INTS, *[_FLOATS] * 3)
_SYMBOL = f"pilotage_flights_logp_{DIGEST}"
_KERNEL = types.ExternalFunction(_SYMBOL, _SIGNATURE)


class FlightsLogp(Op):
    """`flights_logp` in a PyTensor graph: the value, then its three gradients.

    Unless ``full``, those for the residuals and the spreads are not to be used.
    """

    __props__ = ("full",)

    def __init__(self, full: bool = True) -> None:
        self.full = full

    def make_node(self, *inputs: Any) -> Apply:
        kinds = ("float64", "int32", "float64", "float64", "float64", "int32")
        tensors = [pt.as_tensor(x).astype(kind) for x, kind in zip(inputs, kinds, strict=True)]
        return Apply(self, tensors, [pt.dscalar(), *(x.type() for x in tensors[2:5])])

    def perform(self, node: Apply, inputs: list[np.ndarray], outputs: list[list[Any]]) -> None:
        for output, result in zip(outputs, flights_logp(*inputs), strict=True):
            output[0] = np.asarray(result)

    def infer_shape(self, *args: Any) -> list[Any]:
        return [(), *args[-1][2:5]]

    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            return [grad_not_implemented(self, i, x) for i, x in enumerate(inputs)]
        return [
            grad_not_implemented(self, 0, inputs[0]),
            grad_undefined(self, 1, inputs[1]),
            *(cotangents[0] * gradient for gradient in FlightsLogp()(*inputs)[1:]),
            grad_undefined(self, 5, inputs[5]),
        ]


@register_specialize
@node_rewriter([FlightsLogp])
def _drop_unused_gradients(graph: Any, node: Apply) -> Any:
    """The paper's model needs only the hyperparameters' gradient, which saves a fifth."""
    used = graph.clients[node.outputs[1]] or graph.clients[node.outputs[3]]
    return FlightsLogp(full=False)(*node.inputs) if node.op.full and not used else None


@versioned
def _entry(
    fixes: int, wanted: int, columns: int, flights: int, t: Any, flight: Any, residual: Any,
    hyper: Any, spread: Any, route: Any, d_residual: Any, d_hyper: Any, d_spread: Any,
) -> float:  # fmt: skip
    return accumulate_logp(
        carray(t, fixes),
        carray(flight, fixes),
        carray(residual, (fixes, columns)),
        carray(hyper, 5),
        carray(spread, flights),
        carray(route, flights),
        carray(d_residual, (wanted, columns)),
        carray(d_hyper, 5),
        carray(d_spread, flights),
    )


@cache
def export_kernel() -> Any:
    """The kernel under a C name. A model that calls it so need not optimise its code anew."""
    compiled = numba.cfunc(_SIGNATURE, cache=True)(_entry)
    llvmlite.binding.add_symbol(_SYMBOL, compiled.address)
    return compiled


@callee
def linked_logp(
    t: Any, flight: Any, residual: Any, hyper: Any, spread: Any, route: Any, full: bool
) -> Any:
    """`FlightsLogp` for other compiled code, which may be loaded only after `export_kernel`."""
    owner = np.ascontiguousarray(flight)
    check_shapes(t, owner, residual, hyper, spread, route)
    d_residual = np.zeros((len(t) * full, residual.shape[1]))
    d_hyper, d_spread = np.zeros(5), np.zeros(len(route))
    value = _KERNEL(
        len(t),
        len(d_residual),
        residual.shape[1],
        len(route),
        np.ascontiguousarray(t).ctypes,
        owner.ctypes,
        np.ascontiguousarray(residual).ctypes,
        np.ascontiguousarray(hyper).ctypes,
        np.ascontiguousarray(spread).ctypes,
        np.ascontiguousarray(route).ctypes,
        d_residual.ctypes,
        d_hyper.ctypes,
        d_spread.ctypes,
    )
    return np.asarray(value), d_residual, d_hyper, d_spread


def _compile(op: FlightsLogp) -> Any:
    export_kernel()
    full = op.full

    @callee
    def logp(t: Any, flight: Any, residual: Any, hyper: Any, spread: Any, route: Any) -> Any:
        return linked_logp(t, flight, residual, hyper, spread, route, full)

    return logp


register_op(FlightsLogp, _compile, DIGEST)
