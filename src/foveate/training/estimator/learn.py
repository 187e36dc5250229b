"""Training the degradation estimator, for the bundled models as they are now."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.degradation import sampling
from foveate.degradation.estimation import FLOOR, STRIDES, Readings
from foveate.training.estimator.cases import FLAT, Case, make_cases
from foveate.training.estimator.targets import Target
from foveate.training.pictures import general_pool, read_pictures

WIDTHS, HIDDEN, HEAD = (16, 16, 32, 32), 96, 192
BATCH, RATE = 16, 4e-3
HEAD_BATCH, HEAD_PASSES = 256, 12  # for each epoch


class EstimatorNetwork(nn.Module):
    """The network of `foveate.degradation.estimation`. Its normalisation is folded away after."""

    def __init__(self) -> None:
        super().__init__()
        inputs = (sampling.PLANES, *WIDTHS)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs[i], width, 3, STRIDES[i]) for i, width in enumerate(WIDTHS)
        )
        self.norm = nn.BatchNorm1d(2 * sum(WIDTHS), affine=False, momentum=0.01)
        self.hidden, self.output = (
            nn.Linear(2 * sum(WIDTHS), HIDDEN),
            nn.Linear(HIDDEN, len(Readings._fields)),
        )
        for layer in self.convolutions:
            nn.init.kaiming_normal_(layer.weight)
        with torch.no_grad():
            self.convolutions[0].weight[::2] -= (
                self.convolutions[0].weight[::2].mean((2, 3), keepdim=True)
            )
            self.output.weight *= 0.1
            self.output.bias.copy_(torch.tensor([0, 0, -2, 2, 0, 3]))

    def forward(self, planes: Tensor, flat: int = FLAT) -> Tensor:
        """[examples, crops, y, x, planes] to the hidden layer, from which `output` reads."""
        values, means = planes.flatten(0, 1).permute(0, 3, 1, 2), []
        for layer in self.convolutions:
            values = layer(values).relu_()
            means.append(functional.adaptive_avg_pool2d(values, 1).flatten(1))
        logs = (torch.cat(means, 1) + FLOOR).log().unflatten(0, planes.shape[:2])
        features = torch.cat([logs[:, :-flat].mean(1), logs[:, -flat:].mean(1)], 1)
        return self.hidden(self.norm(features)).relu()

    def arrays(self) -> dict[str, np.ndarray]:
        hidden = self.hidden.weight / (self.norm.running_var + self.norm.eps).sqrt()
        tensors = {
            "hidden": hidden,
            "hidden_bias": self.hidden.bias - hidden @ self.norm.running_mean,
            "output": self.output.weight,
            "output_bias": self.output.bias,
        }
        for i, layer in enumerate(self.convolutions):
            tensors |= {f"filters.{i}": layer.weight.permute(2, 3, 1, 0), f"biases.{i}": layer.bias}
        return {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}


def learn_estimator(
    paths: list[Path], *, examples: int, epochs: int, seed: int, workers: Workers
) -> dict[str, np.ndarray]:
    """First the network that reads crops, then the head that also sees the spectral features."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(workers.threads)
    cases = make_cases(
        general_pool(read_pictures(paths, 80)), examples, random, workers.part(0, 0.45)
    )
    labels = torch.tensor(np.array([_label(case.target) for case in cases]), dtype=torch.float32)
    network = _fit_network(cases, labels, epochs, random, workers.part(0.45, 0.9))
    with torch.no_grad():
        hidden = [
            network(_planes([case.crops for case in cases[i : i + BATCH]]))
            for i in range(0, examples, BATCH)
        ]
    features = torch.cat(
        [torch.tensor(np.array([case.spectral_features for case in cases])), torch.cat(hidden)], 1
    )
    passes = epochs * HEAD_PASSES
    head = fit_perceptron(features, labels, (HEAD, 2), _decibels_lost, passes, workers.part(0.9, 1))
    names = "head", "head_bias", "softening", "softening_bias"
    return network.arrays() | dict(zip(names, head, strict=True))


def _label(target: Target) -> list[float]:
    degradation = target.degradation
    return [
        *degradation.softening,
        degradation.noise,
        degradation.quantiser,
        *target.curvature.ravel(),
    ]


def _planes(crops: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(sampling.planes(sampling.colours(np.concatenate(crops)))).unflatten(
        0, (len(crops), -1)
    )


def _decibels_lost(softening: Tensor, labels: Tensor) -> Tensor:
    """Against the best pre-filter."""
    miss, curvature = softening - labels[:, :2], labels[:, 4:].unflatten(1, (2, 2))
    return 4.34 * torch.einsum("ni,nij,nj->n", miss, curvature, miss).log1p().mean()


def _loss(readings: Tensor, labels: Tensor) -> Tensor:
    loss = _decibels_lost(readings[:, :2], labels)
    for column, amount in ((2, labels[:, 2]), (4, labels[:, 3])):
        present = (amount > 0).float()
        missed = present * (readings[:, column + 1] - amount.clamp_min(1).log()).abs()
        loss = (
            loss
            + functional.binary_cross_entropy_with_logits(readings[:, column], present)
            + missed.mean()
        )
    return loss


def _minimise(
    module: nn.Module, loss: Callable[[], Tensor], steps: int, decay: float, workers: Workers
) -> None:
    optimiser = torch.optim.AdamW(
        module.parameters(), betas=(0.9, 0.99), weight_decay=decay, fused=True
    )
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 200, 1 - step / steps)
        optimiser.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(module.parameters(), 2)
        optimiser.step()
        workers.report((step + 1) / steps)
    module.eval()


def _fit_network(
    cases: list[Case], labels: Tensor, epochs: int, random: np.random.Generator, workers: Workers
) -> EstimatorNetwork:
    network = EstimatorNetwork().to(memory_format=torch.channels_last)

    def turned(crops: np.ndarray) -> np.ndarray:
        return np.rot90(crops[:, :: random.choice([1, -1])], int(random.integers(4)), (1, 2))

    def loss() -> Tensor:
        picks = random.integers(len(cases), size=BATCH)
        return _loss(
            network.output(network(_planes([turned(cases[pick].crops) for pick in picks]))),
            labels[picks],
        )

    _minimise(network, loss, epochs * len(cases) // BATCH, 0.02, workers)
    return network


def fit_perceptron(
    features: Tensor,
    labels: Tensor,
    widths: tuple[int, int],
    loss: Callable[[Tensor, Tensor], Tensor],
    passes: int,
    workers: Workers,
) -> list[np.ndarray]:
    """The weights and bias of a hidden layer, and then those of the output layer."""
    mean, spread = features.mean(0), features.std(0) + 0.01
    standard = (features - mean) / spread
    first, last = nn.Linear(features.shape[1], widths[0]), nn.Linear(*widths)
    network = nn.Sequential(first, nn.ReLU(), nn.Dropout(0.1), last)

    def batch_loss() -> Tensor:
        picks = torch.randint(len(features), (HEAD_BATCH,))
        return loss(network(standard[picks]), labels[picks])

    _minimise(network, batch_loss, passes * len(features) // HEAD_BATCH + 1, 0.3, workers)
    weights = first.weight / spread
    layers = weights, first.bias - weights @ mean, last.weight, last.bias
    return [tensor.detach().numpy() for tensor in layers]
