"""Training every weight by gradient descent, within a time budget.

The inhibition filters take Muon's orthogonalised steps (Jordan et al. 2024), and the rest Adam's.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from foveate.compute.workers import Workers
from foveate.errors import ModelError, naming
from foveate.models import UnrolledModel
from foveate.models.file import read_arrays, write_arrays
from foveate.training.examples import Examples
from foveate.upscaling.coder import Coder, bicubic, to_ycbcr
from foveate.upscaling.depth import block_depth

PLANE_WEIGHTS = (1.0, 0.3, 0.3)
MUON_RATE, ADAM_RATE = 3e-3, 1e-3  # both fall to zero as the time runs out
MOMENTUM, WARM_UP_STEPS = 0.95, 100
SECONDS_PER_CHECKPOINT = 60


@dataclass(frozen=True)
class Schedule:
    seconds: float
    batch: int
    pace: float  # of both learning rates
    seed: int


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # what is being learnt, from what; only the same run may resume it


class _Batches(IterableDataset):
    def __init__(
        self, examples: Examples, model: UnrolledModel, size: int, seed: list[int]
    ) -> None:
        self.examples, self.model, self.size, self.seed = examples, model, size, seed

    def __iter__(self) -> Iterator[list[Tensor]]:
        worker = get_worker_info()
        random = np.random.default_rng([*self.seed, worker.id if worker else 0])
        while True:
            batch = [self.examples.draw(random) for _ in range(self.size)]
            rows = (
                (
                    e.small,
                    e.original,
                    e.damage.vector,
                    block_depth(e.small, self.model, e.tolerance, e.damage.jpeg, Workers()),
                )
                for e in batch
            )
            yield [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]


class _Trainer:
    def __init__(self, model: UnrolledModel, device: torch.device) -> None:
        self.coder, self.device = Coder(model).to(device), device
        self.inhibition = self.coder.weights["inhibition"]
        self.others = {
            name: weight for name, weight in self.coder.weights.items() if name != "inhibition"
        }
        self.adam = torch.optim.Adam(self.others.values(), betas=(0.9, 0.99), eps=1e-10, fused=True)
        self.momentum = torch.zeros_like(self.inhibition)
        self.forward = torch.compile(self.coder) if device.type == "cuda" else self.coder
        self.steps, self.seconds = 0, 0.0

    def step(self, batch: list[Tensor], schedule: Schedule) -> None:
        small, original, damage, depth = (part.to(self.device, non_blocking=True) for part in batch)
        x = to_ycbcr(small)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
            detail = self.forward(x, damage, depth)
        error = bicubic(x, self.coder.scale) + detail - to_ycbcr(original)
        per_plane = error.abs().mean((2, 3)) + (error.square().mean((2, 3)) + 1e-7).sqrt()
        self.coder.zero_grad()
        (per_plane * per_plane.new_tensor(PLANE_WEIGHTS)).sum(1).mean().backward()

        self.steps += 1
        pace = (
            schedule.pace
            * min(self.steps / WARM_UP_STEPS, 1)
            * (1 - self.seconds / schedule.seconds)
        )
        torch.nn.utils.clip_grad_norm_(self.coder.parameters(), 0.1)
        self.adam.param_groups[0]["lr"] = pace * ADAM_RATE
        self.adam.step()
        with torch.no_grad():
            self.momentum.lerp_(self.inhibition.grad, 1 - MOMENTUM)
            direction = _orthogonalised(
                self.inhibition.grad.lerp(self.momentum, MOMENTUM).flatten(2)
            )
            self.inhibition -= pace * MUON_RATE * direction.view_as(self.inhibition)

    def save(self, checkpoint: Checkpoint) -> None:
        tensors = {**self.coder.state_dict(), "momentum": self.momentum}
        for name, weight in self.others.items():
            tensors |= {
                f"adam.{name}.{part}": value for part, value in self.adam.state[weight].items()
            }
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        settings = {"run": checkpoint.run, "steps": self.steps, "seconds": self.seconds}
        write_arrays(checkpoint.path, "checkpoint", arrays, settings, "", overwrite=True)

    def resume(self, checkpoint: Checkpoint) -> None:
        with naming(checkpoint.path):
            arrays, metadata = read_arrays(checkpoint.path, "checkpoint")
            settings = json.loads(metadata["settings"])
            if settings["run"] != checkpoint.run:
                raise ModelError(
                    "is of a run with other pictures or settings; delete it to start anew"
                )
        tensors = {name: torch.tensor(array, device=self.device) for name, array in arrays.items()}
        self.coder.load_state_dict({name: tensors[name] for name in self.coder.state_dict()})
        self.momentum, self.steps, self.seconds = (
            tensors["momentum"],
            settings["steps"],
            settings["seconds"],
        )
        for name, weight in self.others.items():
            prefix = f"adam.{name}."
            self.adam.state[weight] = {
                key.removeprefix(prefix): value
                for key, value in tensors.items()
                if key.startswith(prefix)
            }


def _orthogonalised(matrices: Tensor) -> Tensor:
    """With every singular value near 1, by the Newton-Schulz iteration."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x


def descend(
    model: UnrolledModel,
    examples: Examples,
    schedule: Schedule,
    device: torch.device,
    checkpoint: Checkpoint,
    workers: Workers,
) -> UnrolledModel:
    """Continue from the checkpoint if there is one, and write it every minute."""
    torch.set_num_threads(workers.threads)
    trainer = _Trainer(model, device)
    if checkpoint.path.exists():
        trainer.resume(checkpoint)
    batches = _Batches(examples, model, schedule.batch, [schedule.seed, trainer.steps])
    # A GPU needs every core to feed it; on a CPU they are better spent on the gradient.
    loader = DataLoader(
        batches, batch_size=None, num_workers=workers.threads * (device.type == "cuda")
    )
    start, saved = monotonic() - trainer.seconds, trainer.seconds
    for batch in loader:
        if trainer.seconds >= schedule.seconds:
            break
        trainer.step(batch, schedule)
        trainer.seconds = monotonic() - start
        if trainer.seconds > saved + SECONDS_PER_CHECKPOINT:
            trainer.save(checkpoint)
            saved = trainer.seconds
        workers.report(min(trainer.seconds / schedule.seconds, 1))
    return trainer.coder.model(model.training)
