"""Learning what a block loses by stopping early, from the model's own results at each exit."""

from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.models import UnrolledModel
from foveate.models.arrays import CONDITIONS
from foveate.models.exit_predictor import FEATURES, LAYERS, ExitPredictor
from foveate.training.upscaler.autograd.function import WinogradListaModule
from foveate.training.upscaler.descent import CHROMA_WEIGHT
from foveate.training.upscaler.examples import ExampleSource
from foveate.training.upscaler.replay import ExampleDataset, as_batch, turned
from foveate.upscalers.lista.depth import BLOCK

BATCH, PASSES, RATE = 16, 12, 1e-2
FAINT_ERROR = 30.0  # squared grey levels; an example weighs less if it has much more than this
SPREAD = (1.0, 4.0, 1.0)  # a block gains from depth only if its neighbours run too


class ExitNetwork(nn.Module):
    """`upscalers.lista.exits`'s equations, up to the logarithms of the errors."""

    def __init__(self) -> None:
        super().__init__()
        self.probes = nn.Parameter(0.3 * torch.randn(FEATURES, 1, 3, 3))
        self.layers = nn.ModuleList(
            nn.Conv2d(FEATURES, FEATURES, 3, padding=1) for _ in range(LAYERS)
        )
        self.response = nn.Parameter(torch.zeros(LAYERS, FEATURES, CONDITIONS))

    def _balanced_probes(self) -> Tensor:
        return self.probes - self.probes.mean((2, 3), keepdim=True)

    def forward(self, luma: Tensor, degradation: Tensor) -> Tensor:
        padded = functional.pad(luma, (1, 1, 1, 1), mode="replicate")
        answers = functional.conv2d(padded, self._balanced_probes()).abs()
        features = (1 + functional.avg_pool2d(answers, BLOCK)) ** 0.25 - 1
        for layer, response in zip(self.layers, self.response, strict=True):
            features = layer(features.relu()) + (degradation @ response.T)[..., None, None]
        return features

    def exit_predictor(self, exits: tuple[int, ...]) -> ExitPredictor:
        layers, biases = (
            torch.stack([getattr(layer, part) for layer in self.layers])
            for part in ("weight", "bias")
        )
        arrays = (self._balanced_probes()[:, 0], layers, biases, self.response)
        return ExitPredictor(np.array(exits), *(array.detach().numpy() for array in arrays))


def with_exit_predictor(
    model: UnrolledModel, exits: tuple[int, ...], examples: ExampleSource, count: int, seed: int
) -> UnrolledModel:
    """From `count` examples. The exits rise to the model's steps."""
    torch.manual_seed(seed)
    lista, rows = WinogradListaModule(model).requires_grad_(False), []
    for chunk in islice(ExampleDataset(examples, model, BATCH, [seed]), -(-count // BATCH)):
        x, missing, _, degradation = as_batch(chunk, torch.device("cpu"))
        rows.append((255 * x[:, :1], degradation, _errors(lista, exits, x, missing, degradation)))
    luma, degradation, errors = (torch.cat(column) for column in zip(*rows, strict=True))
    weights = (errors[:, -1:].mean((2, 3), keepdim=True) + FAINT_ERROR) ** -0.5
    network, steps = ExitNetwork(), PASSES * len(rows)
    adam = torch.optim.Adam(network.parameters(), RATE, (0.9, 0.98), fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = RATE * min((step + 1) / 50, 1 - step / steps)
        picks, turns = torch.randint(len(luma), (BATCH,)), torch.rand(3, BATCH, 1, 1, 1) < 0.5
        half = network(turned(luma[picks], turns), degradation[picks])[:, : len(exits)] / 2
        adam.zero_grad()
        # Tweedie's deviance is least at the mean error, and a few huge ones do not rule it.
        deviance = turned(errors[picks], turns) * (-half).exp() + half.exp()
        (weights[picks] * deviance).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        adam.step()
    return replace(model, exit_predictor=network.exit_predictor(exits))


def _errors(
    lista: WinogradListaModule,
    exits: tuple[int, ...],
    x: Tensor,
    missing: Tensor,
    degradation: Tensor,
) -> Tensor:
    """[examples, exits, rows, columns]: what each early exit adds, and what the last one leaves.

    The distance from the deepest result has the mean of the added error, without its noise.
    """
    depth = torch.zeros_like(x[:, :1, ::BLOCK, ::BLOCK], dtype=torch.int32)
    *early, deepest = (lista(x, degradation, depth + steps) * (steps >= 0) for steps in exits)
    truth = functional.pixel_unshuffle(missing[:, :3].float(), missing.shape[2] // x.shape[2])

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
