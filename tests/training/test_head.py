import numpy as np
import pytest
from click.testing import CliRunner
from samples import disc, photo, saved

from foveate import PictureError
from foveate.cli.learn import learn
from foveate.models.file import read_model
from foveate.models.head import HeadModel, HeadSize

pytest.importorskip("torch")

from foveate.training.head import learn as head
from foveate.training.head import views


def red_disc(shift):
    """On a picture with no red in it, and with its mask as a fourth channel."""
    mask = np.roll(disc(64, 64, 16) > 0.5, (shift, -shift // 2), (0, 1))
    picture = np.where(mask[..., None], (240, 20, 20), photo(64, 64) * (0, 1, 1))
    return np.dstack([picture, 255 * mask]).astype(np.uint8)


def learnt(folder, shifts, *options):
    for index, pair in enumerate(map(red_disc, shifts)):
        saved(folder / "images" / f"{index}.png", pair[..., :3])
        saved(folder / "masks" / f"{index}.png", pair[..., 3])
    arguments = ["head", folder / "images", folder / "masks", "-o", folder / "head.safetensors"]
    return CliRunner().invoke(learn, [*map(str, arguments), "--threads", "1", *options])


@pytest.mark.usefixtures("random_backbone")
def test_a_learnt_head_finds_what_it_was_shown_in_a_picture_that_it_was_not(tmp_path, monkeypatch):
    monkeypatch.setattr(views, "FEWER_PATCHES", 64)
    monkeypatch.setattr(views, "FULL_VIEWS", 0)
    monkeypatch.setattr(views, "COMPOSITE", 0)
    monkeypatch.setattr("foveate.training.unet.WARM_UP_STEPS", 1)
    monkeypatch.setattr(head, "SIZE", HeadSize(64, 1, 8))
    result = learnt(tmp_path, [10, -12, -4, 4], "--views", "6", "--passes", "10")
    assert float(result.stderr.split("On 1 held out: IoU ")[1][:5]) > 0.7
    model = read_model(tmp_path / "head.safetensors", HeadModel)
    assert model.training == "pictures from the folder 'images'"


def test_masks_move_with_their_pictures(monkeypatch):
    monkeypatch.setattr(views, "STUDIO", 0)
    monkeypatch.setattr(views, "FLAT", 0)
    monkeypatch.setattr(views, "CARTOON", 0)
    monkeypatch.setattr(views, "SCENERY", 0.3)
    white_disc, random = np.repeat(red_disc(9)[..., 3:], 4, 2), np.random.default_rng(0)
    seen = [views.varied(white_disc, 64, random) > 127 for _ in range(24)]
    assert max((view[..., 1] != view[..., 3]).mean() for view in seen) < 0.02
    assert 2 < sum(view[..., 3].mean() < 0.01 for view in seen) < 14


@pytest.mark.usefixtures("random_backbone")
def test_too_few_pictures_or_a_missing_mask_are_refused(tmp_path):
    error = learnt(tmp_path, [0]).exception
    assert isinstance(error, PictureError)
    assert "two pictures" in str(error)
    saved(tmp_path / "images" / "lonely.png")
    assert "lonely.png: has no mask" in str(learnt(tmp_path, [0, 4]).exception)
