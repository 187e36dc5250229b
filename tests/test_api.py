import inspect
import io
from dataclasses import fields

import numpy as np
import pytest
from PIL import Image
from samples import ball_on_grass, photo, pixels, ring_trimap, saved

import foveate
from foveate.pipeline.resolve import resolve

FORMS = {
    "path": lambda path: path,
    "text": str,
    "bytes": lambda path: path.read_bytes(),
    "open": lambda path: io.BytesIO(path.read_bytes()),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_function_takes_a_file_in_every_form_wherever_it_takes_a_picture(tmp_path, form):
    (picture, alpha), trimap, other = ball_on_grass(), ring_trimap(), photo(80, 60)
    mask = np.rint(255 * alpha).astype(np.uint8)
    arrays = {"picture": picture, "mask": mask, "trimap": trimap, "other": other}
    paths = {name: saved(tmp_path / f"{name}.png", array) for name, array in arrays.items()}

    def results(given):
        yield foveate.upscale(given("picture"), mask=given("mask"))
        yield foveate.cutout(given("picture"), trimap=given("trimap"))
        yield foveate.matte(given("picture"), given("trimap"))
        effect = foveate.Effect("compose", onto=given("other"))
        yield foveate.analyse(given("picture"), mask=given("mask"), effect=effect).render()

    found = list(results(lambda name: form(paths[name])))
    assert isinstance(found[0], Image.Image)
    assert all(map(np.array_equal, found, results(arrays.get)))
    target = foveate.upscale_file(
        form(paths["picture"]), tmp_path / "b.png", mask=form(paths["mask"])
    )
    assert np.array_equal(pixels(target), found[0])


def test_an_open_file_is_never_replaced_and_must_be_binary(tmp_path):
    path = saved(tmp_path / "a.png")
    with path.open("rb") as file, pytest.raises(foveate.OutputError, match="is an input"):
        foveate.upscale_file(file, path, overwrite=True)
    with path.open() as file, pytest.raises(foveate.PictureError, match="'rb'"):
        foveate.upscale(file)
    with pytest.raises(foveate.OptionError, match="need a target"):
        foveate.upscale_file(path.read_bytes())
    with pytest.raises(foveate.PictureError, match="loop over"):
        foveate.upscale_file([path, path])


def test_a_keyword_overrides_the_options_even_with_its_default():
    options = foveate.Options(scale=3, effort="fast")
    assert np.array_equal(
        foveate.upscale(photo(), options=options, effort="balanced"), foveate.upscale(photo(), 3)
    )
    assert foveate.analyse(photo(), 4, options=options).size == (192, 160)


def test_a_size_overrides_the_options_size_however_that_was_given():
    assert foveate.analyse(photo(), options=foveate.Options(scale=3), width=96).size == (96, 80)
    assert foveate.analyse(photo(), 2, options=foveate.Options(height=10)).size == (96, 80)


def test_signatures_list_every_setting():
    def names(function):
        return inspect.signature(function).parameters.keys()

    options = {part.name for part in fields(foveate.Options)}
    for function in foveate.upscale, foveate.cutout, foveate.analyse:
        assert names(function) - {"picture", "options", "progress"} == options
    assert names(foveate.upscale_file) >= options | {part.name for part in fields(foveate.Output)}
    assert inspect.signature(foveate.find_subject).parameters["effort"].default == "balanced"


def test_options_load_nothing():
    assert foveate.Options(model="missing", subject="missing").model == "missing"


@pytest.mark.parametrize("settings", [{"background": "blur"}, {"crop": 0.1}])
def test_a_background_or_a_crop_implies_finding_the_subject(settings):
    assert resolve(foveate.Options(**settings)).subject == "auto"
    assert resolve(foveate.Options(**settings, mask=photo())).subject is None
