"""The 36 matrix products of a Winograd convolution. `_winograd` has their layout."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from foveate.compute import integers, lanes
from foveate.compute.jit import inlined, routine
from foveate.compute.lanes import WIDTH, Pointer, prefetch, shifted
from foveate.upscalers.lista._winograd import CHUNK, INTEGERS, PLANE, SPECTRA_CHUNK

# Three chunks at once keep 512-bit multipliers fed, and waste less on a part-filled group.
_SPAN = 3 if WIDTH > 4 else 1
_LINES_AHEAD = 8  # of filters that are fetched for each block that is multiplied


def _product(span: int, integer: bool) -> tuple[int, Any]:
    """Code that multiplies some blocks into `span` output chunks, and how many blocks that is.

    All the sums stay in registers, beside one line of the filter.
    """
    columns = [(chunk, lane) for chunk in range(span) for lane in range(0, CHUNK, WIDTH)]
    rows = min(lanes.REGISTERS * 3 // 4 // len(columns), 12)
    index, pitch = ir.IntType(64), CHUNK // 2 if integer else CHUNK
    zero, add = (integers.SUMS, integers.emit_dot) if integer else (lanes.VECTOR, lanes.emit_fma)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        spectra, filters, products, chunks, per_chunk = args
        depth = builder.mul(chunks, per_chunk)
        chunk_filters = builder.mul(builder.add(depth, index(int(integer))), index(CHUNK))
        sums = [
            [cgutils.alloca_once_value(builder, zero(None)) for _ in columns] for _ in range(rows)
        ]

        @cache
        def weight(line: Any, column: int) -> Any:
            chunk, lane = columns[column]
            start = builder.gep(filters, [builder.mul(line, index(CHUNK))])
            start = builder.gep(start, [builder.mul(chunk_filters, index(chunk))])
            return lanes.emit_load(builder, start, index(lane))

        with (
            cgutils.for_range(builder, chunks) as outer,
            cgutils.for_range(builder, per_chunk) as inner,
        ):
            value = builder.add(builder.mul(outer.index, index(SPECTRA_CHUNK)), inner.index)
            line = builder.add(builder.mul(outer.index, per_chunk), inner.index)
            values = builder.gep(spectra, [value])

            @cache
            def factor(row: int) -> Any:
                return lanes.emit_splat(
                    builder, builder.load(builder.gep(values, [index(row * pitch)]))
                )

            cells = [(row, column) for row in range(rows) for column in range(len(columns))]
            for row, column in (
                cells if rows > len(columns) else sorted(cells, key=lambda cell: cell[1])
            ):
                total = sums[row][column]
                builder.store(
                    add(builder, factor(row), weight(line, column), builder.load(total)), total
                )
        for column, (chunk, lane) in enumerate(columns):
            for row in range(rows):
                total = builder.load(sums[row][column])
                if integer:
                    total = builder.fmul(builder.sitofp(total, lanes.VECTOR), weight(depth, column))
                at = index(chunk * SPECTRA_CHUNK + row * CHUNK + lane)
                lanes.emit_store(builder, products, at, total)

    @lanes.operation
    def product(
        _: Any, spectra: Any, filters: Any, products: Any, chunks: Any, per_chunk: Any
    ) -> Any:
        return types.void(spectra, filters, products, types.intp, types.intp), emit

    return rows, product


def _multiplier(integer: bool) -> Any:
    (wide_rows, wide), (narrow_rows, narrow) = _product(_SPAN, integer), _product(1, integer)
    first, packing = (INTEGERS, 2) if integer else (PLANE, 1)

    @inlined
    def multiply(
        spectra: Pointer,
        count: int,
        filters: Pointer,
        chunks: int,
        per_chunk: int,
        output_chunks: int,
    ) -> None:
        wide_chunks = output_chunks // _SPAN * _SPAN if _SPAN > 1 else 0
        size = (chunks * per_chunk + packing - 1) * CHUNK
        for plane in range(36):
            source = shifted(spectra, first + plane * (PLANE // packing))
            for chunk in range(0, wide_chunks, _SPAN):
                weights = shifted(filters, (plane * output_chunks + chunk) * size)
                target = shifted(spectra, chunk * SPECTRA_CHUNK + plane * PLANE)
                for at in range(0, count * CHUNK, wide_rows * CHUNK):
                    # The next filters follow these, and arrive while these are in use.
                    ahead = at * (_LINES_AHEAD // packing)
                    if ahead < _SPAN * size:
                        for line in range(wide_rows * _LINES_AHEAD // packing):
                            prefetch(weights, _SPAN * size + ahead + line * CHUNK)
                    wide(
                        shifted(source, at // packing),
                        weights,
                        shifted(target, at),
                        chunks,
                        per_chunk,
                    )
            for chunk in range(wide_chunks, output_chunks):
                weights = shifted(filters, (plane * output_chunks + chunk) * size)
                target = shifted(spectra, chunk * SPECTRA_CHUNK + plane * PLANE)
                for at in range(0, count * CHUNK, narrow_rows * CHUNK):
                    narrow(
                        shifted(source, at // packing),
                        weights,
                        shifted(target, at),
                        chunks,
                        per_chunk,
                    )

    return multiply


_in_floats, _in_integers = _multiplier(integer=False), _multiplier(integer=True)


@routine
def multiply_spectra(
    spectra: Pointer, count: int, filters: Pointer, inputs: int, output_chunks: int
) -> None:
    """Replace the spectra of `count` blocks by their products with the filters."""
    if inputs < CHUNK:
        _in_floats(spectra, count, filters, 1, inputs, output_chunks)
    else:  # a constant length lets LLVM unroll the inner loop
        _in_floats(spectra, count, filters, inputs // CHUNK, CHUNK, output_chunks)


@routine
def multiply_integer_spectra(
    spectra: Pointer, count: int, filters: Pointer, inputs: int, output_chunks: int
) -> None:
    """The products are floats, which still have their block's scale."""
    _in_integers(spectra, count, filters, inputs // CHUNK, CHUNK // 2, output_chunks)
