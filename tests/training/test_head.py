import itertools

import numpy as np
import pytest
from click.testing import CliRunner
from samples import disc, photo, saved

from foveate import PictureError
from foveate.cli.learn import learn
from foveate.compute.workers import Workers
from foveate.evaluation.masks import iou
from foveate.models.file import read_model
from foveate.models.head import HeadModel, HeadSize
from foveate.subject.descriptors import MEAN, SPREAD, describe, grid_shape
from foveate.subject.salient import salient_probability

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("random_backbone")

from foveate.training import head, scenes  # noqa: E402

CPU = torch.device("cpu")


def red_disc(shift):
    """On a picture with no red in it, and with its mask as a fourth channel."""
    mask = np.roll(disc(64, 64, 16) > 0.5, (shift, -shift // 2), (0, 1))
    picture = np.where(mask[..., None], (240, 20, 20), photo(64, 64) * (0, 1, 1))
    return np.dstack([picture, 255 * mask]).astype(np.uint8)


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    """Few cells, and a clock that counts steps."""
    monkeypatch.setattr(scenes, "grid_shape", lambda aspect: grid_shape(aspect, 64))
    monkeypatch.setattr(scenes, "SIDE", 64)
    monkeypatch.setattr(head, "monotonic", itertools.count().__next__)


def test_a_learnt_head_finds_what_it_was_shown(monkeypatch):
    monkeypatch.setattr(head, "WARM_UP_STEPS", 1)
    (learnt,) = head.learn_heads(
        map(red_disc, range(-12, 13, 4)),
        seconds=12,
        device=CPU,
        seed=0,
        training="discs",
        workers=Workers(),
        sizes=[HeadSize(64, 1, 8)],
    )
    picture, mask = np.split(red_disc(10), [3], 2)
    found = salient_probability(picture, describe(picture, Workers(), 64), Workers(), learnt.model)
    assert learnt.score.iou > 0.7
    assert iou(found, mask[..., 0] / 255) > 0.7


def test_masks_move_with_their_pictures(monkeypatch):
    monkeypatch.setattr(scenes, "STUDIO", 0)
    monkeypatch.setattr(scenes, "FLAT", 0)
    monkeypatch.setattr(scenes, "SCENERY", 0.3)
    torch.manual_seed(0)
    pairs = [np.repeat(red_disc(shift)[..., 3:], 4, 2) for shift in (-12, 9)]
    batch = scenes.Scenes(pairs, CPU).varied(np.arange(2), 24, np.random.default_rng(0))
    pictures, masks = (part.numpy() for part in batch)
    bright = (pictures * SPREAD + MEAN).mean(3) > 128
    assert (bright != (masks > 0.5)).mean((1, 2)).max() < 0.02
    assert 2 < sum(mask.max() < 0.5 for mask in masks) < 14


def test_the_command_keeps_a_head_and_says_how_it_did(tmp_path):
    for name, pair in zip("ab", map(red_disc, (0, 8)), strict=True):
        saved(tmp_path / "images" / f"{name}.jpg", pair[..., :3])
        saved(tmp_path / "masks" / f"{name}.png", pair[..., 3])
    out = tmp_path / "head.safetensors"
    arguments = ["head", tmp_path / "images", tmp_path / "masks", "-o", out, "--minutes", "0.01"]
    result = CliRunner().invoke(learn, [*map(str, arguments), "--threads", "1"])
    assert (result.exit_code, result.stderr.count("IoU")) == (0, len(head.SIZES))
    assert read_model(out, HeadModel).training == "pictures from the folder 'images'"


def test_one_picture_is_too_few():
    with pytest.raises(PictureError, match="two pictures"):
        scenes.Scenes([red_disc(0)], CPU)
