"""What each stage of the pipeline makes of one picture."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter
from skimage.segmentation import mark_boundaries

from foveate.compute.workers import Workers
from foveate.evaluation.panels import ImagePanel, Panel
from foveate.image.colour import luma_of
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, nearest, resize, resized
from foveate.image.segments import segments
from foveate.matting.automatic.trimap import automatic_trimap
from foveate.matting.refiner import refiner_trimap
from foveate.pipeline.analysis import read_and_plan
from foveate.pipeline.plan import Plan
from foveate.pipeline.resolve import ResolvedOptions
from foveate.segmentation.classes import class_segments
from foveate.segmentation.exact import separate
from foveate.segmentation.subject import SIDE, Subject, Thumbnail
from foveate.upscalers.lista.depth import block_detail
from foveate.upscalers.scsr.edges import edge_regions
from foveate.upscalers.scsr.regions import saliency_copy
from foveate.upscalers.scsr.saliency import saliency, salient_regions

CLOSE_UP = 300  # pixels of the result, along the longer side


def stages(path: Path, options: ResolvedOptions) -> Iterator[Panel]:
    """In the pipeline's order. Maps of a large picture are drawn from a smaller copy."""
    (given, plan), workers = read_and_plan(path, options), Workers(options.cores)
    thumbnail = (
        plan.subject.thumbnail
        if plan.subject
        else Thumbnail.of(given.layer, given.profile, workers)
    )
    picture = thumbnail.picture
    yield ImagePanel(f"Input, {given.layer.size}", picture)
    if plan.subject and options.subject is not None:
        yield from _subject(plan.subject, options.subject)
    else:
        yield _segments(picture, segments(picture))
    if plan.foreground:
        yield ImagePanel("Matte", _plane(plan.foreground.alpha, workers))
    small = saliency_copy(Layer.of(picture), workers)
    yield ImagePanel("Saliency", saliency(small), colours="magma")
    yield ImagePanel(
        "Salient regions", np.where(salient_regions(small)[..., None], small, small // 5)
    )
    yield ImagePanel("Edge regions", edge_regions(luma_of(picture)[..., 0]))
    yield from _work(plan, Layer.of(picture).size, workers)
    area = _close_up(plan, picture, workers)
    plain = resized(given.layer, plan.size, BICUBIC).framed(area)
    for title, layer in ("Before: bicubic", plain), ("After", plan.result.framed(area)):
        yield ImagePanel(title, Thumbnail.of(layer, given.profile, workers).picture)


def _segments(picture: np.ndarray, labels: np.ndarray) -> ImagePanel:
    shown = nearest(labels, Size.of(picture))
    return ImagePanel(
        f"{labels.max() + 1:,} segments", mark_boundaries(picture, shown, (1, 0.9, 0))
    )


def _subject(subject: Subject, wanted: Any) -> Iterator[Panel]:
    picture, workers = subject.picture, subject.thumbnail.workers
    if wanted != "auto" and wanted[0].solver == "exact":
        for method, title in ("voting", "Patch-wise lasso, voting"), ("grouped", "Grouped lasso"):
            separation = separate(picture, wanted, method=method, workers=workers)
            if method == "voting":
                yield _segments(picture, separation.segments)
            yield ImagePanel(title, separation.figure)
        return
    grid = subject.thumbnail.descriptors.grid
    cells = grid.reshape(-1, grid.shape[2]) - grid.mean((0, 1))
    main = cells @ np.linalg.eigh(cells.T @ cells)[1][:, -3:]
    shades = (main - main.min(0)) / (np.ptp(main, axis=0) + 1e-9)
    yield ImagePanel("Descriptors: three main components", shades.reshape(*grid.shape[:2], 3))
    if wanted != "auto":
        yield _segments(picture, class_segments(picture, workers))
    yield ImagePanel(f"Where the {subject.name} is", subject.probability)
    found = subject.probability
    trimap = refiner_trimap(found) if subject.features else automatic_trimap(picture, found)
    yield ImagePanel("Trimap", trimap / 255)


def _work(plan: Plan, size: Size, workers: Workers) -> Iterator[Panel]:
    if (work := plan.work) and work.dictionaries:
        regions = nearest(work.layer.whole()[..., 0], size)
        yield ImagePanel("Dictionary", regions, kinds=list(work.dictionaries))
    elif work:
        steps = _plane(work.layer, workers) * work.steps
        yield ImagePanel(f"Depth: {steps.mean():.1f} steps a block", steps, work.steps, "magma")
    elif plan.passes and plan.foreground:
        inside = _plane(plan.foreground.coarse, workers) > 0
        yield ImagePanel("Dictionary", inside, kinds=["none: bicubic", "the model's"])


def _plane(layer: Layer, workers: Workers) -> np.ndarray:
    return converted(resize(layer, SIDE, workers=workers)[..., 0], np.float32)


def _close_up(plan: Plan, picture: np.ndarray, workers: Workers) -> Rectangle:
    """The part of the result where the subject has most detail."""
    detail, (width, height) = block_detail(np.ascontiguousarray(picture), workers), plan.size
    blocks = Size(*detail.shape[::-1])
    if plan.foreground:
        detail *= nearest(_plane(plan.foreground.coarse, workers), blocks)
    view = plan.size.within(CLOSE_UP)
    around = uniform_filter(detail, max(blocks.width * view.width // width, 1), mode="constant")
    row, column = divmod(int(around.argmax()), blocks.width)
    left = min(max(column * width // blocks.width - view.width // 2, 0), width - view.width)
    top = min(max(row * height // blocks.height - view.height // 2, 0), height - view.height)
    return view.rectangle.moved(left, top)
