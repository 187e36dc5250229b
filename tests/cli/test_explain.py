from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import ball_on_grass, difference, photo, pixels, random_model, run, saved

import foveate
from foveate.evaluation.atoms import model_panels
from foveate.evaluation.explain import stages
from foveate.models.classes import bundled_class
from foveate.models.dictionaries import bundled_dictionaries
from foveate.pipeline.resolve import resolve

PICTURE, ALPHA = ball_on_grass()


def panels(path, **settings):
    return {
        panel.title.split(":")[0]: panel
        for panel in stages(path, resolve(foveate.Options(**settings)))
    }


def test_the_command_draws_a_figure_and_keeps_its_hands_off_the_picture(tmp_path):
    source = saved(tmp_path / "$a^b_$.png", photo())
    assert pixels(Path(run("explain", source).stdout.strip())).std() > 20
    assert (
        "an input is never replaced" in run("explain", source, "-o", source, "--overwrite").stderr
    )


def test_the_stages_are_those_of_the_real_result(tmp_path):
    shown = panels(saved(tmp_path / "a.png", PICTURE), mask=ALPHA, effort="best")
    assert np.array_equal(
        shown["After"].pixels, foveate.upscale(PICTURE, mask=ALPHA, effort="best")
    )
    bicubic = Image.fromarray(PICTURE).resize((240, 180), Image.BICUBIC)
    assert difference(shown["Before"].pixels, bicubic).mean() < 0.5
    depth = shown["Depth"]
    assert (depth.pixels[11, 15], depth.pixels[0, 0]) == (depth.most, 0)
    assert difference(shown["Matte"].pixels, ALPHA).max() < 0.01


def test_the_exact_solver_shows_which_dictionary_serves_where(tmp_path):
    spot = np.rint(30 + 200 * ALPHA).astype(np.uint8)
    shown = panels(saved(tmp_path / "a.png", spot), solver="exact")["Dictionary"]
    assert [shown.kinds[shown.pixels[45, x]] for x in (36, 45)] == ["edge", "salient"]


def test_an_unrolled_atom_is_what_one_code_adds_to_the_result():
    model = random_model(3)
    low, high = model_panels(model)
    added = np.zeros((9, 9))
    for phase, y, x in np.ndindex(9, 3, 3):  # a code in the middle is at offset (1 - y, 1 - x)
        added[3 * y + phase // 3, 3 * x + phase % 3] = model.decoder[phase, 0, 2 - y, 2 - x]
    assert high.pixels[:9, :9] == pytest.approx(0.5 + added / abs(added).max() / 2, abs=1e-5)
    assert low.pixels.shape == (16, 16)


def test_a_class_has_a_histogram_and_region_dictionaries_a_sheet_each():
    *_, bars = model_panels(bundled_class("cow"))
    assert [(len(counts), counts.sum()) for counts in bars.counts.values()] == [(20, 64)] * 2
    titles = [panel.title.split()[0] for panel in model_panels(bundled_dictionaries(2))]
    assert titles == ["General", "Salient", "Edge"]
