"""Elementary functions of a vector."""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from foveate.compute.jit import inlined
from foveate.compute.lanes import VECTOR, WIDTH, Lanes, fma, operation, relu, splat

_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_ROUNDER = 1.5 * 2**23  # adding this leaves the nearest whole number in the lowest bits
_LOG2_E, _LN_2 = 1 / math.log(2), math.log(2)


@operation
def quotient(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda c, builder, s, args: builder.fdiv(*args)


@operation
def larger(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda c, builder, s, args: builder.select(
        builder.fcmp_ordered(">", *args), *args
    )


@operation
def root(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(VECTOR, [VECTOR]), f"llvm.sqrt.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return value(value), emit


@operation
def _doubled(_: Any, value: Any, times: Any) -> Any:
    """value * 2^n, where n is in the lowest bits of `times`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits, count = (builder.bitcast(arg, _INTEGERS) for arg in args)
        return builder.bitcast(builder.add(bits, builder.shl(count, _INTEGERS(23))), VECTOR)

    return value(value, times), emit


@inlined
def exponential(x: Lanes) -> Lanes:
    """e^x for x <= 0, to 4 parts in a million. It stops at e^-40, since subnormals are slow."""
    x = larger(x, splat(-40))
    rounded = fma(_LOG2_E, x, splat(_ROUNDER))
    r = fma(-_LN_2, rounded - splat(_ROUNDER), x)
    series = fma(1 / 120, r, splat(1 / 24)) * r + splat(1 / 6)
    return _doubled(((series * r + splat(0.5)) * r + splat(1)) * r + splat(1), rounded)


@inlined
def gelu(x: Lanes) -> Lanes:
    """x * Phi(x), with the normal distribution's tail by Abramowitz and Stegun's 26.2.17."""
    size = fma(2, relu(x), splat(0) - x)
    t = quotient(splat(1), fma(0.2316419, size, splat(1)))
    series = fma(1.330274429, t, splat(-1.821255978)) * t + splat(1.781477937)
    series = ((series * t + splat(-0.356563782)) * t + splat(0.319381530)) * t
    return fma(-0.3989422804, size * series * exponential(splat(-0.5) * x * x), relu(x))
