"""Examples kept on the training device, since a GPU learns faster than its host can make them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from foveate.compute.workers import Workers
from foveate.models import UnrolledModel
from foveate.training.examples import Examples
from foveate.upscaling.coder import bicubic, to_ycbcr
from foveate.upscaling.depth import block_depth


class Batch(NamedTuple):
    x: Tensor  # [examples, 3, side, side] of YCbCr
    missing: Tensor  # the original, less the bicubic enlargement of x
    depth: Tensor  # [examples, 1, rows, columns]
    damage: Tensor


class Deliveries(IterableDataset):
    """Endless new examples, `size` at a time, for `Stock.add`."""

    def __init__(
        self, examples: Examples, model: UnrolledModel, size: int, seed: list[int]
    ) -> None:
        self.examples, self.model, self.size, self.seed = examples, model, size, seed

    def _row(self, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        small, original, damage, tolerance = self.examples.draw(random)
        depth = block_depth(small, self.model, tolerance, damage, Workers())
        return small, original, depth, damage.vector

    def __iter__(self) -> Iterator[list[Tensor]]:
        worker = get_worker_info()
        random = np.random.default_rng([*self.seed, worker.id + 1 if worker else 0])
        while True:
            rows = [self._row(random) for _ in range(self.size)]
            yield [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]


def as_batch(delivery: list[Tensor], device: torch.device) -> Batch:
    small, original, depth, damage = (part.to(device) for part in delivery)
    x = to_ycbcr(small).contiguous()
    missing = to_ycbcr(original / 255) - bicubic(x, original.shape[1] // small.shape[1])
    return Batch(x, missing.half(), depth[:, None], damage)


class Stock:
    """The latest `deliveries`. Its tensors never move, so a CUDA graph can draw from it."""

    def __init__(self, first: list[Tensor], deliveries: int, device: torch.device) -> None:
        self.device, self.deliveries, self.added = device, deliveries, 0
        self.held = Batch(
            *(
                part.new_empty(deliveries * len(part), *part.shape[1:])
                for part in as_batch(first, device)
            )
        )
        self.count = torch.zeros((), dtype=torch.int64, device=device)
        self.add(first)

    def add(self, delivery: list[Tensor]) -> None:
        for held, part in zip(self.held, as_batch(delivery, self.device), strict=True):
            held.chunk(self.deliveries)[self.added % self.deliveries].copy_(part)
        self.added += 1
        self.count.fill_(min(self.added, self.deliveries) * len(delivery[0]))

    def draw(self, size: int) -> Batch:
        """Each is turned and mirrored at random, or a few pictures would be learnt by heart."""
        picks = torch.randint(2**30, (size,), device=self.device) % self.count
        turns = torch.rand(3, size, 1, 1, 1, device=self.device) < 0.5
        *pictures, damage = self.held
        x, missing, depth = (turned(part[picks], turns) for part in pictures)
        return Batch(x, missing, depth, damage[picks])


def turned(batch: Tensor, turns: Tensor) -> Tensor:
    batch = torch.where(turns[0], batch.flip(2), batch)
    batch = torch.where(turns[1], batch.flip(3), batch)
    return torch.where(turns[2], batch.mT, batch).contiguous()
