"""Finding the subject and cutting it out, on every core."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import skimage
from PIL import Image

import foveate
from benchmarks.measuring import Bench, python, race
from foveate.compute.workers import Workers, available_cores
from foveate.image.layers import Layer
from foveate.matting.automatic.trimap import automatic_trimap
from foveate.segmentation.dinov2.backbone import PATCH, REPOSITORY, REVISION
from foveate.segmentation.dinov2.descriptors import MEAN, SPREAD, describe, grid_shape
from foveate.segmentation.scribbles import Corrector, Stroke
from foveate.segmentation.subject import Thumbnail, find_in

PHOTO = Path(skimage.data_dir, "astronaut.png")  # a mosaic would have no subject


def _photo(pixels: float) -> np.ndarray:
    image = Image.open(PHOTO).convert("RGB")
    factor = (pixels / (image.width * image.height)) ** 0.5
    return np.array(image.resize([round(side * factor) for side in image.size], Image.LANCZOS))


def _torch_backbone() -> Callable[[np.ndarray], object]:
    """`transformers` on an input of the size that `describe` uses."""
    import torch
    from transformers import Dinov2Model

    torch.set_num_threads(available_cores())
    model = Dinov2Model.from_pretrained(REPOSITORY, revision=REVISION)

    def run(picture: np.ndarray) -> object:
        rows, columns = grid_shape(picture.shape[1] / picture.shape[0])
        small = Image.fromarray(picture).resize((columns * PATCH, rows * PATCH), Image.BICUBIC)
        with torch.inference_mode():
            return model(torch.tensor((np.array(small) - MEAN) / SPREAD).permute(2, 0, 1)[None])

    return run


def against_the_assembly(bench: Bench) -> None:
    """a 1-megapixel cut-out in memory, beside transformers and PyMatting on the same trimap"""
    from pymatting import estimate_alpha_cf, estimate_foreground_ml

    workers, backbone = Workers(available_cores()), _torch_backbone()
    subject = find_in(Thumbnail.of(Layer.of(photo := _photo(1e6)), None, workers), "auto")
    trimap = automatic_trimap(subject.picture, subject.probability) / 255

    def assembly(picture: np.ndarray) -> None:
        """Its head and its trimap cost it nothing."""
        backbone(picture)
        colours = picture / 255
        estimate_foreground_ml(colours, estimate_alpha_cf(colours, trimap))

    runners = [foveate.cutout, assembly, lambda picture: describe(picture, workers), backbone]
    ours, theirs, described, in_torch = race(runners, [photo])
    print(f"  {ours:.2f} s against {theirs:.2f} s, which is {ours / theirs:.2f} of it")
    print(f"  descriptors alone: {described:.2f} s against {in_torch:.2f} s")


def from_file_to_file(bench: Bench) -> None:
    """`foveate cutout` on a JPEG, start-up included; the best of three"""
    for size in (1, 12):
        source = bench.scratch / f"subject{size}.jpg"
        Image.fromarray(_photo(size * 1e6)).save(source, quality=92)
        seconds, peak = min(
            python("-m", "foveate", "cutout", source, "--overwrite") for _ in range(3)
        )
        print(f"  {size} megapixels: {seconds:.2f} s, {peak:.0f} MB")


def with_a_brush(bench: Bench) -> None:
    """correcting a probability of 1,024 pixels a side, without its matte"""
    thumbnail = Thumbnail.of(Layer.of(_photo(2e6)), None, Workers(available_cores()))
    parts = (thumbnail.picture, thumbnail.descriptors, find_in(thumbnail, "auto").probability)
    strokes = [Stroke(i % 2 == 0, [(0.1 * i, 0.5), (0.1 * i + 0.1, 0.5)], 0.01) for i in range(9)]
    Corrector(*parts).corrected(strokes[:1])
    corrector, seconds = Corrector(*parts), []
    for count in range(1, len(strokes) + 1):
        start = time.perf_counter()
        corrector.corrected(strokes[:count])
        seconds.append(time.perf_counter() - start)
    print(
        f"  the first stroke: {seconds[0]:.2f} s; each of eight more: {np.mean(seconds[1:]):.3f} s"
    )
