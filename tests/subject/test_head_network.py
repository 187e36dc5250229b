import numpy as np
import pytest
from backbone import random_weights
from samples import difference, photo
from scipy.signal import correlate

from foveate import ModelError
from foveate.compute.workers import Workers
from foveate.models.blocks import Affine
from foveate.models.file import read_model, write_model
from foveate.models.head import CELL, HeadModel, HeadSize
from foveate.subject.descriptors import Descriptors, standardised
from foveate.subject.head import convolved, head_logits
from foveate.subject.salient import one_look


def random_head():
    return HeadModel(random_weights(HeadSize(64, 2, 8).shapes()), "noise")


def random_descriptors(rows=8, columns=9):
    return Descriptors(np.random.default_rng(1).standard_normal((4, rows, columns, 384), "f4"))


@pytest.mark.parametrize("shape", [(4, 5), (13, 3), (6, 2, 3, 3), (16, 7, 3, 3)])
@pytest.mark.parametrize(("height", "width"), [(1, 1), (9, 37)])
def test_convolution_matches_scipy(shape, height, width):
    normal = np.random.default_rng(0).standard_normal
    layer, planes = (
        Affine(normal(shape, "f4"), normal(shape[0], "f4")),
        normal((shape[1], height, width)),
    )
    filters = layer.weight.reshape(*shape[:2], *(shape[2:] or (1, 1)))
    expected = [
        sum(correlate(p, f, "same") for p, f in zip(planes, fs, strict=True)) for fs in filters
    ]
    found = convolved(layer, planes, Workers(3))
    assert difference(found, expected + layer.bias[:, None, None]).max() < 1e-4


def test_the_head_matches_its_torch_twin():
    torch = pytest.importorskip("torch")
    from foveate.subject import head_twin

    head, descriptors, picture = random_head(), random_descriptors(), photo()
    weights = {name: torch.tensor(array) for name, array in head.weights.items()}
    codes = head_twin.cell_codes(weights, torch.tensor(np.dstack(descriptors.stages))[None])
    pixels = torch.tensor(standardised(picture, 8 * CELL, 9 * CELL, Workers()))[None]
    expected = head_twin.drawn(weights, codes, pixels)[0].numpy()
    assert expected.std() > 0.5
    assert difference(head_logits(head, picture, descriptors, Workers()), expected).max() < 1e-3


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (64, 50)])
def test_the_map_has_the_pictures_size_whatever_the_threads(size):
    one, three = (
        one_look(random_head(), photo(*size), random_descriptors(), Workers(n)) for n in (1, 3)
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
