"""Learning what a block loses by stopping early, from the model's own results at each exit."""

from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.models import UnrolledModel
from foveate.models.foresight import FEATURES, LAYERS, Foresight
from foveate.training.descent import CHROMA_WEIGHT
from foveate.training.examples import Examples
from foveate.training.stock import Deliveries, as_batch, turned
from foveate.upscaling.depth import BLOCK
from foveate.upscaling.tape import TapedCoder

BATCH, PASSES, RATE = 16, 12, 1e-2
FAINT_ERROR = 30.0  # squared grey levels; an example weighs less if it has much more than this
SPREAD = (1.0, 4.0, 1.0)  # a block gains from depth only if its neighbours run too


class Network(nn.Module):
    """`upscaling.foresight`'s equations, up to the logarithms of the errors."""

    def __init__(self) -> None:
        super().__init__()
        self.probes = nn.Parameter(0.3 * torch.randn(FEATURES, 1, 3, 3))
        self.layers = nn.ModuleList(
            nn.Conv2d(FEATURES, FEATURES, 3, padding=1) for _ in range(LAYERS)
        )
        self.response = nn.Parameter(torch.zeros(LAYERS, FEATURES, 4))

    def _balanced_probes(self) -> Tensor:
        return self.probes - self.probes.mean((2, 3), keepdim=True)

    def forward(self, luma: Tensor, damage: Tensor) -> Tensor:
        padded = functional.pad(luma, (1, 1, 1, 1), mode="replicate")
        answers = functional.conv2d(padded, self._balanced_probes()).abs()
        features = (1 + functional.avg_pool2d(answers, BLOCK)) ** 0.25 - 1
        for layer, response in zip(self.layers, self.response, strict=True):
            features = layer(features.relu()) + (damage @ response.T)[..., None, None]
        return features

    def foresight(self, exits: tuple[int, ...]) -> Foresight:
        layers, biases = (
            torch.stack([getattr(layer, part) for layer in self.layers])
            for part in ("weight", "bias")
        )
        arrays = (self._balanced_probes()[:, 0], layers, biases, self.response)
        return Foresight(np.array(exits), *(array.detach().numpy() for array in arrays))


def with_foresight(
    model: UnrolledModel, exits: tuple[int, ...], examples: Examples, count: int, seed: int
) -> UnrolledModel:
    """From `count` examples. The exits rise to the model's steps."""
    torch.manual_seed(seed)
    coder, rows = TapedCoder(model).requires_grad_(False), []
    for delivery in islice(Deliveries(examples, model, BATCH, [seed]), -(-count // BATCH)):
        x, missing, _, damage = as_batch(delivery, torch.device("cpu"))
        rows.append((255 * x[:, :1], damage, _errors(coder, exits, x, missing, damage)))
    luma, damage, errors = (torch.cat(column) for column in zip(*rows, strict=True))
    weights = (errors[:, -1:].mean((2, 3), keepdim=True) + FAINT_ERROR) ** -0.5
    network, steps = Network(), PASSES * len(rows)
    adam = torch.optim.Adam(network.parameters(), RATE, (0.9, 0.98), fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = RATE * min((step + 1) / 50, 1 - step / steps)
        picks, turns = torch.randint(len(luma), (BATCH,)), torch.rand(3, BATCH, 1, 1, 1) < 0.5
        half = network(turned(luma[picks], turns), damage[picks])[:, : len(exits)] / 2
        adam.zero_grad()
        # Tweedie's deviance is least at the mean error, and a few huge ones do not rule it.
        deviance = turned(errors[picks], turns) * (-half).exp() + half.exp()
        (weights[picks] * deviance).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        adam.step()
    return replace(model, foresight=network.foresight(exits))


def _errors(
    coder: TapedCoder, exits: tuple[int, ...], x: Tensor, missing: Tensor, damage: Tensor
) -> Tensor:
    """[examples, exits, rows, columns]: what each early exit adds, and what the last one leaves.

    The distance from the deepest result has the mean of the added error, without its noise.
    """
    depth = torch.zeros_like(x[:, :1, ::BLOCK, ::BLOCK], dtype=torch.int32)
    *early, deepest = (coder(x, damage, depth + steps) * (steps >= 0) for steps in exits)
    truth = functional.pixel_unshuffle(missing.float(), missing.shape[2] // x.shape[2])

    def error(detail: Tensor) -> Tensor:
        planes = (255 * (detail - deepest)).square().unflatten(1, (3, -1)).mean(2)
        return planes[:, :1] + CHROMA_WEIGHT * planes[:, 1:].sum(1, keepdim=True)

    errors = functional.avg_pool2d(torch.cat([*map(error, early), error(truth)], 1), BLOCK)
    spread = torch.tensor(SPREAD) / sum(SPREAD)
    return functional.conv2d(
        functional.pad(errors, (1, 1, 1, 1), mode="replicate"),
        spread.outer(spread).expand(len(exits), 1, 3, 3),
        groups=len(exits),
    )
