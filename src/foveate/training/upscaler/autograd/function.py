"""The unrolled solver's steps and decoder with their gradient, by the Winograd kernels.

On a processor this trains several times as fast as PyTorch's own convolutions, since it has a
quarter of their products, and blocks that have stopped cost nothing.
"""

from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional

from foveate.compute.memory import aligned
from foveate.training.upscaler.autograd._layers import (
    convolve_back,
    convolve_blocks,
    shrink,
    shrink_back,
)
from foveate.upscalers.lista._winograd import CHUNK, FILTER_TRANSFORM, SPECTRA_CHUNK
from foveate.upscalers.lista.depth import BLOCK
from foveate.upscalers.lista.module import ListaModule

_TRANSFORM = torch.tensor(FILTER_TRANSFORM, dtype=torch.float32)


def _blocks(count: int, channels: int, *, zeroed: bool = False) -> np.ndarray:
    size = BLOCK * BLOCK * channels
    return aligned(count * size, zeroed=zeroed).reshape(count, size)


def _by_block(pictures: Tensor) -> np.ndarray:
    """A copy of [batch, channels, height, width], after a block of zeros."""
    count, channels, height, width = pictures.shape
    cut = pictures.reshape(count, -1, CHUNK, height // BLOCK, BLOCK, width // BLOCK, BLOCK)
    cut = cut.permute(0, 3, 5, 1, 4, 6, 2)
    blocks = _blocks(1 + cut.shape[:3].numel(), channels)
    blocks[0] = 0
    torch.from_numpy(blocks[1:]).view(cut.shape).copy_(cut)
    return blocks


def _by_pixel(blocks: np.ndarray, grid: tuple[int, ...]) -> Tensor:
    count, rows, columns = grid
    cut = torch.from_numpy(blocks[1:]).view(*grid, -1, BLOCK, BLOCK, CHUNK)
    pixels = cut.permute(0, 1, 4, 2, 5, 3, 6).reshape(count, BLOCK * rows, BLOCK * columns, -1)
    return pixels.permute(0, 3, 1, 2)


def _transformed(filters: Tensor) -> np.ndarray:
    by_tap = filters.reshape(-1, CHUNK, filters.shape[1], 9).permute(3, 0, 2, 1).reshape(9, -1)
    return (_TRANSFORM @ by_tap).numpy()


def _untransformed(gradients: np.ndarray, inputs: int) -> Tensor:
    by_tap = (_TRANSFORM.T @ torch.from_numpy(gradients)).view(3, 3, -1, inputs, CHUNK)
    return by_tap.permute(2, 4, 3, 0, 1).flatten(0, 1)


class _Activations:
    """Every code that the blocks of a batch pass through. Row 0 is the zeros around a picture."""

    def __init__(self, depth: np.ndarray, atoms: int, outputs: int) -> None:
        self.grid, self.depth, self.atoms = depth.shape, depth.ravel(), atoms
        numbers = np.pad(1 + np.arange(depth.size).reshape(self.grid), ((0, 0), (1, 1), (1, 1)))
        self.owners = sliding_window_view(numbers, (3, 3), (1, 2)).reshape(-1, 9)
        self.places = np.c_[self.owners[:, 4], np.arange(depth.size) // depth[0].size]
        self.codes, self.inhibited = (
            _blocks(1 + depth.size + depth.sum(), atoms) for _ in range(2)
        )
        self.codes[0] = self.inhibited[: 1 + depth.size] = 0
        self.latest = np.zeros(1 + depth.size, np.intp)  # each block's row in `codes`
        self.convolutions: list[tuple[np.ndarray, np.ndarray]] = []
        self.shrinkages: list[tuple[np.ndarray, slice]] = []
        self.scratch = aligned(2 * max(atoms, outputs) // CHUNK * SPECTRA_CHUNK).reshape(2, -1)

    def forward(self, b: Tensor, gains: Tensor, inhibition: Tensor, decoder: Tensor) -> Tensor:
        self.b, end = _by_block(b), 1
        for step, gain in enumerate(gains.numpy()):
            running = np.flatnonzero(self.depth >= step)
            rows, end = slice(end, end + len(running)), end + len(running)
            if step:
                self._convolve(self.owners[running], inhibition[step - 1], self.inhibited[rows])
            shrink(self.inhibited[rows], self.places[running], gain, self.b, self.codes[rows])
            self.latest[1 + running] = np.arange(rows.start, rows.stop)
            self.shrinkages.append((self.places[running], rows))
        detail = _blocks(len(self.b), len(decoder))
        self._convolve(self.owners, decoder, detail[1:])
        return _by_pixel(detail, self.grid)

    def backward(
        self, gradients: Tensor, gains: Tensor, inhibition: Tensor, decoder: Tensor
    ) -> tuple[Tensor, ...]:
        """The gradients at `forward`'s arguments, from its result's. It may be called once."""
        at_codes, at_b = (_blocks(len(self.b), self.atoms, zeroed=True) for _ in range(2))
        at_gains, at_inhibition = torch.zeros_like(gains), torch.empty_like(inhibition)
        at_decoder = self._convolve_back(decoder, _by_block(gradients)[1:], at_codes)
        for step, (places, rows) in reversed(list(enumerate(self.shrinkages))):
            inhibited, gain, at_gain = (
                self.inhibited[rows],
                gains[step].numpy(),
                at_gains[step].numpy(),
            )
            shrink_back(inhibited, places, gain, self.b, self.codes[rows], at_gain, at_b, at_codes)
            if step:
                at_inhibition[step - 1] = self._convolve_back(
                    inhibition[step - 1], inhibited, at_codes
                )
        return _by_pixel(at_b, self.grid), at_gains, at_inhibition, at_decoder

    def _convolve(self, owners: np.ndarray, filters: Tensor, out: np.ndarray) -> None:
        around = self.latest[owners]
        convolve_blocks(self.codes, around, _transformed(filters), out, self.scratch)
        self.convolutions.append((owners, around))

    def _convolve_back(
        self, filters: Tensor, gradients: np.ndarray, at_codes: np.ndarray
    ) -> Tensor:
        owners, around = self.convolutions.pop()
        transposed = _transformed(filters.transpose(0, 1))
        sums = np.zeros_like(transposed)
        convolve_back(
            self.codes, around, transposed, gradients, owners, at_codes, sums, self.scratch
        )
        return _untransformed(sums, self.atoms)


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, activations: _Activations, b: Tensor, *weights: Tensor) -> Tensor:
        context.activations, context.weights = activations, [weight.detach() for weight in weights]
        return activations.forward(b, *context.weights)

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *context.activations.backward(gradients, *context.weights)


class WinogradListaModule(ListaModule):
    """For float32 on the processor. Several threads may each run a batch of their own."""

    def solve(self, *parts: Tensor, depth: Tensor) -> Tensor:
        b, t, intake, feedback, inhibition, decoder = parts
        # The first code is a step that hears nothing, and takes in the whole of b.
        intake, feedback = (
            functional.pad(gain, (0, 0, 1, 0), value=first)[:, None].expand_as(t)
            for gain, first in ((intake, 1), (feedback, 0))
        )
        padded = functional.pad(decoder, (0, 0, 0, 0, 0, 0, 0, -len(decoder) % CHUNK))
        activations = _Activations(
            depth[:, 0].clamp(0, len(inhibition)).numpy(), b.shape[1], len(padded)
        )
        detail = _Solve.apply(
            activations, b, torch.cat([t, intake, feedback], 2), inhibition, padded
        )
        return detail[:, : len(decoder)]
