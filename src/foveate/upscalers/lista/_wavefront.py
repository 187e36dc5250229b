"""The order in which threads run the stages of tiles, so that no block is ever computed twice.

A tile slides one block up and left with each stage. It then needs only the stage before, of
itself and of the tiles above and to its left, and its codes stay in cache from stage to stage.
Tiles are numbered down each sweep (a column of tiles), and only a few sweeps are open at once, so
codes live in a ring of columns.
"""

import numpy as np

from foveate.compute.atomics import exchange, observe
from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import Pointer, address
from foveate.upscalers.lista._steps import Problem, Scratch, run_stage

WAITING = -1
PATIENCE = 1000  # looks for work before a thread sleeps
TILES_PER_CALL = 16  # Python is slow to resume, since a tile drives it out of the cache


@inlined
def _ready(states: Pointer, tile: int, per_sweep: int, stages: int) -> int:
    """The stage that the tile can run now, or WAITING.

    A tile's state is twice its next stage, plus one while a thread is running that stage.
    """
    state = observe(states, tile)
    above, left = tile % per_sweep > 0, tile >= per_sweep
    blocked = (
        state % 2 == 1
        or state == 2 * stages
        or (above and observe(states, tile - 1) < state)
        or (left and observe(states, tile - per_sweep) < state)
        or (above and left and observe(states, tile - per_sweep - 1) < state)
    )
    return WAITING if blocked else state // 2


@kernel
def advance(
    problem: Problem, scratch: Scratch, progress: np.ndarray, side: int, open_sweeps: int, done: int
) -> int:
    """Run stages until this thread finishes a few tiles, or finds nothing to do.

    `progress` is [sweeps, tiles per sweep], at first zero, and a tile is `side` blocks each way.
    `done` tiles are known to be finished; the result is a later count of those, or WAITING if
    other threads hold all that can run.
    """
    states, per_sweep = address(progress), progress.shape[1]
    stages, (rows, columns) = len(problem.thresholds) + 1, problem.wanted.shape
    tile, idle, finished = WAITING, 0, 0
    while idle < PATIENCE:
        while done < progress.size and observe(states, done) == 2 * stages:
            done += 1
        if done == progress.size:
            return done
        end = min((done // per_sweep + open_sweeps) * per_sweep, progress.size)
        # A thread keeps to its tile, for the cache's sake. Towards the end it takes the tile that
        # is furthest behind instead, so that the last one is not left to a single thread.
        closing = end == progress.size
        stage = WAITING if closing or tile == WAITING else _ready(states, tile, per_sweep, stages)
        for other in range(done, end):
            if stage != WAITING and not closing:
                break
            other_stage = _ready(states, other, per_sweep, stages)
            if other_stage != WAITING and (stage == WAITING or other_stage < stage):
                tile, stage = other, other_stage
        if stage == WAITING or not exchange(states, tile, 2 * stage, 2 * stage + 1):
            idle += 1
            continue
        left, top = tile // per_sweep * side - stage, tile % per_sweep * side - stage
        right, bottom = min(left + side, columns), min(top + side, rows)
        run_stage(problem, scratch, (max(left, 0), max(top, 0), right, bottom), stage)
        exchange(states, tile, 2 * stage + 1, 2 * stage + 2)
        finished += stage + 1 == stages
        if finished == TILES_PER_CALL:
            return done
        idle = 0
    return WAITING
