import json

import numpy as np
import pytest
from PIL import Image
from samples import mean_psnr, needs_data, photo, run, saved
from scipy.ndimage import gaussian_filter
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio

import foveate
from foveate.degradation.synthesis import named_degrader
from foveate.evaluation.protocol import unestimated


def wang_ssim(a, b):
    def mean(x):
        return gaussian_filter(x, 1.5, radius=5)[5:-5, 5:-5]

    ma, mb, c1, c2 = mean(a), mean(b), 2.55**2, 7.65**2
    spread, shared = mean(a * a + b * b) - ma**2 - mb**2, mean(a * b) - ma * mb
    return np.mean((2 * ma * mb + c1) * (2 * shared + c2) / ((ma**2 + mb**2 + c1) * (spread + c2)))


def test_scores_follow_the_protocol(tmp_path):
    saved(tmp_path / "a.png", photo(62, 50))
    report = json.loads(run("evaluate", tmp_path, "-s", 3, "--json").stdout)
    original = Image.fromarray(photo(60, 48))
    reduced = original.resize((20, 16), Image.Resampling.BICUBIC)
    for method, result in (
        ("foveate", foveate.upscale(reduced, 3)),
        ("bicubic", reduced.resize((60, 48), Image.Resampling.BICUBIC)),
    ):
        a, b = (rgb2ycbcr(np.array(image))[3:-3, 3:-3, 0] for image in (original, result))
        assert report["mean"][method]["psnr"] == pytest.approx(
            peak_signal_noise_ratio(a, b, data_range=255)
        )
        assert report["mean"][method]["ssim"] == pytest.approx(wang_ssim(a, b))
    assert (
        f"{report['mean']['foveate']['psnr']:.2f}"
        in run("evaluate", tmp_path, "-s", 3).stdout.splitlines()[-1]
    )


def test_a_perfect_score_is_valid_json_and_a_bad_picture_is_named(tmp_path):
    saved(tmp_path / "flat.png", np.full((32, 32), 9, np.uint8))
    saved(tmp_path / "tiny.png", photo(9, 9))
    done = run("evaluate", tmp_path, "--json")
    assert (done.returncode, "tiny.png: is too small" in done.stderr) == (1, True)
    assert json.loads(done.stdout, parse_constant=pytest.fail)["mean"]["bicubic"]["psnr"] is None


@needs_data
@pytest.mark.parametrize(
    ("scale", "effort", "figures"),
    [
        (2, "fast", (37.18, 32.97, 31.47, 31.11, 29.19)),
        (2, "balanced", (37.58, 33.51, 31.71, 31.72, 29.35)),
        (2, "best", (37.67, 33.56, 31.75, 31.76, 29.36)),
        (3, "best", (33.91, 30.15)),
        (4, "balanced", (31.68, 28.38, 27.35, 25.94, 26.11)),
        (4, "best", (31.78, 28.44, 27.40, 25.97, 26.13)),
    ],
)
def test_the_bundled_models_score_as_the_docs_say(scale, effort, figures):
    sets = [("Set5", None), ("Set14", None), ("BSD25", None), ("Urban9", None), ("BSD25", 75)]
    options = unestimated(foveate.Options(scale, effort=effort))
    for (name, jpeg), figure in zip(sets, figures, strict=False):
        assert mean_psnr(name, named_degrader("bicubic", scale, jpeg), options) == pytest.approx(
            figure, abs=0.02
        ), name
