"""Muon (Jordan et al. 2024): momentum, with every singular value of a step brought near 1."""

import torch
from torch import Tensor


def muon_direction(
    gradient: Tensor, momentum: Tensor, decay: float, dtype: torch.dtype = torch.float32
) -> Tensor:
    """Update `momentum` in place, and give the step. Both are [matrices, outputs, ...]."""
    momentum.lerp_(gradient, 1 - decay)
    ahead = gradient.lerp(momentum, decay).flatten(2)
    tallness = ahead.shape[1] / ahead.shape[2]
    x = ahead.mT if tallness > 1 else ahead
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(5):  # the Newton-Schulz iteration
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (tallness**0.5 * x.mT if tallness > 1 else x).reshape(gradient.shape)
