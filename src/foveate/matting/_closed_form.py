"""The matting Laplacian as a 5x5 stencil on the unknown pixels, and conjugate gradients on it.

Unknown pixels are covered by runs: WIDTH pixels of one row, which fill a vector. A run has TAPS
vectors of stencil, and one vector in each part of the solver's state. Its known pixels have a
scaling of 0, so they never move.
"""

import numpy as np

from foveate.compute.functions import quotient
from foveate.compute.jit import inlined, kernel, routine
from foveate.compute.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    address,
    fma,
    load,
    shifted,
    splat,
    store,
)

F32 = np.float32
TAPS, CENTRE = 25, 12
CHANGE, RESIDUAL, SCALING, PRODUCT, PARTS = range(5)  # of the state
ALPHA, INSIDE, PLANES = 3, 4, 5  # after three of colour
SCRATCH = 27 * WIDTH


@kernel
def find_runs(unknown: np.ndarray, runs: np.ndarray) -> int:
    """Write the (y, x) at which each run starts, and count them."""
    count = 0
    for y in range(unknown.shape[0]):
        x = 0
        while x < unknown.shape[1]:
            if unknown[y, x]:
                runs[count, 0], runs[count, 1] = y, x
                count += 1
                x += WIDTH
            else:
                x += 1
    return count


@inlined
def _dot(a: Pointer, b: Pointer) -> Lanes:
    total = splat(0)
    for i in range(0, 9 * WIDTH, WIDTH):
        total = total + load(a, i) * load(b, i)
    return total


@inlined
def _take(share: Lanes, a: Pointer, out: Pointer) -> None:
    for i in range(0, 9 * WIDTH, WIDTH):
        store(out, i, load(out, i) - share * load(a, i))


@routine
def _add_window(
    corner: Pointer,
    size: int,
    pitch: int,
    place: int,
    epsilon: F32,
    basis: Pointer,
    stencil: Pointer,
) -> None:
    """Add the row of I - 1/9 - C (C'C + epsilon I)^-1 C' for the pixel at `place`, 0..8.

    C is the window's centred colours. Gram-Schmidt on C over sqrt(epsilon) I keeps the digits
    that inverting C'C in single precision would lose.
    """
    for colour in range(3):
        plane, total = shifted(corner, colour * size), splat(0)
        for i in range(9):
            total = total + load(plane, i // 3 * pitch + i % 3)
        for i in range(9):
            centred = fma(F32(-1 / 9), total, load(plane, i // 3 * pitch + i % 3))
            store(basis, (9 * colour + i) * WIDTH, centred)
    u, v, w = basis, shifted(basis, 9 * WIDTH), shifted(basis, 18 * WIDTH)
    one, ridge = splat(1), splat(epsilon)
    uu = _dot(u, u) + ridge
    uv, uw = quotient(_dot(u, v), uu), quotient(_dot(u, w), uu)
    _take(uv, u, v)
    _take(uw, u, w)
    vv = _dot(v, v) + ridge * (one + uv * uv)
    vw = quotient(_dot(v, w) + ridge * uv * uw, vv)
    _take(vw, v, w)
    ww = _dot(w, w) + ridge * (one + vw * vw + (vw * uv - uw) * (vw * uv - uw))
    own, inside = place * WIDTH, load(corner, INSIDE * size + pitch + 1)
    a, b, c = quotient(load(u, own), uu), quotient(load(v, own), vv), quotient(load(w, own), ww)
    for i in range(9):
        at, tap = i * WIDTH, (i // 3 * 5 + i % 3) * WIDTH
        affinity = splat(1 / 9) + a * load(u, at) + b * load(v, at) + c * load(w, at)
        store(stencil, tap, load(stencil, tap) - inside * affinity)


@kernel
def assemble(
    planes: np.ndarray,
    unknown: np.ndarray,
    pull: np.ndarray,
    epsilon: float,
    runs: np.ndarray,
    stencils: np.ndarray,
    state: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """The system (L + diag(pull)) change = -L alpha. `stencils` and `state` come zeroed.

    The planes are colours, alpha, and 1 where a whole window fits around the pixel. They have a
    border of 2, and WIDTH more on the right.
    """
    size, pitch, basis = planes[0].size, planes.shape[2], address(scratch)
    for run in range(len(runs)):
        y, x = runs[run, 0], runs[run, 1]
        stencil = shifted(address(stencils), run * TAPS * WIDTH)
        own = shifted(address(state), run * PARTS * WIDTH)
        near = shifted(address(planes), y * pitch + x)
        for row in range(3):
            for column in range(3):
                corner, place = shifted(near, row * pitch + column), 8 - 3 * row - column
                taps = shifted(stencil, (5 * row + column) * WIDTH)
                _add_window(corner, size, pitch, place, F32(epsilon), basis, taps)
        alpha = shifted(near, ALPHA * size)
        # Rows sum to zero, so the diagonal and the residual follow from the other taps.
        store(stencil, CENTRE * WIDTH, splat(0))
        diagonal, residual, middle = splat(0), splat(0), load(alpha, 2 * pitch + 2)
        for tap in range(TAPS):
            weight = load(stencil, tap * WIDTH)
            diagonal = diagonal - weight
            step = middle - load(alpha, tap // 5 * pitch + tap % 5)
            residual = residual + weight * step
        store(stencil, CENTRE * WIDTH, diagonal)
        store(own, RESIDUAL * WIDTH, residual)
        for lane in range(min(WIDTH, unknown.shape[1] - x)):
            if unknown[y, x + lane]:
                stencil[CENTRE * WIDTH + lane] += pull[y, x + lane]
                own[SCALING * WIDTH + lane] = 1 / (stencil[CENTRE * WIDTH + lane] + F32(0.01))


@inlined
def _sum(lanes: Lanes, scratch: np.ndarray) -> float:
    store(address(scratch), 0, lanes)
    total = 0.0
    for lane in range(WIDTH):
        total += scratch[lane]
    return total


@kernel
def conjugate_gradients(
    runs: np.ndarray,
    stencils: np.ndarray,
    state: np.ndarray,
    direction: np.ndarray,
    error: float,
    goal: float,
    steps: int,
    scratch: np.ndarray,
) -> float:
    """Steps of conjugate gradients, scaled by the diagonal, until the error is at most `goal`.

    The error is the scaled square of the residual; the one passed is what the last call returned,
    or infinity. `direction` is a bordered plane, at first of zeros.
    """
    pitch, origin = direction.shape[1], address(direction)
    centre, count = 2 * pitch + 2, len(runs)
    for _ in range(steps):
        total = splat(0)
        for run in range(count):
            own = shifted(address(state), run * PARTS * WIDTH)
            residual = load(own, RESIDUAL * WIDTH)
            total = total + residual * residual * load(own, SCALING * WIDTH)
        last, error = error, _sum(total, scratch)
        if error <= goal:
            return 0.0
        for run in range(count):
            own = shifted(address(state), run * PARTS * WIDTH)
            at = runs[run, 0] * pitch + runs[run, 1] + centre
            scaled = load(own, RESIDUAL * WIDTH) * load(own, SCALING * WIDTH)
            store(origin, at, fma(F32(error / last), load(origin, at), scaled))
        total = splat(0)
        for run in range(count):
            stencil = shifted(address(stencils), run * TAPS * WIDTH)
            near, product = shifted(origin, runs[run, 0] * pitch + runs[run, 1]), splat(0)
            for row in range(5):
                part = load(stencil, 5 * row * WIDTH) * load(near, row * pitch)
                for i in range(1, 5):
                    part = part + load(stencil, (5 * row + i) * WIDTH) * load(near, row * pitch + i)
                product = product + part
            store(address(state), (run * PARTS + PRODUCT) * WIDTH, product)
            total = total + product * load(near, centre)
        curvature = _sum(total, scratch)
        if not curvature > 0:  # rounding has taken over
            return 0.0
        length = F32(error / curvature)
        for run in range(count):
            own = shifted(address(state), run * PARTS * WIDTH)
            along = load(origin, runs[run, 0] * pitch + runs[run, 1] + centre)
            store(own, CHANGE * WIDTH, fma(length, along, load(own, CHANGE * WIDTH)))
            residual = fma(-length, load(own, PRODUCT * WIDTH), load(own, RESIDUAL * WIDTH))
            store(own, RESIDUAL * WIDTH, residual)
    return error


@kernel
def apply_change(runs: np.ndarray, state: np.ndarray, alpha: np.ndarray) -> None:
    for run in range(len(runs)):
        y, x = runs[run, 0], runs[run, 1]
        for lane in range(min(WIDTH, alpha.shape[1] - x)):
            moved = alpha[y, x + lane] + state[(run * PARTS + CHANGE) * WIDTH + lane]
            alpha[y, x + lane] = min(max(moved, F32(0)), F32(1))
