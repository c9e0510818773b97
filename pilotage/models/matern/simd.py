"""Eight floats at a time, for Numba.

The filter's rows hold 4 to 50 numbers. Numba's own loop vectoriser spends longer setting up such
a loop than running it, so these few operations name LLVM's portable vector type directly.
Offsets count elements from the start of a C-contiguous float64 array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from pilotage.internals import array_data
from pilotage.jit import inlined, jit

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="pilotage_lanes")


LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = array_data(context, builder, signature.args[0], args[0])
    return builder.gep(data, [args[1]])


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer())


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The eight numbers from ``offset`` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=8)

    return LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Overwrite the eight numbers from ``offset`` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, signature, args), align=8)

    return types.none(array, types.intp, LANES), generate


@intrinsic
def peek(_: Any, array: Any, offset: Any) -> Any:
    """One number, without the test for a negative index that Numba makes at each subscript."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args))

    return array.dtype(array, types.intp), generate


@intrinsic
def poke(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Overwrite one number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args))

    return types.none(array, types.intp, array.dtype), generate


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(builder, args[0])

    return LANES(types.float64), generate


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f64"
        reduce = builder.module.declare_intrinsic(name, fnty=kind)
        return builder.call(reduce, [ir.DoubleType()(-0.0), args[0]], fastmath=("reassoc",))

    return types.float64(LANES), generate


@jit
def aligned(size: int) -> np.ndarray:
    """An empty array that starts on a cache line."""
    block = np.empty(size + WIDTH)
    skip = -(np.intp(block.ctypes.data) // 8) % WIDTH
    return block[skip : skip + size]


@inlined
def clear(array: np.ndarray) -> None:
    """Set a whole number of lanes to zero."""
    for at in range(0, len(array), WIDTH):
        store(array, at, splat(0.0))


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """Make ``symbol`` work on two sets of lanes, or on a number and a set of lanes."""

    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda left, right: LANES if right == LANES else None

    @lower_builtin(symbol, LANES, LANES)
    @lower_builtin(symbol, types.float64, LANES)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left = args[0] if signature.args[0] == LANES else _splat(builder, args[0])
        return getattr(builder, instruction)(left, args[1], flags=("contract",))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
