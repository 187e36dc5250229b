"""What each stage of the pipeline makes of one picture."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter
from skimage.segmentation import mark_boundaries

from foveate.compute.workers import Workers
from foveate.evaluation.panels import Panel, Picture
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.models.dictionaries import Region
from foveate.pipeline.analysis import plan_given
from foveate.pipeline.options import Options
from foveate.pipeline.plan import Plan
from foveate.pipeline.subjects import SIDE, Sight, Subject
from foveate.regions.edges import edge_regions
from foveate.regions.saliency import saliency, salient_regions
from foveate.regions.segments import segments
from foveate.subject.classes import class_segments
from foveate.subject.exact import separate
from foveate.subject.trimap import automatic_trimap
from foveate.upscaling.choosing import saliency_copy, stretched
from foveate.upscaling.depth import block_detail
from foveate.upscaling.patches import luma_of
from foveate.upscaling.resampling import BICUBIC
from foveate.upscaling.resizing import resized, shrunk

CLOSE_UP = 300  # pixels of the result, along the longer side


def stages(path: Path, options: Options) -> Iterator[Panel]:
    """In the pipeline's order. Maps of a large picture are drawn from a smaller copy."""
    (given, plan), workers = plan_given(path, options), Workers(options.cores)
    sight = plan.subject.sight if plan.subject else Sight.of(given.layer, given.profile, workers)
    picture = sight.picture
    yield Picture(f"Input, {given.layer.size}", picture)
    if plan.subject and options.subject is not None:
        yield from _subject(plan.subject, options.subject)
    else:
        yield _segments(picture, segments(picture))
    if plan.figure:
        yield Picture("Matte", _plane(plan.figure.cover, workers))
    small = saliency_copy(Layer.of(picture), workers)
    yield Picture("Saliency", saliency(small), colours="magma")
    yield Picture("Salient regions", np.where(salient_regions(small)[..., None], small, small // 5))
    yield Picture("Edge regions", edge_regions(luma_of(picture)[..., 0]))
    yield from _work(plan, Layer.of(picture).size, workers)
    area = _close_up(plan, picture, workers)
    plain = resized(given.layer, plan.size, BICUBIC).framed(area)
    for title, layer in ("Before: bicubic", plain), ("After", plan.result.framed(area)):
        yield Picture(title, Sight.of(layer, given.profile, workers).picture)


def _segments(picture: np.ndarray, labels: np.ndarray) -> Picture:
    shown = stretched(labels, size := Layer.of(picture).size, size.rectangle)
    return Picture(f"{labels.max() + 1:,} segments", mark_boundaries(picture, shown, (1, 0.9, 0)))


def _subject(subject: Subject, wanted: Any) -> Iterator[Panel]:
    picture, workers = subject.picture, subject.sight.workers
    if wanted != "auto" and wanted[0].solver == "exact":
        for method, title in ("voting", "Patch-wise lasso, voting"), ("grouped", "Grouped lasso"):
            separation = separate(picture, wanted, method=method, workers=workers)
            if method == "voting":
                yield _segments(picture, separation.segments)
            yield Picture(title, separation.figure)
        return
    grid = subject.sight.descriptors.grid
    cells = grid.reshape(-1, grid.shape[2]) - grid.mean((0, 1))
    main = cells @ np.linalg.eigh(cells.T @ cells)[1][:, -3:]
    shades = (main - main.min(0)) / (np.ptp(main, axis=0) + 1e-9)
    yield Picture("Descriptors: three main components", shades.reshape(*grid.shape[:2], 3))
    if wanted != "auto":
        yield _segments(picture, class_segments(picture, workers))
    yield Picture(f"Where the {subject.name} is", subject.probability)
    yield Picture("Trimap", automatic_trimap(picture, subject.probability) / 255)


def _work(plan: Plan, size: Size, workers: Workers) -> Iterator[Panel]:
    if effort := plan.effort:
        most = plan.passes[0].model.steps
        steps = _plane(effort, workers) * most
        yield Picture(f"Depth: {steps.mean():.1f} steps a block", steps, most, "magma")
    elif plan.passes and (regions := plan.passes[0].regions) is not None:
        names = [region.name.lower() for region in Region]
        yield Picture("Dictionary", stretched(regions, size, size.rectangle), kinds=names)
    elif plan.passes and plan.figure:
        inside = _plane(plan.figure.outline, workers) > 0
        yield Picture("Dictionary", inside, kinds=["none: bicubic", "the model's"])


def _plane(layer: Layer, workers: Workers) -> np.ndarray:
    return converted(shrunk(layer, SIDE, workers)[..., 0], np.float32)


def _close_up(plan: Plan, picture: np.ndarray, workers: Workers) -> Rectangle:
    """The part of the result where the subject has most detail."""
    detail, (width, height) = block_detail(np.ascontiguousarray(picture), workers), plan.size
    blocks = Size(*detail.shape[::-1])
    if plan.figure:
        detail *= stretched(_plane(plan.figure.outline, workers), blocks, blocks.rectangle)
    view = plan.size.within(CLOSE_UP)
    around = uniform_filter(detail, max(blocks.width * view.width // width, 1), mode="constant")
    row, column = divmod(int(around.argmax()), blocks.width)
    left = min(max(column * width // blocks.width - view.width // 2, 0), width - view.width)
    top = min(max(row * height // blocks.height - view.height // 2, 0), height - view.height)
    return view.rectangle.moved(left, top)
