"""The loop behind `prefilter`."""

import numpy as np

from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import WIDTH, Lanes, Pointer, address, fma, load, shifted, splat, store
from foveate.image._rows import F32, read_row, write_row

SIDE_TAP = 0.22  # a Gaussian of sigma 0.7, in three taps


@inlined
def _smoothed(before: Lanes, at: Lanes, after: Lanes) -> Lanes:
    return fma(SIDE_TAP, (before - at) + (after - at), at)


@inlined
def _excess(
    rows: tuple[Pointer, ...], count: int, channels: int, spare: Pointer, out: Pointer
) -> None:
    """L applied to the middle row of three. The result is a pixel shorter at each end."""
    above, level, below = rows
    for i in range(0, count + 2 * channels, WIDTH):
        store(spare, i, _smoothed(load(above, i), load(level, i), load(below, i)))
    for i in range(0, count, WIDTH):
        blur = _smoothed(load(spare, i), load(spare, i + channels), load(spare, i + 2 * channels))
        store(out, i, blur - load(level, i + channels))


@inlined
def _ring(rows: np.ndarray, first: int, y: int) -> tuple[Pointer, Pointer, Pointer]:
    """Rows y - 1, y and y + 1 of a ring of three."""
    return (
        address(rows[first + (y + 5) % 3]),
        address(rows[first + (y + 6) % 3]),
        address(rows[first + (y + 7) % 3]),
    )


@kernel
def prefilter_rows(
    picture: np.ndarray,
    weight: np.ndarray,
    a: float,
    b: float,
    top: int,
    out: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Fill `out` with the rows from `top` on. `rows` is eight padded rows of scratch."""
    height, width, channels, _ = out.shape
    spare, result = address(rows[6]), address(rows[7])
    for y in range(top - 4, top + height):
        read_row(picture, y + 2, -2, width + 2, _ring(rows, 0, y + 2)[1])
        once = _ring(rows, 3, y + 1)
        _excess(_ring(rows, 0, y + 1), (width + 2) * channels, channels, spare, once[1])
        if y < top:
            continue
        _excess(_ring(rows, 3, y), width * channels, channels, spare, result)
        original = shifted(_ring(rows, 0, y)[1], 2 * channels)
        for i in range(0, width * channels, WIDTH):
            store(result, i, fma(a, load(once[0], i + channels), splat(b) * load(result, i)))
        if len(weight):
            for x in range(width):
                if weight[y, x] < 255:
                    for i in range(x * channels, (x + 1) * channels):
                        result[i] *= F32(weight[y, x]) / F32(255)
        for i in range(0, width * channels, WIDTH):
            store(result, i, load(result, i) + load(original, i))
        write_row(out, y - top, 0, width, result, np.bool_(True))
