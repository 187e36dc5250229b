import numpy as np
import pytest
from backbone import needs_backbone, random_weights, write_backbone
from hypothesis import given
from hypothesis import strategies as st
from samples import difference, photo
from scipy.special import erf, softmax

from foveate.compute.workers import Workers
from foveate.models.blocks import block_shapes, blocks_in
from foveate.segmentation.dinov2 import backbone
from foveate.segmentation.dinov2._transformer import activate
from foveate.segmentation.dinov2.descriptors import PATCHES, describe, grid_shape, standardised
from foveate.segmentation.dinov2.transformer import encode, in_panels, in_rows


def plain_gelu(x):
    return x * (1 + erf(x / 2**0.5)) / 2


def plain_norm(x, layer):
    centred = x - x.mean(1, keepdims=True)
    return centred / np.sqrt(x.var(1, keepdims=True) + 1e-6) * layer.weight + layer.bias


def plain_block(x, block):
    def linear(x, layer):
        return x @ layer.weight.T + layer.bias

    q, k, v = (
        linear(plain_norm(x, block.first_norm), layer).reshape(len(x), -1, 64).swapaxes(0, 1)
        for layer in (block.query, block.key, block.value)
    )
    attended = (softmax(q @ k.mT / 8, 2) @ v).swapaxes(0, 1).reshape(x.shape)
    x = x + block.attention_gain * linear(attended, block.mix)
    hidden = plain_gelu(linear(plain_norm(x, block.second_norm), block.widen))
    return x + block.feed_gain * linear(hidden, block.narrow)


@pytest.mark.parametrize("count", [1, 5, 32, 33, 203])
@pytest.mark.parametrize("sharpness", [1, 40])
def test_blocks_match_their_plain_twin(count, sharpness):
    blocks = blocks_in(random_weights(block_shapes(128, 2)))
    blocks[0].query.weight[:] *= sharpness  # scores far beyond what an exponential can hold
    tokens = np.random.default_rng(count).normal(3, 2, (count, 128))
    panels = in_panels(tokens)
    assert list(encode(panels, count, blocks, Workers(2))) == [1, 2]
    expected = plain_block(plain_block(tokens, blocks[0]), blocks[1])
    assert difference(in_rows(panels, count), expected).max() < 1e-4 * sharpness


def test_the_activation_is_the_exact_gelu():
    x = np.append(np.linspace(-12, 12, 4094), [-1e6, 1e6])
    panels = in_panels(x[:, None])
    activate(panels)
    assert in_rows(panels, len(x))[:, 0] == pytest.approx(plain_gelu(x), abs=2e-6)


def test_descriptors_match_their_plain_twin(tmp_path, monkeypatch):
    write_backbone(tmp_path, depth=2)
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path))
    weights, picture = backbone.load_backbone(), photo(140, 112)
    found = describe(picture, Workers(), patches=80)

    pixels = (picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = np.einsum("yixjc,dcij->yxd", pixels.reshape(8, 14, 10, 14, 3), weights.projection.weight)
    x = x.reshape(80, -1) + weights.projection.bias + weights.positions_for(8, 10)
    first = plain_block(np.vstack([weights.summary, x]), weights.blocks[0])
    second = plain_block(first, weights.blocks[1])
    for stage, state in zip(found.stages, [first, first, second, second], strict=True):
        assert (
            difference(stage, plain_norm(state, weights.norm)[1:].reshape(8, 10, -1)).max() < 1e-4
        )
    assert np.array_equal(found.grid, found.stages[3])


@pytest.mark.usefixtures("random_backbone")
def test_descriptors_do_not_depend_on_the_threads():
    one, five = (describe(photo(), Workers(n), patches=200).stages for n in (1, 5))
    assert np.array_equal(one, five)


@pytest.mark.usefixtures("random_backbone")
@pytest.mark.parametrize("size", [(1, 1), (1024, 1), (2, 900)])
def test_pictures_of_any_shape_are_described(size):
    assert np.isfinite(describe(photo(*size), Workers(), patches=100).stages).all()


@given(st.floats(1 / 12, 12))
def test_cells_are_nearly_square_and_nearly_as_many_as_asked(aspect):
    rows, columns = grid_shape(aspect)
    assert 0.88 * PATCHES < rows * columns <= PATCHES
    assert columns / rows == pytest.approx(aspect, rel=0.15)


@pytest.mark.slow
@needs_backbone
@pytest.mark.parametrize(("size", "patches"), [((450, 300), PATCHES), ((518, 518), 37**2)])
def test_descriptors_match_transformers(size, patches):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = transformers.Dinov2Model.from_pretrained(
        backbone.REPOSITORY, revision=backbone.REVISION
    )
    stages = describe(photo(*size), Workers(2), patches).stages
    pixels = standardised(photo(*size), stages.shape[1] * 14, stages.shape[2] * 14, Workers())
    with torch.inference_mode():
        states = model(torch.tensor(pixels).permute(2, 0, 1)[None], output_hidden_states=True)
        for stage, state in zip(stages, states.hidden_states[3::3], strict=True):
            assert difference(stage.reshape(-1, 384), model.layernorm(state)[0, 1:]).max() < 2e-3
