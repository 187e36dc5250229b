"""Atomic access to int64 arrays, through which threads inside a kernel share out work."""

from typing import Any

from numba import types

from foveate.compute.lanes import operation


@operation
def observe(_: Any, pointer: Any, index: Any) -> Any:
    """The value, and with it everything written before the value was published."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cell = builder.gep(args[0], [args[1]])
        return builder.load_atomic(cell, "acquire", 8, typ=context.get_value_type(types.int64))

    return types.int64(pointer, types.intp), emit


@operation
def exchange(_: Any, pointer: Any, index: Any, expected: Any, value: Any) -> Any:
    """Publish `value` if the cell holds `expected`, and return whether it did."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        outcome = builder.cmpxchg(builder.gep(args[0], [args[1]]), *args[2:], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(pointer, types.intp, types.int64, types.int64), emit
