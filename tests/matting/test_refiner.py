"""The refiner's network, with random weights. `test_mattes` has what the bundled one does."""

import numpy as np
import pytest
from backbone import random_weights
from hypothesis import given
from hypothesis import strategies as st
from samples import difference, disc, photo
from scipy.ndimage import correlate, map_coordinates

from foveate import ModelError
from foveate.compute.indirect import Filters, convolve_rows
from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle
from foveate.io.masks.levels import UNKNOWN
from foveate.matting.refiner import Features, network_inputs, refined_by, refiner_trimap
from foveate.matting.unet import CELL, neighbours
from foveate.models.file import read_model, write_model
from foveate.models.refiner import RefinerModel, RefinerSize


def random_refiner(channels=8):
    return RefinerModel(random_weights(RefinerSize(64, channels).shapes()), "noise")


@given(
    inputs=st.integers(1, 40),
    outputs=st.integers(1, 70),
    grid=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    seed=st.integers(0, 99),
)
def test_a_convolution_of_chosen_pixels_sees_zeros_in_the_others(inputs, outputs, grid, seed):
    random = np.random.default_rng(seed)
    chosen = random.random(grid) < 0.7
    chosen[0, 0] = True
    picture = random.standard_normal((*grid, inputs), np.float32) * chosen[..., None]
    weight = random.standard_normal((outputs, inputs, 3, 3), np.float32)
    bias = random.standard_normal(outputs, np.float32)
    sums = [
        sum(correlate(picture[..., i], taps, mode="constant") for i, taps in enumerate(filters))
        for filters in weight
    ]
    result = convolve_rows(
        picture[chosen], Filters.of(weight, bias), Workers(), neighbours(chosen, 1), rectified=True
    )
    assert difference(result[:, :outputs], (np.dstack(sums) + bias).clip(0)[chosen]).max() < 1e-4


@pytest.mark.parametrize("channels", [8, 32])
def test_the_refiner_matches_its_torch_twin(channels):
    torch = pytest.importorskip("torch")
    from foveate.training.unet import unet_logits

    model, picture, random = random_refiner(channels), photo(80, 48), np.random.default_rng(0)
    prior = random.uniform(0.1, 0.9, (48, 80)).astype(np.float32)
    features = Features(random.standard_normal((3, 5, 64), np.float32), Rectangle(0, 0, 80, 48))
    inputs, logits = map(torch.tensor, network_inputs(picture, prior))
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}
    correction = unet_logits(weights, inputs[None], torch.tensor(features.codes)[None])[0]
    assert correction.std() > 0.1
    alpha = refined_by(model, picture, prior, features, Workers())
    assert difference(alpha, (logits + correction).sigmoid().numpy()).max() < 1e-4


def test_only_the_cells_along_the_edge_change_whatever_the_threads():
    model, picture = random_refiner(), photo(330, 290)
    prior = disc(330, 290, 100, softness=3).astype(np.float32)
    one, three = (
        refined_by(model, picture, prior, model.weights["mask_code"], Workers(n)) for n in (1, 3)
    )
    unknown = refiner_trimap(prior) == UNKNOWN
    assert np.array_equal(one, three)
    assert np.array_equal(one[~unknown], prior[~unknown])
    assert (one != prior)[unknown].mean() > 0.9
    assert unknown[(disc(330, 290, 100 + CELL) > 0) & (disc(330, 290, 100 - CELL) < 1)].all()
    assert unknown.mean() < 0.5


def test_codes_are_interpolated_within_their_window():
    random = np.random.default_rng(1)
    features = Features(random.standard_normal((4, 6, 2), np.float32), Rectangle(0, 0, 120, 40))
    y, x = random.uniform(-10, 140, (2, 50))
    places = [(y - 5) / 10 - 0.5, (x - 7) / 20 - 0.5]
    expected = map_coordinates(features.codes[..., 1], places, order=1, mode="nearest")
    assert difference(features.moved(7, 5).at(y, x)[:, 1], expected).max() < 1e-5


def test_a_refiner_survives_its_file_and_is_checked(tmp_path):
    write_model(model := random_refiner(), tmp_path / "refiner.safetensors")
    back = read_model(tmp_path / "refiner.safetensors", RefinerModel)
    assert all(difference(back.weights[name], a).max() < 1e-3 for name, a in model.weights.items())
    with pytest.raises(ModelError, match="shape"):
        RefinerModel(model.weights | {"matte_code": np.ones(3)})
