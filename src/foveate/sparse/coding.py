"""The lasso for many signals and one dictionary."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from foveate.compute.memory import LINE, aligned
from foveate.compute.products import multiply
from foveate.compute.workers import Workers
from foveate.errors import OptionError
from foveate.sparse._lasso import solve
from foveate.sparse._scanning import BLOCK
from foveate.sparse.checks import (
    MOST_ATOMS,
    checked_count,
    checked_penalty,
    checked_rows,
    checked_threads,
)

SIGNALS_PER_TASK = 132


class Rows(NamedTuple):
    """The codes of a few signals, in CSR's arrays."""

    ends: np.ndarray
    atoms: np.ndarray
    weights: np.ndarray


def matrix(rows: int, columns: int, *, zeroed: bool = True) -> np.ndarray:
    """float32, with a spare cache line in each row so that columns do not share a cache set."""
    return aligned(rows * (columns + LINE), zeroed=zeroed).reshape(rows, columns + LINE)


def padded(count: int) -> int:
    return -(-count // BLOCK) * BLOCK


class Coder:
    """A dictionary [atoms, values], made ready for many lassos. It trusts its arguments.

    A signal's code depends on that signal alone, to the bit.
    """

    def __init__(self, dictionary: np.ndarray, workers: Workers | None = None) -> None:
        longest = np.sqrt(np.einsum("ij,ij->i", dictionary, dictionary, dtype=float).max())
        self._unit = float(2 ** np.ceil(np.log2(longest) - 1e-3)) if longest else 1.0
        self._atoms = np.ascontiguousarray(dictionary / self._unit)
        count, values = dictionary.shape
        self._columns = padded(count)
        singles = self._atoms.astype(np.float32, copy=False)
        self._transposed = matrix(values, self._columns)
        self._transposed[:, :count] = singles.T
        self._gram = matrix(count, self._columns, zeroed=False)
        (workers or Workers()).each(
            lambda rows: multiply(singles[rows], self._transposed, self._columns, self._gram[rows]),
            _tasks(count),
        )

    def codes(self, signals: np.ndarray, penalty: float, workers: Workers) -> csr_array:
        """[signals, atoms], of the signals' type, with each row's atoms in no particular order."""
        tasks = _tasks(len(signals)) or [slice(0)]
        parts: dict[int, Rows] = {}

        def code(task: int) -> None:
            parts[task] = self._rows(signals[tasks[task]], penalty / self._unit)

        workers.each(code, range(len(tasks)))
        ends, atoms, weights = _joined([parts[task] for task in range(len(tasks))])
        weights = (weights / self._unit).astype(signals.dtype)
        return csr_array((weights, atoms, ends), shape=(len(signals), len(self._atoms)))

    def _rows(self, signals: np.ndarray, penalty: float) -> Rows:
        """In float32; and again in float64, where rounding is not small beside the penalty."""
        correlations = matrix(len(signals), self._columns, zeroed=False)
        with np.errstate(over="ignore"):
            singles = np.require(signals, np.float32, ["C", "W"])
        multiply(singles, self._transposed, self._columns, correlations)
        rows, sure = self._solved(correlations, self._gram, penalty)
        if penalty < 1e-30:  # where float32 begins to lose digits
            sure[:] = False
        if sure.all():
            return rows
        ends, atoms, weights = rows
        return _joined(
            [
                Rows(np.array([0, b - a]), atoms[a:b], weights[a:b])
                if settled
                else self._precise_row(signal, penalty)
                for signal, settled, a, b in zip(signals, sure, ends, ends[1:], strict=False)
            ]
        )

    def _precise_row(self, signal: np.ndarray, penalty: float) -> Rows:
        atoms, gram = self._doubles
        return self._solved(np.einsum("ij,j->i", atoms, signal)[None], gram, penalty)[0]

    @cached_property
    def _doubles(self) -> tuple[np.ndarray, np.ndarray]:
        atoms = self._atoms.astype(float)
        return atoms, atoms @ atoms.T

    def _solved(
        self, correlations: np.ndarray, gram: np.ndarray, penalty: float
    ) -> tuple[Rows, np.ndarray]:
        count, most = len(correlations), min(self._atoms.shape)
        ends, sure = np.empty(count + 1, np.intp), np.empty(count, bool)
        atoms, weights = np.empty(count * most, np.int32), np.empty(count * most)
        factor = np.empty((most + 2, most + 1))
        scratch = aligned(2 * (self._columns + 2 * most + LINE + 1), zeroed=False).view(float)
        rounding = 4 * float(np.finfo(gram.dtype).eps)
        codes = ends, atoms, weights, sure
        solve(correlations, gram, self._columns, penalty, rounding, codes, factor, scratch)
        return Rows(ends, atoms[: ends[-1]].copy(), weights[: ends[-1]].copy()), sure


def _tasks(count: int) -> list[slice]:
    return [slice(first, first + SIGNALS_PER_TASK) for first in range(0, count, SIGNALS_PER_TASK)]


def _joined(parts: list[Rows]) -> Rows:
    counts = np.concatenate([[0], *(part.ends[1:] - part.ends[:-1] for part in parts)])
    _, atoms, weights = zip(*parts, strict=True)
    return Rows(np.cumsum(counts), np.concatenate(atoms), np.concatenate(weights))


def lasso(
    signals: ArrayLike, dictionary: ArrayLike, penalty: float, *, threads: int | None = None
) -> csr_array:
    """For each signal x, the code a that minimises 1/2 |x - a D|^2 + penalty |a|_1.

    `signals` is [n, values] and the `dictionary` D is [atoms, values]; the codes are [n, atoms].
    Atoms may have any length, and may repeat. A larger `penalty` gives sparser codes. The codes
    are float32 if both arrays are, and otherwise float64. They do not depend on `threads`, which is
    every core by default.
    """
    rows, atoms = checked_rows("signals", signals), checked_rows("the dictionary", dictionary)
    checked_count("the number of atoms", len(atoms), 1, MOST_ATOMS)
    if rows.shape[1] != atoms.shape[1]:
        raise OptionError(
            f"signals have {rows.shape[1]} values but atoms have {atoms.shape[1]}; both are rows"
        )
    penalty, workers = checked_penalty(penalty), Workers(checked_threads(threads))
    rows = rows.astype(np.result_type(rows, atoms), copy=False)
    codes = Coder(atoms, workers).codes(rows, penalty, workers)
    codes.sort_indices()
    return codes
