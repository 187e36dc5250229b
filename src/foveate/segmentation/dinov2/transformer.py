"""A transformer's encoder on the CPU.

Tokens are held in panels, [panel, feature, PANEL tokens], and each thread takes a few panels
through a whole block while they are in its cache. No token's arithmetic depends on that cut.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import prod

import numpy as np

from foveate.compute.memory import aligned
from foveate.compute.products import PANEL
from foveate.compute.workers import Workers
from foveate.models.blocks import HEAD_SIZE, Affine, Block
from foveate.segmentation.dinov2._transformer import activate, apply_linear, attend, normalise

TOKENS_PER_TASK = 96


def _empty(*shape: int) -> np.ndarray:
    return aligned(prod(shape), zeroed=False).reshape(shape)


def in_panels(tokens: np.ndarray) -> np.ndarray:
    """From [token, feature], with zeros to fill the last panel."""
    padded = np.pad(tokens, ((0, -len(tokens) % PANEL), (0, 0)))
    panels = _empty(len(padded) // PANEL, tokens.shape[1], PANEL)
    panels[:] = padded.reshape(-1, PANEL, tokens.shape[1]).swapaxes(1, 2)
    return panels


def in_rows(panels: np.ndarray, count: int) -> np.ndarray:
    """Back to [token, feature]."""
    return panels.swapaxes(1, 2).reshape(-1, panels.shape[1])[:count]


def linear(layer: Affine, panels: np.ndarray) -> np.ndarray:
    out = _empty(len(panels), len(layer.bias), PANEL)
    apply_linear(layer.weight.reshape(len(layer.bias), -1), layer.bias, panels, out)
    return out


def normalised(layer: Affine, panels: np.ndarray) -> np.ndarray:
    out = _empty(*panels.shape)
    normalise(layer.weight, layer.bias, panels, out)
    return out


def encode(
    panels: np.ndarray, count: int, blocks: Sequence[Block], workers: Workers
) -> Iterator[int]:
    """Take `count` tokens through the blocks in place, yielding the number done after each."""
    length, width, _ = panels.shape
    rounds = -(-count // (TOKENS_PER_TASK * workers.threads))
    cuts = np.linspace(0, length, min(rounds * workers.threads, length) + 1).round().astype(int)
    tasks = [slice(*ends) for ends in pairwise(cuts)]
    queries = _empty(*panels.shape)
    keys, values = _empty(2, width, length, PANEL)

    def project(block: Block, task: slice) -> None:
        standard = normalised(block.first_norm, panels[task])
        apply_linear(*block.query, standard, queries[task])
        keys[:, task] = linear(block.key, standard).swapaxes(0, 1)
        values[:, task] = linear(block.value, standard).swapaxes(0, 1)

    def update(block: Block, task: slice) -> None:
        tokens = panels[task]
        attended, scratch = _empty(*tokens.shape), aligned((length * PANEL + 2) * PANEL)
        attend(queries[task], keys, values, count, HEAD_SIZE, attended, scratch)
        tokens += block.attention_gain[:, None] * linear(block.mix, attended)
        hidden = linear(block.widen, normalised(block.second_norm, tokens))
        activate(hidden)
        tokens += block.feed_gain[:, None] * linear(block.narrow, hidden)

    for done, block in enumerate(blocks, 1):
        workers.each(partial(project, block), tasks)
        workers.each(partial(update, block), tasks)
        workers.report(done / len(blocks))
        yield done
