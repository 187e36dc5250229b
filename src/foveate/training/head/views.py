"""Varied views of pictures and their masks, described once and kept on disk for the head."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.errors import OutputError
from foveate.matting.unet import CELL
from foveate.segmentation.dinov2.descriptors import PATCHES, describe, grid_shape
from foveate.training.composites.backgrounds import studio, widest_margin
from foveate.training.composites.scenes import Composites

ASPECTS = np.array([2 / 3, 3 / 4, 1, 4 / 3, 3 / 2, 16 / 9])  # few, so that views make batches
ZOOMS = (0.6, 1.15)  # the share of each side that is seen; past 1, the picture is mirrored
# The shares of views that are: uncropped; scenery alone; one colour; on plain ground; cartoons.
WHOLE, SCENERY, FLAT, STUDIO, CARTOON = 0.6, 0.02, 0.005, 0.05, 0.05
COMPOSITE = 0.22  # the chance that a composite follows a view
# Most views have fewer cells than users' pictures get. They teach as much in a third of the time.
FEWER_PATCHES, FULL_VIEWS = 300, 1 / 8


class TrainingView(NamedTuple):
    cells: tuple[int, ...]  # rows and columns
    pair: Path  # uint8 [rows * CELL, columns * CELL, 4]: RGB, and the mask
    descriptors: Path  # float16 [rows, columns, DESCRIPTOR]


def stored_views(
    pairs: Iterable[np.ndarray],
    composites: Composites,
    folder: Path,
    random: np.random.Generator,
    workers: Workers,
) -> Iterator[TrainingView]:
    """One of each pair, which is uint8 [height, width, 4], with some composites among them."""

    def views() -> Iterator[tuple[np.ndarray, int]]:
        for pair in pairs:
            patches = PATCHES if random.random() < FULL_VIEWS else FEWER_PATCHES
            yield varied(pair, patches, random), patches
            if random.random() < COMPOSITE:
                rows, columns = grid_shape(random.choice(ASPECTS), patches)
                yield composites.draw((columns * CELL, rows * CELL), random), patches

    for index, (seen, patches) in enumerate(views()):
        stages = describe(seen[..., :3], workers, patches).stages
        view = TrainingView(
            stages.shape[1:3], folder / f"pair{index}.npy", folder / f"cells{index}.npy"
        )
        try:
            np.save(view.pair, seen)
            np.save(view.descriptors, np.dstack(list(stages)).astype(np.float16))
        except OSError as error:
            raise OutputError(f"cannot keep the views in {folder} ({error}); set TMPDIR") from error
        yield view


def varied(pair: np.ndarray, patches: int, random: np.random.Generator) -> np.ndarray:
    """Cropped, mirrored and recoloured at random, with CELL pixels to a cell."""
    seen = _cropped(pair, patches, random)
    soft = functional.avg_pool2d(seen[:3], 3, 1, 1, count_include_pad=False)
    # Reduced photographs are crisper than small pictures enlarged.
    x = (seen[:3] + random.uniform(-0.5, 1.5) * (seen[:3] - soft)).permute(1, 2, 0).numpy()
    mask, grey = seen[3, ..., None].numpy().clip(0, 255), x.mean(2, keepdims=True)
    x = grey + random.uniform(0.7, 1.3) * (random.random() > 0.05) * (x - grey)
    x = (x - 110) * random.uniform(0.75, 1.2) + random.uniform(90, 130)
    x *= random.uniform(0.94, 1.06, 3)
    if random.random() < CARTOON:
        x = _cartoon(x, mask, random)
    if (chance := random.random()) < FLAT + STUDIO:
        mask *= chance > FLAT
        x += (1 - mask / 255) * (studio(mask[..., 0] / 255, random) - x)
    x += random.normal(0, max(random.uniform(-5, 5), 0), x.shape)
    return np.dstack([x, mask]).clip(0, 255).round().astype(np.uint8)


def _cartoon(x: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A few flat colours, with ink along the stronger edges and around the subject."""
    smooth = Image.fromarray(x.clip(0, 255).astype(np.uint8)).filter(ImageFilter.MedianFilter(5))
    flat = np.asarray(smooth.quantize(int(random.integers(6, 24))).convert("RGB"), np.float32)
    guide = np.asarray(smooth.convert("L"), np.float32) + 2 * mask[..., 0]
    ink = (np.hypot(*np.gradient(guide)) / random.uniform(10, 30) - 0.6).clip(0, 1)
    return (flat + random.uniform(0, 0.4) * (255 - flat)) * (1 - 0.85 * ink[..., None])


def _cropped(pair: np.ndarray, patches: int, random: np.random.Generator) -> torch.Tensor:
    """[4, height, width], through a window whose half sides and centre are (x, y) in -1..1."""
    misfit = (np.log(ASPECTS * pair.shape[0] / pair.shape[1]) / 0.15) ** 2 / 2
    rows, columns = grid_shape(
        ASPECTS[(random.gumbel(size=len(ASPECTS)) - misfit).argmax()], patches
    )
    extent = random.uniform(*ZOOMS) * random.uniform(0.92, 1.08, 2)
    extent = np.ones(2) if random.random() < WHOLE else extent
    centre = random.uniform(-1, 1, 2) * (1 - extent)
    if random.random() < SCENERY and min((margin := widest_margin(pair[..., 3] > 127))[0]) > 0.2:
        extent, centre = margin
    mapping = np.column_stack([np.diag(extent * (random.choice([-1, 1]), 1)), centre])
    size = [1, 4, rows * CELL, columns * CELL]
    grid = functional.affine_grid(torch.tensor(mapping).float()[None], size, align_corners=False)
    planes = torch.tensor(pair).permute(2, 0, 1)[None].float()
    return functional.grid_sample(planes, grid, "bicubic", "reflection", align_corners=False)[0]
