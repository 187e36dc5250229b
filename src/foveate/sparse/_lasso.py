"""The lasso by the active-set method of Goldfarb and Idnani (1983).

Every active atom's correlation with the residual is held at exactly +-penalty. The atom that is
furthest beyond that is raised from zero until it is at the penalty too; an active atom whose weight
reaches zero on the way is dropped. An atom in the span of the active ones always displaces one, so
duplicates and full rank need no special case.
"""

import numpy as np

from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import address, recast
from foveate.sparse._scanning import scan

ACCURACY = 1e-4  # of the optimality conditions, as a share of the penalty


@inlined
def _scan_precisely(
    correlations: np.ndarray,
    gram: np.ndarray,
    atoms: np.ndarray,
    weights: np.ndarray,
    count: int,
    residual: np.ndarray,
) -> int:
    for j in range(len(gram)):
        residual[j] = correlations[j]
    for i in range(count):
        row, weight = gram[atoms[i]], weights[i]
        for j in range(len(gram)):
            residual[j] -= weight * row[j]
    best = 0
    for j in range(len(gram)):
        best = j if abs(residual[j]) > abs(residual[best]) else best
    return best


@inlined
def _project(factor: np.ndarray, count: int, direction: np.ndarray) -> float:
    """Turn an atom's products g with the active atoms into (L L')^-1 g. Gives |L^-1 g|^2.

    L^-1 g is left as the next row of the Cholesky factor L, whose diagonal is stored inverted.
    """
    explained = 0.0
    for i in range(count):
        value = direction[i]
        for j in range(i):
            value -= factor[i, j] * factor[count, j]
        value *= factor[i, i]
        factor[count, i] = direction[i] = value
        explained += value * value
    for i in range(count - 1, -1, -1):
        value = direction[i] = direction[i] * factor[i, i]
        for j in range(i):
            direction[j] -= value * factor[i, j]
    return explained


@inlined
def _drop(factor: np.ndarray, count: int, gone: int) -> None:
    """Remove a row of the factor, and rotate it to a triangle again."""
    for i in range(gone, count - 1):
        for j in range(i + 2):
            factor[i, j] = factor[i + 1, j]
    for i in range(gone, count - 1):
        a, b = factor[i, i], 1 / factor[i, i + 1]
        inverse = factor[i, i] = 1 / np.sqrt(a * a + b * b)
        cosine, sine = a * inverse, b * inverse
        for row in range(i + 1, count - 1):
            a, b = factor[row, i], factor[row, i + 1]
            factor[row, i], factor[row, i + 1] = cosine * a + sine * b, cosine * b - sine * a


@kernel
def solve(
    correlations: np.ndarray,
    gram: np.ndarray,
    columns: int,
    penalty: float,
    rounding: float,
    codes: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    factor: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Code each row of `correlations` = x D', given `gram` = D D' for atoms of length at most 1.

    Both are float32 or both float64, and `rounding` is the relative error of their entries.
    `codes` takes CSR's three arrays, and whether each row is sure to be within ACCURACY.
    `factor` is float64 [most atoms + 2, most atoms + 1], and its last row is a vector.
    """
    ends, all_atoms, all_weights, sure = codes
    most = len(factor) - 2
    direction = factor[most + 1]
    singles = recast(address(gram), np.float32), recast(address(scratch), np.float32)
    ends[0] = 0
    for signal in range(len(correlations)):
        row, atoms, weights = correlations[signal], all_atoms[ends[signal] :], scratch[-most - 1 :]
        count, size, sure[signal] = 0, 0.0, False
        for _ in range(100 * most + 100):
            if gram.itemsize == 4:
                single = recast(address(row), np.float32)
                atom = scan(
                    single, singles[0], gram.shape[1], columns, atoms, weights, count, singles[1]
                )
            else:
                atom = _scan_precisely(row, gram, atoms, weights, count, scratch)
            correlation = np.float64(row[atom])
            size = max(size, abs(correlation))
            noise = size
            for i in range(count):
                correlation -= weights[i] * gram[atoms[i], atom]
                noise += abs(weights[i])
            noise *= rounding
            excess, sign, weight = abs(correlation) - penalty, np.sign(correlation), 0.0
            if not excess > noise:
                sure[signal] = excess <= noise <= ACCURACY * penalty
                break
            while True:
                for i in range(count):
                    direction[i] = gram[atoms[i], atom]
                novelty = gram[atom, atom] - _project(factor, count, direction)
                if count == most or novelty < 1e-14 * gram[atom, atom]:
                    novelty = 0.0
                step, gone = excess / novelty, -1
                for i in range(count):
                    rate = sign * direction[i] * weights[i]
                    if rate * step > weights[i] * weights[i]:
                        step, gone = weights[i] * weights[i] / rate, i
                if not step < np.inf:
                    break
                for i in range(count):
                    weights[i] -= step * sign * direction[i]
                weight += step * sign
                if gone < 0:
                    atoms[count], weights[count] = atom, weight
                    factor[count, count] = 1 / np.sqrt(novelty)
                    count += 1
                    break
                excess -= step * novelty
                _drop(factor, count, gone)
                count -= 1
                for i in range(gone, count):
                    atoms[i], weights[i] = atoms[i + 1], weights[i + 1]
            if not step < np.inf:
                break
        for i in range(count):
            all_weights[ends[signal] + i] = weights[i]
        ends[signal + 1] = ends[signal] + count
