"""The floating-point type in which PyTorch's products are quickest."""

import torch


def quickest_dtype(device: torch.device | None = None) -> torch.dtype:
    quick = (device and device.type == "cuda") or torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if quick else torch.float32


def mixed_precision(device: torch.device | None = None) -> torch.autocast:
    quick = quickest_dtype(device) == torch.bfloat16
    return torch.autocast(device.type if device else "cpu", torch.bfloat16, quick)
