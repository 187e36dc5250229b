import numpy as np
import pytest
from backbone import random_weights
from samples import difference, photo

from foveate import ModelError
from foveate.compute.workers import Workers
from foveate.matting.unet import CELL
from foveate.models.file import read_model, write_model
from foveate.models.head import HeadModel, HeadSize
from foveate.segmentation.dinov2.descriptors import Descriptors, standardised
from foveate.segmentation.head import head_codes, head_logits
from foveate.segmentation.salient import one_look


def random_head():
    return HeadModel(random_weights(HeadSize(64, 2, 8).shapes()), "noise")


def random_descriptors(rows=8, columns=9):
    return Descriptors(np.random.default_rng(1).standard_normal((4, rows, columns, 384), "f4"))


def test_the_head_matches_its_torch_twin():
    torch = pytest.importorskip("torch")
    from foveate.training.head import network

    head, descriptors, picture = random_head(), random_descriptors(), photo()
    weights = {name: torch.tensor(array) for name, array in head.weights.items()}
    codes = network.cell_codes(weights, torch.tensor(np.dstack(descriptors.stages))[None])
    pixels = torch.tensor(standardised(picture, 8 * CELL, 9 * CELL, Workers()))[None]
    expected = network.fine_logits(weights, codes, pixels)[0].numpy()
    assert expected.std() > 0.5
    logits = head_logits(head, picture, head_codes(head, descriptors, Workers()), Workers())
    assert difference(logits, expected).max() < 1e-3


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (64, 50)])
def test_the_map_has_the_pictures_size_whatever_the_threads(size):
    one, three = (
        one_look(random_head(), photo(*size), random_descriptors(), Workers(n)).probability
        for n in (1, 3)
    )
    assert (one.shape, one.dtype) == (size[::-1], np.float32)
    assert 0 <= one.min() <= one.max() <= 1
    assert np.array_equal(one, three)


def test_a_head_survives_its_file(tmp_path):
    write_model(head := random_head(), tmp_path / "head.safetensors")
    back = read_model(tmp_path / "head.safetensors", HeadModel)
    assert (back.size, back.training) == ((64, 2, 8), "noise")
    assert all(difference(back.weights[name], a).max() < 1e-3 for name, a in head.weights.items())


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("look.1.weight", np.ones((16, 16, 5, 5)), "shape"),
        ("gather.bias", np.ones(96), "multiples of 64"),
        ("logits.bias", np.full(4, np.nan), "finite"),
    ],
)
def test_a_head_whose_parts_do_not_fit_is_refused(name, array, message):
    with pytest.raises(ModelError, match=message):
        HeadModel(random_head().weights | {name: array})
