"""Descriptors without the network: a stand-in for DINOv2, and a mark for tests of the real one."""

import numpy as np
import pytest
from safetensors.numpy import save_file

from foveate.segmentation.dinov2.backbone import (
    FILE,
    FOLDER_VARIABLE,
    backbone_shapes,
    local_weights,
)

needs_backbone = pytest.mark.skipif(not local_weights(), reason="DINOv2-small is not downloaded")


def random_weights(shapes, seed=0):
    """Gains near one, small biases, and matrices that keep a signal's size."""
    random = np.random.default_rng(seed)
    arrays = {}
    for name, shape in shapes.items():
        noise = random.standard_normal(shape, np.float32)
        if name.endswith("weight") and len(shape) > 1:
            arrays[name] = noise / np.float32(np.prod(shape[1:]) ** 0.5)
        else:
            arrays[name] = noise / 10 + np.float32(name.endswith(("weight", "lambda1")))
    return arrays


def write_backbone(folder, depth=1):
    arrays = random_weights(backbone_shapes(depth))
    save_file(arrays, folder / FILE)
    return arrays


@pytest.fixture(scope="session")
def random_backbone_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    write_backbone(folder)
    return folder


@pytest.fixture
def random_backbone(random_backbone_folder, monkeypatch):
    """One random block, for this process and its children. Its descriptors tell colours apart."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(random_backbone_folder))
