"""The search for the atom that is most correlated with a signal's residual."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from foveate.compute.jit import inlined
from foveate.compute.lanes import (
    VECTOR,
    WIDTH,
    Pointer,
    fma,
    load,
    operation,
    shifted,
    splat,
    store,
)

BLOCK = 64  # atoms are padded to a multiple of this, which is four of the widest vectors


def _magnitude(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR])
    name = f"llvm.fabs.v{WIDTH}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])


@operation
def _larger(_: Any, a: Any, b: Any) -> Any:
    """max(|a|, |b|) in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, y = (_magnitude(builder, value) for value in args)
        return builder.select(builder.fcmp_ordered(">", x, y), x, y)

    return a(a, b), emit


@operation
def _where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if a > b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        greater = builder.fcmp_ordered(">", args[0], args[1])
        return builder.select(greater, args[2], args[3])

    return a(a, b, then, otherwise), emit


@inlined
def scan(
    correlations: Pointer,
    gram: Pointer,
    pitch: int,
    columns: int,
    atoms: np.ndarray,
    weights: np.ndarray,
    count: int,
    scratch: Pointer,
) -> int:
    """argmax |correlations - sum of weights[i] * gram[atoms[i]]|, in float32."""
    residual, negated = shifted(scratch, 2 * WIDTH), shifted(scratch, 2 * WIDTH + columns)
    for i in range(count):
        negated[i] = -weights[i]
    best = place = splat(np.float32(0))
    for first in range(0, columns, 4 * WIDTH):
        a, b = load(correlations, first), load(correlations, first + WIDTH)
        c, d = load(correlations, first + 2 * WIDTH), load(correlations, first + 3 * WIDTH)
        for i in range(count):
            row, weight = shifted(gram, atoms[i] * pitch + first), negated[i]
            a, b = fma(weight, load(row, 0), a), fma(weight, load(row, WIDTH), b)
            c, d = fma(weight, load(row, 2 * WIDTH), c), fma(weight, load(row, 3 * WIDTH), d)
        store(residual, first, a)
        store(residual, first + WIDTH, b)
        store(residual, first + 2 * WIDTH, c)
        store(residual, first + 3 * WIDTH, d)
        largest = _larger(_larger(a, b), _larger(c, d))
        place = _where_greater(largest, best, splat(np.float32(first)), place)
        best = _where_greater(largest, best, largest, best)
    store(scratch, 0, best)
    store(scratch, WIDTH, place)
    lane = 0
    for other in range(1, WIDTH):
        lane = other if scratch[other] > scratch[lane] else lane
    start = atom = int(scratch[WIDTH + lane]) + lane
    for other in range(start + WIDTH, start + 4 * WIDTH, WIDTH):
        atom = other if abs(residual[other]) > abs(residual[atom]) else atom
    return atom
