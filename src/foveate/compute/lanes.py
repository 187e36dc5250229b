"""A SIMD register as a numba value: LLVM's auto-vectoriser does not reach these loops' speed.

Memory is addressed by a raw pointer and an offset in elements; nothing is bounds-checked. No
operation has fast-math flags, so a value depends on its operands alone, never on its position.
"""

import operator
import os
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
Pointer = Any

_LISTED = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
FEATURES = _LISTED.split(",")
_NATIVE = 16 if "+avx512f" in FEATURES else 8 if "+avx" in FEATURES else 4

# LLVM splits vectors that are too wide, so the tests can run any width on any processor.
WIDTH = {"4": 4, "8": 8, "16": 16}.get(os.environ.get("FOVEATE_LANES", ""), _NATIVE)
REGISTERS = (
    32 if WIDTH == 16 or binding.get_process_triple().startswith(("aarch64", "arm64")) else 16
)
VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    pass


LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


def emit_load(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.load(
        builder.bitcast(builder.gep(pointer, [offset]), VECTOR.as_pointer()), align=4
    )


def emit_store(builder: Any, pointer: Any, offset: Any, value: Any) -> None:
    builder.store(
        value, builder.bitcast(builder.gep(pointer, [offset]), VECTOR.as_pointer()), align=4
    )


def emit_splat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def emit_fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
    return builder.call(function, [a, b, c])


def operation(function: Any) -> Any:
    """numba's `intrinsic`, whose typing context is no argument to its callers."""
    return intrinsic(function)


@operation
def address(_: Any, array: Any) -> Any:
    """A pointer to the first element. The caller keeps the array alive."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@operation
def shifted(_: Any, pointer: Any, offset: Any) -> Any:
    return pointer(pointer, types.intp), lambda c, builder, s, args: builder.gep(args[0], args[1:])


@operation
def recast(_: Any, pointer: Any, kind: Any) -> Any:
    """The same address, as a pointer to a NumPy scalar type."""
    result = types.CPointer(kind.instance_type)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(pointer, kind), emit


@operation
def load(_: Any, pointer: Any, offset: Any) -> Any:
    return LANES(pointer, types.intp), lambda c, builder, s, args: emit_load(builder, *args)


@operation
def store(_: Any, pointer: Any, offset: Any, value: Any) -> Any:
    signature = types.void(pointer, types.intp, LANES)
    return signature, lambda c, builder, s, args: emit_store(builder, *args)


@operation
def store_each(_: Any, pointer: Any, step: Any, values: Any) -> Any:
    """Store a tuple of vectors `step` apart. A loop over a tuple would keep it out of registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for i, value in enumerate(cgutils.unpack_tuple(builder, args[2])):
            emit_store(builder, args[0], builder.mul(args[1], args[1].type(i)), value)

    return types.void(pointer, types.intp, values), emit


@operation
def prefetch(_: Any, pointer: Any, offset: Any) -> Any:
    """Ask for a cache line that will soon be read. Any address is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        line = builder.bitcast(builder.gep(args[0], args[1:]), byte)
        builder.call(function, [line, word(0), word(3), word(1)])

    return types.void(pointer, types.intp), emit


@operation
def splat(_: Any, scalar: Any) -> Any:
    return LANES(types.float32), lambda c, builder, s, args: emit_splat(builder, *args)


@operation
def fma(_: Any, scalar: Any, vector: Any, addend: Any) -> Any:
    """scalar * vector + addend, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_fma(builder, emit_splat(builder, args[0]), args[1], args[2])

    return LANES(types.float32, LANES, LANES), emit


@operation
def multiply_add(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """As `fma`, with a vector for the scalar."""
    return LANES(LANES, LANES, LANES), lambda c, builder, s, args: emit_fma(builder, *args)


def _emit_gate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    zero = VECTOR(None)
    return builder.select(builder.fcmp_ordered(">", args[0], zero), args[-1], zero)


@operation
def relu(_: Any, value: Any) -> Any:
    return LANES(LANES), _emit_gate


@operation
def where_positive(_: Any, gate: Any, value: Any) -> Any:
    """`value` in the lanes where `gate` is positive, and zero in the others."""
    return LANES(LANES, LANES), _emit_gate


@operation
def largest_lane(_: Any, value: Any) -> Any:
    """Of floats that are not negative, whose bits are in the order of their values."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(32), WIDTH)
        kind, name = ir.FunctionType(words.element, [words]), f"llvm.vector.reduce.smax.v{WIDTH}i32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        bits = builder.call(function, [builder.bitcast(args[0], words)])
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(LANES), emit


def _define(python_operator: Any, instruction: str) -> None:
    type_callable(python_operator)(lambda _: lambda a, b: LANES if a == b == LANES else None)
    lower_builtin(python_operator, _LanesType, _LanesType)(
        lambda c, builder, s, args: getattr(builder, instruction)(*args)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
