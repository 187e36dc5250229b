"""The transposes of `_winograd`'s three maps, which carry a gradient back through a convolution."""

from foveate.compute.jit import inlined, routine
from foveate.compute.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    fma,
    load,
    shifted,
    splat,
    store,
    store_each,
)
from foveate.upscalers.lista._winograd import (
    BLOCK_CHUNK,
    CHUNK,
    PLANE,
    SPECTRA_CHUNK,
    Around,
    Four,
    Six,
    load_six,
)


@inlined
def _output_1d_back(y: Four) -> Six:
    y0, y1, y2, y3 = y
    p, q, r, s = y0 + y2, y1 + y3, fma(4, y2, y0), fma(4, y3, y1)
    return y0, p + q, p - q, fma(2, s, r), fma(-2, s, r), y3


@inlined
def _uncollect_row(block: Pointer, at: int) -> Six:
    return _output_1d_back(
        (
            load(block, at),
            load(block, at + CHUNK),
            load(block, at + 2 * CHUNK),
            load(block, at + 3 * CHUNK),
        )
    )


@inlined
def _uncollect_column(rows: tuple[Six, ...], x: int, spectra: Pointer) -> None:
    a, b, c, d = rows
    store_each(
        shifted(spectra, (1 + x) * PLANE), 6 * PLANE, _output_1d_back((a[x], b[x], c[x], d[x]))
    )


@inlined
def output_transform_back(block: Pointer, chunks: int, spectra: Pointer) -> None:
    """A Y At: from the gradient at a block's pixels to that at its 36 products."""
    for chunk in range(chunks):
        for lane in range(0, CHUNK, WIDTH):
            at, target = chunk * BLOCK_CHUNK + lane, shifted(spectra, chunk * SPECTRA_CHUNK + lane)
            rows = (
                _uncollect_row(block, at),
                _uncollect_row(block, at + 4 * CHUNK),
                _uncollect_row(block, at + 8 * CHUNK),
                _uncollect_row(block, at + 12 * CHUNK),
            )
            _uncollect_column(rows, 0, target)
            _uncollect_column(rows, 5, target)
            _uncollect_column(rows, 1, target)
            _uncollect_column(rows, 2, target)
            _uncollect_column(rows, 3, target)
            _uncollect_column(rows, 4, target)


@inlined
def _input_1d_back(v: Six) -> Six:
    v0, v1, v2, v3, v4, v5 = v
    p, q, r, s = v1 + v2, v1 - v2, v3 + v4, v3 - v4
    return (
        fma(4, v0, splat(0)),
        fma(4, v5 - q, fma(-2, s, splat(0))),
        fma(-5, v0, fma(-4, p, splat(0)) - r),
        fma(-5, v5, fma(2, s, q)),
        v0 + p + r,
        v5,
    )


@inlined
def _add(target: Pointer, at: int, value: Lanes) -> None:
    store(target, at, load(target, at) + value)


@inlined
def _unspread_line(source: Pointer, y: int, three: tuple[Pointer, ...], at: int) -> None:
    left, middle, right = three
    d0, d1, d2, d3, d4, d5 = _input_1d_back(load_six(source, 6 * y * PLANE, PLANE))
    _add(left, at + 3 * CHUNK, d0)
    _add(middle, at, d1)
    _add(middle, at + CHUNK, d2)
    _add(middle, at + 2 * CHUNK, d3)
    _add(middle, at + 3 * CHUNK, d4)
    _add(right, at, d5)


@inlined
def input_transform_back(products: Pointer, chunks: int, around: Around) -> None:
    """Add B V Bt to the 6x6 pixels about the middle block. The products are overwritten."""
    above, level, below = around
    for chunk in range(chunks):
        for lane in range(0, CHUNK, WIDTH):
            at, source = chunk * BLOCK_CHUNK + lane, shifted(products, chunk * SPECTRA_CHUNK + lane)
            for x in range(0, 6 * PLANE, PLANE):
                store_each(
                    shifted(source, x), 6 * PLANE, _input_1d_back(load_six(source, x, 6 * PLANE))
                )
            _unspread_line(source, 0, above, at + 12 * CHUNK)
            for y in range(4):
                _unspread_line(source, 1 + y, level, at + 4 * y * CHUNK)
            _unspread_line(source, 5, below, at)


@inlined
def _correlate_eight(values: Pointer, gradients: Pointer, count: int, sums: Pointer) -> None:
    a, b, c, d, e, f = load_six(sums, 0, CHUNK)
    g, h = load(sums, 6 * CHUNK), load(sums, 7 * CHUNK)
    for at in range(0, count * CHUNK, CHUNK):
        v, gradient = shifted(values, at), load(gradients, at)
        a, b, c, d = (
            fma(v[0], gradient, a),
            fma(v[1], gradient, b),
            fma(v[2], gradient, c),
            fma(v[3], gradient, d),
        )
        e, f, g, h = (
            fma(v[4], gradient, e),
            fma(v[5], gradient, f),
            fma(v[6], gradient, g),
            fma(v[7], gradient, h),
        )
    store_each(sums, CHUNK, (a, b, c, d, e, f, g, h))


@routine
def correlate(
    spectra: Pointer, gradients: Pointer, count: int, inputs: int, output_chunks: int, sums: Pointer
) -> None:
    """Add the gradient at the transformed filters, from some blocks' spectra and gradients."""
    for plane in range(36):
        for chunk in range(output_chunks):
            line = shifted(gradients, chunk * SPECTRA_CHUNK + (plane + 1) * PLANE)
            for i in range(0, inputs, 8):
                values = shifted(spectra, (i >> 4) * SPECTRA_CHUNK + (plane + 1) * PLANE + (i & 15))
                target = shifted(sums, ((plane * output_chunks + chunk) * inputs + i) * CHUNK)
                for lane in range(0, CHUNK, WIDTH):
                    _correlate_eight(values, shifted(line, lane), count, shifted(target, lane))
