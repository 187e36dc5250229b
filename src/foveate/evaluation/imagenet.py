"""The features of two ImageNet classifiers, by which pictures are compared as they look.

Each is downloaded when it is first wanted. Pictures are [batch, 3, height, width] of RGB in 0..1.
"""

from collections.abc import Callable, Iterator
from functools import cache

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from foveate.io.hub import hub_file

VGG16 = (
    "timm/vgg16.tv_in1k",
    "model.safetensors",
    "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
)
RESNET18 = (
    "timm/resnet18.a1_in1k",
    "model.safetensors",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
_VGG_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
_MEAN, _SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def vgg_features(
    x: Tensor, pool: Callable[[Tensor], Tensor], dtype: torch.dtype
) -> Iterator[Tensor]:
    """After each of VGG16's five stages (Simonyan and Zisserman 2015), with `pool` between them."""
    x = _standardised(x, dtype)
    for stage, layers in enumerate(_VGG_STAGES):
        x = pool(x) if stage else x
        for layer in layers:
            x = _convolved(x, VGG16, f"features.{layer}").relu_()
        yield x


def resnet_features(x: Tensor, dtype: torch.dtype) -> Iterator[Tensor]:
    """After each of the first two stages of ResNet-18 (He et al. 2016)."""
    x = _convolved(_standardised(x, dtype), RESNET18, "conv1", 2).relu()
    x = functional.max_pool2d(x, 3, 2, 1)
    for block in "layer1.0", "layer1.1", "layer2.0", "layer2.1":
        stride = 2 if block == "layer2.0" else 1
        skip = _convolved(x, RESNET18, f"{block}.downsample.0", 2) if stride == 2 else x
        inner = _convolved(x, RESNET18, f"{block}.conv1", stride).relu()
        x = (_convolved(inner, RESNET18, f"{block}.conv2") + skip).relu()
        if block.endswith("1"):
            yield x


def _standardised(x: Tensor, dtype: torch.dtype) -> Tensor:
    mean, spread = _MEAN.to(x.device), _SPREAD.to(x.device)
    return ((x - mean) / spread).to(dtype, memory_format=torch.channels_last)


def _convolved(x: Tensor, network: tuple[str, ...], layer: str, stride: int = 1) -> Tensor:
    weight, bias = _layer(network, layer, x.dtype, x.device)
    return functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)


@cache
def _layer(
    network: tuple[str, ...], name: str, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """A ResNet's batch normalisation is folded into the convolution before it."""
    with safe_open(_downloaded(network), "pt") as file:
        weight = file.get_tensor(f"{name}.weight")
        if network == VGG16:
            bias = file.get_tensor(f"{name}.bias")
        else:
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            parts = "weight", "bias", "running_mean", "running_var"
            gain, shift, mean, variance = (file.get_tensor(f"{norm}.{part}") for part in parts)
            gain = gain / (variance + 1e-5).sqrt()
            weight, bias = weight * gain[:, None, None, None], shift - gain * mean
    return weight.to(device, dtype, memory_format=torch.channels_last), bias.to(device, dtype)


@cache
def _downloaded(network: tuple[str, ...]) -> str:
    return str(hub_file(*network))
