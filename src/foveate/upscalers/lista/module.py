"""The unrolled solver in PyTorch, for training and for GPUs. `solver` has its equations."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.errors import OptionError
from foveate.image.colour import YCBCR
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import converted
from foveate.models import UnrolledModel
from foveate.upscalers.lista.depth import BLOCK, select_blocks
from foveate.upscalers.lista.solver import reach

# The parameters are the model's arrays over these, so that one learning rate suits them all.
GAINS = {
    "encoder": 8.0,
    "inhibition": 1.0,
    "thresholds": 1.0,
    "response": 1.0,
    "decoder": 1 / 32,
    "intake": 1.0,
    "feedback": 1.0,
}
PANEL = 1024  # input pixels across, so that a wide strip fits in a GPU's memory


class ListaModule(nn.Module):
    """Pictures are [batch, 3, height, width] of YCbCr, with sides of whole blocks."""

    def __init__(self, model: UnrolledModel, precision: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.precision = precision  # of the codes; pixels need more than bfloat16 has
        self.step = _step  # a trainer may compile it
        self.weights = nn.ParameterDict(
            {name: torch.tensor(getattr(model, name) / gain) for name, gain in GAINS.items()}
        )

    def model(self, start: UnrolledModel) -> UnrolledModel:
        """The model that this was made from, with the weights as they are now."""
        arrays: dict[str, Any] = {
            name: self.weights[name].detach().cpu().numpy() * gain for name, gain in GAINS.items()
        }
        return replace(start, **arrays)

    def forward(self, x: Tensor, degradation: Tensor, depth: Tensor) -> Tensor:
        """The detail that bicubic misses, as [batch, 3 scale^2, height, width].

        Degradation is [batch, 3] and depth [batch, 1, rows, columns].
        """
        encoder, inhibition, thresholds, response, decoder, intake, feedback = (
            self.weights[name] * gain for name, gain in GAINS.items()
        )
        padded = functional.pad(x, (1, 1, 1, 1), mode="replicate")
        b = functional.conv2d(padded.contiguous(memory_format=torch.channels_last), encoder)
        t = thresholds[:, None] + (response[:, None] * degradation[None, :, None]).sum(-1)
        return self.solve(b, t, intake, feedback, inhibition, decoder, depth=depth)

    def solve(self, *parts: Tensor, depth: Tensor) -> Tensor:
        """The steps and the decoder. The thresholds are [steps + 1, batch, atoms]."""
        b, t, intake, feedback, inhibition, decoder = parts
        b, inhibition, decoder = (part.to(self.precision) for part in (b, inhibition, decoder))
        t, intake, feedback = (
            part.to(self.precision)[..., None, None].unbind() for part in (t, intake, feedback)
        )
        depth = depth.repeat_interleave(BLOCK, 2).repeat_interleave(BLOCK, 3)
        running = depth > torch.arange(len(intake), device=b.device).view(-1, 1, 1, 1, 1)
        filters, z = (*inhibition.unbind(), decoder), (b + t[0]).relu()
        u = functional.conv2d(z, filters[0], padding=1)
        for each in zip(running, t[1:], intake, feedback, filters[1:], strict=True):
            u, z, b = self.step(u, z, b, *each)
        return u


def _step(u: Tensor, z: Tensor, b: Tensor, *each: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Shrink, and convolve for the next step. Cut there, its gradient fuses into one kernel."""
    running, threshold, intake, feedback, filters = each
    z = torch.where(running, (u + threshold).addcmul(intake, b).relu(), z)
    return functional.conv2d(z, filters, padding=1), z, b.addcmul(feedback, u)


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
def _loaded(model: UnrolledModel, device: torch.device) -> ListaModule:
    return ListaModule(model).to(device)


def restore(
    picture: np.ndarray,
    model: UnrolledModel,
    area: Rectangle,
    *,
    tolerance: float,
    degradation: Degradation,
    weight: np.ndarray | None,
    dtype: np.dtype,
    workers: Workers,
    device: torch.device,
) -> np.ndarray:
    """As `solver.restore`, to within rounding."""
    picture, scale = np.ascontiguousarray(picture), model.scale
    shares, _, depth = select_blocks(picture, model, tolerance, degradation, weight, workers)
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
            detail = _loaded(model, device)(
                x, sent(degradation.vector), sent(depth[blocks.slices][None])
            )
            detail = functional.pixel_shuffle(detail, scale)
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
