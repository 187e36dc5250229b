"""The unrolled solver in PyTorch, for training and for GPUs. `unrolled` has its equations."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.errors import OptionError
from foveate.geometry import Rectangle, Size
from foveate.layers import converted
from foveate.models import UnrolledModel
from foveate.upscaling.damage import Damage
from foveate.upscaling.depth import BLOCK, select_blocks
from foveate.upscaling.unrolled import YCBCR, reach

# The parameters are the model's arrays over these, so that one learning rate suits them all.
GAINS = {"encoder": 8.0, "inhibition": 1.0, "thresholds": 1.0, "response": 1.0, "decoder": 1 / 32}
PANEL = 1024  # input pixels across, so that a wide strip fits in a GPU's memory


class Coder(nn.Module):
    """Pictures are [batch, 3, height, width] of YCbCr, with sides of whole blocks."""

    def __init__(self, model: UnrolledModel) -> None:
        super().__init__()
        self.scale = model.scale
        self.weights = nn.ParameterDict(
            {name: torch.tensor(getattr(model, name) / gain) for name, gain in GAINS.items()}
        )

    def model(self, training: str = "") -> UnrolledModel:
        arrays = {
            name: self.weights[name].detach().cpu().numpy() * gain for name, gain in GAINS.items()
        }
        return UnrolledModel(**arrays, training=training)

    def forward(self, x: Tensor, damage: Tensor, depth: Tensor) -> Tensor:
        """The detail that bicubic misses. Damage is [batch, 3] and depth [batch, rows, columns]."""
        encoder, inhibition, thresholds, response, decoder = (
            self.weights[name] * gain for name, gain in GAINS.items()
        )
        padded = functional.pad(x, (1, 1, 1, 1), mode="replicate").contiguous(
            memory_format=torch.channels_last
        )
        with torch.autocast(
            x.device.type, enabled=False
        ):  # pixels need more than bfloat16's 8 bits
            b = functional.conv2d(padded, encoder)
        t = (thresholds[:, None] + (response[:, None] * damage[None, :, None]).sum(-1))[
            ..., None, None
        ]
        depth = depth.repeat_interleave(BLOCK, 1).repeat_interleave(BLOCK, 2)[:, None]
        z, half = (b + t[0]).relu(), b / 2
        for k, filters in enumerate(inhibition.unbind(), 1):
            z = torch.where(
                depth >= k, (half + t[k] + functional.conv2d(z, filters, padding=1)).relu_(), z
            )
        return functional.pixel_shuffle(
            functional.conv2d(z, decoder, padding=1).float(), self.scale
        )


def to_ycbcr(rgb: Tensor) -> Tensor:
    """From [batch, height, width, 3] in 0..1."""
    return torch.einsum("oc,nyxc->noyx", rgb.new_tensor(YCBCR), rgb - 0.5)


def bicubic(x: Tensor, scale: int) -> Tensor:
    """With `antialias`, this is Pillow's kernel, renormalised at the border."""
    return functional.interpolate(x, scale_factor=scale, mode="bicubic", antialias=True)


def checked_device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise OptionError(f"PyTorch finds no device {name}")
    return device


@lru_cache(maxsize=4)
def _loaded(model: UnrolledModel, device: torch.device) -> Coder:
    return Coder(model).to(device)


def restore(
    picture: np.ndarray,
    model: UnrolledModel,
    area: Rectangle,
    *,
    tolerance: float,
    damage: Damage,
    weight: np.ndarray | None,
    dtype: np.dtype,
    workers: Workers,
    device: torch.device,
) -> np.ndarray:
    """As `unrolled.restore`, to within rounding."""
    picture, scale = np.ascontiguousarray(picture), model.scale
    shares, _, depth = select_blocks(picture, model, tolerance, damage.jpeg, weight, workers)
    spare = [(0, whole - side) for whole, side in zip(shares.shape, picture.shape, strict=False)]
    padded = np.pad(picture, [*spare, (0, 0)], "edge")
    out = np.empty((area.size.height, area.size.width, picture.shape[2]), dtype)
    back = np.linalg.inv(YCBCR) if picture.shape[2] == 3 else np.eye(1, 3)

    def sent(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)[None]

    for left in range(area.left, area.right, PANEL * scale):
        panel = area._replace(left=left, right=min(left + PANEL * scale, area.right))
        blocks = panel.cells(BLOCK * scale).grown(reach(model), Size(*depth.shape[::-1]))
        window = blocks.times(BLOCK)
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            x = to_ycbcr(sent(converted(padded[window.slices], np.float32)).expand(-1, -1, -1, 3))
            detail = _loaded(model, device)(x, sent(damage.vector), sent(depth[blocks.slices]))
            share = (
                sent(shares[window.slices] / 255)
                .repeat_interleave(scale, 1)
                .repeat_interleave(scale, 2)
            )
            result = (
                torch.einsum("co,oyx->yxc", sent(back)[0], (bicubic(x, scale) + share * detail)[0])
                + 0.5
            )
            inside = result[panel.relative_to(window.times(scale)).slices].clamp(0, 1)
        out[panel.relative_to(area).slices] = converted(inside.cpu().numpy(), dtype)
        workers.report((panel.right - area.left) / area.size.width)
    return out
