"""Online dictionary learning: Mairal, Bach, Ponce and Sapiro 2009."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from foveate.compute.products import TILE_ROWS
from foveate.compute.workers import Workers
from foveate.errors import OptionError
from foveate.sparse._learning import accumulate, update
from foveate.sparse.checks import (
    MOST_ATOMS,
    checked_count,
    checked_penalty,
    checked_rows,
    checked_threads,
)
from foveate.sparse.coding import Coder, matrix, padded

BATCH, LEAST_STEPS = 512, 16
FORGETTING = 3  # a batch counts as this power of its number, since early codes are poor
DAMPING = 0.3  # so that an atom does not leap to the few signals that have used it
PATIENCE = 20  # an atom is replaced if it is unused while others are used this often


def learn_dictionary(
    signals: ArrayLike,
    atoms: int,
    penalty: float,
    *,
    passes: int = 1,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> np.ndarray:
    """A float32 dictionary D [atoms, values] in which the `signals` [n, values] have sparse codes.

    It lowers the mean over signals of min_a 1/2 |x - a D|^2 + penalty |a|_1, with no atom longer
    than 1. Each of the `passes` reads every signal once. The result depends on `seed`, and not on
    `threads`. `progress` is told the share that is done.
    """
    rows, penalty = checked_rows("signals", signals), checked_penalty(penalty)
    atoms, passes = checked_count("atoms", atoms, 1, MOST_ATOMS), checked_count("passes", passes)
    random = np.random.default_rng(checked_count("seed", seed, 0))
    workers = Workers(checked_threads(threads), progress or Workers.report)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))
    useful = np.flatnonzero(lengths > penalty)  # the others' codes are zero in any dictionary
    if not len(useful):
        raise OptionError("no signal is longer than the penalty, so there is nothing to learn")
    unit, values = float(lengths[useful].mean()), rows.shape[1]

    def fresh(count: int) -> np.ndarray:
        """Signals, and noise if there are too few."""
        chosen = rows[random.choice(useful, min(count, len(useful)), replace=False)]
        noise = random.standard_normal((count - len(chosen), values))
        return unit_rows(np.concatenate([chosen, noise]))

    columns = padded(values)
    dictionary, targets = matrix(atoms, columns), matrix(atoms, columns)
    products, fits = matrix(atoms, padded(atoms)), matrix(TILE_ROWS, columns)
    dictionary[:, :values] = fresh(atoms)
    per_pass = max(-(-len(useful) // BATCH), min(LEAST_STEPS, len(useful)))
    batches = (
        b for _ in range(passes) for b in np.array_split(random.permutation(useful), per_pass)
    )
    steps, idle = passes * per_pass, np.zeros(atoms)
    for step, chosen in enumerate(batches, 1):
        batch = np.ascontiguousarray(rows[chosen] / unit, np.float32)
        codes = Coder(dictionary[:, :values], workers).codes(batch, penalty / unit, workers)
        share = (step / steps) ** FORGETTING
        arrays = codes.indptr.astype(np.intp), codes.indices.astype(np.intp), codes.data
        accumulate(arrays, batch, share, products, targets)
        update(dictionary, columns, products, targets, DAMPING * share, fits)
        idle += codes.nnz / atoms
        idle[codes.indices] = 0
        if len(stale := np.flatnonzero(idle > PATIENCE)) and step < steps:
            dictionary[stale, :values] = fresh(len(stale))
            products[stale] = products[:, stale] = targets[stale] = idle[stale] = 0
        workers.report(step / steps)
    return dictionary[:, :values].copy()


def learn_coupled(
    low: ArrayLike,
    high: ArrayLike,
    atoms: int,
    penalty: float,
    *,
    passes: int = 1,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Two dictionaries that give one code to both rows of a pair: Yang, Wright, Huang, Ma 2010.

    `low` [n, p] and `high` [n, q] are brought to unit length, weighted by 1/sqrt(p) and 1/sqrt(q),
    joined, and learnt as one signal of unit length. The result is ([atoms, p], [atoms, q]), with
    low atoms of unit length: the code of a unit low row, times the high dictionary, estimates the
    direction of its high row. The other arguments are those of `learn_dictionary`.
    """
    parts = checked_rows("low", low), checked_rows("high", high)
    if len(parts[0]) != len(parts[1]):
        raise OptionError(f"low has {len(parts[0])} rows but high has {len(parts[1])}")
    p, q = (part.shape[1] for part in parts)
    weights = (q / (p + q)) ** 0.5, (p / (p + q)) ** 0.5
    joined = np.hstack([unit_rows(part) * w for part, w in zip(parts, weights, strict=True)])
    both = learn_dictionary(
        joined, atoms, penalty, passes=passes, seed=seed, threads=threads, progress=progress
    )
    lengths = np.maximum(np.linalg.norm(both[:, :p], axis=1, keepdims=True), 1e-6)
    return both[:, :p] / lengths, both[:, p:] * (weights[0] / weights[1]) / lengths


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """As float32 of length 1; rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))[:, None]
    return np.divide(rows, lengths, np.zeros(rows.shape, np.float32), where=lengths > 0)
