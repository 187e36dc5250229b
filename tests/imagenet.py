"""Stand-ins for VGG16 and ResNet-18: random filters of the same shapes, which need no download."""

import zlib

import pytest

VGG_WIDTHS = {0: 64, 2: 64, 5: 128, 7: 128, 10: 256, 12: 256, 14: 256}


@pytest.fixture
def random_imagenet(monkeypatch):
    torch = pytest.importorskip("torch")
    from foveate.evaluation import imagenet

    def convolved(x, network, layer, stride=1):
        if network == imagenet.VGG16:
            outputs = VGG_WIDTHS.get(int(layer.split(".")[1]), 512)
        else:
            outputs = 32 if layer.startswith("layer2") else 16
        seeded = torch.Generator().manual_seed(zlib.crc32(layer.encode()))
        weight = torch.randn(outputs, x.shape[1], 1, 1, generator=seeded) * (2 / x.shape[1]) ** 0.5
        return torch.nn.functional.conv2d(x, weight.to(x.dtype), stride=stride)

    monkeypatch.setattr(imagenet, "_convolved", convolved)
