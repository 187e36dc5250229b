"""`foveate.sparse` against SPAMS, on the exact solver's patches."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import ROUNDS, Bench
from foveate.compute.workers import Workers
from foveate.models.dictionaries import Patching
from foveate.sparse import lasso, learn_dictionary
from foveate.training.dictionaries.patches import sampled

PATCHES, ATOMS, PENALTY, BATCH = 50_000, 1024, 0.2, 512
THREADS = (1, 2)


def coding(bench: Bench) -> None:
    """the lasso for 50,000 patches of 100 values and 1,024 atoms, against SPAMS"""
    import spams

    signals = _patches(bench)
    atoms = learn_dictionary(signals, ATOMS, PENALTY)
    for threads in THREADS:
        _compare(
            threads,
            partial(lasso, signals, atoms, PENALTY, threads=threads),
            lambda n=threads: spams.lasso(signals.T, D=atoms.T, lambda1=PENALTY, numThreads=n).T,
            lambda codes: _objective(signals, atoms, codes),
            ROUNDS,
        )


def learning(bench: Bench) -> None:
    """one pass of online dictionary learning over the same patches, against SPAMS"""
    import spams

    signals = _patches(bench)
    learn_dictionary(signals[:BATCH], ATOMS, PENALTY)  # so that compiling is not timed
    settings = {"K": ATOMS, "lambda1": PENALTY, "batchsize": BATCH, "verbose": False}
    steps = -(-len(signals) // BATCH)
    for threads in THREADS:
        _compare(
            threads,
            partial(learn_dictionary, signals, ATOMS, PENALTY, threads=threads),
            lambda n=threads: spams.trainDL(signals.T, iter=steps, numThreads=n, **settings).T,
            lambda atoms: _objective(signals, atoms, lasso(signals, atoms, PENALTY)),
            1,
        )


def _patches(bench: Bench) -> np.ndarray:
    pairs = bench.pairs(2)
    return sampled(
        pairs,
        lambda index: [np.ones(pairs[index].reduced.shape[:2], bool)],
        Patching.usual(2),
        PATCHES,
        np.random.default_rng(0),
        Workers(),
    )[0][0]


def _objective(signals: np.ndarray, atoms: np.ndarray, codes: Any) -> str:
    errors = signals - codes @ atoms.astype(float)
    total = (errors**2).sum() / 2 + PENALTY * abs(codes.data).sum(dtype=float)
    return f"objective {total / len(signals):.7f}, {codes.nnz / len(signals):.1f} atoms a patch"


def _compare(
    threads: int,
    ours: Callable[[], Any],
    theirs: Callable[[], Any],
    quality: Callable[[Any], str],
    rounds: int,
) -> None:
    """They take turns, with one BLAS thread and with all; each one's best round counts."""
    best, results = dict.fromkeys(("Foveate", "SPAMS"), np.inf), {}
    for _ in range(rounds):
        for blas in sorted({1, threads}):
            for name, run in ("Foveate", ours), ("SPAMS", theirs):
                with threadpool_limits(blas, "blas"):
                    start = time.perf_counter()
                    results[name] = run()
                    best[name] = min(best[name], time.perf_counter() - start)
    for name, seconds in best.items():
        print(f"  {threads} thread(s), {name:8} {seconds:6.2f} s, {quality(results[name])}")
    print(f"  {threads} thread(s): {best['SPAMS'] / best['Foveate']:.1f} times as fast")
