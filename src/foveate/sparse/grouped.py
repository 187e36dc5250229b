"""The grouped multi-task lasso of Sun, Chen, Yan and Cheong (2010).

The signals Y of one segment are coded together, over dictionaries D_g that each stand for a group:

    minimise  ½‖Y - Σ Ω_g D_g‖² + penalty · Σ ‖Ω_g‖        (Frobenius norms)

so that a whole dictionary is used by the whole segment, or not at all. Rows are signals and atoms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate.errors import OptionError
from foveate.sparse.checks import checked_count, checked_rows

_VALUES_PER_BATCH = 1 << 19
_PLAIN_ROUNDS, _MOST_ROUNDS = 2, 200
_LEAST_SHRINK = 0.01  # of a weight in one round, since one that reaches zero cannot return


@dataclass(frozen=True, eq=False)
class GroupedCodes:
    """The solution. Codes are dense and large, so they are made when they are asked for."""

    dictionaries: tuple[np.ndarray, ...]
    segments: np.ndarray  # [signals]
    norms: np.ndarray  # [segments, groups]: ‖Ω_g‖
    whitened: np.ndarray  # [signals, values]: Y M⁻¹, which is the residual over the penalty

    def codes(self, group: int, rows: slice = slice(None)) -> np.ndarray:
        """Ω_g = η_g Y M⁻¹ D_gᵀ: [signals, atoms of the group]."""
        group = checked_count("the group", group, 0, len(self.dictionaries) - 1)
        weights = self.norms[self.segments[rows], group, None].astype(self.whitened.dtype)
        return (weights * self.whitened[rows]) @ self.dictionaries[group].T


def grouped_lasso(
    signals: Any,
    dictionaries: Sequence[Any],
    penalty: Any,
    segments: Any = None,
    *,
    tolerance: float = 1e-6,
) -> GroupedCodes:
    """Solve every segment's problem, to a duality gap of `tolerance` times its objective.

    `segments` numbers each signal's segment from 0; without it they are all one. `penalty` is a
    number, or one for each segment.

    With M = Σ η_g D_gᵀD_g + penalty·I, the solution is the fixed point of Ω_g = η_g Y M⁻¹ D_gᵀ and
    η_g = ‖Ω_g‖. The norms depend on Y through YᵀY alone, so a round costs the same for a segment
    of any size, and for dictionaries of any size.
    """
    signals, groups = _checked(signals, dictionaries)
    segments = np.zeros(len(signals), np.intp) if segments is None else np.asarray(segments)
    if (
        segments.shape != signals.shape[:1]
        or segments.dtype.kind not in "iu"
        or np.any(segments < 0)
    ):
        raise OptionError("segments must give each signal a whole number from 0")
    counts = np.bincount(segments.astype(np.intp))
    penalty = np.asarray(penalty, float)
    if penalty.shape not in ((), counts.shape) or not np.all((penalty > 0) & (penalty < np.inf)):
        raise OptionError("the penalty must be a positive number, or one for each segment")
    penalty = np.broadcast_to(penalty, counts.shape)
    members = np.split(np.argsort(segments, kind="stable"), np.cumsum(counts)[:-1])
    shapes = np.stack([_scatter(group) for group in groups])
    norms, whitened = np.empty((len(counts), len(groups))), np.empty_like(signals)
    batch = max(_VALUES_PER_BATCH // shapes.size, 1)
    for start in range(0, len(counts), batch):
        part = slice(start, start + batch)
        scatters = np.stack([_scatter(signals[rows]) for rows in members[part]])
        norms[part], inverses = _weights(scatters, shapes, penalty[part], tolerance)
        for rows, inverse in zip(members[part], inverses, strict=True):
            whitened[rows] = signals[rows] @ inverse
    return GroupedCodes(groups, segments, norms, whitened)


def _weights(
    scatters: np.ndarray, shapes: np.ndarray, penalty: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """η and M⁻¹ for each segment. η minimises the convex tr(M⁻¹ YᵀY) + Σ η_g, over η ≥ 0.

    The fixed point's step always lowers that, but crawls where dictionaries are alike. So Newton's
    step is tried first, and the fixed point's is taken wherever it fails.
    """
    count, groups, values = len(scatters), len(shapes), shapes.shape[1]
    flat = shapes.reshape(groups, -1)
    start = np.sqrt(np.einsum("sii->s", scatters) * values / (flat[:, :: values + 1].sum() + 1e-30))
    weights = np.repeat(start[:, None], groups, 1) / groups**0.5
    fallback, lowest, caution = weights.copy(), np.full(count, np.inf), np.zeros(count)
    inverses, live = np.empty_like(scatters), np.arange(count)
    for done in range(_MOST_ROUNDS + 1):
        eta, ridge = weights[live], penalty[live]
        mixed = eta @ flat
        mixed[:, :: values + 1] += ridge[:, None]
        inverses[live] = inverse = np.linalg.inv(mixed.reshape(-1, values, values))
        fitted = inverse @ scatters[live]
        residual = fitted @ inverse
        pull = np.maximum(residual.reshape(len(live), -1) @ flat.T, 0)  # (‖Ω_g‖ / η_g)²
        fit, excess = np.einsum("sii->s", fitted), np.sqrt(np.maximum(pull.max(1), 1))
        primal = fit + eta.sum(1)
        dual = 2 * fit / excess - ridge * np.einsum("sii->s", residual) / excess**2
        unsolved = primal - dual > tolerance * primal
        if done == _MOST_ROUNDS or not unsolved.any():
            break
        better = primal < lowest[live]
        lowest[live[better]], fallback[live[better]] = primal[better], (eta * pull**0.5)[better]
        weights[live[unsolved]] = fallback[live[unsolved]]
        lowest[live[~better]] = np.inf
        caution[live] = np.where(better, caution[live] / 2, 16 * caution[live] + 1e-4)
        if done >= _PLAIN_ROUNDS and (bold := better & unsolved).any():
            weights[live[bold]] = _newton(
                eta[bold], pull[bold], inverse[bold], residual[bold], shapes, caution[live[bold]]
            )
        live = live[unsolved]
    return weights, inverses


def _newton(
    eta: np.ndarray,
    pull: np.ndarray,
    inverse: np.ndarray,
    residual: np.ndarray,
    shapes: np.ndarray,
    caution: np.ndarray,
) -> np.ndarray:
    """One step, damped for the weights that are heading for zero (Coleman and Li's scaling)."""
    count, groups = eta.shape
    left = (inverse[:, None] @ shapes).reshape(count, groups, -1)
    right = (shapes @ residual[:, None]).reshape(count, groups, -1)
    hessian, gradient = 2 * left @ right.mT, 1 - pull
    diagonal = np.einsum("sgg->sg", hessian)
    diagonal += 1e-9 * diagonal + (np.maximum(gradient, 0) + caution[:, None]) / np.maximum(
        eta, 1e-100
    )
    step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return np.maximum(eta - step, _LEAST_SHRINK * eta)


def projected_gradient(
    signals: Any,
    dictionaries: Sequence[Any],
    radius: float,
    *,
    steps: int = 50,
    tolerance: float = 0,
) -> list[np.ndarray]:
    """The paper's Algorithm 1, for one segment: least squares subject to Σ ‖Ω_g‖ ≤ radius.

    Gives each group's codes, [signals, atoms], after `steps` steps from zero, or once a step moves
    them by no more than `tolerance` times their norm. At a radius of `grouped_lasso`'s Σ ‖Ω_g‖,
    the two have the same solution.
    """
    signals, groups = _checked(signals, dictionaries)
    if not radius > 0:
        raise OptionError("the radius must be positive")
    steps = checked_count("steps", steps)
    dictionary, edges = np.vstack(groups), np.cumsum([len(group) for group in groups])[:-1]
    rate = 1 / (np.linalg.norm(dictionary, 2) ** 2 or 1)
    codes = np.zeros((len(signals), len(dictionary)), signals.dtype)
    for _ in range(steps):
        descended = codes - rate * ((codes @ dictionary - signals) @ dictionary.T)
        before, codes = codes, np.hstack(onto_ball(np.hsplit(descended, edges), radius))
        if np.linalg.norm(codes - before) <= tolerance * np.linalg.norm(codes):
            break
    return np.hsplit(codes, edges)


def onto_ball(groups: Sequence[np.ndarray], radius: float) -> list[np.ndarray]:
    """The nearest arrays whose norms add up to at most `radius`: the paper's Proposition 3."""
    norms = np.array([np.linalg.norm(group) for group in groups])
    levels = (np.cumsum(np.sort(norms)[::-1]) - radius) / np.arange(1, len(norms) + 1)
    kept = np.maximum(norms - max(levels.max(), 0), 0) / np.where(norms > 0, norms, 1)
    return [group * float(share) for group, share in zip(groups, kept, strict=True)]


def _scatter(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(float)
    return rows.T @ rows


def _checked(
    signals: Any, dictionaries: Sequence[Any]
) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The dictionaries take the signals' type."""
    signals = checked_rows("signals", signals)
    groups = tuple(checked_rows("a dictionary", d).astype(signals.dtype) for d in dictionaries)
    if not groups or any(group.shape[1] != signals.shape[1] for group in groups):
        raise OptionError("there must be dictionaries, whose rows are as long as the signals")
    return signals, groups
