import numpy as np
import pytest
from click.testing import CliRunner
from samples import disc, photo, saved

from foveate import PictureError
from foveate.cli.learn import learn
from foveate.image.geometry import Size
from foveate.models.file import read_model
from foveate.models.refiner import RefinerModel
from foveate.training.composites import scenes
from foveate.training.composites.scenes import Composites

RED = (220, 20, 20)


@pytest.fixture
def sources(tmp_path):
    """Red discs on scenery that has no red, their masks, and a red cut-out."""
    mask = disc(96, 96, 22) > 0.5
    picture = np.where(mask[..., None], RED, photo(96, 96) * (0, 1, 1)).astype(np.uint8)
    for index in range(3):
        saved(tmp_path / "images" / f"{index}.png", picture)
        saved(tmp_path / "masks" / f"{index}.png", np.uint8(255 * mask))
    saved(tmp_path / "art" / "a.png", np.uint8(np.dstack([np.full_like(picture, RED), 255 * mask])))
    return tmp_path


def composites_of(folder, cut_outs="art"):
    pictures, objects = (sorted((folder / name).iterdir()) for name in ("images", cut_outs))
    return Composites(pictures, folder / "masks", objects)


@pytest.mark.parametrize("hairy", [0, 1])
def test_a_composites_alpha_is_the_share_of_its_subject_in_each_pixel(sources, monkeypatch, hairy):
    for name, share in {
        "SHAPES": 0,
        "CLIP_ART": 0,
        "WIRED": 0,
        "STUDIO": 1,
        "HAIRY": hairy,
    }.items():
        monkeypatch.setattr(scenes, name, share)
    monkeypatch.setattr(scenes, "recorded", lambda pair, _: pair)
    monkeypatch.setattr(scenes, "studio", lambda alpha, _: np.zeros((*alpha.shape, 3), "f4"))
    random = np.random.default_rng(0)
    for _ in range(6):
        pair = composites_of(sources).draw((120, 100), random)
        alpha, red = pair[..., 3].ravel() / 255, pair[..., 0].ravel()
        assert ((alpha > 0.1) & (alpha < 0.9)).sum() > 40
        assert np.corrcoef(alpha, red)[0, 1] > 0.98


def test_every_kind_of_composite_has_a_subject_and_repeats_with_its_seed(sources):
    first, second = (
        [composites_of(sources).draw((112, 96), random) for _ in range(40)]
        for random in (np.random.default_rng(1), np.random.default_rng(1))
    )
    assert np.array_equal(first, second)
    assert all(pair.shape == (96, 112, 4) and pair[..., 3].any() for pair in first)


def test_a_cut_out_must_have_transparency(sources, monkeypatch):
    monkeypatch.setattr(scenes, "SHAPES", 0)
    monkeypatch.setattr(scenes, "CLIP_ART", 1)
    with pytest.raises(PictureError, match=r"\.png: has no transparency"):
        composites_of(sources, "images").draw((64, 64), np.random.default_rng(0))


def test_a_learnt_refiner_sharpens_the_blurry_masks_of_a_head(sources, monkeypatch):
    pytest.importorskip("torch")
    from foveate.image.resampling import blurred
    from foveate.matting.refiner import Features
    from foveate.training.refiner import examples
    from foveate.training.refiner import learn as refiner

    def blurry(pair, _, __, exact, random, example_of=examples.example_of):
        features = Features(np.zeros((2, 2, 64), np.float32), Size.of(pair).rectangle)
        return example_of(pair, blurred(pair[..., 3] > 127, 4), features, exact, random)

    monkeypatch.setattr(examples, "describe", lambda *_: None)
    monkeypatch.setattr(examples, "one_look", lambda *_: (None, None))
    monkeypatch.setattr(examples, "example_of", blurry)
    monkeypatch.setattr(examples, "FEWER_PATCHES", 100)
    monkeypatch.setattr(examples, "SHARES", (1, 0, 0))
    monkeypatch.setattr(examples, "HESITANT", 0)
    monkeypatch.setattr(refiner, "HELD_OUT", 3)
    monkeypatch.setattr(refiner, "CHANNELS", 8)
    monkeypatch.setattr(refiner, "BATCH", 4)
    out = sources / "refiner.safetensors"
    arguments = [sources / "images", sources / "masks", "--cut-outs", sources / "art", "-o", out]
    options = ["--views", "60", "--steps", "120", "--threads", "1"]
    result = CliRunner().invoke(learn, ["refiner", *map(str, arguments), *options])
    before, _, after = result.stderr.split("MAE ")[1].split()[:3]
    assert float(after) < 0.8 * float(before)
    assert read_model(out, RefinerModel).training == "pictures from the folder 'images'"
