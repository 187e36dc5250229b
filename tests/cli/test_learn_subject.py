import numpy as np
import pytest
from click.testing import CliRunner
from samples import disc, photo, pixels, run, saved

import foveate
from foveate.cli.learn.subject import subject
from foveate.errors import FoveateError
from foveate.evaluation.masks import iou
from foveate.models.classes import ClassModel
from foveate.models.file import model_digest, read_model


def ball(shift):
    """Upright stripes on fur, and their mask."""
    mask = np.roll(disc(96, 72, 26), shift, 1) > 0.5
    stripes = np.uint8((40, 60, 200) + 20 * np.sin(np.arange(96) / 2.2)[:, None])
    return np.where(mask[..., None], stripes, photo(96, 72)), mask


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, shift in ("a", -12), ("b", 10):
        picture, mask = ball(shift)
        saved(tmp_path / "images" / f"{name}.png", picture)
        saved(tmp_path / "masks" / f"{name}.png", np.uint8(mask * 255))
    return tmp_path


def learn(arguments):
    result = CliRunner().invoke(subject, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0
    return read_model(arguments.split()[3], ClassModel)


def test_an_exact_class_is_learnt_and_used_offline(folders, monkeypatch):
    monkeypatch.setenv("FOVEATE_DINOV2", str(folders / "nowhere"))
    done = run("learn", "subject", "images", "masks", "-o", "dog", "--solver", "exact")
    assert (done.returncode, done.stdout) == (0, "dog\n")
    assert "--subject ./dog" in done.stderr
    picture, mask = ball(0)
    saved(folders / "small.png", picture[1::3, 1::3])
    flags = "--solver exact --subject ./dog -s 3 --background transparent"
    assert run("upscale", "small.png", *flags.split()).returncode == 0
    assert iou(pixels(folders / "small_x3.png")[..., 3] / 255, mask) > 0.8


@pytest.mark.usefixtures("random_backbone")
def test_cut_outs_and_unlabelled_scenery_teach_what_plain_masks_do(folders):
    plain = learn("images masks -o ball.safetensors")
    assert plain.name == "ball"
    picture, mask = ball(0)
    assert iou(foveate.find_subject(picture, plain), mask) > 0.8

    picture, mask = ball(-12)
    saved(folders / "images/cut/a_cutout.png", np.dstack([picture, np.uint8(mask * 255)]))
    saved(folders / "images/cut/b.png", np.uint8(np.where(ball(10)[1], 255, 128)))
    assert model_digest(learn("images images/cut -o other --name ball")) == model_digest(plain)

    for name in "a", "b":
        (folders / f"masks/{name}.png").rename(folders / f"masks/{name}_matte.png")
        (folders / f"images/{name}.png").rename(folders / f"masks/{name}.png")
    assert model_digest(learn("masks masks -o beside --name ball")) == model_digest(plain)


@pytest.mark.usefixtures("random_backbone")
def test_pictures_without_the_class_change_only_what_it_accepts(folders):
    saved(folders / "others" / "c.png", np.roll(ball(0)[0], 5, 0) // 2 * 2)
    plain, wary = learn("images masks -o one"), learn("images masks -o two --without others")
    assert np.array_equal(plain.dictionaries.atoms, wary.dictionaries.atoms)
    assert not np.array_equal(plain.dictionaries.signature, wary.dictionaries.signature)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("empty masks -o m", "empty has no pictures"),
        ("images empty -o m", r"a\.png: has no mask in empty"),
        ("images nowhere -o m", "cannot be listed"),
        ("images images -o m", r"name one a_mask\.png"),
        ("images masks -o m.png", "named as a picture"),
        ("images masks -o m --name=", "printable"),
        ("images masks -o m --without empty", "empty has no pictures"),
        ("images masks -o m --without images", "both an example"),
        ("images masks -o m --without masks --solver exact", "does not go with"),
        ("tiny masks -o m --solver exact", "no picture with a mask"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(folders, arguments, message):
    (folders / "empty").mkdir()
    saved(folders / "tiny" / "a.png", photo(8, 6))
    with pytest.raises(FoveateError, match=message):
        learn(arguments)
    assert not (folders / "m").exists()
