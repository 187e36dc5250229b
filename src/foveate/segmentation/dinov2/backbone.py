"""The weights of DINOv2-small (Oquab et al. 2023): where they come from, and how they are read."""

import json
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from foveate.errors import ModelError, naming
from foveate.io.hub import cached_file, hub_file
from foveate.models.blocks import (
    Affine,
    Block,
    affine_shapes,
    block_shapes,
    blocks_in,
    check_shapes,
    depth_of,
)

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
FOLDER_VARIABLE = "FOVEATE_DINOV2"
WIDTH, PATCH, TRAINED_SIDE = 384, 14, 37

_PROJECTION = "embeddings.patch_embeddings.projection"


@dataclass(frozen=True, eq=False)
class Backbone:
    projection: Affine  # [WIDTH, 3, PATCH, PATCH]
    summary: np.ndarray  # [WIDTH]: the class token, with its position
    positions: np.ndarray  # [TRAINED_SIDE, TRAINED_SIDE, WIDTH]
    blocks: list[Block]
    norm: Affine

    def positions_for(self, rows: int, columns: int) -> np.ndarray:
        """[rows * columns, WIDTH], interpolated as PyTorch's bicubic mode does it."""
        return _interpolated(_interpolated(self.positions, rows), columns).reshape(-1, WIDTH)


def _interpolated(table: np.ndarray, length: int) -> np.ndarray:
    """With its first axis resampled to `length`, and then swapped with the second."""
    centres = (np.arange(length) + 0.5) * len(table) / length - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    d = abs(taps - centres[:, None]).astype(np.float32)
    weights = np.where(d < 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))
    return np.einsum("ik,ikjc->jic", weights, table[taps.clip(0, len(table) - 1)])


def backbone_shapes(depth: int) -> dict[str, tuple[int, ...]]:
    return {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + TRAINED_SIDE**2, WIDTH),
        **affine_shapes(_PROJECTION, WIDTH, 3, PATCH, PATCH),
        **block_shapes(WIDTH, depth),
        **affine_shapes("layernorm", WIDTH),
    }


def load_backbone() -> Backbone:
    """From the folder that the environment names, or Hugging Face's cache, or its hub."""
    return _read(_named_weights() or _hub_weights())


def local_weights() -> Path | None:
    """The file, if it can be had without the network."""
    return _named_weights() or cached_file(REPOSITORY, FILE, REVISION)


def _named_weights() -> Path | None:
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return None
    if not os.path.isfile(path := Path(folder, FILE)):
        raise ModelError(f"{FOLDER_VARIABLE} names {folder}, which holds no {FILE}")
    return path


def _hub_weights() -> Path:
    try:
        return hub_file(REPOSITORY, FILE, REVISION, SHA256)
    except ModelError as error:
        raise ModelError(
            f"{error}; set {FOLDER_VARIABLE} to a folder that holds its {FILE}, or use"
            " `foveate learn subject --solver exact`, which needs no download"
        ) from error


@lru_cache(maxsize=1)
def _read(path: Path) -> Backbone:
    with naming(path):
        arrays = _mapped(path)
        check_shapes(arrays, backbone_shapes(max(depth_of(arrays), 1)))
    positions = arrays["embeddings.position_embeddings"][0]
    return Backbone(
        Affine.named(arrays, _PROJECTION),
        arrays["embeddings.cls_token"][0, 0] + positions[0],
        positions[1:].reshape(TRAINED_SIDE, TRAINED_SIDE, WIDTH),
        blocks_in(arrays),
        Affine.named(arrays, "layernorm"),
    )


def _mapped(path: Path) -> dict[str, np.ndarray]:
    """Views of the file, which processes share. safetensors checks it, but would copy it."""
    try:
        with safe_open(path, "numpy"):
            # Copy-on-write, since numba would compile every kernel again for read-only arrays.
            whole = np.asarray(np.memmap(path, np.uint8, "c"))
    except (SafetensorError, OSError) as error:
        raise ModelError(f"not a readable safetensors file ({error})") from error
    start = 8 + int.from_bytes(whole[:8].tobytes(), "little")
    header = json.loads(whole[8:start].tobytes())
    header.pop("__metadata__", None)
    if any(entry["dtype"] != "F32" for entry in header.values()):
        raise ModelError(f"its weights are not float32, as those of {REPOSITORY} are")
    return {
        name: whole[start:][slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in header.items()
    }
