"""Mattes: against PyMatting, and at the size of a camera's pictures."""

import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import ROUNDS, Bench, python, race
from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import resize
from foveate.matting.closed_form import closed_form
from foveate.matting.foreground import estimate_foreground
from foveate.matting.mattes import refined

MATTING = Path(__file__).parents[2] / "shared" / "data" / "matting"


def against_pymatting(bench: Bench) -> None:
    """closed-form alpha and foreground colour: seconds per megapixel on one thread"""
    if not MATTING.is_dir():
        print(f"  needs images/, trimaps/ and alpha/ in {MATTING}")
        return
    from pymatting import estimate_alpha_cf, estimate_foreground_ml

    def read(name: str) -> np.ndarray:
        parts = (("images", "RGB"), ("trimaps", "L"), ("alpha", "L"))
        return np.dstack([Image.open(MATTING / part / name).convert(mode) for part, mode in parts])

    cases = [read(path.name) for path in sorted((MATTING / "images").iterdir())]
    solvers = [
        lambda case: closed_form(case[..., :3], case[..., 3], Workers()),
        lambda case: estimate_alpha_cf(case[..., :3] / 255, case[..., 3] / 255),
    ]
    ours, theirs = race(solvers, cases)
    errors = [
        np.mean([abs(solve(case) - case[..., 4] / 255).sum() / 1000 for case in cases])
        for solve in solvers
    ]
    print(f"  alpha: {ours:.3f} s, SAD {errors[0]:.2f}; PyMatting {theirs:.2f} s, {errors[1]:.2f}")
    ours, theirs = race(
        [
            lambda case, estimate=estimate: estimate(case[..., :3], case[..., 4])
            for estimate in (estimate_foreground, estimate_foreground_ml)
        ],
        [converted(case, np.float32) for case in cases],
    )
    print(f"  colour: {ours:.3f} s; PyMatting {theirs:.3f} s")


def _scene(bench: Bench, width: int, height: int) -> tuple[Layer, np.ndarray, np.ndarray]:
    """A mosaic, its small copy, and the probability of a wavy blob a third of its area."""
    source = bench.mosaic(width, height)
    picture = resize(source, Size(1024, 768))
    y, x = np.mgrid[-384:384, -512:512]
    inside = 290 + 40 * np.sin(5 * np.arctan2(y, x)) - np.hypot(x, y)
    return Layer.of(source), picture, (inside / 12 + 0.5).clip(0, 1).astype(np.float32)


def matte_of_a_photo(bench: Bench) -> None:
    """seconds from a coarse mask to a 12-megapixel matte, on two threads"""
    scene, workers = _scene(bench, 4000, 3000), Workers(2)
    views = {"a 1000x700 view": Rectangle(2600, 1200, 3600, 1900), "all": scene[0].size.rectangle}
    for name, view in views.items():
        times = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            matte = refined(*scene, workers)
            matte.alpha.render(view, workers), matte.colour.render(view, workers)
            times.append(time.perf_counter() - start)
        print(f"  {name}: {min(times):.2f}")


def _in_strips(width: int, height: int) -> None:
    source, *coarse = _scene(Bench(None, [], Path()), width, height)
    matte = refined(source, *coarse, Workers(2))
    for strip in source.size.rectangle.strips(512):
        matte.alpha.render(strip, Workers(2)), matte.colour.render(strip, Workers(2))


def matte_memory(bench: Bench) -> None:
    """a whole process that holds a picture, and renders its matte in strips"""
    for width, height in ((4000, 3000), (11600, 8700)):
        call = f"from benchmarks.matting import _in_strips; _in_strips({width}, {height})"
        seconds, peak = python("-c", call)
        print(f"  {width}x{height}: {seconds:.1f} s, {peak:.0f} MB")
