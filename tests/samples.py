"""Pictures, models and ways of looking that the tests share."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from foveate.evaluation.protocol import enlarged, luma_psnr, make_pair
from foveate.models import UnrolledModel
from foveate.models.exit_predictor import ExitPredictor

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the shared pictures are not here")
UNESTIMATED = {"sharpness": 0, "denoise": 0, "deblock": 0}
COMMAND = [sys.executable, "-m", "foveate"]


def photo(width=48, height=40):
    """Around the cat's eye, mirrored to any size."""
    cat = np.array(Image.open(ROOT / "examples" / "cat.jpg"))[90:, 140:]
    return np.pad(cat, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width].copy()


def disc(width, height, radius, softness=1.5):
    """Alpha in 0..1."""
    y, x = np.mgrid[:height, :width] + 0.5
    return ((radius - np.hypot(x - width / 2, y - height / 2)) / softness + 0.5).clip(0, 1)


def random_model(scale=2, atoms=16, steps=3, seed=0):
    normal = np.random.default_rng(seed).normal
    return UnrolledModel(
        encoder=normal(0, 0.5, (atoms, 3, 3, 3)),
        inhibition=normal(0, 0.3 / atoms**0.5, (steps, atoms, atoms, 3, 3)),
        thresholds=normal(0, 0.1, (steps + 1, atoms)),
        response=normal(0, 0.1, (steps + 1, atoms, 3)),
        decoder=normal(0, 0.05 / atoms**0.5, (3 * scale**2, atoms, 3, 3)),
    )


def random_exit_predictor(*exits, seed=0):
    """Its errors are of the size that makes `photo` use many exits."""
    normal = np.random.default_rng(seed).normal
    probes = normal(0, 1, (16, 3, 3))
    return ExitPredictor(
        exits=exits,
        probes=probes - probes.mean((1, 2), keepdims=True),
        layers=normal(0, 0.14, (3, 16, 16, 3, 3)),
        biases=normal(0, 0.1, (3, 16)) - [[0], [0], [1.7]],
        response=normal(0, 0.2, (3, 16, 3)),
    )


def saved(path, picture=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = photo() if picture is None else picture
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(path, **options)
    return path


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)


def difference(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float))


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean(difference(a, b) ** 2), 1e-10))


def as_viewed(image, behind=(128, 128, 128)):
    """sRGB as a colour-managed viewer shows it, by Pillow and LittleCMS alone."""
    profile, alpha = image.info.get("icc_profile"), None
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) / 257 + 0.5).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA") if image.mode == "P" else image
        alpha = image.convert("RGBA").getchannel("A")
    if image.mode not in ("CMYK", "LAB"):
        image = image.convert("L" if profile and profile[16:20] == b"GRAY" else "RGB")
    if profile or image.mode == "LAB":
        source = io.BytesIO(profile) if profile else ImageCms.createProfile("LAB")
        image = ImageCms.profileToProfile(
            image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    view = Image.new("RGB", image.size, behind)
    view.paste(image.convert("RGB"), mask=alpha)
    return view


def run(*arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": 200} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], **options)


def files_in(folder):
    """os.walk, since it lets a folder vanish while it looks."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())


def mean_psnr(name, degrader, options):
    pairs = (make_pair(path, degrader) for path in (DATA / "upscaling" / name).glob("*.png"))
    return np.mean([luma_psnr(pair, enlarged(pair, options)) for pair in pairs])


def ball_on_grass(width=120, height=90, radius=24):
    """A red ball on rough green, and its true alpha."""
    alpha = disc(width, height, radius)[..., None]
    rough = np.random.default_rng(0).integers(0, 50, (height, width, 1))
    picture = alpha * ((200, 30, 20) + rough // 3) + (1 - alpha) * ((0, 140, 0) + rough * (0, 1, 0))
    return np.rint(picture).astype(np.uint8), alpha[..., 0]


def ring_trimap(width=120, height=90, radius=24):
    inner, outer = (disc(width, height, radius + step) > 0.5 for step in (-4, 4))
    return (outer * 128 + inner * 127).astype(np.uint8)
