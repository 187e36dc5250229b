"""3x3 convolution of 4x4 blocks by Winograd's F(4x4, 3x3) (Lavin and Gray 2016).

    Y = At [ sum over inputs of (G g Gt) * (Bt d B) ] A

The input transform applies Bt, `multiply_spectra` takes the 36 matrix products, and the output
transform applies At. Channels come in chunks of 16, one cache line, so that every stride is a
constant whatever the atom count:

    block     [chunk, 16 pixels, 16]
    spectra   [chunk, 1 + 36 planes, GROUP blocks, 16]    products overwrite the plane before
    filters   [36 planes, output chunk, input, 16]
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from foveate.compute import lanes
from foveate.compute.jit import inlined, routine
from foveate.compute.lanes import WIDTH, Lanes, Pointer, fma, load, prefetch, shifted, store_each

CHUNK = 16
BLOCK_CHUNK = 16 * CHUNK
GROUP = 24  # blocks that are multiplied together; their spectra stay in the second-level cache
PLANE = (GROUP + 1) * CHUNK  # an odd number of cache lines, so that planes do not evict each other
SPECTRA_CHUNK = 37 * PLANE

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
FILTER_TRANSFORM = np.kron(_G, _G)
Around = tuple[tuple[Pointer, Pointer, Pointer], ...]
Four = tuple[Lanes, Lanes, Lanes, Lanes]
Six = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


def transformed(filters: np.ndarray) -> np.ndarray:
    """[outputs, inputs, 3, 3] as the flat layout above, with the outputs padded to whole chunks."""
    outputs, inputs = filters.shape[:2]
    padded = np.zeros((-(-outputs // CHUNK) * CHUNK, inputs, 9))
    padded[:outputs] = filters.reshape(outputs, inputs, 9)
    by_tap = padded.reshape(-1, CHUNK, inputs, 9).transpose(3, 0, 2, 1).reshape(9, -1)
    return np.einsum("pt,tn->pn", FILTER_TRANSFORM, by_tap).astype(np.float32).ravel()


@inlined
def load_six(source: Pointer, at: int, step: int) -> Six:
    return (
        load(source, at),
        load(source, at + step),
        load(source, at + 2 * step),
        load(source, at + 3 * step),
        load(source, at + 4 * step),
        load(source, at + 5 * step),
    )


@inlined
def _input_1d(d: Six) -> Six:
    d0, d1, d2, d3, d4, d5 = d
    p, q, r, s = fma(-4, d2, d4), fma(-4, d1, d3), d4 - d2, d3 - d1
    return fma(4, d0 - d2, r), p + q, p - q, fma(2, s, r), fma(-2, s, r), fma(-4, s, d5 - d3)


@inlined
def _input_column(rows: tuple[Six, ...], x: int, spectra: Pointer) -> None:
    a, b, c, d, e, f = rows
    column = _input_1d((a[x], b[x], c[x], d[x], e[x], f[x]))
    store_each(shifted(spectra, (1 + x) * PLANE), 6 * PLANE, column)


@inlined
def _input_line(three: tuple[Pointer, ...], at: int) -> Six:
    """A row of a block, between the nearest pixels of the blocks to its left and right."""
    left, middle, right = three
    return _input_1d(
        (
            load(left, at + 3 * CHUNK),
            load(middle, at),
            load(middle, at + CHUNK),
            load(middle, at + 2 * CHUNK),
            load(middle, at + 3 * CHUNK),
            load(right, at),
        )
    )


@inlined
def _input_columns(around: Around, at: int, columns: tuple[int, int], spectra: Pointer) -> None:
    """Two columns that share their sums: twelve live vectors fit the registers, and 36 do not."""
    above, level, below = around
    rows = (
        _input_line(above, at + 12 * CHUNK),
        _input_line(level, at),
        _input_line(level, at + 4 * CHUNK),
        _input_line(level, at + 8 * CHUNK),
        _input_line(level, at + 12 * CHUNK),
        _input_line(below, at),
    )
    _input_column(rows, columns[0], spectra)
    _input_column(rows, columns[1], spectra)


@inlined
def transform_codes(around: Around, chunks: int, spectra: Pointer) -> None:
    """Transform the block in the middle of three rows of three."""
    for chunk in range(chunks):
        for lane in range(0, CHUNK, WIDTH):
            at, target = chunk * BLOCK_CHUNK + lane, shifted(spectra, chunk * SPECTRA_CHUNK + lane)
            _input_columns(around, at, (0, 5), target)
            _input_columns(around, at, (1, 2), target)
            _input_columns(around, at, (3, 4), target)


@inlined
def transform_pixels(corner: Pointer, pitch: int, channels: int, spectra: Pointer) -> None:
    """Transform 6x6 interleaved pixels. Lanes past `channels` are never multiplied."""
    rows = (
        _input_1d(load_six(corner, 0, channels)),
        _input_1d(load_six(corner, pitch, channels)),
        _input_1d(load_six(corner, 2 * pitch, channels)),
        _input_1d(load_six(corner, 3 * pitch, channels)),
        _input_1d(load_six(corner, 4 * pitch, channels)),
        _input_1d(load_six(corner, 5 * pitch, channels)),
    )
    for x in range(6):
        _input_column(rows, x, spectra)


@inlined
def _output_1d(m: Six) -> Four:
    m0, m1, m2, m3, m4, m5 = m
    p, q, r, s = m1 + m2, m1 - m2, m3 + m4, m3 - m4
    return m0 + p + r, fma(2, s, q), fma(4, r, p), fma(8, s, q) + m5


@inlined
def output_transform(products: Pointer, channel: int, y: int) -> tuple[Four, Four]:
    """One vector of channels at the pixels of rows y and y + 2, which share their sums."""
    at = (channel >> 4) * SPECTRA_CHUNK + (channel & 15)
    a = _output_1d(load_six(products, at, 6 * PLANE))
    b = _output_1d(load_six(products, at + PLANE, 6 * PLANE))
    c = _output_1d(load_six(products, at + 2 * PLANE, 6 * PLANE))
    d = _output_1d(load_six(products, at + 3 * PLANE, 6 * PLANE))
    e = _output_1d(load_six(products, at + 4 * PLANE, 6 * PLANE))
    f = _output_1d(load_six(products, at + 5 * PLANE, 6 * PLANE))
    z = y + 2
    return _output_1d((a[y], b[y], c[y], d[y], e[y], f[y])), _output_1d(
        (a[z], b[z], c[z], d[z], e[z], f[z])
    )


@inlined
def output_transform_into(
    corner: Pointer, pitch: int, step: int, products: Pointer, channel: int
) -> None:
    first, third = output_transform(products, channel, 0)
    store_each(corner, step, first)
    store_each(shifted(corner, 2 * pitch), step, third)
    second, fourth = output_transform(products, channel, 1)
    store_each(shifted(corner, pitch), step, second)
    store_each(shifted(corner, 3 * pitch), step, fourth)


def _product(span: int) -> tuple[int, Any]:
    """Code that multiplies some blocks into `span` output chunks, and how many blocks that is.

    All the sums stay in registers, beside one line of the filter.
    """
    columns = [(chunk, lane) for chunk in range(span) for lane in range(0, CHUNK, WIDTH)]
    rows = min(lanes.REGISTERS * 3 // 4 // len(columns), 12)
    index = ir.IntType(64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        spectra, filters, products, chunks, per_chunk = args
        chunk_filters = builder.mul(builder.mul(chunks, per_chunk), index(CHUNK))
        zero = lanes.VECTOR(None)
        sums = [[cgutils.alloca_once_value(builder, zero) for _ in columns] for _ in range(rows)]
        with (
            cgutils.for_range(builder, chunks) as outer,
            cgutils.for_range(builder, per_chunk) as inner,
        ):
            value = builder.add(builder.mul(outer.index, index(SPECTRA_CHUNK)), inner.index)
            line = builder.add(builder.mul(outer.index, per_chunk), inner.index)
            values = builder.gep(spectra, [value])
            lines = builder.gep(filters, [builder.mul(line, index(CHUNK))])

            @cache
            def weight(column: int) -> Any:
                chunk, lane = columns[column]
                start = builder.gep(lines, [builder.mul(chunk_filters, index(chunk))])
                return lanes.emit_load(builder, start, index(lane))

            @cache
            def factor(row: int) -> Any:
                return lanes.emit_splat(
                    builder, builder.load(builder.gep(values, [index(row * CHUNK)]))
                )

            cells = [(row, column) for row in range(rows) for column in range(len(columns))]
            for row, column in (
                cells if rows > len(columns) else sorted(cells, key=lambda cell: cell[1])
            ):
                total = sums[row][column]
                builder.store(
                    lanes.emit_fma(builder, factor(row), weight(column), builder.load(total)), total
                )
        for row, totals in enumerate(sums):
            for (chunk, lane), total in zip(columns, totals, strict=True):
                at = index(chunk * SPECTRA_CHUNK + row * CHUNK + lane)
                lanes.emit_store(builder, products, at, builder.load(total))

    @lanes.operation
    def product(
        _: Any, spectra: Any, filters: Any, products: Any, chunks: Any, per_chunk: Any
    ) -> Any:
        return types.void(spectra, filters, products, types.intp, types.intp), emit

    return rows, product


# Three chunks at once keep 512-bit multipliers fed, and waste less on a part-filled group.
_SPAN = 3 if WIDTH > 4 else 1
_WIDE_ROWS, _wide_product = _product(_SPAN)
_ROWS, _narrow_product = _product(1)
_LINES_AHEAD = 8  # of filters that are fetched for each block that is multiplied


@inlined
def _multiply(
    spectra: Pointer, count: int, filters: Pointer, chunks: int, per_chunk: int, output_chunks: int
) -> None:
    wide_chunks = output_chunks // _SPAN * _SPAN if _SPAN > 1 else 0
    size = chunks * per_chunk * CHUNK
    for plane in range(36):
        source = shifted(spectra, (plane + 1) * PLANE)
        for chunk in range(0, wide_chunks, _SPAN):
            weights = shifted(filters, (plane * output_chunks + chunk) * size)
            target = shifted(spectra, chunk * SPECTRA_CHUNK + plane * PLANE)
            for at in range(0, count * CHUNK, _WIDE_ROWS * CHUNK):
                # The next filters follow these, and arrive while these are in use.
                ahead = at * _LINES_AHEAD
                if ahead < _SPAN * size:
                    for line in range(_WIDE_ROWS * _LINES_AHEAD):
                        prefetch(weights, _SPAN * size + ahead + line * CHUNK)
                _wide_product(shifted(source, at), weights, shifted(target, at), chunks, per_chunk)
        for chunk in range(wide_chunks, output_chunks):
            weights = shifted(filters, (plane * output_chunks + chunk) * size)
            target = shifted(spectra, chunk * SPECTRA_CHUNK + plane * PLANE)
            for at in range(0, count * CHUNK, _ROWS * CHUNK):
                _narrow_product(
                    shifted(source, at), weights, shifted(target, at), chunks, per_chunk
                )


@routine
def multiply_spectra(
    spectra: Pointer, count: int, filters: Pointer, inputs: int, output_chunks: int
) -> None:
    """Replace the spectra of `count` blocks by their products with the filters."""
    if inputs < CHUNK:
        _multiply(spectra, count, filters, 1, inputs, output_chunks)
    else:  # a constant length lets LLVM unroll the inner loop
        _multiply(spectra, count, filters, inputs // CHUNK, CHUNK, output_chunks)
