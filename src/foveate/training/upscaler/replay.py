"""Examples kept on the training device, since a GPU learns faster than its host can make them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from foveate.compute.workers import Workers
from foveate.models import UnrolledModel
from foveate.training.upscaler.examples import ExampleSource
from foveate.upscalers.lista.depth import block_depth
from foveate.upscalers.lista.module import bicubic, to_ycbcr


class Minibatch(NamedTuple):
    x: Tensor  # [examples, 3, side, side] of YCbCr
    missing: Tensor  # each target, less the bicubic enlargement of x
    depth: Tensor  # [examples, 1, rows, columns]
    degradation: Tensor


class ExampleDataset(IterableDataset):
    """Endless new examples, `size` at a time, for `ReplayBuffer.add`."""

    def __init__(
        self, examples: ExampleSource, model: UnrolledModel, size: int, seed: list[int]
    ) -> None:
        self.examples, self.model, self.size, self.seed = examples, model, size, seed

    def _row(self, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        small, original, degradation, tolerance, depth = self.examples.draw(random)
        if depth is None:
            depth = block_depth(small, self.model, tolerance, degradation, Workers())
        return small, original, depth, degradation.vector

    def __iter__(self) -> Iterator[list[Tensor]]:
        worker = get_worker_info()
        random = np.random.default_rng([*self.seed, worker.id + 1 if worker else 0])
        while True:
            rows = [self._row(random) for _ in range(self.size)]
            yield [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]


def as_batch(chunk: list[Tensor], device: torch.device) -> Minibatch:
    small, original, depth, degradation = (part.to(device) for part in chunk)
    x = to_ycbcr(small).contiguous()
    plain = bicubic(x, original.shape[1] // small.shape[1])
    missing = torch.cat([to_ycbcr(target / 255) - plain for target in original.split(3, 3)], 1)
    return Minibatch(x, missing.half(), depth[:, None], degradation)


class ReplayBuffer:
    """The latest `chunks`. Its tensors never move, so a CUDA graph can draw from it."""

    def __init__(self, first: list[Tensor], chunks: int, device: torch.device) -> None:
        self.device, self.chunks, self.added = device, chunks, 0
        self.held = Minibatch(
            *(
                part.new_empty(chunks * len(part), *part.shape[1:])
                for part in as_batch(first, device)
            )
        )
        self.count = torch.zeros((), dtype=torch.int64, device=device)
        self.add(first)

    def add(self, chunk: list[Tensor]) -> None:
        for held, part in zip(self.held, as_batch(chunk, self.device), strict=True):
            held.chunk(self.chunks)[self.added % self.chunks].copy_(part)
        self.added += 1
        self.count.fill_(min(self.added, self.chunks) * len(chunk[0]))

    def draw(self, size: int) -> Minibatch:
        """Each is turned and mirrored at random, or a few pictures would be learnt by heart."""
        picks = torch.randint(2**30, (size,), device=self.device) % self.count
        turns = torch.rand(3, size, 1, 1, 1, device=self.device) < 0.5
        *pictures, degradation = self.held
        x, missing, depth = (turned(part[picks], turns) for part in pictures)
        return Minibatch(x, missing, depth, degradation[picks])


def turned(batch: Tensor, turns: Tensor) -> Tensor:
    batch = torch.where(turns[0], batch.flip(2), batch)
    batch = torch.where(turns[1], batch.flip(3), batch)
    return torch.where(turns[2], batch.mT, batch).contiguous()
