import sys
from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from samples import files_in, photo, psnr, run, saved

import foveate
from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.evaluation.protocol import Pair
from foveate.models import bundled_model
from foveate.models.file import model_digest
from foveate.training.crops import Crops
from foveate.training.estimator.targets import SIDE, find_target
from foveate.training.upscaler import refit
from foveate.training.upscaler.config import TrainingConfig
from foveate.training.upscaler.learn import learn_upscaler


def squares(seed):
    """A kind of picture that photographs say little about: cells of exactly 4 by 4 pixels."""
    return (
        np.random.default_rng(seed)
        .choice(np.uint8([60, 190]), (50, 50, 1))
        .repeat(4, 0)
        .repeat(4, 1)
        .repeat(3, 2)
    )


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(refit, "ROUNDS", 1)


def learnt_from(tmp_path, pictures, **settings):
    paths = [
        saved(tmp_path / "in" / f"{index}.png", picture) for index, picture in enumerate(pictures)
    ]
    return learn_upscaler(paths, TrainingConfig(**settings), tmp_path / "unused", Workers(2))


def test_the_command_learns_a_model_that_is_better_on_new_pictures_of_the_kind(tmp_path):
    for seed in range(3):
        saved(tmp_path / "in" / f"{seed}.png", squares(seed))
    (tmp_path / "in" / "broken.png").touch()
    done = run("learn", "upscaler", "in", "-o", "m.safetensors", cwd=tmp_path)
    assert all(
        said in done.stderr for said in ("broken.png: is empty", "On 1 held out", "a gain of")
    )
    model, pair = (
        foveate.load_model(tmp_path / "m.safetensors"),
        Pair.of(squares(9), Degrader(2)),
    )
    bundled, learnt = (
        psnr(foveate.upscale(pair.reduced, model=each, sharpness=0), pair.original)
        for each in (None, model)
    )
    assert learnt > bundled + 0.5
    assert (
        model.training
        == f"2 pictures from the folder 'in'; before that, {bundled_model(2).training}"
    )


def test_a_refit_recovers_a_decoder_that_was_wiped_and_is_seeded(tmp_path):
    whole = bundled_model(2)
    foveate.save_model(replace(whole, decoder=0 * whole.decoder), tmp_path / "wiped")
    pictures = [
        skimage.data.astronaut()[y : y + 256, x : x + 256] for y in (0, 256) for x in (0, 256)
    ]
    first, second = (learnt_from(tmp_path, pictures, start=str(tmp_path / "wiped")) for _ in "12")
    assert first.after > first.before + 2
    assert model_digest(first.model) == model_digest(second.model)


def test_with_no_gain_the_model_stays_as_it_was(tmp_path):
    learnt = learnt_from(tmp_path, [np.full((200, 200), 255, np.uint8)] * 2)
    assert (learnt.gained, model_digest(learnt.model)) == (False, model_digest(bundled_model(2)))


def test_too_few_usable_pictures_are_refused(tmp_path):
    with pytest.raises(foveate.PictureError, match="at least two pictures of 192"):
        learnt_from(tmp_path, [photo(200, 200), photo(100, 300)])


def test_training_without_torch_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "foveate.training.upscaler.descent", raising=False)
    monkeypatch.delattr(foveate.training.upscaler, "descent", raising=False)
    with pytest.raises(foveate.OptionError, match="`train` extra"):
        learnt_from(tmp_path, [], minutes=1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-o", "in/a.png", "--overwrite"], "named as a picture"),
        (["-o", "mine"], "already exists"),
        (["-o", "m", "--resume"], "--resume needs"),
        (["-o", "m", "--atoms", "32"], "need --minutes"),
        (["-o", "m", "--minutes", "1", "--distil"], "--atoms, --steps or --general"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, arguments, complaint):
    saved(tmp_path / "in" / "a.png")
    (tmp_path / "mine").touch()
    done = run("learn", "upscaler", "in", *arguments, cwd=tmp_path)
    assert (done.returncode > 0, complaint in done.stderr, files_in(tmp_path)) == (
        True,
        True,
        ["in/a.png", "mine"],
    )


def test_remedies_soften_what_was_sharpened_and_sharpen_what_is_soft():
    crops, random = (
        Crops([skimage.data.astronaut()], 2 * SIDE),
        np.random.default_rng(0),
    )
    kinds = (Degrader(2, unsharp=(0.8, 80)), Degrader(2), Degrader(2, blur=0.5))
    sharpened, clean, soft = (
        np.subtract(*find_target(kind, crops, 12, random).degradation.softening) for kind in kinds
    )
    assert (sharpened > 0.2, abs(clean) < 0.1, soft < -0.5) == (True, True, True)
