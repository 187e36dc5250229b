"""Products of 16-bit integers, which many x86 processors take twice as fast as those of floats.

A pair of them fills the place of one float, so memory is still addressed in floats.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config

from foveate.compute.lanes import FEATURES, LANES, VECTOR, WIDTH, emit_fma, emit_splat, operation

LARGEST = 32767
SUMS = ir.VectorType(ir.IntType(32), WIDTH)
_PAIRS, _HALVES = (ir.VectorType(ir.IntType(16), count) for count in (2 * WIDTH, WIDTH))
_ROUNDER = 1.5 * 2**23  # a float that this is added to has its nearest integer in its low bits

_VNNI = "+avx512vnni" in FEATURES or (WIDTH == 8 and "+avxvnni" in FEATURES)
_PMADDWD = {
    (16, "+avx512bw"): "llvm.x86.avx512.pmaddw.d.512",
    (8, "+avx2"): "llvm.x86.avx2.pmadd.wd",
}
_INTRINSIC = next(
    (name for (width, needs), name in _PMADDWD.items() if width == WIDTH and needs in FEATURES), ""
)
# Before Zen 3, AMD's processors have one integer multiplier and two for floats.
PAYS = bool(_INTRINSIC) and (config.CPU_NAME or binding.get_host_cpu_name()) not in (
    "znver1",
    "znver2",
)


def emit_dot(builder: Any, a: Any, b: Any, sums: Any) -> Any:
    """In each lane, add the products of a's pair and b's. Every way gives the same bits."""
    a, b = builder.bitcast(a, _PAIRS), builder.bitcast(b, _PAIRS)

    def call(name: str, *arguments: Any) -> Any:
        kind = ir.FunctionType(SUMS, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    if _INTRINSIC and _VNNI:
        return call(f"llvm.x86.avx512.vpdpwssd.{32 * WIDTH}", sums, a, b)
    if _INTRINSIC:
        return builder.add(sums, call(_INTRINSIC, a, b))
    for half in range(2):
        picks = SUMS(list(range(half, 2 * WIDTH, 2)))
        x, y = (builder.sext(builder.shuffle_vector(each, each, picks), SUMS) for each in (a, b))
        sums = builder.add(sums, builder.mul(x, y))
    return sums


@operation
def store_rounded(_: Any, pointer: Any, offset: Any, value: Any, scale: Any) -> Any:
    """The nearest 16-bit integers to scale * value, in the place of half as many floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        shifted = emit_fma(
            builder, emit_splat(builder, args[3]), args[2], VECTOR([_ROUNDER] * WIDTH)
        )
        target = builder.bitcast(builder.gep(args[0], [args[1]]), _HALVES.as_pointer())
        builder.store(builder.trunc(builder.bitcast(shifted, SUMS), _HALVES), target, align=2)

    return types.void(pointer, types.intp, LANES, types.float32), emit
