"""How many steps each 4x4 block runs."""

import numpy as np

from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import Pointer, address
from foveate.image._rows import read_luma


@inlined
def _four(values: Pointer, at: int) -> float:
    return values[at] + values[at + 1] + values[at + 2] + values[at + 3]


@kernel
def sum_detail(picture: np.ndarray, first: int, sums: np.ndarray, rows: np.ndarray) -> None:
    """Add (luma - its 3x3 mean)^2 to cells of 4x4 pixels that are centred on the blocks' corners.

    `sums` is [rows of cells from `first` on, 2, columns]. Its second sum is of the squared
    differences between pixels two apart. `rows` is float32 scratch, [6, 3 (width + 2)] for the
    width in whole blocks.
    """
    height, width = (picture.shape[0] + 3) // 4 * 4, 4 * (sums.shape[2] - 1)
    top, bottom = max(4 * first - 2, 0), min(4 * (first + len(sums)) - 2, height)
    pixels, squares, strides = address(rows[3]), address(rows[4]), address(rows[5])
    for y in range(top - 1, bottom + 1):
        above, level, below = (
            address(rows[(y + 1) % 3]),
            address(rows[(y + 2) % 3]),
            address(rows[(y + 3) % 3]),
        )
        read_luma(picture, y, width, pixels, below)
        if y > top:
            for x in range(width + 2):
                pixels[x] = (above[x] - level[x]) + (below[x] - level[x])
            for x in range(width):
                across = (level[x] - level[x + 1]) + (level[x + 2] - level[x + 1])
                excess = pixels[x] + pixels[x + 1] + pixels[x + 2] + np.float32(3) * across
                squares[x + 2] = excess * excess
            for x in range(width):
                along, down = level[x] - level[x + 2], above[x + 1] - below[x + 1]
                strides[x + 2] = along * along + down * down
            cells = sums[(y + 1) // 4 - first]
            for i in range(sums.shape[2]):
                cells[0, i] += _four(squares, 4 * i) / 81
                cells[1, i] += _four(strides, 4 * i)


@kernel
def trace_work(
    depth: np.ndarray, wanted: np.ndarray, steps: int, work: np.ndarray, demand: np.ndarray
) -> None:
    """The steps that each block must run for the wanted ones to come out as in the whole picture.

    Rounding in a Winograd tile depends on all of its input, so influence spreads a whole block
    per step. `work` and `demand` (the step that a block needs of its neighbours) have a border
    of one block, and start at -1.
    """
    rows, columns = depth.shape
    for row in range(rows):
        for column in range(columns):
            if wanted[row, column]:
                work[row + 1, column + 1], demand[row + 1, column + 1] = depth[row, column], steps
    changed, backwards = True, False
    while changed:
        changed, backwards = False, not backwards
        for i in range(rows):
            row = rows - 1 - i if backwards else i
            for j in range(columns):
                column = columns - 1 - j if backwards else j
                if work[row + 1, column + 1] < depth[row, column]:
                    needed = -1
                    for y in range(3):
                        for x in range(3):
                            needed = max(needed, demand[row + y, column + x])
                    needed = min(needed, depth[row, column])
                    if needed > work[row + 1, column + 1]:
                        work[row + 1, column + 1], demand[row + 1, column + 1] = needed, needed - 1
                        changed = True
