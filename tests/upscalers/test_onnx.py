import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import twin
from hypothesis import given
from hypothesis import strategies as st
from samples import difference, disc, photo, pixels, psnr, run, saved

import foveate
from foveate.upscalers.onnx import upscaler
from foveate.upscalers.onnx.model import OnnxModel, load_onnx

pytest.importorskip("onnx")

from networks import run_whole, write_network

PICTURE = photo(200, 136)


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(upscaler, "TILE", 64)
    monkeypatch.setattr(upscaler, "SUBJECT_TILE", 64)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return write_network(tmp_path_factory.mktemp("networks") / "x2.onnx")


@pytest.mark.parametrize(
    ("shape", "export"),
    [
        ({"scale": 1}, {}),
        ({"scale": 3}, {}),
        ({"scale": 4, "layers": 9}, {}),
        ({"multiple": 4}, {}),
        ({}, {"size": (48, 64)}),
        ({}, {"half": True}),
        ({}, {"save_as_external_data": True, "location": "a.onnx.data", "size_threshold": 100}),
    ],
    ids=str,
)
def test_tiles_give_what_the_whole_picture_does(tmp_path, shape, export):
    expected = run_whole(write_network(tmp_path / "plain.onnx", **shape), PICTURE / 255)
    result = foveate.upscale(PICTURE, model=write_network(tmp_path / "a.onnx", **shape, **export))
    assert psnr(result, 255 * expected) > 48
    assert difference(result, 255 * expected).max() < 4


@pytest.mark.parametrize("size", [(1, 1), (3, 70), (131, 67)])
@pytest.mark.parametrize(
    "shape", [{}, {"multiple": 3}, {"multiple": 8}, {"size": (48, 64)}], ids=str
)
def test_any_size_is_padded_to_what_the_model_takes(tmp_path, size, shape):
    picture = photo(*size)
    result = foveate.upscale(picture, model=write_network(tmp_path / "a.onnx", **shape))
    assert psnr(result, picture.repeat(2, 0).repeat(2, 1)) > 25


@pytest.mark.parametrize("mask", [None, disc(200, 136, 40)])
def test_rectangles_strips_and_threads_agree(network, mask, thin_strips):
    whole = foveate.upscale(PICTURE, model=network, mask=mask, threads=1)
    plan, random = (
        foveate.analyse(PICTURE, model=network, mask=mask, threads=3),
        np.random.default_rng(0),
    )
    for left, top, width, height in random.integers(1, 130, (20, 4)):
        part = plan.render((left, top, left + width, top + height))
        assert np.array_equal(part, whole[top : top + height, left : left + width])


@pytest.mark.parametrize("rows", [23, 40, 64, 100])
def test_no_tile_is_run_twice_wherever_the_strips_are_cut(network, monkeypatch, rows):
    model, ran, run_tile = load_onnx(network), [], OnnxModel.run

    def counted(self, picture, **settings):
        ran.append(picture.tobytes())
        return run_tile(self, picture, **settings)

    monkeypatch.setattr(OnnxModel, "run", counted)
    monkeypatch.setattr(upscaler, "KEPT_BYTES", 0)
    monkeypatch.setattr("foveate.pipeline.plan.STRIP_INPUT_ROWS", 4 * rows)
    noise = np.random.default_rng(0).integers(256, size=(320, 400, 3), dtype=np.uint8)
    foveate.upscale(noise, model=model, threads=1)
    assert len(ran) == len(set(ran)) > 12


def test_the_model_runs_on_the_subject_alone(network, monkeypatch):
    model, picture, ran = load_onnx(network), photo(400, 400), []
    whole, run_tile = foveate.upscale(picture, model=model), OnnxModel.run
    monkeypatch.setattr(
        OnnxModel, "run", lambda *tile, **how: ran.append(tile[1].size) or run_tile(*tile, **how)
    )
    result = foveate.upscale(picture, model=model, mask=disc(400, 400, 40))
    assert 0 < sum(ran) < 0.4 * picture.size
    assert difference(result, whole)[disc(800, 800, 70) > 0.5].max() <= 1
    plain = twin.pillow_resize(picture, (800, 800)).clip(0, 255)
    assert difference(result, plain)[disc(800, 800, 100) < 0.5].max() <= 1


def test_a_grey_model_restores_the_luma_and_an_rgb_model_takes_grey(tmp_path, network):
    grey_network, grey = write_network(tmp_path / "a.onnx", channels=1), PICTURE[..., 1:2]
    luma = foveate.upscale(PICTURE, model=grey_network) @ twin.YCBCR[0]
    expected = run_whole(grey_network, (PICTURE @ twin.YCBCR[0] / 255)[..., None])
    assert psnr(luma, 255 * expected[..., 0]) > 45
    expected = run_whole(network, grey.repeat(3, 2) / 255) @ twin.YCBCR[0]
    assert psnr(foveate.upscale(grey, model=network)[..., 0], 255 * expected) > 45


def test_sixteen_bits_and_alpha_hold(network):
    ramp = np.tile(np.arange(30000, 30100, dtype=np.uint16), (40, 1))
    deep = PICTURE.astype(np.uint16) * 257
    assert len(np.unique(foveate.upscale(ramp, model=network))) >= 100
    assert (
        psnr(foveate.upscale(deep, model=network) / 257, 255 * run_whole(network, PICTURE / 255))
        > 60
    )
    clear = np.dstack([PICTURE, np.uint8(255 * disc(200, 136, 50))])
    alphas = (
        foveate.upscale(clear, **how)[..., 3] for how in ({"model": network}, {"style": "faithful"})
    )
    assert np.array_equal(*alphas)


def test_a_clean_up_model_is_followed_by_a_bundled_one(tmp_path):
    plan = foveate.analyse(PICTURE, 3, model=write_network(tmp_path / "a.onnx", scale=1))
    assert ([each.scale for each in plan.passes], plan.render().shape) == ([1, 3], (408, 600, 3))


@pytest.mark.parametrize(
    ("shape", "complaint"),
    [
        ({"channels": 4}, r"takes \[1, 4, any, any\]; export"),
        ({"size": (16, 16)}, "export it for 32 or more"),
        ({"gain": 255}, "values are 0 to 1"),
        ({"gain": np.nan}, "not finite"),
    ],
)
def test_a_model_that_cannot_be_used_says_what_to_do(tmp_path, shape, complaint):
    with pytest.raises(foveate.ModelError, match=complaint):
        foveate.upscale(PICTURE, model=write_network(tmp_path / "a.onnx", **shape))


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("a.pth", "export it to ONNX"),
        ("a.param", "export it to ONNX"),
        ("a.onnx", "not an ONNX model"),
    ],
)
def test_other_files_are_refused_without_being_run(tmp_path, name, complaint):
    (tmp_path / name).write_bytes(pickle.dumps({"params": 1}))
    with pytest.raises(foveate.ModelError, match=complaint):
        foveate.upscale(PICTURE, model=tmp_path / name)


def test_a_batch_is_made_again_when_the_model_changes(tmp_path):
    saved(tmp_path / "in" / "a.png")
    results = []
    for layers in 2, 2, 3:
        write_network(tmp_path / "m.onnx", layers=layers)
        done = run("upscale", "in", "-o", "out", "--model", "m.onnx", cwd=tmp_path)
        results.append(("1 made" in done.stderr, pixels(tmp_path / "out" / "a_x2.png").sum()))
    assert [made for made, _ in results] == [True, False, True]
    assert results[0][1] != results[2][1]


def python(script, *arguments, **options):
    command = [sys.executable, "-c", f"import sys, foveate, numpy; {script}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


UPSCALE = "foveate.upscale(numpy.zeros((9, 9), 'u1'), model=sys.argv[1])"


def test_openvinos_telemetry_is_never_loaded(network):
    done = python(
        f"{UPSCALE}; print([name for name in sys.modules if 'telemetry' in name])",
        network,
        env=os.environ | {"CI": "true"},  # which would keep it quiet, should this test fail
    )
    assert done.stdout == "[]\n", done.stderr


def test_without_openvino_one_line_names_the_extra(network):
    done = python(f"sys.modules['openvino'] = None; {UPSCALE}", network)
    assert done.stderr.splitlines()[-1].endswith("install Foveate with its `onnx` extra")


def test_a_faithful_background_is_the_bundled_models(network):
    result = foveate.upscale(PICTURE, model=network, mask=disc(200, 136, 40), background="faithful")
    inside, outside = disc(400, 272, 70) > 0.5, disc(400, 272, 90) < 0.5
    assert difference(result, foveate.upscale(PICTURE, model=network))[inside].max() <= 1
    assert np.array_equal(result[outside], foveate.upscale(PICTURE, style="faithful")[outside])


@given(length=st.integers(1, 900), halo=st.sampled_from([8, 14]), unit=st.sampled_from([1, 4, 64]))
def test_every_tile_has_its_context_and_starts_on_the_models_multiple(length, halo, unit):
    model = OnnxModel("", "", 3, None, multiple=unit, halo=halo)
    spans = upscaler.OnnxUpscaler(model)._spans(length, 128)
    assert [span.start for span in spans] == [0, *(span.stop for span in spans[:-1])]
    assert spans[-1].stop == length
    for start, stop, first, last in spans:
        assert first % unit == 0
        assert 0 <= first <= max(start - halo, 0)
        assert length >= last >= min(stop + halo, length)
